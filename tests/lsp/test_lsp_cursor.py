"""`foretype/cursor`, and the warming of a next edit's place."""

import pytest
from peer import PLUGIN, at, span

LINES = "".join(f"value_{number} = compute({number}, limit) + 1\n" for number in range(200))
UNNOTICED_TOKENS = 24


def place(peer, line, character, name="a.py"):
    return {"textDocument": {"uri": peer.uri(name)}, "position": at(line, character)}


def rest(peer, *where):
    peer.notify("foretype/cursor", place(peer, *where))


def cost(peer, *where):
    peer.suggest(place(peer, *where) | {"context": {"triggerKind": 2}})
    return peer.status()["last"]["computedTokens"]


@pytest.fixture
def peer(start_peer, foretype_binary, tiny_model):
    """On a real hybrid model, which can resume only where it has kept its state."""
    peer = start_peer({"model": str(tiny_model), "completion.max_tokens": 2}, server=foretype_binary)
    peer.open("a.py", LINES)
    peer.settle()
    return peer


def test_the_first_suggestion_after_a_rest_is_nearly_free(peer):
    assert cost(peer, 20, 12) > 4 * UNNOTICED_TOKENS
    ways = [(50, span(50, 12, 50, 12), "x", (50, 13)), (100, span(100, 35, 100, 35), "\n", (101, 0))]
    for line, replaced, text, cursor in [*ways, (150, span(150, 0, 150, 0), "\n", (150, 0))]:
        rest(peer, line, 12)
        peer.settle()
        peer.edit("a.py", replaced, text)
        assert cost(peer, *cursor) <= UNNOTICED_TOKENS


def test_the_place_of_a_next_edit_is_warmed_even_in_a_closed_file(start_peer, tmp_path):
    other = f"import a\n{LINES}total = a.price(1) + 2\n{LINES}"
    (tmp_path / "b.py").write_text(other)
    peer = start_peer()
    peer.open("a.py", "def price(net):\n    return net\n")
    peer.settle()
    peer.edit("a.py", span(0, 4, 0, 9), "cost")
    [edit] = peer.request("foretype/nextEdit", place(peer, 0, 8))["edits"]
    peer.settle()
    peer.open("b.py", other)
    peer.edit("b.py", edit["range"], edit["text"])
    assert cost(peer, 201, 14, "b.py") <= UNNOTICED_TOKENS < peer.status()["last"]["promptTokens"]


def test_a_rest_while_the_model_loads_is_warmed_afterwards_and_only_the_latest(start_peer, script):
    script.set(load_ms=300)
    peer = start_peer({"completion.order": "left_to_right"})
    with peer.at_once():
        peer.open("a.py", LINES)
        for line in range(0, 151, 10):
            rest(peer, line, 12)
    peer.settle()
    prompts = script.logged("prompt")
    assert prompts and all("value_148 " in prompt for prompt in prompts)


def test_a_rest_is_ignored_in_an_excluded_or_unknown_file_and_while_paused(start_peer, script):
    peer = start_peer({"context.exclude": ["private.py"], "completion.order": "left_to_right"})
    peer.open("private.py", LINES)
    peer.open("a.py", LINES)
    peer.settle()
    for name in ("private.py", "unknown.py"):
        rest(peer, 50, 12, name)
        assert peer.settle()["state"] == "ready"
    peer.request("foretype/pause", {})
    rest(peer, 50, 12)
    assert peer.settle()["state"] == "paused"
    assert script.logged("prompt") == [] and peer.messages == []


def test_a_rest_does_not_load_an_idle_model(window, script):
    peer = window({"server.idle_seconds": 1}, PLUGIN)
    peer.open("a.py", LINES)
    peer.wait_until_told("idle")
    rest(peer, 50, 12)
    assert peer.status()["state"] == "idle" and len(script.logged("load")) == 1
