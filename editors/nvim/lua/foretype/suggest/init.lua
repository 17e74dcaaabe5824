-- Ghost text: asks at every key with no wait, keeps what still fits, and accepts it.
local api = vim.api
local config = require("foretype.config")
local documents = require("foretype.documents")
local fit = require("foretype.suggest.fit")
local ghost = require("foretype.suggest.ghost")
local keys = require("foretype.keys")
local message = require("foretype.message")
local server = require("foretype.server")
local status = require("foretype.status")

local M = {}

local invoked, automatic = 1, 2

---@class foretype.Offer Everything that dismissing forgets.
---@field choices foretype.Suggestion[]
---@field index integer
---@field others? "asked"|"here" Whether the alternatives were asked for, and have come.
---@field cancel? fun() Ends the latest request.

---@type foretype.Offer
local offer = { choices = {}, index = 1 }
---@type string? The state of the editor at the latest request, which needs no second one.
local asked_at
---@type fun()?, fun()?
local give_back_keys, give_back_suggest_key

--- Called before ghost text borrows its keys and after it has given them back, for whatever else uses them.
---@type fun()
M.on_keys_change = function() end

---@return boolean
local function is_inserting()
  return api.nvim_get_mode().mode:sub(1, 1) == "i"
end

---@param place foretype.Place
---@return string
local function fingerprint(place)
  local word = place.selected and place.selected.word or ""
  return table.concat({ place.buf, api.nvim_buf_get_changedtick(place.buf), place.row, place.col, word }, " ")
end

---@return foretype.Remainder?
local function remainder()
  local choice = offer.choices[offer.index]
  return choice and is_inserting() and fit.remainder(choice, fit.here()) or nil
end

local function hide()
  ghost.clear()
  if give_back_keys then
    give_back_keys()
    give_back_keys = nil
    M.on_keys_change()
  end
end

local function borrow_keys()
  local actions = {}
  for _, name in ipairs({ "accept", "accept_word", "accept_line", "next", "previous", "dismiss" }) do
    actions[name] = function(key)
      -- A quick typist can leave the suggestion and press the key before the screen has caught up.
      if not require("foretype")[name]() then
        hide()
        api.nvim_feedkeys(vim.keycode(key), "mi", false)
      end
    end
  end
  M.on_keys_change()
  give_back_keys = keys.borrow("i", actions)
end

