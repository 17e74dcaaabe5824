"""Starts the real server under an editor."""

from pathlib import Path

import pytest
from editor import TINY_MODEL, Editor


@pytest.fixture
def tiny_model(pytestconfig):
    """For tests that need a model but no real text."""
    return Path(pytestconfig.rootpath, TINY_MODEL)


@pytest.fixture
async def start_editor(foretype_binary, tmp_path):
    """Gives a function that opens the empty folder `tmp_path` with a model and further settings."""
    editors = []

    async def start(model, settings=None, encodings=("utf-16",)):
        editors.append(editor := Editor(tmp_path))
        usual = {"model": model and str(model), "threads": 1, "context.tokens": 1024, "completion.max_tokens": 12}
        await editor.start(foretype_binary, usual | (settings or {}), list(encodings))
        return editor

    yield start
    for editor in editors:
        await editor.client.shutdown_session()
        await editor.client.stop()
        assert editor.client.error is None
