"""`foretype/pull`, against a stand-in for the hub."""

import os
import sys
from pathlib import Path

import pytest
from editor import PATIENCE_SECONDS
from peer import PLUGIN, Refused

sys.path.append(str(Path(__file__).parent.parent / "cli"))
from mock_hub import MockHub

PULL, NAME, FILE = "foretype/pull", "hf:acme/coder", "coder-Q8_0.gguf"


@pytest.fixture
def hub(monkeypatch, tiny_model):
    with MockHub() as mock:
        mock.repositories["acme/coder"] = {FILE: tiny_model.read_bytes()}
        monkeypatch.setenv("HF_ENDPOINT", mock.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for variable in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH"):
            monkeypatch.delenv(variable, raising=False)
        yield mock


def test_it_fetches_the_model_that_the_settings_name(hub, start_peer, tiny_model):
    peer = start_peer({"model": NAME}, PLUGIN)
    status = peer.settle()
    assert (status["errorKind"], status["needsModel"]) == ("model_not_fetched", True)

    request = peer.start(PULL, {}, stream=True)
    assert Path(peer.finish(request)["path"]).read_bytes() == tiny_model.read_bytes()
    assert any(step["done"] == step["total"] == tiny_model.stat().st_size for step in peer.partials(request))
    status = peer.settle()
    assert (status["state"], status.get("errorKind")) == ("ready", None)


@pytest.mark.parametrize(
    ("consent", "choice", "questions", "downloads"),
    [(False, None, 1, 0), (False, "Cancel", 1, 0), (False, "Download", 1, 1), (True, None, 0, 1)],
)
def test_a_large_download_needs_consent(hub, start_peer, consent, choice, questions, downloads):
    hub.listed[FILE] = {"size": 2_100_000_000}
    hub.mishaps = [("status", 403)]
    peer = start_peer()
    peer.answers["window/showMessageRequest"] = choice and {"title": choice}
    request = peer.start(PULL, {"name": NAME, "consent": consent})
    if downloads:
        with pytest.raises(Refused, match="acme/coder"):
            peer.finish(request)
    else:
        assert peer.finish(request)["path"] is None
    assert ["2.1 GB" in told["message"] for told in peer.told("window/showMessageRequest")] == [True] * questions
    assert len(hub.downloads()) == downloads


def test_one_runs_at_a_time_and_can_be_cancelled(hub, start_peer):
    hub.may_answer.clear()
    peer = start_peer()
    first = peer.start(PULL, {"name": NAME})
    assert hub.download_began.wait(PATIENCE_SECONDS)
    with pytest.raises(Refused, match="under way"):
        peer.request(PULL, {"name": NAME})
    peer.notify("$/cancelRequest", {"id": first})
    with pytest.raises(Refused, match="cancel"):
        peer.finish(first)
    hub.may_answer.set()
    assert peer.request(PULL, {"name": NAME})["path"].endswith(FILE)


def test_it_has_the_editors_token_and_takes_a_name_as_text(hub, window):
    hub.token = "hf_sesame"
    window().settle()
    peer = window(env=os.environ | {"HF_TOKEN": hub.token})
    assert peer.request(PULL, {"name": NAME})["path"].endswith(FILE)
    with pytest.raises(Refused, match="'--help; ls' is not in the catalogue"):
        peer.request(PULL, {"name": "--help; ls"})
