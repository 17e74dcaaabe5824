-- foretype for Neovim: what a configuration may call. `:help foretype` is the manual.
local M = {}

--- A plugin manager makes the help tags, but a checkout that is simply put on 'runtimepath' has none, or old ones.
local function make_help_tags()
  local manual = vim.api.nvim_get_runtime_file("doc/foretype.txt", false)[1]
  local folder = manual and vim.fs.dirname(manual)
  if folder and vim.fn.getftime(folder .. "/tags") < vim.fn.getftime(manual) and vim.fn.filewritable(folder) == 2 then
    vim.cmd.helptags(vim.fn.fnameescape(folder))
  end
end

---@param options? foretype.Options
function M.setup(options)
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.notify("foretype needs Neovim 0.11 or later", vim.log.levels.ERROR)
  end
  require("foretype.config").set(options or {})
  make_help_tags()
  require("foretype.highlights").define()
  require("foretype.commands").define()
  local group = vim.api.nvim_create_augroup("foretype", {})
  require("foretype.suggest").listen(group)
  require("foretype.next_edit").listen(group)
  require("foretype.rest").listen(group)
  require("foretype.server").listen(group)
end

--- Whether a suggestion is showing.
---@return boolean
function M.is_visible()
  return require("foretype.suggest").is_visible()
end

-- The next six suit an expr map, and say whether there was a suggestion to act on.

---@return boolean
function M.accept()
  return require("foretype.suggest").accept("all")
end

---@return boolean
function M.accept_word()
  return require("foretype.suggest").accept("word")
end

---@return boolean
function M.accept_line()
  return require("foretype.suggest").accept("line")
end

---@return boolean
function M.next()
  return require("foretype.suggest").cycle(1)
end

---@return boolean
function M.previous()
  return require("foretype.suggest").cycle(-1)
end

---@return boolean
function M.dismiss()
  return require("foretype.suggest").dismiss()
end

--- Asks for suggestions now, even where they are turned off.
function M.suggest()
  require("foretype.suggest").invoke()
end

--- Whether a next edit, or its marker, is showing.
---@return boolean
function M.is_edit_visible()
  return require("foretype.next_edit").is_visible()
end

-- The next two suit an expr map, and say whether there was a next edit to act on.

--- Jumps to the next edit, or applies it if the cursor is there.
---@return boolean
function M.accept_edit()
  return require("foretype.next_edit").accept()
end

---@return boolean
function M.reject_edit()
  return require("foretype.next_edit").reject()
end

---@return foretype.Status
function M.status()
  return vim.deepcopy(require("foretype.status").current)
end

--- A few words in 'statusline' format.
---@return string
function M.statusline()
  return require("foretype.status").line()
end

return M
