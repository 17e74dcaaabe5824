"""Who may call, how much they may ask, and what the port makes of clients that speak HTTP oddly or leave."""

import socket
import subprocess

import openai
import pytest
from http_port import PATIENCE_SECONDS, Answer, post, said
from processes import eventually

MAX_BODY = 8 << 20
ENDLESS = {"prompt": "a", "max_tokens": -1}
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


def rest_of(connection):
    with connection.makefile("rb") as file:
        return file.read()


def test_without_a_key_the_host_must_be_loopback(port):
    for host in ["localhost", "LOCALHOST:1", "127.0.0.1:8012", "127.9.9.9", "[::1]", "[::1]:8012"]:
        assert port.call("/v1/models", Host=host).status == 200
    for host in ["example.test", "localhost.example.test:1", "127.0.0.1.example.test", "0.0.0.0", ""]:
        assert port.call("/v1/models", Host=host).refusal == (403, "host_not_allowed")


def test_only_listed_origins_may_call(serve, script):
    page = "http://localhost:3000"
    port = serve(f"server.origins={page}/", "server.api_key=secret")
    key = {"Authorization": "Bearer secret"}
    for origin in ["http://example.test", "null", "", "http://localhost:30001", "https://localhost:3000"]:
        answer = port.call("/v1/completions", {"prompt": "a"}, Origin=origin, **key)
        assert answer.refusal == (403, "origin_not_allowed")
        assert "Access-Control-Allow-Origin" not in answer.headers
    assert script.logged("prompt") == []

    preflight = port.call("/v1/completions", method="OPTIONS", Origin=page, Access_Control_Request_Headers="a, b")
    assert preflight.headers["Access-Control-Allow-Headers"] == "a, b"
    answers = [
        preflight,
        port.call("/v1/completions", {"prompt": "a", "stream": True}, Origin=page, **key),
        port.call("/v1/models", Origin=page),
        port.call("/v1/completions", b"", Origin=page, Content_Length=MAX_BODY + 1, **key),
    ]
    assert [answer.status for answer in answers] == [200, 200, 401, 413]
    assert {answer.headers["Access-Control-Allow-Origin"] for answer in answers} == {page}


def test_any_address_but_loopback_needs_a_key(serve, scripted_server, script, monkeypatch):
    refused = subprocess.run(
        [scripted_server, "serve", "--http", "0.0.0.0:0"], capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )
    assert (refused.returncode, "server.api_key" in refused.stderr) == (1, True)

    monkeypatch.setenv("FORETYPE_API_KEY", "secret")
    port = serve(address="0.0.0.0:0")
    for wrong in ["none", "secre", "secretsecret", "Secret"]:
        with pytest.raises(openai.AuthenticationError):
            port.client(wrong).chat.completions.create(model="any", messages=said("a"))
    for path in ["/v1/models", "/v1/tokenizer", "/elsewhere"]:
        assert port.call(path).refusal == port.call(path, Authorization="Bearer ").refusal == (401, "invalid_api_key")
    assert script.logged("prompt") == []

    assert port.client("secret").models.list(extra_headers={"Host": "desktop.test"}).data
    assert port.call("/health").json == {"status": "ok"}
    assert "secret" not in port.log.read_text()


