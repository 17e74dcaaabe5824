"""The server as a process, fed with raw bytes: its streams, its life and its exit codes."""

import json
import os
import socket
import subprocess

import pytest
from editor import PATIENCE_SECONDS


def frame(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def message(method, request_id=None, **params):
    identity = {} if request_id is None else {"id": request_id}
    return frame(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **identity}).encode())


def replies(output):
    """Each reply's id and error code, in order."""
    found = []
    while output:
        header, output = output.split(b"\r\n\r\n", 1)
        length = int(header.removeprefix(b"Content-Length: "))
        reply, output = json.loads(output[:length]), output[length:]
        if "method" not in reply:
            found.append((reply["id"], reply.get("error", {}).get("code")))
    return found


HELLO = message("initialize", 1, capabilities={}) + message("initialized")
GOODBYE = message("shutdown", 9) + message("exit")


@pytest.fixture
def command(foretype_binary, lsp, tiny_model):
    return [foretype_binary, *lsp, "--stdio", "--model", tiny_model]


def serve(command, stream):
    done = subprocess.run(command, input=stream, stdout=subprocess.PIPE, timeout=PATIENCE_SECONDS)
    return done.returncode, replies(done.stdout)


def test_each_phase_allows_only_its_own_requests(command):
    status = "foretype/status"
    stream = message(status, 0) + HELLO + message("initialize", 2) + message("shutdown", 3) + message(status, 4)
    expected = [(0, -32002), (1, None), (2, -32600), (3, None), (4, -32600)]
    assert serve(command, stream + message("exit") + message(status, 5)) == (0, expected)


@pytest.mark.parametrize(
    ("stream", "code"),
    [
        (b"", 1),
        (message("exit"), 1),
        (HELLO + message("exit"), 1),
        (HELLO + GOODBYE[:30], 1),
        (HELLO + message("shutdown", 2), 0),
    ],
    ids=["no input", "exit at once", "exit without shutdown", "end inside a message", "end after shutdown"],
)
def test_exit_codes(command, stream, code):
    assert serve(command, stream)[0] == code


def test_malformed_messages_cost_one_error_each(command):
    malformed = [
        (b"hello\r\n\r\n", -32700),
        (frame(b"{"), -32700),
        (b"Content-Length: many\r\n\r\n{}", -32700),
        (frame(b'"\xff"'), -32700),
        (frame(b" " * (64 * 2**20 + 1)), -32700),
        (frame(b"[" * 1_000_000), -32700),
        (frame(b"[]"), -32600),
    ]
    stream = HELLO + b"".join(bad for bad, _ in malformed) + message("textDocument/inlineCompletion", 2) + GOODBYE
    errors = [(None, code) for _, code in malformed]
    assert serve(command, stream) == (0, [(1, None), *errors, (2, -32602), (9, None)])


def test_serves_from_and_to_files(command, tmp_path):
    (tmp_path / "in").write_bytes(HELLO + GOODBYE)
    with open(tmp_path / "in") as source, open(tmp_path / "out", "w") as sink:
        subprocess.run(command, stdin=source, stdout=sink, check=True, timeout=PATIENCE_SECONDS)
    assert replies((tmp_path / "out").read_bytes()) == [(1, None), (9, None)]


def test_serves_on_one_socket_and_leaves_it_blocking(command):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(HELLO + GOODBYE)
        subprocess.run(command, stdin=theirs, stdout=theirs, check=True, timeout=PATIENCE_SECONDS)
        assert replies(ours.recv(1 << 16)) == [(1, None), (9, None)]
        assert os.get_blocking(theirs.fileno())


def test_ends_with_its_editor(command):
    editor = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        server.stdin.write(message("initialize", 1, processId=editor.pid, capabilities={}))
        assert server.stdout.readline().startswith(b"Content-Length")
        editor.communicate()
        assert server.wait(PATIENCE_SECONDS) == 1


def test_ends_when_nobody_reads_its_output(command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        server.stdout.close()
        server.stdin.write(HELLO)
        assert server.wait(PATIENCE_SECONDS) == 1
