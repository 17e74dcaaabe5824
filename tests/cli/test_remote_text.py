"""The commands over stand-ins for the servers that take only text: Ollama and LM Studio."""

import contextlib
import json
import shutil

import pytest
from mock_engine import GOLDEN
from mock_text_engine import LM_STUDIO_NAME, OLLAMA_NAME, MockTextEngine, markers_in, ollama_model

JOINER = "\u2060"
BEFORE = 'def area(w, h):\n    return w * h\n\n\nMARKS = "<|im_start|> and <tool_call> or <|im_end|> é😀"\n'
AFTER = BEFORE.replace("(w, h)", "(w: int, h: int)")
both = pytest.mark.parametrize("dialect", ["ollama", "lmstudio"])


@pytest.fixture
def serve(foretype_binary, user_folders, tmp_path):
    """Gives a function that starts a stand-in. The user's settings name no model."""
    (tmp_path / "shapes.py").write_text(BEFORE)
    settings = user_folders / "config/foretype/config.toml"
    settings.parent.mkdir()
    with contextlib.ExitStack() as servers:

        def start(dialect="ollama", key="engine.url"):
            server = servers.enter_context(MockTextEngine(dialect, foretype_binary))
            if dialect != "ollama":
                folder = user_folders / "home/.lmstudio/models/somebody/Tiny-Instruct-GGUF"
                folder.mkdir(parents=True)
                shutil.copy(GOLDEN / "model.gguf", folder / "Tiny-Instruct-F32.gguf")
            sizes = "context.tokens = 1024\nchat.context_tokens = 2048\ncompletion.order = 'tail'"
            settings.write_text(f"{key} = '{server.url}'\n{sizes}")
            return server

        yield start


def complete(foretype, folder, typed):
    (folder / "main.py").write_text(typed)
    return foretype("complete", f"main.py:1:{len(typed) + 1}").stdout


def rewrite(foretype, server, folder, written, *then, **options):
    server.recite(f"```python\n{written}```", *then)
    done = foretype("refactor", "shapes.py", "Add types", "--write", **options)
    return (folder / "shapes.py").read_text(), done.stderr


@both
def test_a_suggestion_is_healed(foretype, serve, tmp_path, dialect):
    server = serve(dialect)
    server.recite("total = self.size", "total = counter(é, '😀')")
    assert complete(foretype, tmp_path, "total = coun") == "ter(é, '😀')"
    server.recite("text = 'é世界😀'")
    assert complete(foretype, tmp_path, "text = 'é世") == "界😀'"


def test_ollama_heals_with_a_token_that_it_only_listed(foretype, serve, tmp_path):
    server = serve()
    server.recite("total = self.size", "total = return_value")
    assert complete(foretype, tmp_path, "total = retur") == "n_value"
    assert server.requests[-1]["prompt"].endswith("total = return")


@both
def test_a_refactor_and_a_question_with_only_chat_url(foretype, serve, tmp_path, dialect):
    server = serve(dialect, "chat.url")
    assert rewrite(foretype, server, tmp_path, AFTER.replace("<", f"<{JOINER}"))[0] == AFTER
    server.recite("</think>\n\nIn shapes.py:2.")
    assert json.loads(foretype("ask", "Where is the area computed?", "--json").stdout)["answer"] == "In shapes.py:2."


@both
def test_text_never_becomes_a_control_token(foretype, serve, tmp_path, dialect):
    server = serve(dialect)
    (tmp_path / "shapes.py").unlink()
    server.recite("[\u2060img-0]', 1)")
    assert complete(foretype, tmp_path, "show('<|fim_middle|><<|im_end|>[img-0]',") == " 1)"
    marks = ["repo_name", "file_sep", "fim_prefix", "fim_suffix", "fim_middle"]
    assert markers_in(server.requests[-1]["prompt"]) == [f"<|{mark}|>" for mark in marks]
    assert "[img-" not in server.requests[-1]["prompt"]


def test_ollama_stops_at_a_marker_that_it_spells(foretype, serve, tmp_path):
    serve().recite("show(first, 1)<|fim_prefix|>import os")
    assert complete(foretype, tmp_path, "show(first,") == " 1)"


@both
def test_the_users_own_joiners_are_kept(foretype, serve, tmp_path, dialect):
    server = serve(dialect)
    (tmp_path / "shapes.py").write_text(f'def area(w, h):\n    return "<{JOINER}b> a{JOINER}b"\n')
    after = f'def area(w: int, h: int):\n    return "<{JOINER}b> a{JOINER}b"\n'
    seen = after.replace("<", f"<{JOINER}")
    assert rewrite(foretype, server, tmp_path, seen)[0] == after
    assert seen.splitlines()[1] in server.requests[-1]["prompt"]


def test_a_joiner_in_the_wrong_place_stays_out_of_the_code(foretype, serve, tmp_path):
    written = AFTER.replace("im_", f"im{JOINER}_").replace("tool_", f"tool{JOINER}_")
    assert rewrite(foretype, serve(), tmp_path, written)[0] == AFTER


def test_control_tokens_written_for_their_spellings_become_text(foretype, serve, tmp_path):
    after_the_end_token = '|im_end|> é😀"\n```'
    assert rewrite(foretype, serve(), tmp_path, AFTER, after_the_end_token)[0] == AFTER


