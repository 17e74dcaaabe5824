"""A base model is offered with a chat model, which then refactors and answers with no setting."""

import json
import os
import pty
import subprocess

import pytest
from waiting import wait_until

BASE = "qwen2.5-coder-0.5b"


@pytest.fixture
def offer(foretype, hub, goldens, starter_model, config):
    """The chat model's name. The setting makes the test's default a base model on any machine."""
    hub.offer_base_and_chat_models((goldens / "qwen2/model.gguf").read_bytes(), starter_model.read_bytes())
    config.write_text(f"model = '{BASE}'\nchat.max_tokens = 2\nchat.context_tokens = 512\n")
    return json.loads(foretype("models", "--json").stdout)["chat_offer"]["name"]


def test_without_a_terminal_it_names_the_command_and_that_is_all_it_takes(foretype, offer, stored, config):
    settings = config.read_text()
    assert f"For refactors and questions, run `foretype pull {offer}`" in foretype("pull").stderr
    assert stored() == ["base-Q8_0.gguf"]
    assert f"`foretype pull {offer}`" in foretype("ask", "Why?", code=1).stderr

    assert f"Refactors and questions now use {offer}." in foretype("pull", "--yes", offer).stderr
    assert json.loads(foretype("ask", "Why?", "--json").stdout)["stats"]["generatedTokens"] > 0
    listing = json.loads(foretype("models", "--json").stdout)
    assert [(each["key"], each["name"]) for each in listing["in_use"]] == [("model", BASE), ("chat.model", offer)]
    assert listing["chat_offer"] is None and config.read_text() == settings


def test_a_server_with_a_port_takes_up_the_chat_model(foretype, foretype_binary, offer):
    def uses():
        return [model["use"] for model in json.loads(foretype("status", "--json").stdout)["models"]]

    foretype("pull")
    with subprocess.Popen([foretype_binary, "serve", "--http", "127.0.0.1:0"]):
        try:
            wait_until(lambda: uses() == ["completion"])
            foretype("pull", "--yes", offer)
            wait_until(lambda: uses() == ["completion", "chat"])
        finally:
            foretype("stop")


@pytest.mark.parametrize(("answer", "files"), [("\n", 2), ("n\n", 1), ("\x04", 1)])
def test_on_a_terminal_it_asks(foretype, offer, stored, answer, files):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer.encode())
    done = foretype("pull", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert f"Fetch {offer} (" in done.stderr and "[Y/n]" in done.stderr
    assert done.stdout.endswith("/base-Q8_0.gguf\n") and done.stdout.count("\n") == 1
    assert len(stored()) == files


def test_a_chat_model_that_cannot_be_had_does_not_fail_the_pull(foretype, offer, hub, stored):
    hub.repositories = {name: files for name, files in hub.repositories.items() if "Coder" in name}
    assert "The chat model was not fetched" in foretype("pull", "--yes").stderr
    assert stored() == ["base-Q8_0.gguf"]


@pytest.mark.parametrize("words", [[BASE], ["--json"], ["--set", "chat.model=starter"]])
def test_only_a_plain_pull_fetches_a_second_model(foretype, offer, stored, words):
    foretype("pull", "--yes", *words)
    assert stored() == ["base-Q8_0.gguf"]
