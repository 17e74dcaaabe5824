"""The remote engine against real servers, llama-server and another foretype, with the built-in engine as the judge."""

import contextlib
import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

LLAMA_SERVER = Path(os.environ.get("LLAMA_SERVER", Path(__file__).parents[2] / ".deps/llama-server/bin/llama-server"))
KEY = "sesame"
SOURCE = "def add_numbers(first, second):\n    return first + second\n\n\nresult = add_nu"


@contextlib.contextmanager
def running(command, folder):
    """Gives the URL that the server's log names."""
    log = folder / "log"
    environment = os.environ | {f"XDG_{kind}": str(folder) for kind in ("CONFIG_HOME", "CACHE_HOME", "RUNTIME_DIR")}
    with log.open("w") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment)
    try:
        deadline = time.monotonic() + 120
        while not (found := re.search(r"(http://127\.0\.0\.1:[1-9]\d*)\D", log.read_text(errors="replace"))):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")
            time.sleep(0.02)
        yield found[1]
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture(scope="module", params=["llama-server", "foretype"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def remote(kind, foretype_binary, starter_model, tmp_path_factory):
    """The flags that use the server. Another foretype gives its own tokenizer."""
    if kind == "llama-server":
        assert LLAMA_SERVER.is_file(), f"{LLAMA_SERVER} does not exist; run scripts/fetch-llama-server"
        command = [LLAMA_SERVER, "--host", "127.0.0.1", "--port", "0", "--ctx-size", "2048", "--api-key", KEY]
        command += ["--alias", starter_model]  # As later builds call it anyway.
        flags = ["--model", starter_model]
    else:
        command = [foretype_binary, "serve", "--http", "127.0.0.1:0", f"--set=server.api_key={KEY}"]
        flags = []
    with running([*command, "--model", starter_model, "--threads", "1"], tmp_path_factory.mktemp(kind)) as url:
        yield [*flags, f"--set=engine.url={url}", f"--set=engine.api_key={KEY}"]


def test_greedy_text_and_token_counts(foretype, kind, remote, starter_model):
    def generate(*flags):
        prompt = "Repeat: 世界 😀 2\nRepeat: 世界 😀 3\nRepeat:".encode()
        return json.loads(
            foretype("generate", "--prompt-file=-", "--max-tokens=10", "--json", *flags, input=prompt).stdout
        )

    here, there, again = generate("--model", starter_model), generate(*remote), generate(*remote)
    assert there["device"].startswith(f"remote ({kind} at ")
    assert there["text"] == again["text"] == here["text"] and here["text"] == " 世界 😀 4"
    assert there["tokens"] == here["tokens"]
    assert there["stats"]["computedTokens"] > len(here["prompt_tokens"]) - 5
    assert again["stats"]["computedTokens"] <= 1


def test_a_word_is_healed(foretype, remote, tmp_path):
    (tmp_path / "main.py").write_text(SOURCE)
    flags = ["--set=context.tokens=1024", "--set=completion.max_tokens=8"]
    assert foretype("complete", "main.py:5:16", *remote, *flags).stdout.startswith("mbers(")
    (tmp_path / "main.py").write_text('a = "世界"\nb = "世界"\nc = "世')
    assert foretype("complete", "main.py:3:7", *remote, *flags).stdout.startswith('界"')


def test_a_turn_ends_at_its_token(foretype, remote):
    prompt = b"<|im_start|>user\nHello<|im_end|>\n<|im_start|>assistant\nHello! How can I help you"
    assert foretype("generate", "--prompt-file=-", "--special", *remote, input=prompt).stdout == " today?"


def test_a_question_and_a_refactor(foretype, remote, tmp_path):
    (tmp_path / "main.py").write_text("def add(a, b):\n    pass\n")
    flags = [*remote, "--set=chat.context_tokens=1024"]
    answer = json.loads(foretype("ask", "What does add do?", "--json", *flags, "--set=chat.max_tokens=4").stdout)
    assert answer["stats"]["generatedTokens"] == 4 and "cut off at its limit" in answer["answer"]
    diff = foretype("refactor", "main.py", "Implement it", *flags, "--set=chat.max_tokens=64").stdout
    assert "-    pass\n+    return a + b\n" in diff


def test_a_wrong_key(foretype, remote):
    assert "HTTP 401" in foretype("doctor", *remote, "--set=engine.api_key=barley", code=1).stderr
