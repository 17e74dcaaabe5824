-- Decides when to ask for a next edit: shortly after an edit, and again if that edit brings new diagnostics.
local api = vim.api
local config = require("foretype.config")
local diagnostics = require("foretype.next_edit.diagnostics")
local documents = require("foretype.documents")
local edits = require("foretype.next_edit.edit")
local server = require("foretype.server")
local status = require("foretype.status")

local M = {}

local debounce_ms = 120
-- A diagnostic that comes later than this after an edit is not worth an interruption.
local diagnostics_wait_ms = 10000
-- A pause of this length ends a run of edits.
local run_gap_ms = 30000

---@class foretype.Question What is being asked about the latest edit.
---@field buf integer
---@field on_offer fun(edit: foretype.Edit)
---@field sent? foretype.WireDiagnostic[] Nil until the first request.
---@field cancel? fun()

---@type foretype.Question? Nil once it has been answered with an edit.
local question
---@type foretype.Baseline
local baseline
local last_edit_ms = -math.huge
local timer = assert(vim.uv.new_timer())

--- Rules need no model, so the model's state matters only if it is paused.
---@param buf integer
---@return boolean
function M.is_wanted(buf)
  return config.options.auto_trigger == true
    and not documents.objection(buf)
    and config.is_enabled(buf)
    and server.client() ~= nil
    and status.current.state ~= "paused"
end

local function send()
  local asked = question
  if not asked or asked.buf ~= api.nvim_get_current_buf() or not M.is_wanted(asked.buf) then
    return
  end
  local found = diagnostics.since(baseline)
  if asked.sent and (#found == 0 or vim.deep_equal(found, asked.sent)) then
    return
  end
  local row, col = unpack(api.nvim_win_get_cursor(0))
  ---@type foretype.Origin
  local origin = { buf = asked.buf }
  asked.sent = found
  -- The server ends an earlier request by itself.
  asked.cancel = server.request({
    method = "foretype/nextEdit",
    buf = asked.buf,
    is_versioned = true,
    params = {
      position = { line = row - 1, character = col },
      context = #found > 0 and { diagnostics = found } or nil,
    },
    on_send = function()
      origin.version = documents.version(asked.buf)
    end,
    on_reply = function(_, result)
      local wire = question == asked and result and result.edits[1]
      if wire then
        M.stop()
        asked.on_offer(edits.from_wire(wire, origin))
      end
    end,
  })
end

local function send_soon()
  timer:start(debounce_ms, 0, vim.schedule_wrap(send))
end

--- Asks nothing more until the next edit.
function M.stop()
  timer:stop()
  if question and question.cancel then
    question.cancel()
  end
  question = nil
end

--- Call after each edit of the current buffer.
---@param when "now"|"soon"
---@param on_offer fun(edit: foretype.Edit) Called at most once.
function M.after_edit(when, on_offer)
  M.stop()
  local buf = api.nvim_get_current_buf()
  if not M.is_wanted(buf) then
    return
  end
  if vim.uv.now() - last_edit_ms > run_gap_ms then
    baseline = diagnostics.baseline()
  end
  last_edit_ms = vim.uv.now()
  question = { buf = buf, on_offer = on_offer }
  if when == "now" then
    send()
  else
    send_soon()
  end
end

function M.after_diagnostics()
  if question and not timer:is_active() and vim.uv.now() - last_edit_ms < diagnostics_wait_ms then
    send_soon()
  end
end

return M
