"""Starts `foretype serve --http` on a free port."""

import pytest
from http_port import Port


@pytest.fixture
def serve(scripted_server, script, tiny_model, tmp_path, monkeypatch):
    """Gives a function that starts a server, whose model follows `script` unless another program is given."""
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("FORETYPE_API_KEY", raising=False)
    ports = []

    def start(*settings, model=tiny_model, program=scripted_server, address="0"):
        ports.append(port := Port(program, address, [f"model={model}", "threads=1", *settings], tmp_path))
        port.wait_for_address()
        return port

    yield start
    assert [port.end() for port in ports] == [True] * len(ports)


@pytest.fixture
def port(serve):
    return serve()
