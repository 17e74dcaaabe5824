-- Turns the server's edits into hunks of whole lines, and back.
local M = {}

---@class foretype.Hunk Replaces `count` lines from row `first`, which counts from 0.
---@field first integer
---@field count integer
---@field lines string[]

---@diagnostic disable-next-line: deprecated
local diff = vim.text.diff or vim.diff

---@param lines string[]
---@return string
function M.join(lines)
  return #lines == 0 and "" or table.concat(lines, "\n") .. "\n"
end

---@param old string[]
---@param new string[]
---@return foretype.Hunk[]
function M.between(old, new)
  local options = { result_type = "indices", indent_heuristic = true }
  local changes = diff(M.join(old), M.join(new), options) --[[@as integer[][] ]]
  return vim.tbl_map(function(change)
    local old_start, old_count, new_start, new_count = unpack(change)
    return {
      -- An empty side names the line before it.
      first = old_count == 0 and old_start or old_start - 1,
      count = old_count,
      lines = vim.list_slice(new, new_start, new_start + new_count - 1),
    }
  end, changes)
end

---@param lines string[]
---@param edits lsp.TextEdit[] In ascending order.
---@param fileformat string
---@return string[]
function M.edited(lines, edits, fileformat)
  local text, starts = M.join(lines), { [0] = 0 }
  for row, line in ipairs(lines) do
    starts[row] = starts[row - 1] + #line + 1
  end
  ---@param position lsp.Position
  local function offset(position)
    local line = lines[position.line + 1]
    return line and starts[position.line] + math.min(position.character, #line) or #text
  end
  local pieces, copied = {}, 0
  for _, edit in ipairs(edits) do
    table.insert(pieces, text:sub(copied + 1, offset(edit.range.start)))
    -- In a Unix buffer a carriage return is part of its line.
    table.insert(pieces, fileformat == "unix" and edit.newText or (edit.newText:gsub("\r\n?", "\n")))
    copied = offset(edit.range["end"])
  end
  table.insert(pieces, text:sub(copied + 1))
  return vim.split(table.concat(pieces):gsub("\n$", ""), "\n")
end

---@param hunk foretype.Hunk
---@return lsp.TextEdit
function M.as_edit(hunk)
  local first, last = { line = hunk.first, character = 0 }, { line = hunk.first + hunk.count, character = 0 }
  return { range = { start = first, ["end"] = last }, newText = M.join(hunk.lines) }
end

--- Takes one hunk out of the list and into the base, and gives the new base.
---@param hunks foretype.Hunk[]
---@param index integer
---@param base string[]
---@return string[]
function M.absorb(hunks, index, base)
  local hunk = table.remove(hunks, index)
  for later = index, #hunks do
    hunks[later].first = hunks[later].first + #hunk.lines - hunk.count
  end
  local lines = vim.list_extend(vim.list_slice(base, 1, hunk.first), hunk.lines)
  return vim.list_extend(lines, base, hunk.first + hunk.count + 1)
end

return M