--- Drops the choices that no longer fit, and draws the chosen one.
---@param place foretype.Place
local function redraw(place)
  local chosen = offer.choices[offer.index]
  offer.choices = vim.tbl_filter(function(choice)
    return fit.remainder(choice, place) ~= nil
  end, offer.choices)
  offer.index = 1
  for index, choice in ipairs(offer.choices) do
    offer.index = choice == chosen and index or offer.index
  end
  if #offer.choices == 0 then
    offer.others = nil
    return hide()
  end
  local note = offer.others and ("(%d/%s)"):format(offer.index, offer.others == "here" and #offer.choices or "…")
  ghost.draw(place, assert(fit.remainder(offer.choices[offer.index], place)), note)
  if not give_back_keys then
    borrow_keys()
  end
end

--- What is showing may grow, but is never swapped for something else while it fits.
---@param items {insertText: string, range: lsp.Range}[]
---@param asked foretype.Place
---@param trigger integer
local function receive(items, asked, trigger)
  local place = fit.here()
  redraw(place)
  for rank, item in ipairs(items) do
    local suggestion = fit.suggestion(item, asked)
    local is_new = fit.remainder(suggestion, place) ~= nil
    for index, choice in ipairs(is_new and offer.choices or {}) do
      if rank == 1 and vim.startswith(suggestion.head, choice.head) then
        offer.choices[index], is_new = suggestion, false
        break
      end
      is_new = is_new
        and choice.head ~= suggestion.head
        and not (rank == 1 and vim.startswith(choice.head, suggestion.head))
    end
    if is_new and (trigger == invoked or #offer.choices == 0) then
      table.insert(offer.choices, suggestion)
    end
  end
  redraw(place)
end

--- An earlier request is not cancelled: the server ends it, or carries it on if the user is typing along.
---@param place foretype.Place
---@param trigger integer
---@param on_done? fun(failure: foretype.Failure?)
local function request(place, trigger, on_done)
  local own, at = offer, fingerprint(place)
  local position, selected = { line = place.row, character = place.col }, place.selected
  local function on_items(result)
    if offer == own and result and is_inserting() then
      receive(result.items, place, trigger)
    end
  end
  asked_at = at
  offer.cancel = server.request({
    method = "foretype/inlineCompletion",
    buf = place.buf,
    params = {
      position = position,
      context = {
        triggerKind = trigger,
        selectedCompletionInfo = selected and {
          text = selected.word,
          range = { start = { line = place.row, character = place.col - selected.typed }, ["end"] = position },
        },
      },
    },
    on_partial = on_items,
    on_reply = function(failure, result)
      on_items(result)
      if on_done and offer == own and asked_at == at and is_inserting() then
        on_done(failure)
      end
    end,
  })
end

local function forget()
  if offer.cancel then
    offer.cancel()
  end
  offer = { choices = {}, index = 1 }
  hide()
end

--- Where Neovim's own inline completion is on, it draws this server's suggestions, and two would be one too many.
---@param buf integer
---@return boolean
function M.is_left_to_neovim(buf)
  local stock = vim.lsp.inline_completion
  return stock ~= nil and stock.is_enabled({ bufnr = buf }) and api.nvim_buf_get_name(buf) ~= ""
end

--- Runs before the screen is drawn, so typing along never shows a stale or missing suggestion.
local function on_key()
  local buf = api.nvim_get_current_buf()
  if not is_inserting() or documents.objection(buf) then
    return
  end
  give_back_suggest_key = give_back_suggest_key or keys.borrow("i", { suggest = M.invoke })
  local place = fit.here()
  if fingerprint(place) == asked_at then
    return
  end
  asked_at = nil
  offer.others = offer.others == "here" and #offer.choices > 1 and "here" or nil
  redraw(place)
  local is_wanted = config.options.auto_trigger and config.is_enabled(buf) and not M.is_left_to_neovim(buf)
  if is_wanted and server.start() and server.client() then
    request(place, automatic)
  end
end

local function leave()
  forget()
  asked_at = nil
  if give_back_suggest_key then
    give_back_suggest_key()
    give_back_suggest_key = nil
  end
end

---@return boolean
function M.is_visible()
  return remainder() ~= nil
end

--- Only for the keys that `accept` feeds.
---@param amount "all"|"line"|"word"
function M.insert(amount)
  local rest = remainder()
  if not rest then
    return
  end
  local place = fit.here()
  local text, replaced = fit.take(rest, amount)
  if replaced > 0 then
    api.nvim_buf_set_text(0, place.row, place.col, place.row, place.col + replaced, {})
  end
  if text == rest.text then
    offer.choices = {}
  end
  -- A paste is not indented, wrapped or mapped, and `.` repeats it.
  api.nvim_paste(text, false, -1)
  on_key()
end

--- Goes through the typeahead, which an expr map may do. CTRL-G u closes the popup menu and bounds the undo step.
---@param amount "all"|"line"|"word"
---@return boolean
function M.accept(amount)
  if not M.is_visible() then
    return false
  end
  local insert = ("<C-g>u<Cmd>lua require('foretype.suggest').insert('%s')<CR><C-g>u"):format(amount)
  api.nvim_feedkeys(vim.keycode(insert), "ni", false)
  return true
end

---@return boolean
function M.dismiss()
  local was_visible = M.is_visible()
  forget()
  local client = server.client()
  if was_visible and client then
    ---@diagnostic disable-next-line: param-type-mismatch
    client:notify("foretype/dismissSuggestion", vim.empty_dict())
  end
  asked_at = fingerprint(fit.here())
  return was_visible
end

--- Asks for the alternatives, then moves `step` choices on.
---@param step integer
local function ask_for_others(step)
  offer.others = "asked"
  redraw(fit.here())
  request(fit.here(), invoked, function(failure)
    offer.others = not failure and "here" or nil
    offer.index = (offer.index + step - 1) % math.max(#offer.choices, 1) + 1
    redraw(fit.here())
    if failure then
      server.report(failure)
    elseif #offer.choices == 0 then
      message.info(status.current.state == "loading" and "the model is still loading" or "no suggestion here")
    end
  end)
end

function M.invoke()
  if is_inserting() then
    ask_for_others(0)
  end
end

---@param step 1|-1
---@return boolean
function M.cycle(step)
  if not M.is_visible() then
    M.invoke()
    return false
  elseif offer.others == "here" then
    offer.index = (offer.index + step - 1) % #offer.choices + 1
    redraw(fit.here())
  elseif not offer.others then
    ask_for_others(step)
  end
  return true
end

---@param group integer
function M.listen(group)
  ---@param events string|string[]
  ---@param callback fun()
  ---@param pattern? string
  local function on(events, callback, pattern)
    api.nvim_create_autocmd(events, { group = group, pattern = pattern, callback = callback })
  end
  -- These come in the middle of a change, or of a macro that will have left Insert mode again.
  local on_key_soon = vim.schedule_wrap(on_key)
  on({ "TextChangedI", "TextChangedP", "CursorMovedI" }, on_key)
  on({ "InsertEnter", "CompleteChanged", "CompleteDone" }, on_key_soon)
  on("BufLeave", leave)
  -- InsertLeave would miss CTRL-C.
  on("ModeChanged", leave, "i*:[^i]*")

  local was_serving = false
  on("User", function()
    local is_serving = status.current.state == "ready" or status.current.state == "warming"
    if is_serving and not was_serving then
      asked_at = nil
      on_key_soon()
    end
    was_serving = is_serving
  end, "ForetypeStatus")
end

return M
