"""Fixtures for every test that drives the real program."""

import os
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def foretype_binary():
    """The program under test: $FORETYPE_BINARY, or the release build."""
    binary = Path(os.environ.get("FORETYPE_BINARY", PROJECT / "build" / "foretype")).resolve()
    assert binary.is_file(), f"{binary} does not exist; build it first"
    return binary


@pytest.fixture(scope="session")
def starter_model(foretype_binary):
    """The starter model's GGUF file: $FORETYPE_STARTER_MODEL, or one pulled once into the checkout's .cache."""
    if given := os.environ.get("FORETYPE_STARTER_MODEL"):
        return Path(given).resolve()
    cache = PROJECT / ".cache" / "tests"
    if not any(cache.rglob("*.gguf")):
        environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
        subprocess.run([foretype_binary, "pull", "starter"], env=environment, check=True)
    return next(cache.rglob("*.gguf"))


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory, monkeypatch):
    """Keeps each test away from the user's settings, models and saved state. Holds config/, cache/ and runtime/."""
    folder = tmp_path_factory.mktemp("user")
    for variable, name in [("XDG_CONFIG_HOME", "config"), ("XDG_CACHE_HOME", "cache"), ("XDG_RUNTIME_DIR", "runtime")]:
        (folder / name).mkdir(mode=0o700)
        monkeypatch.setenv(variable, str(folder / name))
    return folder
