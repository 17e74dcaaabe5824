-- One edit that the server has offered: whether it still fits, and how to reach it and apply it.
local api = vim.api
local documents = require("foretype.documents")
local files = require("foretype.refactor.files")

local M = {}

---@class foretype.WireEdit An element of `edits` in the result of `foretype/nextEdit`.
---@field text string
---@field range lsp.Range
---@field textDocument {uri: string, version: integer|vim.NIL}
---@field oldLines string[]
---@field command lsp.Command

---@class foretype.Origin The buffer that a request was made in, and its version then.
---@field buf integer
---@field version? integer

---@class foretype.Edit
---@field buf integer It may not be loaded yet.
---@field version? integer Nil if the server read the saved file.
---@field origin foretype.Origin
---@field range lsp.Range
---@field text string
---@field old string[] The whole lines of the range.
---@field new string[] What they become.
---@field command lsp.Command

---@param wire foretype.WireEdit
---@param origin foretype.Origin
---@return foretype.Edit
function M.from_wire(wire, origin)
  local old, range = wire.oldLines, wire.range
  local head, tail = old[1]:sub(1, range.start.character), old[#old]:sub(range["end"].character + 1)
  return {
    buf = documents.buffer(wire.textDocument.uri),
    version = tonumber(wire.textDocument.version),
    origin = origin,
    range = range,
    text = wire.text,
    old = old,
    new = vim.split(head .. wire.text .. tail, "\n"),
    command = wire.command,
  }
end

--- The server counts an empty line after the last line end, which a buffer does not have.
---@param edit foretype.Edit
---@return boolean
local function reaches_past_end(edit)
  return edit.range["end"].line == api.nvim_buf_line_count(edit.buf)
end

---@param edit foretype.Edit
---@return boolean
local function has_old_lines(edit)
  local lines = api.nvim_buf_get_lines(edit.buf, edit.range.start.line, edit.range["end"].line + 1, false)
  for index, line in ipairs(lines) do
    -- A file with mixed line ends keeps its carriage returns in the buffer.
    lines[index] = line:gsub("\r$", "")
  end
  if reaches_past_end(edit) then
    table.insert(lines, "")
  end
  return vim.deep_equal(lines, edit.old)
end

--- A file that is not loaded counts as fresh, and is checked when the user jumps to it.
---@param edit foretype.Edit
---@return boolean
function M.is_fresh(edit)
  local buf = edit.buf
  if documents.version(edit.origin.buf) ~= edit.origin.version or not api.nvim_buf_is_valid(buf) then
    return false
  elseif not api.nvim_buf_is_loaded(buf) then
    return edit.version == nil
  end
  local is_unchanged = edit.version and documents.version(buf) == edit.version
    or not edit.version and not vim.bo[buf].modified
  return is_unchanged and vim.bo[buf].modifiable and has_old_lines(edit)
end

--- Where the edit starts in its loaded buffer. Both count from 0.
---@param edit foretype.Edit
---@return integer row, integer col
function M.start(edit)
  local start = edit.range.start
  return math.min(start.line, api.nvim_buf_line_count(edit.buf) - 1), start.character
end

--- Whether the current window shows the start of the edit.
---@param edit foretype.Edit
---@return boolean
function M.is_on_screen(edit)
  if api.nvim_get_current_buf() ~= edit.buf then
    return false
  end
  local row, col = M.start(edit)
  return row + 1 >= vim.fn.line("w0")
    and vim.fn.foldclosed(row + 1) == -1
    and vim.fn.screenpos(0, row + 1, col + 1).row > 0
end

---@param edit foretype.Edit
---@return boolean
function M.is_at_cursor(edit)
  if api.nvim_get_current_buf() ~= edit.buf then
    return false
  end
  local row, first = vim.fn.line(".") - 1, M.start(edit)
  return row >= first and row <= edit.range["end"].line and M.is_on_screen(edit)
end

--- Puts the cursor at the edit, so that CTRL-O leads back.
---@param edit foretype.Edit
---@return string? problem
function M.jump(edit)
  local was_on_screen = M.is_on_screen(edit)
  vim.cmd("normal! m'")
  if api.nvim_get_current_buf() ~= edit.buf then
    -- The user may decline to open a file that has a swap file.
    if not pcall(files.show, edit.buf) or api.nvim_get_current_buf() ~= edit.buf then
      return files.name(edit.buf) .. " could not be opened"
    end
    vim.bo.buflisted = true
  end
  if not M.is_fresh(edit) then
    return files.name(edit.buf) .. " has changed meanwhile, so the edit no longer fits"
  end
  local row, col = M.start(edit)
  api.nvim_win_set_cursor(0, { row + 1, col })
  vim.cmd(was_on_screen and "normal! zv" or "normal! zvzz")
  -- In Insert mode, `:normal` moves a cursor that was after the end of its line.
  api.nvim_win_set_cursor(0, { row + 1, col })
end

--- Setting 'undolevels', even to its own value, ends the undo step.
local function end_undo_step()
  vim.go.undolevels = vim.go.undolevels
end

--- Changes the current buffer in one undo step, and leaves the cursor at the end of the new text.
---@param edit foretype.Edit
function M.apply(edit)
  local first, last = edit.range.start, edit.range["end"]
  end_undo_step()
  if reaches_past_end(edit) then
    local count = edit.new[#edit.new] == "" and #edit.new - 1 or #edit.new
    api.nvim_buf_set_lines(0, first.line, last.line, true, vim.list_slice(edit.new, 1, count))
  else
    api.nvim_buf_set_text(0, first.line, first.character, last.line, last.character, vim.split(edit.text, "\n"))
  end
  end_undo_step()

  local lines = vim.split((edit.text:gsub("\n+$", "")), "\n")
  local col = (#lines == 1 and first.character or 0) + #lines[#lines]
  local is_on_last_character = api.nvim_get_mode().mode == "n" and lines[#lines] ~= ""
  local row = math.min(first.line + #lines, api.nvim_buf_line_count(0))
  api.nvim_win_set_cursor(0, { row, is_on_last_character and col - 1 or col })
end

return M
