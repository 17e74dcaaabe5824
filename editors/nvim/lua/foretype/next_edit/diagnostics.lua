-- Finds the errors and warnings that have appeared since a run of edits began, whichever tool reported them.
local api = vim.api
local config = require("foretype.config")

local M = {}

local most_sent = 10

---@class foretype.Baseline
---@field rows table<string, integer[]> The rows of each buffer's diagnostics with one message.
---@field was_loaded table<integer, boolean>

---@alias foretype.WireDiagnostic {uri: string?, range: lsp.Range, message: string}

--- Edits move diagnostics, so they are told apart by buffer and message.
---@return table<string, vim.Diagnostic[]>
local function grouped()
  local groups = {}
  for _, diagnostic in ipairs(vim.diagnostic.get(nil, { severity = { min = vim.diagnostic.severity.WARN } })) do
    local key = diagnostic.bufnr .. " " .. diagnostic.message
    groups[key] = groups[key] or {}
    table.insert(groups[key], diagnostic)
  end
  return groups
end

---@return foretype.Baseline
function M.baseline()
  local baseline = { rows = {}, was_loaded = {} }
  for key, group in pairs(grouped()) do
    baseline.rows[key] = vim.tbl_map(function(diagnostic)
      return diagnostic.lnum
    end, group)
  end
  for _, buf in ipairs(api.nvim_list_bufs()) do
    baseline.was_loaded[buf] = api.nvim_buf_is_loaded(buf)
  end
  return baseline
end

--- A file that was opened during the run is checked for the first time, so its old problems would look new.
---@param buf integer
---@param baseline foretype.Baseline
---@return boolean
local function is_comparable(buf, baseline)
  return api.nvim_buf_is_valid(buf)
    and (baseline.was_loaded[buf] or not api.nvim_buf_is_loaded(buf))
    and (buf == api.nvim_get_current_buf() or api.nvim_buf_get_name(buf) ~= "")
    and vim.bo[buf].buftype == ""
    and config.is_enabled(buf)
end

--- Those of the current buffer come first, and errors before warnings.
---@param baseline foretype.Baseline
---@return foretype.WireDiagnostic[]
function M.since(baseline)
  local buf, found = api.nvim_get_current_buf(), {}
  for key, group in pairs(grouped()) do
    local old_rows = baseline.rows[key] or {}
    local surplus = #group - #old_rows
    for _, diagnostic in ipairs(surplus > 0 and is_comparable(group[1].bufnr, baseline) and group or {}) do
      if surplus > 0 and not vim.list_contains(old_rows, diagnostic.lnum) then
        table.insert(found, diagnostic)
        surplus = surplus - 1
      end
    end
  end
  table.sort(found, function(one, other)
    if (one.bufnr == buf) ~= (other.bufnr == buf) then
      return one.bufnr == buf
    end
    for _, field in ipairs({ "severity", "bufnr", "lnum", "col", "message" }) do
      if one[field] ~= other[field] then
        return one[field] < other[field]
      end
    end
    return false
  end)
  return vim.tbl_map(function(diagnostic)
    return {
      uri = diagnostic.bufnr ~= buf and vim.uri_from_bufnr(diagnostic.bufnr) or nil,
      range = {
        start = { line = diagnostic.lnum, character = diagnostic.col },
        ["end"] = { line = diagnostic.end_lnum, character = diagnostic.end_col },
      },
      message = diagnostic.message,
    }
  end, vim.list_slice(found, 1, most_sent))
end

return M
