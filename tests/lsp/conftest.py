"""Starts the real server under an editor."""

import subprocess
from pathlib import Path

import pytest
from editor import PATIENCE_SECONDS, TINY_MODEL, Editor
from peer import PLUGIN, Peer


@pytest.fixture
def tiny_model(pytestconfig):
    """For tests that need a model but no real text."""
    return Path(pytestconfig.rootpath, TINY_MODEL)


@pytest.fixture(params=["standalone", "front"])
def way(request):
    """Each test runs in one process, and again through the shared server."""
    return request.param


@pytest.fixture
def lsp(way):
    """The words after the program's name."""
    return ["lsp", "--standalone"] if way == "standalone" else ["lsp"]


@pytest.fixture
async def start_editor(foretype_binary, lsp, tmp_path):
    """Gives a function that opens the empty folder `tmp_path` with a model and further settings."""
    editors = []

    async def start(model, settings=None, encodings=("utf-16",)):
        editors.append(editor := Editor(tmp_path))
        usual = {"model": model and str(model), "threads": 1, "context.tokens": 1024}
        usual["completion"] = {"max_tokens": 12, "min_confidence": 0}
        await editor.start([foretype_binary, *lsp], usual | (settings or {}), list(encodings))
        return editor

    yield start
    for editor in editors:
        await editor.client.shutdown_session()
        await editor.client.stop()
        assert editor.client.error is None


@pytest.fixture
def start_peer(scripted_server, lsp, script, starter_model, tmp_path):
    """Gives a function that opens `tmp_path` in a server whose model follows `script`, unless another is given."""
    peers = []

    def start(settings=None, capabilities=None, server=scripted_server, root=tmp_path):
        usual = {"model": str(starter_model), "threads": 1, "context.tokens": 1024}
        peers.append(Peer([server, *lsp], root, usual | (settings or {}), capabilities or {}))
        return peers[-1]

    yield start
    for peer in peers:
        peer.end()


@pytest.fixture
def window(scripted_server, script, tiny_model, tmp_path):
    """Gives a function that opens `tmp_path` in one more editor on the shared server."""
    script.set(context_tokens=8192)
    peers = []

    def start(settings=None, capabilities=PLUGIN, program=scripted_server, root=tmp_path, **options):
        usual = {"model": str(tiny_model), "threads": 1, "context.tokens": 1024, "completion.min_confidence": 0}
        peer = Peer([program, "lsp"], root, usual | (settings or {}), capabilities, **options)
        peers.append(peer)
        return peer

    yield start
    for peer in peers:
        if not peer.process.stdin.closed:
            peer.end()


@pytest.fixture
def command_line(scripted_server, tmp_path):
    """Runs a command in `tmp_path`, and checks its exit code."""

    def run(*words, code=0, program=scripted_server):
        done = subprocess.run([program, *words], cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        assert done.returncode == code, done.stderr
        return done

    return run