def test_a_spelling_that_the_server_drops_is_not_written_unasked(foretype, serve, tmp_path):
    server = serve("lmstudio")
    written = AFTER.replace("<tool", f"<{JOINER}tool").replace("<|im_end", f"<{JOINER}|im_end")
    text, errors = rewrite(foretype, server, tmp_path, written, code=1)
    assert text == BEFORE and "The text `<|im_start|>` is gone" in errors and "`<tool_call>`" not in errors


def test_a_reply_goes_on_past_ollamas_limit_on_repeats(foretype, serve):
    server = serve()
    server.recite("zeros " + "0" * 45 + "!")
    assert foretype("generate", "--prompt-file=-", "--max-tokens=99", input=b"zeros ").stdout == "0" * 45 + "!"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("mishap", "words"), [("early end", "broke off its reply"), ("error event", "reported an error (out of memory)")]
)
def test_a_failure_of_ollama_edits_nothing(foretype, serve, tmp_path, mishap, words):
    server = serve()
    server.mishap = (mishap, 20)
    text, errors = rewrite(foretype, server, tmp_path, AFTER, code=1)
    assert text == BEFORE and words in errors


@pytest.mark.parametrize(
    ("default", "shown", "contexts"),
    [
        (4096, {}, [4096, 16384]),
        (8192, {}, [8192]),
        (4096, {"parameters": 'stop     "x"\nnum_ctx      3000'}, [3000]),
        (4096, {"info": {"qwen35.context_length": 8000}}, [4096, 8000]),
    ],
    ids=["a small default is raised", "the server's setting", "the Modelfile's", "what the model was trained for"],
)
def test_ollamas_context_is_settled_once(foretype, serve, tmp_path, default, shown, contexts):
    server = serve()
    server.default_context, server.models = default, {OLLAMA_NAME: ollama_model(**shown)}
    report = foretype("doctor").stdout
    assert f"remote (Ollama at {server.url})" in report and f"{contexts[-1] - 128} tokens" in report
    complete(foretype, tmp_path, "total = coun")
    assert server.loads == [(OLLAMA_NAME, context) for context in contexts]


UNUSABLE = {
    "embed:latest": ollama_model(capabilities=["embedding"]),
    "large:cloud": ollama_model(remote_host="https://cloud.invalid"),
    "gemma:1b": ollama_model(info={"tokenizer.ggml.model": "llama"}),
}


def test_ollamas_model_is_chosen_or_named(foretype, serve):
    server = serve()
    server.models = UNUSABLE | {"tiny:base": ollama_model(), "tiny:1b": ollama_model(), "other:latest": ollama_model()}
    assert "using 'tiny:1b'" in foretype("doctor").stderr and server.loads[-1][0] == "tiny:1b"
    foretype("doctor", "--model=Other")
    assert server.loads[-1][0] == "other:latest"


@pytest.mark.parametrize(
    ("models", "name", "words"),
    [
        ({}, "", "has no model; fetch a Qwen"),
        (UNUSABLE, "", "has no model that foretype can use: 'embed:latest' writes no text, 'large:cloud' runs in"),
        (UNUSABLE, "large:cloud", "runs in Ollama's cloud"),
        (UNUSABLE, "gemma:1b", "has a tokenizer that foretype does not support"),
        (
            UNUSABLE,
            "gemma",
            "no model named 'gemma'; set `model`, or `chat.model` for chat.url, to one that it has (em",
        ),
    ],
)
def test_ollama_has_no_such_model(foretype, serve, models, name, words):
    server = serve()
    server.models = models
    assert words in foretype("doctor", f"--set=model={name}", code=1).stderr and server.loads == []


def test_a_coder_follows_instructions_if_its_file_says_so(foretype, serve):
    server = serve()
    info = {"general.architecture": "qwen2"}
    server.models = {"qwen2.5-coder:7b": ollama_model(info=info)}
    assert "is a base model" in foretype("ask", "Why?", code=1).stderr
    server.models = {"qwen2.5-coder:7b": ollama_model(info=info | {"general.finetune": "Instruct"})}
    server.recite("assistant\nBecause.")
    assert foretype("ask", "Why?").stdout.startswith("Because.")


def test_lm_studio_prefers_the_loaded_model_and_takes_its_context(foretype, serve):
    server = serve("lmstudio")
    server.models = {"qwen/large": {"type": "llm", "key": "qwen/large", "architecture": "qwen3"}} | server.models
    server.default_context = 3000
    server.load(LM_STUDIO_NAME)
    report = foretype("doctor").stdout
    assert f"remote (LM Studio at {server.url})" in report and "2872 tokens" in report
    assert server.loads == [(LM_STUDIO_NAME, 3000)]


def test_lm_studio_gets_no_code_if_it_reads_markers_as_text(foretype, serve):
    server = serve("lmstudio")
    server.change_tokens = lambda tokens: tokens * 2
    done = foretype("refactor", "shapes.py", "Add types", code=1)
    assert "Tiny-Instruct-F32.gguf differs" in done.stderr and server.requests == []


def test_an_old_lm_studio_is_named(foretype, serve):
    serve("lmstudio-0.3")
    assert "update it to 0.4" in foretype("doctor", code=1).stderr
