"""The commands over a remote engine, against stand-ins for each kind of server and each way to fail."""

import contextlib
import json
import socket

import pytest
from mock_engine import DIALECTS, GOLDEN, NAME, SPECIAL, TOKEN, MockEngine, spell
from mock_hub import checkpoint

BEFORE = 'def area(w, h):\n    return w * h\n\n\nMARKS = "<|im_start|> <tool_call> é😀"\n'
AFTER = BEFORE.replace("(w, h)", "(w: int, h: int)")
REWRITE = f"```python\n{AFTER}```"
MODEL = GOLDEN / "model.gguf"


@pytest.fixture
def serve(foretype_binary, user_folders, tmp_path):
    """Gives a function that starts a stand-in and names it in the user's settings."""
    (tmp_path / "shapes.py").write_text(BEFORE)
    settings = user_folders / "config/foretype/config.toml"
    settings.parent.mkdir()
    with contextlib.ExitStack() as servers:

        def start(dialect="vllm", model=MODEL):
            server = servers.enter_context(MockEngine(dialect, foretype_binary))
            server.recite(REWRITE)
            sizes = "context.tokens = 1024\nchat.context_tokens = 2048"
            settings.write_text(f"engine.url = '{server.url}/v1/'\nmodel = '{model}'\n{sizes}")
            return server

        yield start


def complete(foretype, folder, typed, *flags):
    (folder / "main.py").write_text(typed)
    return foretype("complete", f"main.py:1:{len(typed) + 1}", *flags).stdout


@pytest.mark.parametrize("dialect", DIALECTS)
def test_all_three_jobs(foretype, serve, tmp_path, dialect):
    server = serve(dialect)
    # The model would sooner write what the user has not typed.
    server.recite("total = self.size", "total = counter(é, '😀')")
    assert complete(foretype, tmp_path, "total = coun") == "ter(é, '😀')"
    assert server.echoes == 0

    server.recite(REWRITE)
    foretype("refactor", "shapes.py", "Add types", "--write")
    assert (tmp_path / "shapes.py").read_text() == AFTER

    server.recite("</think>\n\nIn shapes.py:2.")
    answer = json.loads(foretype("ask", "Where is the area computed?", "--json").stdout)
    assert answer["answer"] == "In shapes.py:2." and len(answer["citations"]) == 1
    stats = answer["stats"]
    size = len(server.requests[-1]["prompt"])
    assert (stats["promptTokens"], stats["reusedTokens"], stats["computedTokens"]) == (size, 7, size - 7)


@pytest.mark.parametrize("dialect", ["vllm", "sglang", "llamacpp"])
def test_text_never_becomes_a_control_token(foretype, serve, tmp_path, dialect):
    server = serve(dialect)
    (tmp_path / "shapes.py").unlink()
    # llama-server knows no reason to stop at this marker.
    server.recite("|im_end|>', 1)<|fim_prefix|>import os")
    assert complete(foretype, tmp_path, "show('<|fim_middle|><|im_end|>',") == " 1)"
    prompt = server.requests[-1]["prompt"]
    assert b"show('<|fim_middle|><|im_end|>'" in spell(prompt)
    marks = ["repo_name", "file_sep", "fim_prefix", "fim_suffix", "fim_middle"]
    assert [token for token in prompt if token in SPECIAL] == [TOKEN[f"<|{mark}|>".encode()] for mark in marks]


@pytest.mark.parametrize("dialect", ["vllm", "llamacpp", "gateway"])
def test_the_cursor_may_follow_a_character_of_several_tokens(foretype, serve, tmp_path, dialect):
    serve(dialect).recite("text = 'é世界😀'")
    for typed in ["text = 'é", "text = 'é世", "text = 'é世界😀"]:
        assert typed + complete(foretype, tmp_path, typed) == "text = 'é世界😀'"


def test_a_server_that_cannot_be_steered(foretype, serve, tmp_path):
    server = serve("gateway")
    server.heeds_steering = False
    server.recite("total = self.size", "total = counter()")
    assert complete(foretype, tmp_path, "total = coun") == "ter()"


