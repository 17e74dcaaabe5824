"""Streamed suggestions, the menu, the prompt and the status, through the real server over a scripted model."""

import itertools

import pytest
from peer import PLUGIN, Refused, span, with_edits

INLINE = "textDocument/inlineCompletion"
BODY = "total = 0\n    for item in items:\n        total += item\n    return total"
PROGRESS = {"window": {"workDoneProgress": True}}


def test_lines_stream_and_each_extends_the_last(start_peer, script):
    script.say(BODY + "\n\n\nprint(1)\n", ms_per_token=2)
    peer = start_peer()
    params = peer.open("sum.py", "def add(items):\r\n    ▮\r\n")
    peer.settle()
    request = peer.start("foretype/inlineCompletion", params, stream=True)
    (final,) = peer.finish(request)["items"]
    assert final == {"insertText": BODY, "range": span(1, 4, 1, 4)}

    texts = [value["items"][0]["insertText"] for value in peer.partials(request)]
    assert texts[0] == "total = 0"
    for earlier, later in itertools.pairwise([*texts, BODY]):
        assert (later + "\n").startswith(earlier + "\n")
    assert peer.request("foretype/inlineCompletion", params)["items"] == [final]


def test_a_suggestion_extends_the_selected_item(start_peer, script):
    script.say("(width, height)\n")
    peer = start_peer()
    params = peer.open("a.py", 'знак = "😀"; x = ar▮\n')
    peer.settle()
    params["context"]["selectedCompletionInfo"] = {"range": span(0, 17, 0, 19), "text": "area"}
    assert peer.request(INLINE, params)["items"] == [{"insertText": "area(width, height)", "range": span(0, 17, 0, 19)}]

    params["context"]["selectedCompletionInfo"]["range"] = span(0, 0, 0, 2)
    with pytest.raises(Refused, match="selectedCompletionInfo"):
        peer.request(INLINE, params)


@pytest.mark.parametrize(
    ("menu", "capabilities", "offered"),
    [
        ("auto", {}, True),
        ("auto", {"textDocument": {"inlineCompletion": {}}}, False),
        ("auto", PLUGIN, False),
        ("on", PLUGIN, True),
        ("off", {}, False),
    ],
)
def test_the_menu_is_for_editors_without_ghost_text(start_peer, tiny_model, menu, capabilities, offered):
    peer = start_peer({"model": str(tiny_model), "completion.menu": menu}, capabilities)
    assert ("completionProvider" in peer.capabilities) == offered


def test_a_menu_item_takes_the_place_of_the_word(start_peer, script):
    script.say("ёт + 1\n")
    peer = start_peer()
    params = peer.open("a.py", 'print("😀", 1 + сч▮)\n')
    peer.settle()
    (item,) = peer.request("textDocument/completion", params)["items"]
    assert item["label"].startswith("счёт + 1") and item["filterText"].startswith("сч")
    assert with_edits('print("😀", 1 + сч)\n', [item["textEdit"]]) == 'print("😀", 1 + счёт + 1)\n'

    peer.configure({"completion.menu": "off"})
    assert peer.request("textDocument/completion", params)["items"] == []


@pytest.mark.parametrize(
    "settings", [{"disabled_languages": ["python"]}, {"disabled_paths": ["docs/"]}, {"in_comments": False}]
)
def test_settings_turn_suggestions_off(start_peer, script, settings):
    script.say(" the total\n")
    peer = start_peer()
    params = peer.open("docs/a.py", "x = 1\n# Add up▮\n")
    peer.settle()
    assert peer.request(INLINE, params)["items"]
    peer.configure({"completion": settings})
    assert peer.request(INLINE, params)["items"] == []


def test_the_prompt_is_what_the_model_is_given(start_peer, script):
    peer = start_peer()
    params = peer.open("a.py", "def area(width, height):\n    return wi▮\n")
    peer.settle()
    prompt = peer.request("foretype/prompt", params)
    peer.request(INLINE, params)
    assert prompt["text"] in script.logged("prompt")
    assert prompt["tokens"] == sum(layer["tokens"] for layer in prompt["layers"])
    with pytest.raises(Refused, match="secret"):
        peer.request("foretype/prompt", peer.open(".env", "KEY=▮"))


def test_a_plugin_is_told_of_each_change_and_shown_nothing(start_peer, script, starter_model):
    script.set(load_ms=50)
    peer = start_peer({"model": "starter"}, PLUGIN | PROGRESS)
    missing = peer.settle()
    assert (missing["state"], missing["needsModel"], missing["device"]) == ("error", True, None)
    assert peer.told("foretype/statusChanged")[-1] == missing
    peer.configure({"model": "/gone/model.gguf"})
    assert peer.settle()["needsModel"] is False

    peer.configure({"model": str(starter_model)})
    ready = peer.until(lambda: [status for status in peer.told("foretype/statusChanged") if status["state"] == "ready"])
    assert (ready[0]["device"], ready[0]["percent"], ready[0]["gpuUnused"]) == ("cpu (scripted)", None, None)
    told = peer.told("foretype/statusChanged")
    assert all(earlier != later for earlier, later in itertools.pairwise(told))
    assert 50 in [status["percent"] for status in told if status["state"] == "loading"]
    assert {message["method"] for message in peer.heard if "method" in message} == {"foretype/statusChanged"}


@pytest.mark.parametrize("way", ["standalone"])  # The shared server restarts instead.
def test_a_card_that_fails_is_told_of_once(start_peer, script):
    script.set(device="cuda")
    peer = start_peer()
    peer.settle()
    script.set(device="cpu", gpu_unused="the card failed; restart")
    for name in ("a.py", "b.py"):
        peer.request(INLINE, peer.open(name, "x = ▮"))
    status = peer.settle()
    assert (status["device"], status["gpuUnused"]) == ("cpu", "the card failed; restart")
    assert peer.messages == ["foretype: the card failed; restart"]


@pytest.mark.parametrize(("device", "tokens", "loads"), [("cpu", 8192, 1), ("cuda", 4096, 1), ("cuda", 8192, 2)])
def test_a_longer_context_reloads_only_a_card_that_lacks_the_room(start_peer, script, device, tokens, loads):
    script.set(device=device, context_tokens=4096)
    peer = start_peer()
    peer.settle()
    peer.configure({"context.tokens": tokens})
    assert peer.settle()["state"] == "ready"
    assert len(script.logged("load")) == loads


def test_a_broken_settings_file_keeps_its_exclusions(start_peer, script, tmp_path):
    (tmp_path / "private.py").write_text("def hidden_name():\n    pass\n")
    (tmp_path / ".foretype.toml").write_text("context.exclude = ['private.py']\noops")
    script.say("1\n")
    peer = start_peer()
    params = peer.open("a.py", "from private import *\nx = ▮\n")

    for text in ("context.exclude = ['private.py']\n", "context.exclude = ['private.py'\n"):
        peer.settle()
        (tmp_path / ".foretype.toml").write_text(text)
        peer.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": peer.uri(".foretype.toml"), "type": 2}]})
        peer.settle()
        assert peer.request(INLINE, params)["items"]
    first, second = peer.messages
    assert "no file is read" in first and "what it said before holds" in second
    assert not any("hidden_name" in prompt for prompt in script.logged("prompt"))
