-- Tells the user's edits from the other ways in which a buffer changes: an undo, a redo, a put, a reload or a write.
local api = vim.api

local M = {}

---@class foretype.Seen A buffer as it was last seen.
---@field tick integer
---@field number integer Its place in the undo tree.
---@field highest integer The newest place in that tree.

---@type table<integer, foretype.Seen>
local seen = {}
local previous_key, is_putting = "", false

--- Takes the current buffer as it is now, so that no change so far is reported.
function M.catch_up()
  local buf, number = api.nvim_get_current_buf(), vim.fn.changenr()
  -- `undotree()` copies the whole tree, so it is called once for a buffer.
  local highest = seen[buf] and math.max(seen[buf].highest, number) or vim.fn.undotree().seq_last
  seen[buf] = { tick = api.nvim_buf_get_changedtick(buf), number = number, highest = highest }
end

--- Neovim has no event for a put. `rp` is the one other command that ends in this key and changes text in these modes.
---@param key string
local function on_key(key)
  is_putting = (key == "p" or key == "P") and previous_key ~= "r" and vim.fn.mode(true):find("^[nvV\22]$") ~= nil
  previous_key = key
end

---@param group integer
---@param on_change fun(is_edit: boolean) Called when the current buffer has changed.
function M.listen(group, on_change)
  local function check()
    local buf = api.nvim_get_current_buf()
    local before = seen[buf]
    M.catch_up()
    local now = seen[buf]
    if before and now.tick ~= before.tick then
      -- An edit starts a new undo step, or adds to the newest one.
      local is_new = now.number > before.highest or now.number == before.highest and now.number == before.number
      on_change(is_new and not is_putting)
    end
  end
  ---@param events string|string[]
  ---@param callback fun(event: vim.api.keyset.create_autocmd.callback_args)
  local function on(events, callback)
    api.nvim_create_autocmd(events, { group = group, callback = callback })
  end
  on({ "TextChanged", "TextChangedI", "TextChangedP", "InsertLeave" }, check)
  on({ "BufEnter", "BufReadPost", "BufWritePost" }, M.catch_up)
  on("BufUnload", function(event)
    seen[event.buf] = nil
  end)
  vim.on_key(on_key, api.nvim_create_namespace("foretype.next_edit.changes"))
  M.catch_up()
end

return M
