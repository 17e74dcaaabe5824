-- Compares two versions of a line, word by word.
local hunks = require("foretype.refactor.hunks")

local M = {}

-- With more changes than this in a line, the new line is easier to read whole.
local most_changes = 3

---@class foretype.WordChange Replaces the bytes from `first` up to `last`, which count from 0.
---@field first integer
---@field last integer
---@field text string

--- Words, runs of blanks, and single signs. Every byte outside ASCII counts as a letter, so no character is split.
---@param line string
---@return string[]
local function split(line)
  local words, from = {}, 1
  while from <= #line do
    local word = line:match("^[%w_\128-\255]+", from) or line:match("^%s+", from) or line:sub(from, from)
    table.insert(words, word)
    from = from + #word
  end
  return words
end

--- Nil if the lines have too little in common.
---@param old string
---@param new string
---@return foretype.WordChange[]?
function M.between(old, new)
  local words = split(old)
  ---@type foretype.WordChange[]
  local changes = {}
  for _, hunk in ipairs(hunks.between(words, split(new))) do
    local first, last = #table.concat(words, "", 1, hunk.first), #table.concat(words, "", 1, hunk.first + hunk.count)
    local previous = changes[#changes]
    local gap = previous and old:sub(previous.last + 1, first)
    if gap and not gap:find("%S") then
      previous.last, previous.text = last, previous.text .. gap .. table.concat(hunk.lines)
    else
      table.insert(changes, { first = first, last = last, text = table.concat(hunk.lines) })
    end
  end
  local keeps_nothing = #changes == 1 and not (old:sub(1, changes[1].first) .. old:sub(changes[1].last + 1)):find("%S")
  return #changes <= most_changes and not keeps_nothing and changes or nil
end

return M
