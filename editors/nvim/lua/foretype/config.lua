-- The options of setup(), and where they let suggestions appear.
local M = {}

---@class foretype.Options
---@field cmd? string|string[] The program, and any words that go before its subcommand.
---@field settings? table<string, any> The server's settings.
---@field auto_trigger? boolean
---@field filetypes? table<string, boolean> "*" stands for those not named.
---@field keys? table<string, string|false>|false
---@field code_actions? boolean
---@field notify? fun(text: string, level: integer, options: table)

local types = {
  cmd = { "string", "table" },
  settings = { "table" },
  auto_trigger = { "boolean" },
  filetypes = { "table" },
  keys = { "table", "boolean" },
  code_actions = { "boolean" },
  notify = { "function", "table" },
}

---@type table<string, string>
M.default_keys = {
  accept = "<Tab>",
  accept_word = "<M-Right>",
  accept_line = "<M-C-Right>",
  next = "<M-]>",
  previous = "<M-[>",
  dismiss = "<C-]>",
  suggest = "<M-Bslash>",
  accept_edit = "<Tab>",
  reject_edit = "<Esc>",
  accept_hunk = "ga",
  reject_hunk = "gx",
  accept_all = "gA",
  reject_all = "gX",
  next_hunk = "]c",
  previous_hunk = "[c",
  accept_everything = "g<C-a>",
  reject_everything = "g<C-x>",
  next_file = "]f",
  previous_file = "[f",
  check = "gC",
}

---@type foretype.Options
local defaults = {
  settings = {},
  auto_trigger = true,
  -- Writing a commit message should not load a model.
  filetypes = { gitcommit = false, gitrebase = false },
  keys = {},
  code_actions = true,
}

M.options = defaults
M.is_set = false

---@param given table<string, any>
---@param known table<string, any>
---@param what string
local function require_known(given, known, what)
  for name in pairs(given) do
    if known[name] == nil then
      local names = vim.fn.sort(vim.tbl_keys(known)) --[[@as string[] ]]
      error(("foretype: there is no %s %q; use one of %s"):format(what, name, table.concat(names, ", ")), 0)
    end
  end
end

---@param options foretype.Options
function M.set(options)
  require_known(options, types, "option")
  for name, value in pairs(options) do
    vim.validate("foretype's option " .. name, value, types[name])
  end
  if type(options.keys) == "table" then
    require_known(options.keys --[[@as table]], M.default_keys, "key")
  end
  M.options = vim.tbl_deep_extend("force", defaults, options)
  M.is_set = true
end

--- Removes one of the server's settings, whether it was given nested or dotted.
---@param key string
---@return boolean was_set
function M.unset(key)
  local settings = vim.deepcopy(M.options.settings or {})
  local group, name = key:match("^(.-)%.(.*)$")
  local nested = group and settings[group]
  local was_set = settings[key] ~= nil
  settings[key] = nil
  if type(nested) == "table" then
    was_set = was_set or nested[name] ~= nil
    nested[name] = nil
    settings[group] = next(nested) and nested or nil
  end
  M.options.settings = settings
  return was_set
end

--- The key of an action, if it has one, and whether the user chose it.
---@param action string
---@return string?, boolean
function M.key(action)
  local keys = M.options.keys
  if type(keys) == "table" and keys[action] ~= nil then
    return keys[action] or nil, true
  end
  return keys and M.default_keys[action] or nil, false
end

---@param value any
---@return boolean
local function is_on(value)
  return value ~= false and value ~= 0
end

--- The buffer's variable decides, then the global one and the file type.
---@param buf integer
---@return boolean
function M.is_enabled(buf)
  local own = vim.b[buf].foretype_enabled
  if own ~= nil then
    return is_on(own)
  end
  local filetypes = M.options.filetypes or {}
  local named = filetypes[vim.bo[buf].filetype]
  return M.is_enabled_globally() and (named or named == nil and is_on(filetypes["*"]))
end

---@return boolean
function M.is_enabled_globally()
  return is_on(vim.g.foretype_enabled)
end

return M
