-- The highlight groups, as default links that a colour scheme may override.
local M = {}

local links = {
  ForetypeSuggestion = "Comment",
  ForetypeHint = "DiagnosticInfo",
  ForetypeWarning = "DiagnosticWarn",
  ForetypeAdded = "DiffAdd",
  ForetypeRemoved = "DiffDelete",
  ForetypeStruck = "DiagnosticDeprecated",
  ForetypeMarker = "Pmenu",
  ForetypeCitation = "Underlined",
}

function M.define()
  for name, link in pairs(links) do
    vim.api.nvim_set_hl(0, name, { link = link, default = true })
  end
end

return M
