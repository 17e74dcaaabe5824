"""Signatures from an installed library reach suggestions, questions and refactors, unless they are turned off."""

import pytest
from peer import at, span

SIGNATURE = "def add_row(self, *cells, style=None)"
SOURCE = "from grid import Table\n\n\ndef show():\n    table = Table()\n    table.add_row(1)\n"


@pytest.fixture(autouse=True)
def grid(tmp_path):
    packages = tmp_path / ".venv/lib/python3.12/site-packages"
    packages.mkdir(parents=True)
    (packages / "grid.py").write_text(f"class Table:\n    {SIGNATURE}:\n        private_body()\n")


def test_the_prompt_follows_the_receiver_while_the_user_types_on(start_peer, script):
    script.say("pass")
    peer = start_peer()
    params = peer.open("main.py", "import grid\n\n\ndef show():\n    ▮\n")
    peer.settle()
    peer.suggest(params)
    peer.settle()
    assert SIGNATURE not in peer.request("foretype/prompt", params)["text"]

    typed = "grid.Table()."
    peer.edit("main.py", span(4, 4, 4, 4), typed)
    params["position"] = at(4, 4 + len(typed))
    peer.suggest(params)
    peer.settle()
    prompt = peer.request("foretype/prompt", params)["text"]
    assert SIGNATURE in prompt and "private_body" not in prompt

    peer.configure({"context.exclude": ["grid.py"]})
    assert SIGNATURE not in peer.request("foretype/prompt", params)["text"]


@pytest.mark.parametrize("libraries", [True, False])
def test_every_job_sees_them_unless_they_are_off(command_line, script, starter_model, tmp_path, libraries):
    (tmp_path / "main.py").write_text(SOURCE)
    flags = ["--model", starter_model, "--set", f"context.libraries={str(libraries).lower()}"]
    jobs = [
        ("2)", ["complete", "main.py:6:19"]),
        ("It takes cells.", ["ask", "What does add_row take?"]),
        (SOURCE.replace("(1)", "(2)") + "```", ["refactor", "main.py", "Add a 2 instead"]),
    ]
    for reply, words in jobs:
        script.say(reply)
        command_line(*words, *flags)
        assert (SIGNATURE in script.logged("prompt")[-1]) == libraries, words


def test_a_repository_cannot_turn_them_back_on(command_line, script, starter_model, tmp_path, user_folders):
    (tmp_path / "main.py").write_text(SOURCE)
    (tmp_path / ".foretype.toml").write_text("context.libraries = true\n")
    (user_folders / "config/foretype").mkdir()
    (user_folders / "config/foretype/config.toml").write_text("context.libraries = false\n")
    command_line("complete", "main.py:6:19", "--model", starter_model)
    assert SIGNATURE not in script.logged("prompt")[-1]


def test_a_commit_message_gets_suggestions(start_peer, script, tmp_path):
    (tmp_path / ".git").mkdir()
    script.say(" the tax\n")
    peer = start_peer()
    params = peer.open(".git/COMMIT_EDITMSG", "Raise▮\n", "git-commit")
    peer.settle()
    assert peer.suggest(params) == [" the tax"]
