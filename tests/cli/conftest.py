"""Fixtures for the tests of the commands."""

import subprocess
from pathlib import Path

import pytest
from mock_hub import MockHub


@pytest.fixture(scope="session")
def goldens():
    return Path(__file__).resolve().parent.parent / "goldens"


@pytest.fixture
def trunk(goldens):
    return (goldens / "qwen35moe/trunk-without-mtp.gguf").read_bytes()


@pytest.fixture
def sidecar(goldens):
    return (goldens / "qwen35moe/mtp-sidecar.gguf").read_bytes()


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    """Stands in for the hub in every test, so that none can reach the real one."""
    with MockHub() as mock:
        monkeypatch.setenv("HF_ENDPOINT", mock.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for variable in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN"):
            monkeypatch.delenv(variable, raising=False)
        yield mock


@pytest.fixture
def program(foretype_binary):
    """What `foretype` runs. A module may name another."""
    return foretype_binary


@pytest.fixture
def foretype(program, tmp_path):
    """Runs the program in the test's own folder and checks its exit code. Output is decoded with its line ends kept."""

    def run(*arguments, code=0, cwd=tmp_path, **options):
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        command = [program, *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, capture_output=True, timeout=300, **options)
        done.stdout, done.stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        assert done.returncode == code, done.stderr
        return done

    return run


@pytest.fixture
def config(user_folders):
    """The user's settings file, which does not exist yet."""
    (user_folders / "config/foretype").mkdir()
    return user_folders / "config/foretype/config.toml"


@pytest.fixture
def pull(foretype):
    """Pulls, and gives the path that is printed."""
    return lambda *arguments: Path(foretype("pull", *arguments).stdout.removesuffix("\n"))


@pytest.fixture
def stored(user_folders):
    """The names of all the files that pulls have left, but for their locks."""
    folder = user_folders / "cache/foretype/models"
    return lambda: sorted(path.name for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