def test_a_bad_address_is_explained(port, scripted_server, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path_factory.mktemp("other")))
    for address, cause in [(port.number, "cannot listen"), ("localhost", "no address"), ("65536", "no address")]:
        command = [scripted_server, "serve", "--http", str(address)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        assert (done.returncode != 0, cause in done.stderr) == (True, True), done.stderr


def test_a_large_request_is_refused_before_it_is_read(port):
    start = b"POST /v1/completions HTTP/1.1\r\nHost: localhost\r\n"
    for rest, refusal in [
        (b"Content-Length: %d\r\n\r\n" % (MAX_BODY + 1), (413, "request_too_large")),
        (b"Transfer-Encoding: chunked\r\n\r\n%x\r\n" % (MAX_BODY + 1), (413, "request_too_large")),
        (b"Transfer-Encoding: chunked\r\n\r\n1;" + b"a" * 100_000, (400, "bad_http")),
        (b"Cookie: " + b"a" * (16 << 10), (431, "header_too_large")),
    ]:
        assert Answer.read(port.send(start + rest)).refusal == refusal

    # A client that sends it all before it listens still gets to hear why.
    with pytest.raises(openai.APIStatusError, match="413.*8 MiB"):
        port.client().completions.create(model="any", prompt="a" * MAX_BODY)
    # The JSON parser stops at a NUL, which spares it the padding.
    assert port.call("/v1/completions", b'{"prompt": "a"}'.ljust(MAX_BODY, b"\0")).status == 200


def test_a_full_queue_gives_429_until_a_client_leaves(port, script):
    script.say("x" * 1000, ms_per_token=1000)
    waiting = [port.send(post(ENDLESS)) for _ in range(32)]
    eventually(lambda: len(script.logged("prompt")) == 32)
    with pytest.raises(openai.RateLimitError, match="32 requests") as refused:
        port.client().completions.create(model="any", prompt="a")
    assert refused.value.response.headers["Retry-After"] == "1"
    assert port.call("/health").status == port.call("/v1/models").status == 200

    waiting[0].close()
    eventually(lambda: script.logged("cancelled_after"))
    assert port.complete(max_tokens=0).status == 200


def test_too_many_connections_give_429_until_one_closes(port):
    idle = [port.send() for _ in range(128)]
    answer = Answer.read(port.send())
    assert (answer.refusal, answer.headers["Retry-After"]) == ((429, "too_many_connections"), "1")
    idle[0].sendall(post({"prompt": "a"}))
    assert Answer.read(idle[0]).status == 200
    idle[1].close()
    eventually(lambda: port.call("/health").status == 200)


@pytest.mark.parametrize("stream", [False, True])
def test_a_dropped_connection_stops_its_work_before_any_output(port, script, stream):
    script.say("x", ms_per_token=1_000_000)
    connection = port.send(post(ENDLESS | {"stream": stream}))
    eventually(lambda: script.logged("prompt"))
    connection.close()
    assert eventually(lambda: script.logged("cancelled_after")) == [0]


def test_closing_a_stream_stops_its_work(port, script):
    script.say("x" * 4000, ms_per_token=50)
    with port.client(strict=False).completions.create(model="any", stream=True, **ENDLESS) as stream:
        next(stream)
    assert eventually(lambda: script.logged("cancelled_after"))[0] > 0


def test_http_is_spoken_in_its_usual_variants(port, script):
    script.say("ab")
    connection = port.send()
    for _ in range(2):
        connection.sendall(post({"prompt": "a", "stream": True}))
        assert Answer.read(connection).events[-1] == "[DONE]"

    pipelined = port.send(post({"prompt": "a"}) + HEALTH + post({"prompt": "b"}, more="Connection: close\r\n"))
    assert rest_of(pipelined).count(b"HTTP/1.1 200 OK") == 3

    head, body = post({"prompt": "a"}, more="Expect: 100-continue\r\n").split(b"\r\n\r\n")
    polite = port.send(head + b"\r\n\r\n")
    assert polite.recv(25, socket.MSG_WAITALL) == b"HTTP/1.1 100 Continue\r\n\r\n"
    polite.sendall(body)
    assert Answer.read(polite).status == 200

    assert port.call("/v1/completions", iter([b'{"prompt"', b': "a"}'])).json["choices"][0]["text"] == "ab"
    assert rest_of(port.send(post({"prompt": "a", "stream": True}, version="1.0"))).endswith(b"\n\ndata: [DONE]\n\n")
    assert rest_of(port.send(b"HEAD /health HTTP/1.0\r\nHost: localhost\r\n\r\n")).endswith(b"\r\n\r\n")
    assert Answer.read(port.send(b"\x16\x03\x01 hello\r\n\r\n")).refusal == (400, "bad_http")
    assert port.call("/v1/embeddings", {}).refusal == (404, "unknown_url")
    assert port.call("/v1/completions").refusal == (405, "method_not_allowed")
