"""The real granite-4.0-350m does all three jobs through LSP, at default settings."""

import re

import pytest
from peer import with_edits

HOLE = """def mean(values):
    count = len(values)
    ▮
    for value in values:
        running_sum += value
    return running_sum / count
"""


@pytest.fixture
def way():
    return "standalone"


@pytest.fixture
def granite(start_peer, foretype_binary, granite_model):
    return lambda **settings: start_peer({"model": str(granite_model), "threads": 2} | settings, server=foretype_binary)


def ghost(peer, text):
    params = peer.open("stats.py", text)
    peer.settle()
    return [item["insertText"] for item in peer.request("textDocument/inlineCompletion", params)["items"]]


def test_an_infill_takes_a_name_from_after_the_cursor(granite):
    (suggestion,) = ghost(granite(), HOLE)
    assert suggestion.startswith("running_sum =")
    blind = ghost(granite(**{"completion.order": "left_to_right", "completion.min_confidence": 0}), HOLE)
    assert blind and "running_sum" not in blind[0]


def test_it_is_silent_where_nothing_tells_what_comes(granite):
    assert ghost(granite(), "message = ▮\n") == []


def test_a_dismissed_suggestion_stays_away(granite):
    peer = granite()
    assert ghost(peer, HOLE)
    peer.notify("foretype/dismissSuggestion", {})
    assert ghost(peer, HOLE) == []


def test_it_refactors_and_answers(granite, tmp_path):
    code = "def add(a, b):\n    total = a + b\n    return total\n"
    (tmp_path / "sums.py").write_text(code)
    peer = granite(**{"chat.max_tokens": 80})
    document = peer.open("sums.py", code)
    result = peer.request("foretype/refactor", document | {"instruction": "Add type hints"})
    (change,) = result["edit"]["documentChanges"]
    assert with_edits(code, change["edits"]) == code.replace("(a, b)", "(a: int, b: int) -> int")
    answer = peer.request("foretype/ask", {"question": "What does the function add return?"})
    assert re.search("sum|total|together", answer["answer"])
