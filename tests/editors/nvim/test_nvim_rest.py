"""What Neovim tells the server when the cursor rests."""

import pytest

LINES = "".join(f"    value_{number} = compute({number}, limit) + 1\n" for number in range(200))
SPY = """
rests = {}
local client = require('foretype.server').client()
local notify = client.notify
client.notify = function(self, method, params)
  if method == 'foretype/cursor' then table.insert(rests, params.position.line) end
  return notify(self, method, params)
end
"""
STATUS = "return require('foretype.server').client():request_sync('foretype/status', vim.empty_dict(), 60000).result"


@pytest.fixture
def nvim(edit, script):
    nvim = edit("def f(limit):\n" + LINES)
    nvim.wait_for(lambda: script.logged("prompt"), "the first rest")
    nvim.lua(SPY)
    return nvim


def rest_after(nvim, keys):
    """The lines that have been reported, once there is one more."""
    known = len(nvim.lua("return rests"))
    nvim.type(keys)
    nvim.wait_for(lambda: len(nvim.lua("return rests")) > known, "a rest")
    return nvim.lua("return rests")


def outlast_a_rest(nvim):
    """Timers fire in order, so the plugin's has fired before this one."""
    nvim.lua("waited = false; vim.defer_fn(function() waited = true end, 400)")
    nvim.wait_for(lambda: nvim.lua("return waited"), "the timer")


@pytest.mark.parametrize("key", ["i", "A", "o", "O"])
def test_the_first_suggestion_after_a_rest_in_normal_mode_is_nearly_free(nvim, key):
    assert rest_after(nvim, "100G0f(") == [99]
    nvim.wait_for(lambda: nvim.lua(STATUS)["state"] == "ready", "the warming")
    nvim.press(key)
    nvim.wait_for(lambda: nvim.lua(STATUS).get("last"), "the suggestion")
    last = nvim.lua(STATUS)["last"]
    assert last["computedTokens"] <= 24 and last["promptTokens"] > 100


def test_a_run_of_keys_is_one_rest_and_scrolling_is_none(nvim):
    assert rest_after(nvim, "j" * 30) == [30]
    for keys in ("<C-e>" * 40, "<C-d>", "<C-f>", "<PageUp>"):
        nvim.press(keys)
        outlast_a_rest(nvim)
    assert nvim.eval("line('.')") != 31
    assert rest_after(nvim, "150G") == [30, 149]


def test_nothing_is_sent_where_suggestions_are_off(nvim):
    nvim.command("Foretype disable")
    nvim.press("100G")
    outlast_a_rest(nvim)
    assert nvim.lua("return #rests") == 0
