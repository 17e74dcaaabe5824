"""Help, exit codes, settings and `foretype doctor`."""

import re

import pytest

COMMANDS = ["lsp", "complete", "context", "refactor", "ask", "generate", "pull", "models", "doctor", "bench"]
COMMANDS += ["serve", "stop", "pause", "resume", "commit-message", "status", "use", "rm", "help"]


def test_version(foretype):
    assert re.fullmatch(r"foretype \d+\.\d+\.\d+\n", foretype("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(foretype, command):
    assert command in foretype("--help").stdout
    assert f"foretype {command} [OPTIONS]" in foretype(command, "--help").stdout
    assert foretype("help", command).stdout == foretype(command, "--help").stdout


def test_help_alone_lists_the_commands(foretype):
    assert foretype("help").stdout == foretype("--help").stdout


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("", "complete"),
        ("compleet a.py:1:1", "there is no command 'compleet'; did you mean 'complete'?"),
        ("stauts --help", "did you mean 'status'?"),
        ("--threads 2 Doctor", "did you mean 'doctor'?"),
        ("commit", "did you mean 'commit-message'?"),
        ("list", "did you mean 'models'?"),
        ("frobnicate", "run `foretype help`"),
        ("help pul", "did you mean 'pull'?"),
        ("--verison", "did you mean '--version'?"),
        ("ask --jsno", "`foretype ask` has no flag '--jsno'; did you mean '--json'?"),
        ("doctor --modle=a", "did you mean '--model'?"),
        ("doctor extra", "extra"),
        ("rm", "MODEL"),
        ("doctor --verbose", "--verbose"),
        ("doctor --set threads", "key=value"),
        ("doctor --threads 0", "threads"),
        ("doctor --set engine.kv=q9", "q8_0"),
        ("doctor --root nowhere", "nowhere"),
        ("complete", "POSITION"),
        ("complete a.py:3", "FILE:LINE:COL"),
        ("complete a.py:0:1", "1 or more"),
        ("complete a.py:1:x", "1 or more"),
        ("refactor a.py", "INSTRUCTION"),
        ("refactor a.py:0-2 tidy", "1 or more"),
        ("refactor a.py:5-2 tidy", "5 or more"),
        ("ask", "QUESTION"),
        ("generate", "--prompt-file"),
        ("generate --prompt-file p --max-tokens -1", "--max-tokens"),
        ("generate --prompt-file p --top-p 1.5", "from 0 to 1"),
        ("generate --prompt-file p --temperature nan", "--temperature"),
    ],
)
def test_wrong_usage(foretype, arguments, named):
    done = foretype(*arguments.split(), code=2)
    assert named in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("model", "mend"),
    [
        ([], "run `foretype pull`"),
        (["--model", "starter"], "run `foretype pull starter`"),
        (["--model", "hf:acme/coder:Q8_0"], "run `foretype pull hf:acme/coder:Q8_0`"),
        (["--model", "startr"], "run `foretype models`"),
        (["--model", "gone.gguf"], "correct the `model` setting"),
        (["--model", "."], "name the .gguf file"),
    ],
)
def test_a_missing_model_names_the_mend_and_fetches_nothing(foretype, hub, model, mend):
    assert mend in foretype("generate", "--prompt-file", "-", *model, code=1, input=b"x").stderr
    assert hub.requests == []


def test_doctor_says_where_each_setting_came_from(foretype, tmp_path, user_folders):
    config = user_folders / "config/foretype/config.toml"
    config.parent.mkdir()
    config.write_text("threads = 3\n[engine]\nkv = 'f16'\n")
    (tmp_path / ".git").mkdir()
    (tmp_path / "src").mkdir()
    (tmp_path / ".foretype.toml").write_text("completion.max_tokens = 9\n")

    report = foretype("--threads", 5, "doctor", "--set", "thread=1", cwd=tmp_path / "src").stdout
    rows = [" ".join(line.split()) for line in report.splitlines()]
    assert "threads 5 (the command line)" in rows
    assert f"engine.kv f16 ({config})" in rows
    assert f"completion.max_tokens 9 ({tmp_path}/.foretype.toml)" in rows
    assert "engine.draft auto (default)" in rows
    assert "did you mean 'threads'" in report
    assert "run `foretype pull`" in report


def test_a_broken_settings_file_fails_a_command(foretype, tmp_path):
    (tmp_path / ".foretype.toml").write_text("completion.multiline = 'sometimes'\n")
    assert "sometimes" in foretype("doctor", code=1).stderr
    assert "sometimes" in foretype("generate", "--prompt-file", "-", code=1, input=b"x").stderr


def test_doctor_describes_a_model_and_refuses_a_cut_one(foretype, goldens, tmp_path):
    model = goldens / "qwen35moe/model.gguf"
    report = foretype("doctor", "--model", model).stdout
    assert re.search(r"architecture +qwen35moe", report) and re.search(r"MTP drafting +yes", report)
    (tmp_path / "cut.gguf").write_bytes(model.read_bytes()[:-1000])
    assert "cut.gguf" in foretype("doctor", "--model", "cut.gguf", code=1).stderr


def test_doctor_checks_the_chat_model_too(foretype, goldens, tmp_path):
    model, chat = goldens / "qwen35moe/model.gguf", goldens / "qwen3/model.gguf"

    def doctor(chat_model, code=0):
        return foretype("doctor", "--model", model, "--set", f"chat.model={chat_model}", code=code)

    first, second = doctor(chat).stdout.split("\nChat model\n")
    assert re.search(r"architecture +qwen35moe\n", first) and re.search(r"architecture +qwen3\n", second)

    (tmp_path / "link.gguf").symlink_to(model)
    assert "Chat model" not in doctor("link.gguf").stdout

    (tmp_path / "cut.gguf").write_bytes(chat.read_bytes()[:-1000])
    assert "cut.gguf" in doctor("cut.gguf", code=1).stderr
    assert "absent.gguf" in doctor("absent.gguf", code=1).stderr
