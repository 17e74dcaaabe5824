"""An editor's view of a remote engine that fails and recovers."""

import itertools
import time

import pytest
from editor import CURSOR, PATIENCE_SECONDS
from mock_engine import GOLDEN, MockEngine, spell
from mock_text_engine import OLLAMA_NAME, MockTextEngine
from peer import PLUGIN, Refused, span, with_edits

COMPLETE, REFACTOR = "textDocument/inlineCompletion", "foretype/refactor"
BEFORE = "def area(w, h):\n    return w * h\n\n\ndef volume(w, h, d):\n    return w * h * d\n"
AFTER = BEFORE.replace("(w, h):", "(w: int, h: int):")


@pytest.fixture
def server(foretype_binary, monkeypatch, request):
    with MockEngine(getattr(request, "param", "vllm"), foretype_binary) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        server.recite("total = counter(first, second)", f"```python\n{AFTER}```")
        yield server


@pytest.fixture
def connect(server, start_peer, foretype_binary):
    def start(key="engine.url", **settings):
        usual = {key: server.url, "model": str(GOLDEN / "model.gguf"), "chat.context_tokens": 2048}
        return start_peer(usual | settings, PLUGIN, server=foretype_binary)

    return start


def typing(peer, name="main.py"):
    return peer.open(name, f"total = coun{CURSOR}") | {"context": {"triggerKind": 2}}


def suggestion(peer, params):
    return peer.request(COMPLETE, params)["items"][0]["insertText"]


def test_the_status_follows_the_server(server, connect):
    server.is_down = True
    peer = connect()
    status = peer.settle()
    assert status["state"] == "error" and "HTTP 503 (Loading model)" in status["message"]

    server.is_down = False
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (status := peer.settle())["state"] == "error":
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert status["device"] == f"remote (vLLM at {server.url})"

    server.mishap = ("status", 429)
    params = typing(peer)
    with pytest.raises(Refused, match="HTTP 429"):
        peer.request(COMPLETE, params)
    assert "it is busy" in peer.until(lambda: peer.status()["state"] == "error" and peer.status()["message"])

    server.mishap = None
    assert suggestion(peer, params).endswith("ter(first, second)")
    peer.until(lambda: peer.status()["state"] == "ready")


def test_chat_url_gets_no_typing_and_a_broken_stream_gives_no_edit(server, connect):
    peer = connect("chat.url", **{"chat.model": str(GOLDEN / "model.gguf")})
    assert peer.settle()["device"].startswith("cpu")
    peer.request(COMPLETE, typing(peer))
    assert server.requests == []

    params = peer.open("shapes.py", BEFORE) | {"instruction": "Add types"}
    server.mishap = ("cut", 45)  # After the changed line.
    with pytest.raises(Refused, match="broke off its reply"):
        peer.request(REFACTOR, params)
    assert (status := peer.settle())["state"] == "error" and "broke off its reply" in status["message"]
    server.mishap = None
    (change,) = peer.request(REFACTOR, params)["edit"]["documentChanges"]
    assert with_edits(BEFORE, change["edits"]) == AFTER and peer.settle()["state"] == "ready"


@pytest.mark.parametrize("server", ["llamacpp"], indirect=True)
def test_a_key_drops_the_last_request_and_waits_for_its_slot(server, connect):
    peer = connect()
    peer.settle()
    server.mishap = ("stall", 2)
    params = typing(peer)
    first = peer.start(COMPLETE, params)
    assert server.stalled.wait(PATIENCE_SECONDS)
    assert {request["id_slot"] for request in server.requests} == {-1}

    server.mishap = None
    sent = len(server.requests)
    server.recite("total = county")
    peer.edit("main.py", span(0, 12, 0, 12), "ty")
    params["position"]["character"] += 2
    peer.request(COMPLETE, params)
    assert peer.finish(first) == {"items": []} and server.hung_up.wait(PATIENCE_SECONDS)
    assert server.requests[sent]["id_slot"] == 3


def test_a_model_that_ollama_has_let_go_is_loaded_by_a_request_of_its_own(start_peer, foretype_binary):
    with MockTextEngine("ollama", foretype_binary) as server:
        server.recite("total = counter(first, second)")
        peer = start_peer({"engine.url": server.url, "model": OLLAMA_NAME}, PLUGIN, server=foretype_binary)
        peer.settle()
        loads, deadline = server.bare_loads, time.monotonic() + PATIENCE_SECONDS
        for number in itertools.count():
            server.load("another")
            assert suggestion(peer, typing(peer, f"main{number}.py")).endswith("ter(first, second)")
            if server.bare_loads > loads:
                break
            assert time.monotonic() < deadline
            time.sleep(0.2)


def test_idle_time_warms_the_prefix_that_every_key_then_sends(server, connect, tmp_path):
    for number in range(30):
        (tmp_path / f"part{number}.py").write_text(f"def part{number}(width):\n    return width * {number}\n")
    peer = connect(**{"context.tokens": 3500})
    params = typing(peer)
    assert peer.settle()["warmTokens"] > 500
    pack = server.requests[-1]["prompt"]
    assert b"def part29" in spell(pack) and server.requests[-1]["max_tokens"] == 1

    sent = len(server.requests)
    assert suggestion(peer, params).endswith("ter(first, second)")
    assert {tuple(request["prompt"][: len(pack)]) for request in server.requests[sent:]} == {tuple(pack)}
