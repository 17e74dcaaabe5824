"""Requests while the model loads, breaks, sleeps, is paused or is shared with an editor."""

import openai
import pytest
from http_port import Answer, post
from peer import Peer
from processes import eventually


def test_a_request_waits_for_the_model(serve, script):
    script.set(load_ms=500)
    script.say("ab")
    port = serve()
    gone = port.send(post({"prompt": "gone"}))
    gone.close()
    assert port.complete("kept").json["choices"][0]["text"] == "ab"
    assert "kept" in script.logged("prompt")
    assert port.call("/health").json == {"status": "ok"}


def test_health_tells_of_loading(serve, script):
    script.set(load_ms=5000)
    port = serve()
    health = port.call("/health")
    assert (health.status, health.json) == (503, {"status": "loading"})


def test_a_model_that_cannot_load_gives_503_with_the_reason(serve, script, tiny_model, tmp_path):
    (tmp_path / "broken.gguf").write_text("no model")
    port = serve(model=tmp_path / "broken.gguf")
    with pytest.raises(openai.InternalServerError, match="503.*broken.gguf"):
        port.client().completions.create(model="any", prompt="a")
    assert port.call("/v1/models").refusal == (503, "model_unavailable")
    health = port.call("/health")
    assert (health.status, health.json) == (503, {"status": "error"})

    script.say("x")
    (tmp_path / "broken.gguf").write_bytes(tiny_model.read_bytes())
    assert port.complete().json["choices"][0]["text"] == "x"


def test_a_pause_ends_requests_and_refuses_new_ones(port, script):
    script.say("x", ms_per_token=1_000_000)
    whole, stream = (port.send(post({"prompt": "a", "stream": streams})) for streams in [False, True])
    eventually(lambda: len(script.logged("prompt")) == 2)
    port.command("pause")
    assert Answer.read(whole).refusal == (503, "model_unavailable")
    assert [event["error"]["code"] for event in Answer.read(stream).events] == ["model_unavailable"]
    refused = port.complete()
    assert (refused.status, "foretype resume" in refused.json["error"]["message"]) == (503, True)
    assert port.call("/health").json == {"status": "error"}

    script.say("x")
    port.command("resume")
    assert port.complete().json["choices"][0]["text"] == "x"


def test_only_work_wakes_an_idle_model_and_keeps_it(serve, script):
    script.say("xyz", ms_per_token=500)
    port = serve("server.idle_seconds=1")
    eventually(lambda: port.call("/v1/models").status == 200 and "freeing the model" in port.log.read_text())
    assert port.call("/health").status == port.call("/v1/models").status == 200
    assert len(script.logged("load")) == 1
    assert port.complete().json["choices"][0]["text"] == "xyz"
    assert len(script.logged("load")) == 2


def test_stopping_the_server_answers_what_was_pending(port, script):
    script.say("x", ms_per_token=1_000_000)
    pending = port.send(post({"prompt": "a"}))
    eventually(lambda: script.logged("prompt"))
    port.command("stop")
    assert Answer.read(pending).refusal == (503, "server_stopping")
    assert port.process.wait() == 0


def test_an_editor_and_a_client_share_the_model(port, script, scripted_server, tmp_path):
    script.say("1")
    editor = Peer([scripted_server, "lsp"], tmp_path, {}, {})
    editor.settle()
    editor.request("textDocument/inlineCompletion", editor.open("main.py", "first = 1\nsecond = ▮"))
    editor.end()
    assert port.complete("first = ").json["choices"][0]["text"] == "1"
    assert len(script.logged("load")) == 1
