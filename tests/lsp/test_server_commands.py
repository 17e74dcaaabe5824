"""`foretype status`, `use` and `rm` beside a running server."""

import json
import shutil
import subprocess

import pytest
from peer import Refused
from processes import eventually, holders_of


@pytest.fixture
def status(command_line):
    return lambda: json.loads(command_line("status", "--json").stdout)


@pytest.fixture
def fetched(user_folders, tiny_model):
    """Gives a function that puts a model where a pull from that repository would."""

    def put(repository, source=tiny_model):
        folder = user_folders / "cache/foretype/models" / repository
        folder.mkdir(parents=True)
        return str(shutil.copy(source, folder / "m-Q8_0.gguf"))

    return put


def held(report):
    return [(model["use"], model["state"], model["path"]) for model in report["models"]]


def test_status_starts_no_server(command_line, status, user_folders):
    assert command_line("status").stdout.startswith("No shared server is running")
    command_line("pause")
    assert "paused until `foretype resume`" in command_line("status").stdout
    assert (status()["server"], status()["paused"], status()["models"]) == (None, True, [])
    assert not (user_folders / "runtime/foretype/server.sock").exists()


def test_status_shows_models_workspaces_and_work(
    window, command_line, status, script, fetched, starter_model, tmp_path
):
    (tmp_path / "sums.py").write_text("def add(a, b):\n    return a + b\n")
    model = fetched("acme/coder")
    peer = window({"model": "hf:acme/coder", "chat.model": str(starter_model)})
    peer.suggest(peer.open("main.py", "from sums import add\nadd(▮"))
    seen = peer.settle()
    report = status()
    assert (report["server"]["process_id"], report["server"]["http"]) == (seen["processId"], None)
    assert held(report) == [("completion", "loaded", model), ("chat", "unloaded", str(starter_model))]
    (workspace,) = report["workspaces"]
    assert (workspace["folders"], workspace["context_tokens"]) == ([str(tmp_path)], 1024)
    assert workspace["warm_tokens"] == seen["warmTokens"] > 0
    text = command_line("status").stdout
    assert "hf:acme/coder:Q8_0: loaded" in text and f"{seen['warmTokens']} of 1024 tokens warm" in text

    script.say("word " * 1000, ms_per_token=200)
    asked = peer.start("foretype/ask", {"question": "What does add do?"})
    (job,) = eventually(lambda: [job for job in status()["work"]["jobs"] if job["written_tokens"] > 0])
    assert (job["kind"], job["model"], job["state"]) == ("task", "chat", "running")
    peer.notify("$/cancelRequest", {"id": asked})
    with pytest.raises(Refused):
        peer.finish(asked)
    eventually(lambda: status()["work"]["jobs"] == [])


def test_status_counts_what_waits_for_the_model(window, status, script):
    script.set(load_ms=20_000)
    peer = window()
    peer.start("foretype/ask", {"question": "Why?"})
    eventually(lambda: status()["work"]["waiting"] == 1)
    assert status()["models"][0]["state"] == "loading"


def test_status_neither_wakes_a_model_nor_keeps_the_server(window, status, script):
    peer = window({"server.idle_seconds": 1, "server.exit_seconds": 1})
    eventually(lambda: [model["state"] for model in status()["models"]] == ["idle"])
    assert status()["models"][0]["state"] == "idle" and len(script.logged("load")) == 1
    peer.end()
    eventually(lambda: status()["server"] is None)


def test_editors_follow_use_unasked_and_an_override_is_named(window, command_line, status, fetched, tmp_path):
    first, second = fetched("acme/first"), fetched("acme/second")
    peer = window({"model": None})
    assert peer.settle()["model"] == first
    assert command_line("use", "hf:acme/second").stderr == ""
    peer.until(lambda: [told for told in peer.told("foretype/statusChanged") if told["model"] == second])

    peer.configure({"model": second})
    peer.settle()
    said = command_line("use", "hf:acme/first").stderr
    assert f"The editor in {tmp_path} has `model` set to {second} by its own settings" in said

    peer.end()
    eventually(lambda: status()["workspaces"] == [])
    command_line("use", "hf:acme/first")
    eventually(lambda: held(status()) == [("completion", "loaded", first)])


def test_a_server_with_a_port_follows_use(scripted_server, script, command_line, status, fetched):
    first, second = fetched("acme/first"), fetched("acme/second")
    with subprocess.Popen([scripted_server, "serve", "--http", "127.0.0.1:0", "--set=chat.model=starter"]):
        try:
            eventually(lambda: ("completion", "loaded", first) in held(status()))
            assert status()["server"]["http"].startswith("http://127.0.0.1:")
            assert "starter has not been fetched" in status()["models"][1]["problem"]
            command_line("use", "hf:acme/second")
            eventually(lambda: ("completion", "loaded", second) in held(status()))
            said = command_line("use", "--chat", "--auto").stderr
            assert "`foretype serve` has `chat.model` set to starter by the command line" in said
        finally:
            command_line("stop")


def test_rm_asks_about_a_loaded_model_and_has_the_server_let_go(window, command_line, foretype_binary, fetched):
    first, second = fetched("acme/first"), fetched("acme/second")
    peer = window({"model": None}, program=foretype_binary)
    assert peer.settle()["model"] == first
    assert "in use by the shared server" in command_line("rm", "hf:acme/first", code=1).stderr
    command_line("rm", "--yes", "hf:acme/first")
    eventually(lambda: holders_of(first) == [] and holders_of(second))


def test_a_chat_model_is_taken_up_once_it_is_fetched(
    window, status, foretype_binary, fetched, tiny_model, starter_model
):
    fetched("ggml-org/qwen2.5-coder-0.5b-q8_0-gguf", tiny_model.parent.parent / "qwen2/model.gguf")
    peer = window({"model": None, "chat.max_tokens": 2, "chat.context_tokens": 512}, program=foretype_binary)
    with pytest.raises(Refused) as refusal:
        peer.request("foretype/ask", {"question": "Why?"})
    assert refusal.value.kind == "needs_chat_model"
    chat = fetched("ibm-granite/granite-4.0-350m", starter_model)
    assert peer.request("foretype/ask", {"question": "Why?"})["answer"]
    assert held(status())[1] == ("chat", "loaded", chat)
