-- `:Foretype` and the <Plug> maps. What follows a subcommand is plain text: nothing in it is expanded.
local api = vim.api
local config = require("foretype.config")
local documents = require("foretype.documents")
local message = require("foretype.message")
local scratch = require("foretype.scratch")
local server = require("foretype.server")
local status = require("foretype.status")

local M = {}

---@class foretype.Call
---@field text string What follows the subcommand.
---@field range? lsp.Range
---@field bang boolean

--- Uses the call's text, or prompts for some.
---@param call foretype.Call
---@param options {prompt: string, completion?: string}
---@param use fun(text: string)
local function with_text(call, options, use)
  if call.text ~= "" then
    return use(call.text)
  end
  local window = api.nvim_get_current_win()
  vim.ui.input(options, function(text)
    if text and text:find("%S") and vim.fn.win_gotoid(window) == 1 then
      use(text)
    end
  end)
end

--- With a bang, for this buffer only.
---@param call foretype.Call
---@param is_on? boolean Otherwise the opposite of now.
local function switch(call, is_on)
  if is_on == nil then
    is_on = not (call.bang and config.is_enabled(0) or not call.bang and config.is_enabled_globally())
  end
  (call.bang and vim.b or vim.g).foretype_enabled = is_on
  require("foretype.suggest").dismiss()
  status.announce()
  message.info(("suggestions are %s%s"):format(is_on and "on" or "off", call.bang and " in this buffer" or ""))
end

--- Pauses or resumes the shared server, for every editor.
---@param method string
---@param confirmation string
local function control(method, confirmation)
  server.request({
    method = method,
    on_reply = function(failure)
      if failure then
        return server.report(failure)
      end
      message.info(confirmation)
    end,
  })
end

local function show_prompt()
  local row, col = unpack(api.nvim_win_get_cursor(0))
  server.request({
    method = "foretype/prompt",
    buf = api.nvim_get_current_buf(),
    params = { position = { line = row - 1, character = col } },
    on_reply = function(failure, prompt)
      if failure then
        return server.report(failure)
      end
      local layers = vim.tbl_map(function(layer)
        return layer.name .. " " .. layer.tokens
      end, prompt.layers)
      scratch.split(("The prompt: %d tokens (%s)"):format(prompt.tokens, table.concat(layers, ", ")), prompt.text)
    end,
  })
end

local extents = { "all", "everything" }

---@param decide fun(extent: foretype.Extent)
---@param call foretype.Call
local function review(decide, call)
  if call.text ~= "" and not vim.list_contains(extents, call.text) then
    local hint = "say `all` for this file, `everything` for every file, or nothing for one hunk"
    return message.error(("%q means nothing here; %s"):format(call.text, hint))
  end
  decide(call.text == "" and "hunk" or call.text --[[@as foretype.Extent]])
end

---@type table<string, fun(call: foretype.Call)>
local subcommands = {
  status = function()
    server.refresh_status(function()
      message.info(table.concat(status.describe(), "\n"))
    end)
  end,
  toggle = switch,
  enable = function(call)
    switch(call, true)
  end,
  disable = function(call)
    switch(call, false)
  end,
  pause = function()
    control("foretype/pause", "paused until `:Foretype resume`")
  end,
  resume = function()
    control("foretype/resume", "resumed")
  end,
  restart = function()
    local client = server.client()
    if client then
      ---@diagnostic disable-next-line: param-type-mismatch
      client.rpc.notify("foretype/restart", vim.empty_dict())
    end
    server.restart()
  end,
  stop = server.stop,
  pull = function(call)
    require("foretype.pull").start(call.text ~= "" and call.text or nil, call.bang)
  end,
  use = function(call)
    require("foretype.models").use(call.text)
  end,
  log = function()
    local path = require("foretype.program").log_path()
    scratch.split(path, table.concat(vim.fn.filereadable(path) == 1 and vim.fn.readfile(path) or {}, "\n"))
  end,
  prompt = show_prompt,
  refactor = function(call)
    local refactor = require("foretype.refactor")
    with_text(call, { prompt = refactor.purpose(call.range) .. ": " }, function(instruction)
      refactor.instruct(instruction, call.range)
    end)
  end,
  accept = function(call)
    review(require("foretype.refactor.decisions").accept, call)
  end,
  reject = function(call)
    review(require("foretype.refactor.decisions").reject, call)
  end,
  check = function()
    require("foretype.refactor").check()
  end,
  output = function()
    require("foretype.refactor.output").show()
  end,
  ask = function(call)
    with_text(call, { prompt = "Ask: ", completion = require("foretype.ask.mentions").completion }, function(question)
      require("foretype.ask").ask(question, call.range, call.bang)
    end)
  end,
  apply = function(call)
    require("foretype.ask").apply(call.range)
  end,
  answer = function()
    require("foretype.ask").show()
  end,
  cancel = function()
    for _, job in ipairs({ "refactor", "refactor.actions", "ask", "pull" }) do
      require("foretype." .. job).cancel()
    end
  end,
}

local names = vim.fn.sort(vim.tbl_keys(subcommands)) --[[@as string[] ]]

---@param command vim.api.keyset.create_user_command.command_args
local function run(command)
  local name, bang, text = command.args:match("^([^%s!]*)(!?)%s*(.-)%s*$")
  local subcommand = subcommands[name == "" and "status" or name]
  if not subcommand then
    return message.error(("there is no `:Foretype %s`; use one of %s"):format(name, table.concat(names, ", ")))
  end
  message.hide()
  local range = command.range > 0 and documents.line_range(0, command.line1, command.line2) or nil
  subcommand({ text = text, range = range, bang = command.bang or bang == "!" })
end

---@param lead string
---@param line string
---@param position integer
---@return string[]
local function complete(lead, line, position)
  local name = line:match("Foretype!?%s+([^%s!]+)!?%s")
  if name == "ask" then
    return require("foretype.ask.mentions").complete(lead, line, position)
  end
  local words = not name and names or (name == "accept" or name == "reject") and extents or {}
  if name == "use" or name == "pull" then
    local models = require("foretype.models")
    local is_flag = name == "use" and vim.startswith(lead, "-")
    words = is_flag and { "--auto", unpack(vim.tbl_keys(models.flags)) } or models.names()
  end
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

local review_keys = {
  "accept_hunk",
  "reject_hunk",
  "accept_all",
  "reject_all",
  "accept_everything",
  "reject_everything",
  "next_hunk",
  "previous_hunk",
  "next_file",
  "previous_file",
  "check",
}

---@param mode string|string[]
---@param name string
---@param action string|fun()
local function plug(mode, name, action)
  vim.keymap.set(mode, ("<Plug>(foretype-%s)"):format((name:gsub("_", "-"))), action, { silent = true })
end

function M.define()
  api.nvim_create_user_command("Foretype", run, {
    nargs = "*",
    range = true,
    bang = true,
    complete = complete,
    desc = "Suggestions, refactors and answers from a local model",
  })
  for _, name in ipairs({ "accept", "accept_word", "accept_line", "next", "previous", "dismiss", "suggest" }) do
    plug("i", name, require("foretype")[name])
  end
  for _, name in ipairs({ "accept_edit", "reject_edit" }) do
    plug({ "n", "i" }, name, require("foretype")[name])
  end
  for _, name in ipairs(review_keys) do
    plug("n", name, function()
      require("foretype.refactor").actions[name]()
    end)
  end
  plug({ "n", "x" }, "refactor", ":Foretype refactor<CR>")
  plug({ "n", "x" }, "ask", ":Foretype ask<CR>")
end

return M
