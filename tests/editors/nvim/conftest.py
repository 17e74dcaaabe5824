"""Starts a real Neovim with the plugin, over the real server or the scripted one."""

import subprocess

import pytest
from embedded_nvim import PROGRAM, Nvim


@pytest.fixture
def project(tmp_path):
    """An empty repository, in a folder whose name needs care in a URI and in an Ex command."""
    folder = tmp_path / "my [app] %"
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    return folder


@pytest.fixture
def bare_nvim(project, user_folders, monkeypatch):
    """Gives a function that starts Neovim in the project, without the plugin."""
    assert PROGRAM.is_file(), f"{PROGRAM} does not exist; run scripts/fetch-editors"
    monkeypatch.setenv("XDG_STATE_HOME", str(user_folders / "state"))
    monkeypatch.setenv("XDG_DATA_HOME", str(user_folders / "data"))
    started = []

    def start(**size):
        started.append(Nvim(project, **size))
        return started[-1]

    yield start
    errors = []
    for nvim in started:
        try:
            errors.append(nvim.eval("v:errmsg"))
        finally:
            nvim.close()
    assert not any(errors)


@pytest.fixture
def settings(starter_model):
    return {
        "model": str(starter_model),
        "threads": 1,
        "context": {"tokens": 1024},
        "completion": {"max_tokens": 48, "min_confidence": 0},
        "engine": {"disk_cache_mib": 0},
    }


@pytest.fixture
def model_says(script):
    """Gives a function that sets the scripted model's reply: to anything, or `when` the prompt has some text."""

    def say(text="", *, when=None, **manner):
        script.set(
            replies=[{"when": cue, "say": reply, **manner} for cue, reply in ({"": text} | (when or {})).items()]
        )

    say()
    return say


@pytest.fixture
def edit(bare_nvim, project, settings, foretype_binary, scripted_server, model_says):
    """Gives a function that opens a file with the cursor at its `▮`, in Normal mode, once the model is ready."""

    def start(text, name="main.py", *, real=False, before="", width=80, **options):
        ahead, _, behind = text.partition("▮")
        (project / name).write_bytes((ahead + behind).encode())
        nvim = bare_nvim(width=width)
        nvim.lua("vim.o.virtualedit = 'onemore'\n" + before)
        program = foretype_binary if real else scripted_server
        nvim.set_up({"cmd": str(program), "settings": settings} | options)
        nvim.command(f"edit {name}")
        if "▮" in text:
            nvim.call("nvim_win_set_cursor", 0, [ahead.count("\n") + 1, len(ahead.rpartition("\n")[2].encode())])
        nvim.wait_until_ready()
        return nvim

    return start
