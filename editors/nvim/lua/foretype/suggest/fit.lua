-- Works out what is left of a suggestion, given what has been typed since it was asked for.
--
-- A suggestion is kept as the text that its line should become, and is compared with the buffer at every use. So
-- no key, however quick, can make an accepted suggestion land in the wrong place.
local api = vim.api

local M = {}

---@class foretype.Place The cursor and its line. Rows and byte columns count from 0.
---@field buf integer
---@field row integer
---@field col integer
---@field line string
---@field lines_below integer
---@field selected? {word: string, typed: integer} The popup menu's choice, and how many of its bytes are in the line.

---@class foretype.Suggestion
---@field place foretype.Place Where it was asked for.
---@field head string From the start of that line to the end of the suggested text.
---@field covered string The closers after the cursor, of which the text has its own copy.
---@field tail string The rest of the line, which stays.

---@class foretype.Remainder
---@field text string What accepting would insert at the cursor.
---@field covered string What accepting would remove after the cursor.
---@field copies? integer[] Where `text` has each byte of `covered`, less its final blanks.

---@param before string The line up to the cursor.
---@return {word: string, typed: integer}?
local function menu_choice(before)
  local menu = vim.fn.pumvisible() == 1 and vim.fn.complete_info({ "selected", "items" })
  local item = menu and menu.items[menu.selected + 1]
  if not item or vim.endswith(before, item.word) then
    return nil
  end
  local typed = #item.word
  while not vim.endswith(before, item.word:sub(1, typed)) do
    typed = typed - 1
  end
  return { word = item.word, typed = typed }
end

---@return foretype.Place
function M.here()
  local row, col = unpack(api.nvim_win_get_cursor(0))
  local line = api.nvim_get_current_line()
  return {
    buf = api.nvim_get_current_buf(),
    row = row - 1,
    col = col,
    line = line,
    lines_below = api.nvim_buf_line_count(0) - row,
    selected = menu_choice(line:sub(1, col)),
  }
end

---@param item {insertText: string, range: lsp.Range}
---@param place foretype.Place
---@return foretype.Suggestion
function M.suggestion(item, place)
  local first, last = item.range.start.character, item.range["end"].character
  return {
    place = place,
    head = place.line:sub(1, first) .. item.insertText,
    covered = place.line:sub(place.col + 1, last),
    tail = place.line:sub(last + 1),
  }
end

--- The positions in `text` that lie outside every bracket that it opens itself.
---@param text string
---@return integer[]
local function outer_positions(text)
  local positions, depth = {}, 0
  for position, character in text:gmatch("()(.)") do
    if character:find("[([{]") then
      depth = depth + 1
    elseif depth == 0 then
      table.insert(positions, position)
    elseif character:find("[)%]}]") then
      depth = depth - 1
    end
  end
  return positions
end

--- The latest place where the closers occur in order, each as near to the one before as can be.
---@param closers string
---@param text string
---@param positions integer[]
---@return integer[]?
local function find_closers(closers, text, positions)
  for start = #positions, 1, -1 do
    local found = {}
    for index = start, #positions do
      if text:byte(positions[index]) == closers:byte(#found + 1) then
        table.insert(found, positions[index])
      end
      if #found == #closers then
        return found
      elseif #found == 0 then
        break
      end
    end
  end
end

---@param covered string
---@param text string
---@return integer[]?
local function copies_of(covered, text)
  local closers, first_line = covered:gsub("%s+$", ""), text:match("[^\n]*")
  if closers == "" then
    return {}
  end
  -- The last try is for a bracket inside a string, which throws the nesting off.
  return find_closers(closers, text, outer_positions(first_line))
    or find_closers(closers, text, outer_positions(text))
    or find_closers(closers, text, vim.fn.range(1, #text) --[[@as integer[] ]])
end

--- An auto-pair plugin may pad its closer with blanks that the text does not have.
---@param covered string
---@param text string
---@return integer[]?
local function unpadded_copies_of(covered, text)
  return copies_of((covered:gsub("%s", "")), text)
end

--- Nil once the buffer has departed from the suggestion, or holds all of it.
---@param suggestion foretype.Suggestion
---@param now foretype.Place
---@return foretype.Remainder?
function M.remainder(suggestion, now)
  local origin, tail = suggestion.place, suggestion.tail
  if now.buf ~= origin.buf or now.row < origin.row or now.lines_below ~= origin.lines_below then
    return nil
  end
  local typed = table.concat(api.nvim_buf_get_text(now.buf, origin.row, 0, now.row, now.col, {}), "\n")
  local after = now.line:sub(now.col + 1)
  if #typed < origin.col or not vim.startswith(suggestion.head, typed) or not vim.endswith(after, tail) then
    return nil
  end
  local text, covered = suggestion.head:sub(#typed + 1), after:sub(1, #after - #tail)
  if vim.trim(text) == vim.trim(covered) or not text:find("%S") then
    return nil
  elseif now.selected and not vim.startswith(text, now.selected.word:sub(now.selected.typed + 1)) then
    return nil
  end
  -- A closer that an auto-pair plugin has added since is covered too, if the text has it.
  local copies = copies_of(covered, text)
  local fits = copies or covered == suggestion.covered or unpadded_copies_of(covered, text)
  return fits and { text = text, covered = covered, copies = copies } or nil
end

local next_word = vim.regex([[^\%(\k\@!.\)*\k*]])

--- The text to insert for one step, and how many bytes after the cursor it replaces.
---@param remainder foretype.Remainder
---@param amount "all"|"line"|"word"
---@return string, integer
function M.take(remainder, amount)
  local blanks, line = remainder.text:match("^(%s*)([^\n]*)")
  local piece = blanks .. (amount == "word" and line:sub(1, (select(2, next_word:match_str(line)))) or line)
  if amount == "all" or piece == remainder.text then
    return remainder.text, #remainder.covered
  end
  local passed = vim.tbl_filter(function(position)
    return position <= #piece
  end, remainder.copies or unpadded_copies_of(remainder.covered, remainder.text) or {})
  -- Padding goes with the closer that follows it.
  return piece, remainder.copies and #passed or #remainder.covered:match(("%s*%S"):rep(#passed))
end

return M
