-- Draws a next edit over its buffer, whose text is not touched, and a hint that says what the keys do.
local api = vim.api
local edits = require("foretype.next_edit.edit")
local files = require("foretype.refactor.files")
local hunks = require("foretype.refactor.hunks")
local virtual_text = require("foretype.virtual_text")
local words = require("foretype.next_edit.words")

local M = {}

local diff_namespace = api.nvim_create_namespace("foretype.next_edit")
local hint_namespace = api.nvim_create_namespace("foretype.next_edit.hint")
local added, removed = "ForetypeAdded", { "ForetypeRemoved", "ForetypeStruck" }

---@type foretype.Edit? The edit whose diff is drawn. Only the hint follows the cursor.
local drawn
---@type integer?
local hinted_buf

---@param buf integer?
---@param namespace integer
local function clear(buf, namespace)
  if buf and api.nvim_buf_is_valid(buf) then
    api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  end
end

function M.clear()
  clear(drawn and drawn.buf, diff_namespace)
  clear(hinted_buf, hint_namespace)
  drawn, hinted_buf = nil, nil
end

---@param buf integer
---@param row integer
---@param line string
---@param changes foretype.WordChange[]
local function draw_words(buf, row, line, changes)
  for _, change in ipairs(changes) do
    api.nvim_buf_set_extmark(buf, diff_namespace, row, change.first, { end_col = change.last, hl_group = removed })
    api.nvim_buf_set_extmark(buf, diff_namespace, row, change.last, {
      virt_text = { { virtual_text.expand_tabs(change.text, line:sub(1, change.last), buf), added } },
      virt_text_pos = "inline",
    })
  end
end

--- Strikes out `count` lines from row `first`, and hangs `lines` below them.
---@param buf integer
---@param first integer
---@param count integer
---@param lines string[]
local function draw_lines(buf, first, count, lines)
  local line_count = api.nvim_buf_line_count(buf)
  for index, line in ipairs(api.nvim_buf_get_lines(buf, first, first + count, false)) do
    api.nvim_buf_set_extmark(buf, diff_namespace, first + index - 1, #line:match("^%s*"), {
      end_col = #line,
      hl_group = removed,
      -- A blank line has no text to strike out.
      virt_text = not line:find("%S") and { { "    ", removed } } or nil,
      virt_text_pos = "inline",
    })
  end
  local below, width = {}, virtual_text.width(buf)
  for _, line in ipairs(lines) do
    virtual_text.append(below, { { virtual_text.expand_tabs(line, "", buf), added } }, width)
  end
  for _, line in ipairs(below) do
    table.insert(line, { (" "):rep(vim.o.columns), added })
  end
  local next_row = math.min(first + count, line_count)
  api.nvim_buf_set_extmark(buf, diff_namespace, math.max(next_row - 1, 0), 0, {
    virt_lines = below,
    virt_lines_above = next_row == 0,
    virt_lines_overflow = "scroll",
  })
  if #below > 0 then
    virtual_text.reveal_above(buf, next_row, #below)
  end
end

--- Each hunk is drawn word by word for as long as its old and new lines are alike, and then line by line.
---@param edit foretype.Edit
local function draw_diff(edit)
  for _, hunk in ipairs(hunks.between(edit.old, edit.new)) do
    local row, paired = edit.range.start.line + hunk.first, 0
    while paired < math.min(hunk.count, #hunk.lines) do
      local old = edit.old[hunk.first + paired + 1]
      local changes = words.between(old, hunk.lines[paired + 1])
      if not changes then
        break
      end
      draw_words(edit.buf, row + paired, old, changes)
      paired = paired + 1
    end
    draw_lines(edit.buf, row + paired, hunk.count - paired, vim.list_slice(hunk.lines, paired + 1))
  end
end

--- After the end of a line of the current window, or below it if there is no room.
---@param row integer
---@param text string
---@param drawn_cells integer What the diff adds to the width of the line, at most.
local function draw_hint(row, text, drawn_cells)
  if text == "" then
    return
  end
  local room = api.nvim_win_get_width(0) - vim.fn.getwininfo(api.nvim_get_current_win())[1].textoff
  local needed = vim.fn.strdisplaywidth(vim.fn.getline(row + 1)) + drawn_cells + api.nvim_strwidth(text) + 3
  local chunks = { { " " .. text .. " ", "ForetypeMarker" } }
  hinted_buf = api.nvim_get_current_buf()
  -- The lowest priority comes first on the line, ahead of any diagnostic.
  local beside = { virt_text = chunks, priority = 0 }
  api.nvim_buf_set_extmark(hinted_buf, hint_namespace, row, 0, needed <= room and beside or { virt_lines = { chunks } })
end

---@param edit foretype.Edit
---@return string
local function whereabouts(edit)
  local line = edit.range.start.line + 1
  if edit.buf ~= api.nvim_get_current_buf() then
    return ("→ edit in %s:%d"):format(vim.fs.basename(files.name(edit.buf)), line)
  end
  local arrow = line < vim.fn.line(".") and "↑" or line > vim.fn.line(".") and "↓" or "→"
  return ("%s edit on line %d"):format(arrow, line)
end

---@param edit foretype.Edit
---@param accept_key? string
---@param reject_key? string
function M.draw(edit, accept_key, reject_key)
  if drawn ~= edit and api.nvim_buf_is_loaded(edit.buf) then
    M.clear()
    drawn = edit
    draw_diff(edit)
  end
  clear(hinted_buf, hint_namespace)

  local is_on_screen, is_here = edits.is_on_screen(edit), edits.is_at_cursor(edit)
  local parts = { not is_on_screen and whereabouts(edit) or nil }
  ---@param key string?
  ---@param verb string
  local function add(key, verb)
    if key then
      table.insert(parts, (key:match("^<(.+)>$") or key) .. " " .. verb)
    end
  end
  add(accept_key, is_here and "accept" or "jump")
  add(is_here and reject_key or nil, "reject")
  if is_on_screen then
    draw_hint(edits.start(edit), table.concat(parts, "  "), api.nvim_strwidth(edit.text:match("[^\n]*")))
  else
    draw_hint(vim.fn.line(".") - 1, table.concat(parts, "  "), 0)
  end
end

return M
