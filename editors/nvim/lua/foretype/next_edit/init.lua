-- Next edits: holds the server's offer, shows it when nothing else needs the keys, and jumps, accepts or rejects.
local api = vim.api
local asking = require("foretype.next_edit.asking")
local changes = require("foretype.next_edit.changes")
local config = require("foretype.config")
local documents = require("foretype.documents")
local edits = require("foretype.next_edit.edit")
local keys = require("foretype.keys")
local message = require("foretype.message")
local server = require("foretype.server")
local suggest = require("foretype.suggest")
local view = require("foretype.next_edit.view")

local M = {}

---@type foretype.Edit?
local offer
---@type fun()? Set while the offer is drawn.
local give_back_keys
---@type string? Where the latest jump or acceptance left the cursor.
local landing

---@return string
local function cursor_state()
  local buf = api.nvim_get_current_buf()
  return table.concat({ buf, api.nvim_buf_get_changedtick(buf), unpack(api.nvim_win_get_cursor(0)) }, " ")
end

--- Whether the user is going from edit to edit, and has not typed or moved since.
---@return boolean
local function is_following()
  return landing == cursor_state()
end

---@return boolean
local function is_inserting()
  return api.nvim_get_mode().mode:sub(1, 1) == "i"
end

--- nvim-cmp and blink.cmp draw menus of their own.
---@return boolean
local function is_menu_open()
  local cmp, blink = package.loaded["cmp"], package.loaded["blink.cmp"]
  return vim.fn.pumvisible() == 1 or cmp and cmp.visible() or blink and blink.is_visible() or false
end

--- Whether Tab has no other job at the cursor. A macro would not find the same offer when it is played.
---@return boolean
local function is_tab_free()
  if vim.fn.reg_recording() ~= "" or vim.fn.reg_executing() ~= "" then
    return false
  elseif not is_inserting() then
    return api.nvim_get_mode().mode == "n"
  end
  local is_indenting = not api.nvim_get_current_line():sub(1, vim.fn.col(".") - 1):find("%S") and not is_following()
  return not is_indenting and not suggest.is_visible() and not is_menu_open()
end

---@return boolean
local function may_show()
  local buf = api.nvim_get_current_buf()
  return offer ~= nil
    and (buf == offer.buf or buf == offer.origin.buf)
    and asking.is_wanted(buf)
    and not require("foretype.refactor").is_reviewing(buf)
    and edits.is_fresh(offer)
    and is_tab_free()
end

local function release_keys()
  if give_back_keys then
    give_back_keys()
    give_back_keys = nil
  end
end

local function hide()
  view.clear()
  release_keys()
end

---@param key string
local function pass_on(key)
  hide()
  api.nvim_feedkeys(vim.keycode(key), "mi", false)
end

--- The Escape that ends the typing which led to an offer is no answer to that offer.
---@param key string?
---@return boolean
local function only_ends_typing(key)
  return key ~= nil and vim.keycode(key) == "\27" and is_inserting() and not is_following()
end

-- A quick typist can make the offer stale and press a key before the screen has caught up, so these two check again.

---@param key string
local function on_accept_key(key)
  if not M.accept() then
    pass_on(key)
  end
end

---@param key string
local function on_reject_key(key)
  local must_leave_insert = vim.keycode(key) == "\27" and is_inserting()
  if only_ends_typing(key) or not M.reject() or must_leave_insert then
    pass_on(key)
  end
end

--- Brings the screen and the keys into line with the offer.
function M.refresh()
  if offer and not edits.is_fresh(offer) then
    offer = nil
  end
  if not offer or not may_show() then
    return hide()
  end
  release_keys()
  -- In Insert mode, the user's choice of a key for ghost text holds for edits too.
  local accept = is_inserting() and not select(2, config.key("accept_edit")) and "accept" or "accept_edit"
  local actions = { [accept] = on_accept_key }
  if not only_ends_typing((config.key("reject_edit"))) then
    actions.reject_edit = on_reject_key
  end
  local borrowed
  give_back_keys, borrowed = keys.borrow(is_inserting() and "i" or "n", actions)
  view.draw(offer, borrowed[accept], borrowed.reject_edit)
end

---@param edit foretype.Edit?
local function set_offer(edit)
  hide()
  offer = edit
  M.refresh()
end

---@return boolean
function M.is_visible()
  return give_back_keys ~= nil and may_show()
end

---@param edit foretype.Edit
local function apply(edit)
  -- The server must have the old text, and hear of the acceptance before it hears of the change.
  documents.open(assert(server.client()), edit.buf)
  server.request({
    method = "workspace/executeCommand",
    params = { command = edit.command.command, arguments = edit.command.arguments },
    on_reply = function() end,
  })
  edits.apply(edit)
  changes.catch_up()
  asking.after_edit("now", set_offer)
end

--- Only for the keys that `accept` feeds.
function M.advance()
  local edit = offer
  if not edit or not may_show() then
    return
  end
  -- A jump passes through other modes and buffers, in which nothing should be drawn.
  set_offer(nil)
  if edits.is_at_cursor(edit) then
    apply(edit)
  else
    local problem = edits.jump(edit)
    if problem then
      return message.info(problem)
    end
    offer = edit
  end
  landing = cursor_state()
  -- Ghost text at a place that the user did not choose would take the next Tab.
  suggest.dismiss()
  M.refresh()
end

--- Jumps to the edit, or applies it if the cursor is there. Goes through the typeahead, which an expr map may do.
---@return boolean
function M.accept()
  if not M.is_visible() then
    return false
  end
  local advance = "<Cmd>lua require('foretype.next_edit').advance()<CR>"
  api.nvim_feedkeys(vim.keycode(is_inserting() and "<C-g>u" .. advance .. "<C-g>u" or advance), "ni", false)
  return true
end

---@return boolean
function M.reject()
  if not offer or not M.is_visible() then
    return false
  end
  ---@diagnostic disable-next-line: param-type-mismatch
  assert(server.client()):notify("foretype/rejectNextEdit", { id = offer.command.arguments[1] })
  set_offer(nil)
  return true
end

---@param group integer
function M.listen(group)
  changes.listen(group, function(is_edit)
    set_offer(nil)
    if is_edit then
      asking.after_edit("soon", set_offer)
    else
      asking.stop()
    end
  end)
  ---@param events string|string[]
  ---@param callback fun()
  ---@param pattern? string
  local function on(events, callback, pattern)
    api.nvim_create_autocmd(events, { group = group, pattern = pattern, callback = callback })
  end
  on("DiagnosticChanged", asking.after_diagnostics)
  on({ "CursorMoved", "CursorMovedI", "ModeChanged", "BufEnter", "WinEnter", "WinScrolled" }, M.refresh)
  -- These come before the state that they announce.
  on({ "CompleteChanged", "CompleteDone", "RecordingEnter", "RecordingLeave" }, vim.schedule_wrap(M.refresh))
  on("User", M.refresh, "ForetypeStatus")
  suggest.on_keys_change = M.refresh
end

return M