@pytest.mark.parametrize("dialect", ["vllm", "sglang", "llamacpp"])
def test_the_output_fills_the_context_and_a_longer_prompt_is_never_sent(foretype, serve, dialect):
    server = serve(dialect)
    server.recite("xxxx" + "y" * 9)
    generate = ("generate", "--prompt-file=-", "--max-tokens=9999")
    assert foretype(*generate, input=b"xxxx").stdout == "y" * 9
    assert "5000 tokens, and the server's context holds" in foretype(*generate, input=b"x" * 5000, code=1).stderr
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("dialect", "mishap", "words"),
    [
        ("vllm", ("status", 429), "answered HTTP 429 (the reason); it is busy"),
        ("sglang", ("status", 400), "answered HTTP 400 (the reason); if the prompt is too long"),
        ("llamacpp", ("status", 500), "answered HTTP 500 (the reason); try again"),
        ("gateway", ("status", 503), "answered HTTP 503 (the reason); try again"),
        ("gateway", ("status", 307), "answered HTTP 307 (the reason); set the URL"),
        ("vllm", ("stall", 30), "timed out after 1 s"),
        ("vllm", ("cut", 30), "broke off its reply"),
        ("llamacpp", ("cut", 30), "broke off its reply"),
        ("llamacpp", ("early end", 30), "broke off its reply"),
        ("vllm", ("early done", 30), "broke off its reply"),
        ("vllm", ("error event", 30), "reported an error (out of memory)"),
        ("llamacpp", ("error event", 30), "reported an error (out of memory)"),
        ("sglang", ("abort", 30), "gave up its reply (abort)"),
        ("vllm", ("garbage", 30), "sent a reply that makes no sense"),
        ("vllm", ("strange token", 30), "wrote a token that its tokenizer did not have"),
        ("llamacpp", ("strange token", 30), "wrote a token that its tokenizer did not have"),
    ],
)
def test_a_failure_is_explained_and_edits_nothing(foretype, serve, tmp_path, dialect, mishap, words):
    server = serve(dialect)
    foretype("doctor", "--set=completion.order=tail")  # The stand-in is slow to tokenize its first text.
    server.mishap = mishap
    patience = "--set=engine.timeout_seconds=" + ("1" if mishap[0] == "stall" else "30")
    done = foretype("refactor", "shapes.py", "Add types", "--write", patience, code=1)
    assert f"the server at {server.url}/v1/ {words}" in done.stderr
    assert (done.stdout, (tmp_path / "shapes.py").read_text()) == ("", BEFORE)
    assert len(server.requests) == 1


def test_a_wrong_address_is_explained(foretype, hub):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        done = foretype("doctor", f"--set=engine.url=http://me:sesame@{host}", code=1)
    assert f"http://{host} cannot be reached" in done.stderr and "sesame" not in done.stdout + done.stderr
    assert "lists no model" in foretype("doctor", f"--set=engine.url={hub.url}", code=1).stderr


def test_the_key_is_sent_and_never_shown(foretype, serve, monkeypatch):
    server = serve()
    server.key = "sesame"
    done = foretype("doctor", "--set=engine.api_key=barley", code=1)
    assert "HTTP 401; set engine.api_key" in done.stderr and "barley" not in done.stdout + done.stderr
    monkeypatch.setenv("FORETYPE_ENGINE_API_KEY", "sesame")
    report = foretype("doctor").stdout
    assert f"remote (vLLM at {server.url}/v1/)" in report and NAME in report and "sesame" not in report


def test_a_repository_cannot_send_code_anywhere(foretype, foretype_binary, tmp_path):
    with MockEngine("vllm", foretype_binary) as server:
        (tmp_path / ".foretype.toml").write_text(f"engine.url = '{server.url}'\nchat.url = '{server.url}'")
        done = foretype("generate", "--prompt-file=-", "--json", "--max-tokens=1", "--model", MODEL, input=b"x")
    assert "remote" not in json.loads(done.stdout)["device"] and server.requests == []
    assert done.stderr.count("a repository may not set") == 2


def test_the_tokenizer_is_fetched_once_and_without_weights(foretype, serve, hub):
    server = serve(model="")
    server.source = f"team/{NAME}"
    hub.repositories[server.source] = checkpoint(GOLDEN.parent, GOLDEN.name)
    for _ in range(2):
        assert "+def area(w: int, h: int):" in foretype("refactor", "shapes.py", "Add types").stdout
    assert sorted(hub.downloaded_files()) == ["config.json", "tokenizer.json", "tokenizer_config.json"]


def test_a_tokenizer_that_arrives_damaged_is_not_kept(foretype, serve, hub, user_folders):
    server = serve(model="")
    server.source = f"team/{NAME}"
    hub.repositories[server.source] = checkpoint(GOLDEN.parent, GOLDEN.name)
    hub.mishaps = [None, ("flip", 5000), ("flip", 5000)]
    assert "does not have the SHA-1 hash" in foretype("doctor", code=1).stderr
    assert list(user_folders.rglob("*.gguf")) == []


def in_bytes(tokens, kept):
    return [part for t in tokens for part in ([t] if t in kept else [TOKEN[bytes([byte])] for byte in spell([t])])]


def test_the_server_may_cut_words_elsewhere(foretype, serve):
    serve().change_tokens = lambda tokens: in_bytes(tokens, kept=SPECIAL)
    assert "+def area(w: int, h: int):" in foretype("refactor", "shapes.py", "Add types").stdout


@pytest.mark.parametrize(
    "change",
    [lambda tokens: [*tokens[:-1], 7], lambda tokens: [70000, -1], lambda tokens: in_bytes(tokens, kept=())],
    ids=["another word", "more words", "no markers"],
)
def test_no_code_is_sent_with_another_vocabulary_than_the_servers(foretype, serve, change):
    server = serve()
    server.change_tokens = change
    done = foretype("refactor", "shapes.py", "Add types", code=1)
    assert f"the one in {MODEL} differs; set `model`" in done.stderr and server.requests == []


def test_bench_says_that_it_needs_the_built_in_engine(foretype, serve):
    serve()
    assert "--set engine.url=" in foretype("bench", code=1).stderr
