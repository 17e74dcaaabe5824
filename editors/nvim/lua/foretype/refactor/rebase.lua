-- Knows where a review's hunks are in a buffer that the user has changed since, by asking `foretype/rebase`.
--
-- An answer holds only for the text that it was given for. Extmarks follow the hunks until the next answer, and also
-- those that conflict, for which the server gives no row. They serve to draw and to jump, never to apply.
local api = vim.api
local documents = require("foretype.documents")
local hunks = require("foretype.refactor.hunks")
local server = require("foretype.server")

local M = {}

local namespace = api.nvim_create_namespace("foretype.rebase")
local longest_wait_ms = 2000

---@class foretype.Placement
---@field row integer Where the hunk starts in the buffer now.
---@field state "fits"|"applied"|"conflict" Whether the user has left its lines alone, made its change, or another.

---@class foretype.Tracking What is known of one list of hunks.
---@field lines? string[] The text that `placements` are right for.
---@field placements table<foretype.Hunk, foretype.Placement>
---@field marks table<foretype.Hunk, integer>
---@field cancel? fun() Set while the server is being asked.
---@field failure? foretype.Failure Why the latest question got no answer.

---@param buf integer
---@return string[]
local function lines_of(buf)
  return api.nvim_buf_get_lines(buf, 0, -1, true)
end

---@param tracking foretype.Tracking
local function stop_asking(tracking)
  if tracking.cancel then
    tracking.cancel()
  end
  tracking.cancel, tracking.failure = nil, nil
end

--- Must be called when a review gets other hunks, and when it ends.
---@param review foretype.Review
function M.forget(review)
  stop_asking(review.tracking)
  review.tracking = { placements = {}, marks = {} }
  if api.nvim_buf_is_valid(review.buf) then
    api.nvim_buf_clear_namespace(review.buf, namespace, 0, -1)
  end
end

---@param review foretype.Review
---@param hunk foretype.Hunk
---@param row integer
local function set_row(review, hunk, row)
  local tracking = review.tracking
  tracking.placements[hunk] = { row = row, state = "fits" }
  local options = { id = tracking.marks[hunk], right_gravity = false, strict = false }
  tracking.marks[hunk] = api.nvim_buf_set_extmark(review.buf, namespace, row, 0, options)
end

--- Whether the placements are right for the buffer's present text. An unchanged buffer needs no server.
---@param review foretype.Review
---@return boolean
local function is_current(review)
  if not api.nvim_buf_is_loaded(review.buf) then
    return false
  end
  local lines = lines_of(review.buf)
  if #review.hunks == 0 or vim.deep_equal(lines, review.base) then
    review.tracking.lines = lines
    for _, hunk in ipairs(review.hunks) do
      set_row(review, hunk, hunk.first)
    end
  end
  return vim.deep_equal(lines, review.tracking.lines)
end

--- One for each hunk. Only those that fit, straight after a `wait` that gave no failure, may be applied.
---@param review foretype.Review
---@return foretype.Placement[]
function M.placements(review)
  local tracking, is_exact = review.tracking, is_current(review)
  return vim.tbl_map(function(hunk)
    local known, mark = tracking.placements[hunk] or { row = hunk.first, state = "fits" }, tracking.marks[hunk]
    if is_exact and known.state == "fits" then
      return known
    end
    local row = mark and api.nvim_buf_get_extmark_by_id(review.buf, namespace, mark, {})[1] or known.row
    return { row = math.min(row, api.nvim_buf_line_count(review.buf)), state = known.state }
  end, review.hunks)
end

---@param review foretype.Review
---@param hunk foretype.Hunk
---@param answer lsp.TextEdit|"applied"|"conflict"
local function take_answer(review, hunk, answer)
  if type(answer) == "table" then
    local row = answer.range.start.line
    -- The server counts a lone carriage return as a line end and Neovim does not, so the row may be another.
    local found = api.nvim_buf_get_lines(review.buf, row, row + hunk.count, false)
    local is_there = vim.deep_equal(found, vim.list_slice(review.base, hunk.first + 1, hunk.first + hunk.count))
    if is_there and row <= api.nvim_buf_line_count(review.buf) then
      return set_row(review, hunk, row)
    end
  end
  review.tracking.placements[hunk] = { row = hunk.first, state = answer == "applied" and answer or "conflict" }
end

--- Calls back once the placements are current, or the server has failed. While a question is under way, its callback
--- stands for later ones too, so quick typing does not send the base text at every key.
---@param review foretype.Review
---@param on_done fun(review: foretype.Review)
function M.update(review, on_done)
  local tracking = review.tracking
  if is_current(review) then
    stop_asking(tracking)
    return on_done(review)
  elseif tracking.cancel then
    return
  end
  local asked = vim.list_slice(review.hunks)
  local lines, version
  tracking.cancel = server.request({
    method = "foretype/rebase",
    buf = review.buf,
    params = { baseText = hunks.join(review.base), edits = vim.tbl_map(hunks.as_edit, asked) },
    on_send = function()
      lines, version = lines_of(review.buf), documents.version(review.buf)
    end,
    on_reply = function(failure, result)
      tracking.cancel, tracking.failure = nil, failure
      if not api.nvim_buf_is_loaded(review.buf) then
        return
      elseif not failure and not vim.deep_equal(lines, lines_of(review.buf)) then
        return M.update(review, on_done)
      elseif not failure and result.version == version then
        tracking.lines = lines
        for index, hunk in ipairs(asked) do
          take_answer(review, hunk, result.edits[index])
        end
      end
      on_done(review)
    end,
  })
end

--- Holds back the user's next keys until the placements are current, so that those keys act on the result.
---@param review foretype.Review
---@param on_done fun(review: foretype.Review)
---@return foretype.Failure?
function M.wait(review, on_done)
  M.update(review, on_done)
  vim.wait(longest_wait_ms, function()
    return not review.tracking.cancel
  end, 1)
  if not is_current(review) then
    return review.tracking.failure or { message = "the server has not caught up with your changes; try again" }
  end
end

--- Notes that a hunk which fitted has just been put into the buffer, and takes it into the base.
---@param review foretype.Review
---@param index integer
function M.absorb(review, index)
  local hunk, tracking = review.hunks[index], review.tracking
  review.base = hunks.absorb(review.hunks, index, review.base)
  for later = index, #review.hunks do
    local placement = tracking.placements[review.hunks[later]]
    placement.row = placement.row + #hunk.lines - hunk.count
  end
  tracking.lines = lines_of(review.buf)
end

return M
