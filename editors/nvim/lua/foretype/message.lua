-- Tells the user something without stopping them. The command line would ask for Enter after a long message, and
-- Insert mode would overwrite a short one, so messages go to a small window that closes by itself.
local api = vim.api
local config = require("foretype.config")

local M = {}

local levels = vim.log.levels
local borders = { [levels.INFO] = "FloatBorder", [levels.WARN] = "DiagnosticWarn", [levels.ERROR] = "DiagnosticError" }
local widest = 72

---@type integer?
local window
local timer = assert(vim.uv.new_timer())

function M.hide()
  if window and api.nvim_win_is_valid(window) then
    -- No window can be closed from the command-line window; the next message tries again.
    if not pcall(api.nvim_win_close, window, true) then
      return
    end
  end
  window = nil
end

---@param text string
---@param level integer
local function float(text, level)
  M.hide()
  local lines = vim.split(text, "\n")
  local width = #" foretype "
  for _, line in ipairs(lines) do
    width = math.max(width, api.nvim_strwidth(line))
  end
  local buf = require("foretype.scratch").buffer(lines)
  local cursor_is_low = vim.fn.win_screenpos(0)[1] + vim.fn.winline() > vim.o.lines / 2
  window = api.nvim_open_win(buf, false, {
    relative = "editor",
    anchor = cursor_is_low and "NE" or "SE",
    row = cursor_is_low and 0 or vim.o.lines - vim.o.cmdheight - 1,
    col = vim.o.columns,
    width = math.max(1, math.min(width, widest, vim.o.columns - 2)),
    height = 1,
    style = "minimal",
    border = "rounded",
    title = " foretype ",
    focusable = false,
    noautocmd = true,
  })
  local options = vim.wo[window][0]
  options.wrap, options.linebreak = true, true
  options.winhighlight = "NormalFloat:Normal,FloatBorder:" .. borders[level]
  api.nvim_win_set_height(window, api.nvim_win_text_height(window, {}).all)
  local reading_ms = (level == levels.INFO and 2000 or 6000) + 50 * #text
  timer:start(reading_ms, 0, vim.schedule_wrap(M.hide))
end

---@param text string
---@param level integer
function M.show(text, level)
  -- The title says who speaks, and `:Foretype` is nearer to hand than a shell.
  text = text:gsub("^foretype: ", ""):gsub("`foretype (pull[^`]*)`", "`:Foretype %1`")
  text = text:gsub("`foretype (use[^`]*)`", "`:Foretype %1`"):gsub("`foretype models`", "`:Foretype use`")
  vim.schedule(function()
    if level >= levels.WARN then
      require("foretype.program").log(text)
    end
    (config.options.notify or float)(text, level, { title = "foretype" })
  end)
end

---@param text string
function M.info(text)
  M.show(text, levels.INFO)
end

---@param text string
function M.warn(text)
  M.show(text, levels.WARN)
end

---@param text string
function M.error(text)
  M.show(text, levels.ERROR)
end

return M
