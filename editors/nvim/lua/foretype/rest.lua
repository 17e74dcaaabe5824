-- Tells the server where the cursor rests, in any mode, so that the first suggestion there comes at once.
local api = vim.api
local config = require("foretype.config")
local documents = require("foretype.documents")
local server = require("foretype.server")

local M = {}

-- Longer than a held key takes to repeat, and shorter than a user takes to begin typing.
local rest_ms = 200

---@type table<string, boolean> These drag the cursor along, to a place that the user has not chosen.
local scroll_keys = {}
for name in ("C-e C-y C-d C-u C-f C-b PageDown PageUp S-Down S-Up ScrollWheelDown ScrollWheelUp"):gmatch("%S+") do
  scroll_keys[vim.keycode("<" .. name .. ">")] = true
end

local timer = assert(vim.uv.new_timer())
local was_scrolled = false

local function send()
  local buf, client = api.nvim_get_current_buf(), server.client()
  local is_wanted = config.options.auto_trigger and not documents.objection(buf) and config.is_enabled(buf)
  if client and is_wanted and not was_scrolled then
    ---@diagnostic disable-next-line: param-type-mismatch
    client:notify("foretype/cursor", {
      textDocument = { uri = documents.open(client, buf) },
      position = documents.cursor_range().start,
    })
  end
end

local function start_waiting()
  timer:start(rest_ms, 0, vim.schedule_wrap(send))
end

---@param group integer
function M.listen(group)
  vim.on_key(function(key)
    was_scrolled = scroll_keys[key] == true
  end, api.nvim_create_namespace("foretype.rest"))
  api.nvim_create_autocmd({ "CursorMoved", "CursorMovedI", "TextChanged", "TextChangedI", "BufEnter", "LspAttach" }, {
    group = group,
    callback = start_waiting,
  })
end

return M
