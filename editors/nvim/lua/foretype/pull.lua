-- Has the server fetch a model, and shows how far it is. The server itself asks before a large download.
local config = require("foretype.config")
local message = require("foretype.message")
local models = require("foretype.models")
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

---@param notes string[]
local function announce(notes)
  message.info(table.concat(vim.list_extend({ "the model is here" }, notes), "\n"))
end

---@param name? string Otherwise the model of the settings, or the best for this machine.
---@param has_consent? boolean For a large download.
---@param on_fetched fun(notes: string[])
function M.fetch(name, has_consent, on_fetched)
  if cancel_request then
    return message.info("a download is running; `:Foretype cancel` stops it")
  end
  status.set_activity("pull", "pulling")
  message.info("fetching " .. (name or "the model") .. "…")
  cancel_request = server.request({
    method = "foretype/pull",
    params = { name = name, consent = has_consent },
    on_partial = show_progress,
    ---@param result {path: string|vim.NIL, notes: string[]}
    on_reply = function(failure, result)
      finish()
      if failure then
        server.report(failure)
      elseif type(result.path) ~= "string" then
        message.info("nothing was downloaded")
      else
        server.refresh_status()
        on_fetched(result.notes)
      end
    end,
  })
end

--- Asks before either download, since a question that came up later would take the keys of whoever is typing.
---@param chat foretype.Model
---@param has_consent? boolean
local function offer_chat_model(chat, has_consent)
  local function fetch_both()
    M.fetch(nil, has_consent, function()
      M.fetch(chat.name, true, announce)
    end)
  end
  if has_consent then
    return fetch_both()
  end
  local both = ("Also fetch %s (%s) for refactors and questions"):format(chat.name, models.size(chat.bytes))
  vim.ui.select({ both, "Suggestions only" }, { prompt = "This model only completes code." }, function(choice)
    if choice == both then
      fetch_both()
    elseif choice then
      M.fetch(nil, false, announce)
    end
  end)
end

--- `:Foretype pull`.
---@param name? string
---@param has_consent? boolean
function M.start(name, has_consent)
  if name or cancel_request or status.current.remote then
    return M.fetch(name, has_consent, announce)
  end
  models.list(function(list)
    if list and list.chat_offer then
      offer_chat_model(list.chat_offer, has_consent)
    else
      M.fetch(nil, has_consent, announce)
    end
  end)
end

return M
