-- Lays out text that is drawn but not in the buffer, so that it looks as it will once it is.
local api = vim.api

local M = {}

---@alias foretype.Chunk [string, string] Text and its highlight group.

--- Turns tabs into the blanks that they fill, after `before` on the same line.
---@param text string
---@param before string
---@param buf integer
---@return string
function M.expand_tabs(text, before, buf)
  local tabstop, column = vim.bo[buf].tabstop, 0
  ---@param part string
  ---@param tab string
  local function expand(part, tab)
    local expanded = part .. (tab == "" and "" or (" "):rep(tabstop - (column + api.nvim_strwidth(part)) % tabstop))
    column = column + api.nvim_strwidth(expanded)
    return expanded
  end
  local _ = before:gsub("([^\t]*)(\t?)", expand)
  return (text:gsub("([^\t]*)(\t?)", expand))
end

--- How wide a virtual line may be: Neovim does not wrap them, even where it wraps real ones.
---@param buf integer
---@return number
function M.width(buf)
  local window = api.nvim_get_current_buf() == buf and api.nvim_get_current_win() or vim.fn.bufwinid(buf)
  if window == -1 or not vim.wo[window].wrap then
    return math.huge
  end
  return api.nvim_win_get_width(window) - vim.fn.getwininfo(window)[1].textoff
end

--- Adds one line to `lines`, as several if it is wider than `width`.
---@param lines foretype.Chunk[][]
---@param chunks foretype.Chunk[]
---@param width number
function M.append(lines, chunks, width)
  local line, used = {}, 0
  for _, chunk in ipairs(chunks) do
    local fits = used + api.nvim_strwidth(chunk[1]) <= width
    for piece in chunk[1]:gmatch(fits and ".+" or "[^\128-\191][\128-\191]*") do
      local cells = api.nvim_strwidth(piece)
      if used + cells > width then
        table.insert(lines, line)
        line, used = {}, 0
      end
      table.insert(line, { piece, chunk[2] })
      used = used + cells
    end
  end
  table.insert(lines, line)
end

--- Virtual lines above a window's top row stay out of sight until the window is scrolled up to them.
---@param buf integer
---@param row integer The row below the lines, from 0.
---@param count integer
function M.reveal_above(buf, row, count)
  for _, window in ipairs(vim.fn.win_findbuf(buf)) do
    api.nvim_win_call(window, function()
      if vim.fn.line("w0") == row + 1 then
        vim.fn.winrestview({ topfill = count })
      end
    end)
  end
end

return M
