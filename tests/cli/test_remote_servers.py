"""The remote engine against real servers: llama-server, Ollama and another foretype. The built-in engine judges."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

LLAMA_SERVER = Path(os.environ.get("LLAMA_SERVER", Path(__file__).parents[2] / ".deps/llama-server/bin/llama-server"))
OLLAMA = Path(os.environ.get("OLLAMA", Path(__file__).parents[2] / ".deps/ollama/bin/ollama"))
KEY = "sesame"
SOURCE = "def add_numbers(first, second):\n    return first + second\n\n\nresult = add_nu"


@contextlib.contextmanager
def running(command, folder, **variables):
    """Gives the URL that the server's log names."""
    log = folder / "log"
    environment = os.environ | {f"XDG_{kind}": str(folder) for kind in ("CONFIG_HOME", "CACHE_HOME", "RUNTIME_DIR")}
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment | variables
        )
    try:
        deadline = time.monotonic() + 120
        while not (
            found := re.search(r"(?:http://|Listening on )(127\.0\.0\.1:[1-9]\d*)\D", log.read_text(errors="replace"))
        ):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")
            time.sleep(0.02)
        yield f"http://{found[1]}"
    finally:
        process.terminate()
        process.wait(60)


@contextlib.contextmanager
def running_ollama(model, folder):
    assert OLLAMA.is_file(), f"{OLLAMA} does not exist; run scripts/fetch-ollama"
    # This stop string and this template would each spoil a test.
    parameters = "".join(f"PARAMETER {line}\n" for line in ("num_thread 1", "num_ctx 2048", "stop return"))
    (folder / "Modelfile").write_text(f"FROM {model}\nTEMPLATE Hello\n{parameters}")
    variables = {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_NO_CLOUD": "1"}
    with running([OLLAMA, "serve"], folder, OLLAMA_HOST="127.0.0.1:0", **variables) as url:
        environment = os.environ | variables | {"OLLAMA_HOST": url}
        subprocess.run([OLLAMA, "create", model.stem], cwd=folder, env=environment, check=True, capture_output=True)
        yield url
    shutil.rmtree(folder / "models")


@pytest.fixture(scope="module", params=["llama-server", pytest.param("Ollama", id="real_ollama"), "foretype"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def remote(kind, foretype_binary, starter_model, tmp_path_factory):
    """The flags that use the server. Ollama and another foretype give their own tokenizers."""
    if kind == "Ollama":
        with running_ollama(starter_model, tmp_path_factory.mktemp(kind)) as url:
            yield [f"--set=engine.url={url}"]
        return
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
    assert again["stats"]["computedTokens"] <= 1 or kind == "Ollama"  # It does not say what it had cached.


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


def test_text_that_spells_an_end_token_is_copied(foretype, remote):
    prompt = "".join(f'stops[{number}] = "<|im_end|>";\n' for number in range(5)) + "stops[5] ="
    written = foretype("generate", "--prompt-file=-", "--max-tokens=16", *remote, input=prompt.encode()).stdout
    assert written.startswith(' "<|im_end|>";\n')


def test_a_wrong_key(foretype, kind, remote):
    if kind == "Ollama":
        pytest.skip("Ollama has no keys")
    assert "HTTP 401" in foretype("doctor", *remote, "--set=engine.api_key=barley", code=1).stderr
