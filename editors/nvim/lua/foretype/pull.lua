-- Fetches a model with `foretype pull`, in the background.
local message = require("foretype.message")
local program = require("foretype.program")
local server = require("foretype.server")
local status = require("foretype.status")

local M = {}

---@type vim.SystemObj?
local process

function M.cancel()
  if process then
    process:kill("sigterm")
  end
end

---@param line string
local function show_progress(line)
  local is_json, step = pcall(vim.json.decode, line)
  if not (process and is_json and type(step) == "table") then
    return
  elseif step.notice then
    return message.info(step.notice)
  elseif (step.total or 0) == 0 then
    return
  end
  local percent = math.floor(100 * step.done / step.total)
  -- A notifier would stack a hundred messages; our own window is replaced by the next.
  if
    status.set_activity("pull", ("pulling %d%%"):format(percent)) and not require("foretype.config").options.notify
  then
    message.info(("%s: %d%% of %d MB"):format(step.stage, percent, math.ceil(step.total / 1e6)))
  end
end

---@param name? string
---@param exit vim.SystemCompleted
local function finish(name, exit)
  process = nil
  status.set_activity("pull", nil)
  local said = vim.trim(exit.stderr or "")
  if exit.signal ~= 0 then
    message.info("the download was stopped; `:Foretype pull` resumes it")
  elseif exit.code == 0 then
    message.info(vim.trim("the model is here\n" .. said))
    server.refresh_status()
  elseif said:find("pull --yes", 1, true) then
    local cause = said:match("[^\n]*$"):match("[^;]*")
    vim.ui.select({ "Download", "Cancel" }, { prompt = cause }, function(choice)
      if choice == "Download" then
        M.start(name, true)
      end
    end)
  else
    message.error(said)
  end
end

---@param name? string Otherwise the model of the settings, or the best for this machine.
---@param has_consent? boolean For a large download.
function M.start(name, has_consent)
  if process then
    return message.info("a download is running; `:Foretype cancel` stops it")
  end
  local arguments = vim.list_extend({ "pull", "--json" }, program.setting_flags())
  vim.list_extend(arguments, has_consent and { "--yes" } or {})
  local command, problem = program.command(vim.list_extend(arguments, name and { "--", name } or {}))
  if not command then
    return message.error(problem --[[@as string]])
  end
  local unfinished = ""
  local function on_output(_, text)
    local lines = vim.split(unfinished .. (text or ""), "\n")
    unfinished = table.remove(lines)
    vim.iter(lines):each(vim.schedule_wrap(show_progress))
  end
  status.set_activity("pull", "pulling")
  message.info("fetching " .. (name or "the model") .. "…")
  process = vim.system(command, { stdout = on_output }, function(exit)
    vim.schedule(function()
      finish(name, exit)
    end)
  end)
  -- Neovim would leave it running, with nobody to show its progress.
  local group = vim.api.nvim_create_augroup("foretype.pull", {})
  vim.api.nvim_create_autocmd("VimLeavePre", { group = group, callback = M.cancel })
end

return M
