"""Fixtures for every test that drives the real program."""

import json
import os
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("FORETYPE_BINARY", PROJECT / "build" / "foretype")).resolve()


@pytest.fixture(scope="session")
def foretype_binary():
    """The program under test: $FORETYPE_BINARY, or the release build."""
    assert BINARY.is_file(), f"{BINARY} does not exist; build it first"
    return BINARY


@pytest.fixture(scope="session")
def scripted_server(foretype_binary):
    """The same program over an engine that follows `script`. See tests/scripted_server/script_engine.h."""
    binary = foretype_binary.parent / "tests" / "scripted_server"
    assert binary.is_file(), f"{binary} does not exist; build it first"
    return binary


class Script:
    """What the scripted engine is to do, and what it has been given."""

    def __init__(self, folder):
        self.file = folder / "script.json"
        self.log = folder / "log.jsonl"
        self.log.touch()
        self.fields = {}
        self.set(log=str(self.log))

    def set(self, **fields):
        self.fields |= fields
        draft = self.file.with_suffix(".draft")
        draft.write_text(json.dumps(self.fields))
        draft.replace(self.file)

    def say(self, text, **manner):
        self.set(replies=[{"when": "", "say": text, **manner}])

    def logged(self, key):
        """The "load"s or the "prompt"s so far."""
        entries = map(json.loads, self.log.read_text().split("\n")[:-1])
        return [entry[key] for entry in entries if key in entry]


@pytest.fixture
def script(tmp_path_factory, monkeypatch):
    script = Script(tmp_path_factory.mktemp("script"))
    monkeypatch.setenv("FORETYPE_SCRIPT", str(script.file))
    return script


def pulled_once(binary, name, file, variable):
    """A real model's GGUF file: the one that `variable` names, or else one in the checkout's .cache."""
    if given := os.environ.get(variable):
        return Path(given).resolve()
    cache = PROJECT / ".cache" / "tests"
    if not any(cache.rglob(file)):
        subprocess.run([binary, "pull", name], env=os.environ | {"XDG_CACHE_HOME": str(cache)}, check=True)
    return next(cache.rglob(file))


@pytest.fixture(scope="session")
def starter_model(foretype_binary):
    return pulled_once(foretype_binary, "starter", "smollm2-*.gguf", "FORETYPE_STARTER_MODEL")


@pytest.fixture(scope="session")
def granite_model(foretype_binary):
    return pulled_once(foretype_binary, "granite-4.0-350m", "granite-*.gguf", "FORETYPE_GRANITE_MODEL")


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory, monkeypatch):
    """Keeps each test away from the user's settings, models, saved state and shared server, and ends its own server.

    Holds home/, config/, cache/ and runtime/.
    """
    folder = tmp_path_factory.mktemp("user")
    for variable in ("HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "LLAMA_CACHE"):
        monkeypatch.delenv(variable, raising=False)
    names = {"HOME": "home", "XDG_CONFIG_HOME": "config", "XDG_CACHE_HOME": "cache", "XDG_RUNTIME_DIR": "runtime"}
    for variable, name in names.items():
        (folder / name).mkdir(mode=0o700)
        monkeypatch.setenv(variable, str(folder / name))
    yield folder
    for socket in folder.rglob("foretype/server.sock"):
        environment = os.environ | {"XDG_RUNTIME_DIR": str(socket.parent.parent)}
        subprocess.run([BINARY, "stop"], env=environment, check=True, capture_output=True)
