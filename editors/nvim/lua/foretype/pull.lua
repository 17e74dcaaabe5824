-- Has the server fetch a model, and shows how far it is. The server itself asks before a large download.
local config = require("foretype.config")
local message = require("foretype.message")
local server = require("foretype.server")
local status = require("foretype.status")

local M = {}

---@type fun()? Set while a download is running.
local cancel_request

local function finish()
  cancel_request = nil
  status.set_activity("pull", nil)
end

function M.cancel()
  if cancel_request then
    cancel_request()
    finish()
    message.info("the download was stopped; `:Foretype pull` resumes it")
  end
end

---@param step {stage?: string, done?: integer, total?: integer, notice?: string}
local function show_progress(step)
  if step.notice then
    return message.info(step.notice)
  elseif (step.total or 0) == 0 then
    return
  end
  local percent = math.floor(100 * step.done / step.total)
  -- A notifier would stack a hundred messages; our own window is replaced by the next.
  if status.set_activity("pull", ("pulling %d%%"):format(percent)) and not config.options.notify then
    message.info(("%s: %d%% of %d MB"):format(step.stage, percent, math.ceil(step.total / 1e6)))
  end
end

---@param failure foretype.Failure?
---@param result {path: string|vim.NIL, notes: string[]}
local function on_reply(failure, result)
  finish()
  if failure then
    server.report(failure)
  elseif type(result.path) ~= "string" then
    message.info("nothing was downloaded")
  else
    message.info(table.concat(vim.list_extend({ "the model is here" }, result.notes), "\n"))
    server.refresh_status()
  end
end

---@param name? string Otherwise the model of the settings, or the best for this machine.
---@param has_consent? boolean For a large download.
function M.start(name, has_consent)
  if cancel_request then
    return message.info("a download is running; `:Foretype cancel` stops it")
  end
  status.set_activity("pull", "pulling")
  message.info("fetching " .. (name or "the model") .. "…")
  cancel_request = server.request({
    method = "foretype/pull",
    params = { name = name, consent = has_consent },
    on_partial = show_progress,
    on_reply = on_reply,
  })
end

return M
