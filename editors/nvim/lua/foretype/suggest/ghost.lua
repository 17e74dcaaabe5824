-- Draws a suggestion, so that the screen shows the text as it will be after accepting.
local api = vim.api
local virtual_text = require("foretype.virtual_text")

local M = {}

local namespace = api.nvim_create_namespace("foretype.suggestion")
local ghost = "ForetypeSuggestion"

---@type integer?
local drawn_in

function M.clear()
  if drawn_in and api.nvim_buf_is_valid(drawn_in) then
    api.nvim_buf_clear_namespace(drawn_in, namespace, 0, -1)
  end
  drawn_in = nil
end

--- Slips the first line in around the closers that are there already.
---@param place foretype.Place
---@param line string
---@param copies integer[]
local function draw_between(place, line, copies)
  local from = 1
  for index = 1, #copies + 1 do
    local to = copies[index] or #line + 1
    local before = place.line:sub(1, place.col) .. line:sub(1, from - 1)
    if to > from then
      api.nvim_buf_set_extmark(place.buf, namespace, place.row, place.col + index - 1, {
        virt_text = { { virtual_text.expand_tabs(line:sub(from, to - 1), before, place.buf), ghost } },
        virt_text_pos = "inline",
        -- Combined, the highlight of a matching bracket would spread over the whole suggestion.
        hl_mode = "replace",
      })
    end
    from = to + 1
  end
end

--- Hides the rest of the real line, since accepting will move it.
---@param place foretype.Place
---@param line string
local function draw_over(place, line)
  local before = place.line:sub(1, place.col)
  local text = virtual_text.expand_tabs(line, before, place.buf)
  local hidden = virtual_text.expand_tabs(place.line:sub(place.col + 1), before, place.buf)
  api.nvim_buf_set_extmark(place.buf, namespace, place.row, place.col, {
    virt_text = { { text .. (" "):rep(api.nvim_strwidth(hidden) - api.nvim_strwidth(text)), ghost } },
    virt_text_pos = "overlay",
  })
end

---@param place foretype.Place
---@param remainder foretype.Remainder
---@param note? string Such as "(2/3)".
function M.draw(place, remainder, note)
  M.clear()
  drawn_in = place.buf
  local lines, copies = vim.split(remainder.text, "\n"), remainder.copies
  local tail = place.line:sub(place.col + #remainder.covered + 1)
  if copies and (copies[#copies] or 0) <= #lines[1] and (#lines == 1 or tail == "") then
    draw_between(place, lines[1], copies)
  else
    lines[#lines] = lines[#lines] .. tail
    draw_over(place, lines[1])
  end

  local below, width = {}, virtual_text.width(place.buf)
  for index = 2, #lines do
    virtual_text.append(below, { { virtual_text.expand_tabs(lines[index], "", place.buf), ghost } }, width)
  end
  api.nvim_buf_set_extmark(place.buf, namespace, place.row, 0, {
    virt_lines = below,
    virt_lines_overflow = "scroll",
    virt_text = note and { { note, "ForetypeHint" } },
    hl_mode = "combine",
  })
end

return M
