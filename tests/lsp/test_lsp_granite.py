"""The real granite-4.0-350m does all three jobs through LSP, at default settings."""

import pytest
from peer import with_edits

SHAPES = """def mean(values):
    ▮
    for value in values:
        running_sum += value
    return running_sum / len(values)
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
    assert ghost(granite(), SHAPES) == ["running_sum = 0"]
    blind = ghost(granite(**{"completion.order": "left_to_right", "completion.min_confidence": 0}), SHAPES)
    assert blind and "running_sum" not in blind[0]


def test_it_is_silent_where_nothing_tells_what_comes(granite):
    assert ghost(granite(), "message = ▮\n") == []


def test_a_dismissed_suggestion_stays_away(granite):
    peer = granite()
    assert ghost(peer, SHAPES)
    peer.notify("foretype/dismissSuggestion", {})
    assert ghost(peer, SHAPES) == []


def test_it_refactors_and_answers(granite, tmp_path):
    code = "def add(a, b):\n    total = a + b\n    return total\n"
    (tmp_path / "sums.py").write_text(code)
    peer = granite(**{"chat.max_tokens": 80})
    document = peer.open("sums.py", code)
    result = peer.request("foretype/refactor", document | {"instruction": "Rename the variable total to result"})
    (change,) = result["edit"]["documentChanges"]
    assert with_edits(code, change["edits"]) == code.replace("total", "result")
    answer = peer.request("foretype/ask", {"question": "What does the function add return?"})
    assert "sum" in answer["answer"].lower() or "total" in answer["answer"].lower()
