"""A running `foretype serve --http`, and three ways to call it: the openai package, http.client and a bare socket."""

import contextlib
import http.client
import json
import re
import socket
import subprocess
from dataclasses import dataclass

import openai
from editor import PATIENCE_SECONDS
from processes import eventually


def said(text):
    return [{"role": "user", "content": text}]


def post(fields, path="/v1/completions", version="1.1", more=""):
    """A whole request, as bytes."""
    body = json.dumps(fields)
    return f"POST {path} HTTP/{version}\r\nHost: localhost\r\n{more}Content-Length: {len(body)}\r\n\r\n{body}".encode()


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @classmethod
    def read(cls, connection):
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            return cls(response.status, response.headers, response.read())

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def refusal(self):
        return self.status, self.json["error"]["code"]

    @property
    def events(self):
        lines = [line.removeprefix("data: ") for line in self.body.decode().split("\n\n") if line.startswith("data")]
        return [line if line == "[DONE]" else json.loads(line) for line in lines]


class Port:
    def __init__(self, program, address, settings, folder):
        self.program = program
        self.folder = folder
        self.log = folder / "server.log"
        self.ended_well = None
        self.open = contextlib.ExitStack()
        command = [program, "serve", "--http", address, *(f"--set={setting}" for setting in settings)]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stderr=log)

    def wait_for_address(self):
        def named():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"API at http://.+:(\d+)/v1", self.log.read_text())

        self.number = int(eventually(named)[1])

    def end(self):
        """Says whether the server was still running, or had ended well."""
        if self.ended_well is None:
            self.open.close()
            self.ended_well = self.process.poll() in (None, 0)
            self.process.kill()
            self.process.wait(PATIENCE_SECONDS)
        return self.ended_well

    def command(self, name):
        subprocess.run([self.program, name], cwd=self.folder, check=True, capture_output=True, timeout=PATIENCE_SECONDS)

    def client(self, key="none", strict=True):
        """If `strict`, the package checks each reply against its own types."""
        url = f"http://127.0.0.1:{self.number}/v1"
        client = openai.OpenAI(
            base_url=url, api_key=key, max_retries=0, timeout=PATIENCE_SECONDS, _strict_response_validation=strict
        )
        return self.open.enter_context(client)

    def send(self, request=b""):
        connection = self.open.enter_context(socket.create_connection(("127.0.0.1", self.number), PATIENCE_SECONDS))
        connection.sendall(request)
        return connection

    def call(self, path, body=None, method=None, **headers):
        """A dictionary is sent as JSON."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.number, PATIENCE_SECONDS)) as connection:
            connection.request(
                method or ("GET" if body is None else "POST"),
                path,
                json.dumps(body) if isinstance(body, dict) else body,
                {name.replace("_", "-"): value for name, value in headers.items()},
            )
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def complete(self, prompt="a", **fields):
        return self.call("/v1/completions", {"prompt": prompt, "temperature": 0, **fields})
