"""What is left of a suggestion after typing, by the cases that the server and both plugins share."""

import json

from embedded_nvim import PROJECT

CASES = json.loads((PROJECT / "tests" / "type_along.json").read_text())["cases"]
REMAINDER = """
    local case, fit, start = ..., require("foretype.suggest.fit"), "x = "
    local function place(before, after)
      vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.split(before .. after, "\\n"))
      vim.api.nvim_win_set_cursor(0, { vim.fn.line("$"), #before:match("[^\\n]*$") })
      return fit.here()
    end
    vim.o.virtualedit = "onemore"
    local range = { start = { character = #start }, ["end"] = { character = #start + #case.covered } }
    local asked = place(start, case.covered .. case.kept)
    local suggestion = fit.suggestion({ insertText = case.text, range = range }, asked)
    return fit.remainder(suggestion, place(start .. case.typed, case.after))"""


def test_the_shared_cases(bare_nvim):
    nvim = bare_nvim()
    nvim.lua("vim.opt.rtp:prepend(...)", str(PROJECT))
    found = []
    for case in CASES:
        rest = nvim.lua(REMAINDER, case)
        found.append(case | ({"left": rest["text"], "covers": len(rest["covered"])} if rest else {"left": None}))
    assert found == CASES
