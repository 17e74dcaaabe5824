-- What the server and the plugin are doing, for the statusline and for people.
local config = require("foretype.config")

local M = {}

---@class foretype.Status The server's `foretype/status`, with two more states.
---@field state "stopped"|"starting"|"loading"|"warming"|"ready"|"error"|"idle"|"paused"
---@field message? string
---@field percent? number
---@field model? string
---@field device? string
---@field contextTokens? integer
---@field errorKind? "no_model"|"model_not_fetched"|"needs_chat_model"|"needs_consent"|"paused"|"other"
---@field needsModel? boolean
---@field gpuUnused? string
---@field remote? string The URL that code is sent to.

---@type foretype.Status
M.current = { state = "stopped" }

---@type table<string, string> What each long job is doing.
local activities = {}

function M.announce()
  vim.api.nvim_exec_autocmds("User", { pattern = "ForetypeStatus", modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

--- An error is told once, however often it is reported.
---@param status foretype.Status
function M.set(status)
  local before = M.current
  M.current = { state = status.state }
  for name, value in pairs(status) do
    M.current[name] = value ~= vim.NIL and value or nil
  end
  -- A server that was started for a download would begin by advising one.
  local is_being_fixed = M.current.needsModel and activities.pull
  if
    status.state == "error"
    and not is_being_fixed
    and (before.state ~= "error" or before.message ~= status.message)
  then
    require("foretype.message").error(status.message)
  end
  local is_news = vim.iter({ "state", "percent", "message", "remote" }):any(function(name)
    return M.current[name] ~= before[name]
  end)
  if is_news then
    M.announce()
  end
end

---@param job string
---@param activity string? Nil once the job has ended.
---@return boolean is_news
function M.set_activity(job, activity)
  if activities[job] == activity then
    return false
  end
  activities[job] = activity
  M.announce()
  return true
end

---@return string
local function state_words()
  local status = M.current
  if status.state == "error" then
    return status.needsModel and "no model" or "error"
  end
  return status.percent and ("%s %d%%"):format(status.state, status.percent) or status.state
end

---@return string
function M.line()
  local _, activity = next(activities)
  local words = activity or config.is_enabled(vim.api.nvim_get_current_buf()) and state_words() or "off"
  local remark = M.current.remote and " (remote)" or ""
  return words == "stopped" and "" or require("foretype.scratch").escape("foretype: " .. words .. remark)
end

---@return string[]
function M.describe()
  local status = M.current
  local lines = { "State: " .. state_words() }
  ---@param label string
  ---@param value string|false|nil
  local function add(label, value)
    if value and value ~= "" then
      table.insert(lines, label .. value)
    end
  end
  add("", status.message)
  add("Code is sent to ", status.remote)
  add("Model: ", status.model ~= status.remote and status.model and vim.fs.basename(status.model))
  add("Device: ", status.device)
  add("Context: ", (status.contextTokens or 0) > 0 and status.contextTokens .. " tokens")
  add("The GPU is unused: ", status.gpuUnused)
  return lines
end

return M
