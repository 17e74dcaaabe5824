-- Lists the models and switches between them, by running `foretype models` and `foretype use`.
local config = require("foretype.config")
local message = require("foretype.message")
local program = require("foretype.program")
local server = require("foretype.server")

local M = {}

local completion_patience_ms = 2000
local jobs = { model = "suggestions", ["chat.model"] = "refactors and questions", ["next_edit.model"] = "next edits" }

---@class foretype.Model
---@field name string
---@field bytes integer
---@field fit? string
---@field suits? string[] The settings that it may be a value of.
---@field path? string Set if it is here.

---@class foretype.ModelList
---@field here foretype.Model[]
---@field to_fetch foretype.Model[]
---@field in_use {key: string, name?: string, url?: string}[]
---@field chat_offer? foretype.Model What refactors and questions need beside a base model.

---@alias foretype.CommandError {kind?: string, message: string}

---@param run vim.SystemCompleted
---@return any result
---@return foretype.CommandError?
local function outcome_of(run)
  local is_json, value = pcall(vim.json.decode, run.stdout or "", { luanil = { object = true } })
  if is_json and run.code == 0 then
    return value
  end
  return nil, is_json and value.error or { message = vim.trim(run.stderr or "") }
end

---@param arguments string[]
---@param on_done fun(result: any, failure: foretype.CommandError?)
local function run(arguments, on_done)
  local command, problem = program.command(arguments)
  if not command then
    return on_done(nil, {
      message = problem --[[@as string]],
    })
  end
  vim.system(command, {}, function(done)
    vim.schedule(function()
      on_done(outcome_of(done))
    end)
  end)
end

--- With the models that setup() names.
---@return string[]
local function list_arguments()
  local arguments = { "models", "--json" }
  for _, word in ipairs(program.setting_flags()) do
    if word:match("^[%w_.]*model=") then
      vim.list_extend(arguments, { "--set", word })
    end
  end
  return arguments
end

---@param on_done fun(list: foretype.ModelList?, failure: foretype.CommandError?)
function M.list(on_done)
  run(list_arguments(), on_done)
end

--- For completing a command line, so it waits.
---@return string[]
function M.names()
  local command = program.command(list_arguments())
  local list = command and outcome_of(vim.system(command):wait(completion_patience_ms))
  return vim.tbl_map(function(model)
    return model.name
  end, list and vim.list_extend(list.here, list.to_fetch) or {})
end

--- In powers of 1000, as download pages count.
---@param bytes integer
---@return string
function M.size(bytes)
  return bytes < 999.5e6 and ("%.0f MB"):format(bytes / 1e6) or ("%.1f GB"):format(bytes / 1e9)
end

--- A model in setup() would override the choice, so it is set aside until Neovim next starts.
---@param key string
---@return boolean was_set
local function set_aside(key)
  local was_set = config.unset(key)
  local client = server.client()
  if was_set and client then
    client:notify("workspace/didChangeConfiguration", { settings = { [key] = vim.NIL } })
  end
  return was_set
end

---@param override string A sentence from `foretype use`.
---@return boolean
local function is_about_another(override)
  local client = server.client()
  local folder = client and client.workspace_folders and client.workspace_folders[1]
  local own = folder and ("The editor in %s has "):format(vim.uri_to_fname(folder.uri)) or "An editor has "
  return not vim.startswith(override, own)
end

---@param words string[] What follows `foretype use`.
---@param on_missing? fun() Called if the model has not been fetched.
local function switch(words, on_missing)
  run(vim.list_extend({ "use", "--json" }, words), function(result, failure)
    if failure and on_missing and failure.kind == "model_not_fetched" then
      return on_missing()
    elseif failure then
      return message.error(failure.message)
    end
    local notes = result.overrides
    if set_aside(result.key) then
      notes = vim.tbl_filter(is_about_another, notes)
      local hint = "Remove `%s` from the settings in setup(), or it holds again at the next start."
      table.insert(notes, hint:format(result.key))
    end
    (#notes > 0 and message.warn or message.info)(table.concat({ result.message, unpack(notes) }, "\n"))
    if server.client() then
      server.refresh_status()
    end
  end)
end

---@param flags string[]
---@param name string
local function fetch_and_switch(flags, name)
  local words = vim.list_extend(vim.list_slice(flags), { "--", name })
  switch(words, function()
    require("foretype.pull").fetch(name, false, function()
      switch(words)
    end)
  end)
end

---@param model foretype.Model
---@param is_in_use boolean
---@return string
local function label_of(model, is_in_use)
  local state = not model.path and "to download" or is_in_use and "in use" or "here"
  return ("%-20s %7s  %s; %s"):format(model.name, M.size(model.bytes), state, model.fit)
end

---@param key string
---@param flags string[]
---@param list foretype.ModelList
local function choose(key, flags, list)
  local in_use = vim.iter(list.in_use):find(function(choice)
    return choice.key == key
  end) or list.in_use[1]
  if in_use.url and key ~= "next_edit.model" then
    return vim.ui.input({ prompt = ("The model to ask %s for: "):format(in_use.url) }, function(name)
      if name and vim.trim(name) ~= "" then
        fetch_and_switch(flags, vim.trim(name))
      end
    end)
  end
  local models = vim.tbl_filter(function(model)
    return vim.list_contains(model.suits, key) and (model.path ~= nil or model.fit ~= "too large")
  end, vim.list_extend(list.here, list.to_fetch))
  vim.ui.select(models, {
    prompt = ("The model for %s:"):format(jobs[key]),
    format_item = function(model)
      return label_of(model, model.name == in_use.name)
    end,
  }, function(model)
    if model then
      fetch_and_switch(flags, model.name)
    end
  end)
end

--- The setting in setup() that gives this job to a server. A name for that server has no place in config.toml, which
--- other editors read.
---@param key string
---@return string?
local function own_url_key(key)
  for _, word in ipairs(program.setting_flags()) do
    local url_key = word:match("^(%a+%.url)=.")
    if (url_key == "engine.url" and key ~= "next_edit.model") or (url_key == "chat.url" and key == "chat.model") then
      return url_key
    end
  end
  return nil
end

M.flags = { ["--chat"] = "chat.model", ["--next-edit"] = "next_edit.model" }

--- `:Foretype use`.
---@param text string A flag, then a model or `--auto`. Without a model, it offers a list.
function M.use(text)
  local flag, rest = text:match("^(%S*)%s*(.*)$")
  local key = M.flags[flag]
  local flags, name = key and { flag } or {}, key and rest or text
  local url_key = own_url_key(key or "model")
  if url_key then
    message.error(
      ("`%s` in setup() names a server for this editor alone; set `%s` there too"):format(url_key, key or "model")
    )
  elseif name == "--auto" then
    switch(vim.list_extend(flags, { name }))
  elseif name ~= "" then
    fetch_and_switch(flags, name)
  else
    M.list(function(list, failure)
      if list then
        choose(key or "model", flags, list)
      elseif failure then
        message.error(failure.message)
      end
    end)
  end
end

return M
