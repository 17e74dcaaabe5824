-- Finds the foretype program, and keeps its log.
local config = require("foretype.config")

local M = {}

local source = assert(vim.uv.fs_realpath(debug.getinfo(1, "S").source:sub(2)))
local checkout = vim.fs.normalize(source .. "/../../../../..")
local largest_log_bytes = 1024 * 1024

--- The command line for some arguments, or else cause and hint.
---@param arguments string[]
---@return string[]?, string?
function M.command(arguments)
  local given = config.options.cmd
  if given then
    local words = type(given) == "table" and vim.list_slice(given) or { given }
    words[1] = words[1]:gsub("^~/", function()
      return vim.uv.os_homedir() .. "/"
    end)
    if vim.fn.executable(words[1]) == 0 then
      return nil, ("%s is not a program; fix `cmd` in setup()"):format(words[1])
    end
    return vim.list_extend(words, arguments)
  end
  for _, candidate in ipairs({ "foretype", checkout .. "/build/foretype" }) do
    if vim.fn.executable(candidate) == 1 then
      return vim.list_extend({ vim.fn.exepath(candidate) }, arguments)
    end
  end
  local hint = "run %s/scripts/quickstart, or set `cmd` in setup()"
  return nil, "the foretype program is not on PATH and has not been built; " .. hint:format(checkout)
end

--- The settings of setup(), as flags for a subcommand.
---@return string[]
function M.setting_flags()
  local flags = {}
  ---@param prefix string
  ---@param settings table<string, any>
  local function add(prefix, settings)
    for name, value in pairs(settings) do
      if type(value) == "table" and not vim.islist(value) then
        add(prefix .. name .. ".", value)
      elseif type(value) ~= "table" or #value > 0 then
        local text = type(value) == "table" and vim.json.encode(value) or tostring(value)
        vim.list_extend(flags, { "--set", prefix .. name .. "=" .. text })
      end
    end
  end
  add("", config.options.settings)
  return flags
end

---@return string
function M.log_path()
  local folder = vim.fn.stdpath("log") --[[@as string]]
  vim.fn.mkdir(folder, "p")
  return folder .. "/foretype.log"
end

---@param text string
function M.log(text)
  vim.fn.writefile(vim.split(os.date("%T") .. " editor: " .. text, "\n"), M.log_path(), "a")
end

--- Sends a command's standard error to the log. Neovim's LSP client would quote it into a log that all servers share.
---@param command string[]
---@return string[]
function M.logged(command)
  local path = M.log_path()
  if vim.fn.getfsize(path) > largest_log_bytes then
    vim.uv.fs_rename(path, path .. ".old")
  end
  return vim.list_extend({ "/bin/sh", "-c", 'exec "$@" 2>>"$0"', path }, command)
end

return M
