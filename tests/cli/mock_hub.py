"""A stand-in for the Hugging Face hub, on the loopback interface."""

import contextlib
import hashlib
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

LARGE = (".gguf", ".safetensors")
LARGE_MODEL_QUANTS = ["UD-Q4_K_M", "UD-Q3_K_XL", "UD-IQ3_XXS"]


def checkpoint(goldens, architecture):
    """The files of a repository of safetensors."""
    return {path.name: path.read_bytes() for path in sorted((goldens / architecture / "checkpoint").iterdir())}


def flipped(data, place):
    place %= len(data)
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


@dataclass
class Request:
    path: str
    range: str | None
    authorization: str | None


class MockHub:
    def __init__(self):
        self.repositories = {}  # Name to {path: bytes}, or to the bytes of a broken listing.
        self.listed = {}  # Path to the fields that the listing gives instead of the true ones.
        self.page_size = 1000
        self.token = None  # If set, every request needs it.
        self.expired_token = None  # A request with this one is refused, even for a public repository.
        self.rate_limits = []  # One for each coming request: None, or the headers of an answer with HTTP 429.
        self.storage = None  # Another MockHub, to which downloads are redirected.
        self.honours_ranges = True
        # One for each coming download: None, ("status", code), or "cut", "stall" or "flip" with a place in the body.
        self.mishaps = []
        self.may_answer = threading.Event()  # Downloads wait for it.
        self.may_answer.set()
        self.download_began = threading.Event()
        self.closing = threading.Event()
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.may_answer.set()
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def offer_base_and_chat_models(self, base, chat):
        """Under the catalogue's names for the smallest base model, and for each chat model that may suit a machine."""
        self.repositories["ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF"] = {"base-Q8_0.gguf": base}
        for model, quants in [("5-0.8B", ["Q8_0"]), ("5-4B", ["Q4_K_M"]), ("6-35B-A3B", LARGE_MODEL_QUANTS)]:
            self.repositories[f"unsloth/Qwen3.{model}-MTP-GGUF"] = {f"chat-{quant}.gguf": chat for quant in quants}

    def downloads(self):
        return [request for request in self.requests if "/resolve/main/" in request.path]

    def downloaded_files(self):
        return [request.path.partition("/resolve/main/")[2] for request in self.downloads()]

    def entry(self, path, data):
        in_git = b"a pointer" if path.endswith(LARGE) else data
        git_id = hashlib.sha1(b"blob %d\0%s" % (len(in_git), in_git)).hexdigest()
        entry = {"type": "file", "path": path, "size": len(data), "oid": git_id}
        if path.endswith(LARGE):
            entry["lfs"] = {"oid": hashlib.sha256(data).hexdigest(), "size": len(data)}
        return entry | self.listed.get(path, {})


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):  # Tests kill clients.
            super().handle()

    def do_GET(self):
        hub = self.server.hub
        url = urlsplit(self.path)
        path = unquote(url.path)
        hub.requests.append(Request(path, self.headers["Range"], self.headers["Authorization"]))
        name, _, file = path.removeprefix("/api/models").removesuffix("/tree/main")[1:].partition("/resolve/main/")
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        if hub.rate_limits and (headers := hub.rate_limits.pop(0)) is not None:
            self.answer(429, b"Too many requests", headers)
        elif token == hub.expired_token or (hub.token and (scheme, token) != ("Bearer", hub.token)):
            self.answer(401)
        elif name not in hub.repositories:
            self.answer(404)
        elif not file:
            self.list_files(hub, hub.repositories[name], url)
        elif hub.storage:
            self.answer(302, b"Moved", {"Location": hub.storage.url + self.path})
        else:
            self.send_file(hub, hub.repositories[name][file])

    def list_files(self, hub, files, url):
        if isinstance(files, bytes):
            return self.answer(200, files)
        entries = [{"type": "directory", "path": "docs"}] + [hub.entry(*item) for item in files.items()]
        start = int(parse_qs(url.query).get("cursor", ["0"])[0])
        end = start + hub.page_size
        link = {"Link": f'<{hub.url}{url.path}?recursive=true&cursor={end}>; rel="next"'} if end < len(entries) else {}
        self.answer(200, json.dumps(entries[start:end]).encode(), link)

    def send_file(self, hub, data):
        hub.download_began.set()
        hub.may_answer.wait()
        mishap, number = (hub.mishaps.pop(0) if hub.mishaps else None) or (None, None)
        if mishap == "status":
            return self.answer(number)
        status, body, headers = 200, data, {}
        if self.headers["Range"] and hub.honours_ranges:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            status, body, headers = 206, data[start:], {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"}
        if mishap == "flip":
            return self.answer(status, flipped(body, number), headers)
        self.answer(status, body, headers, cut_at=number)
        if mishap == "stall":
            hub.closing.wait()

    def answer(self, status, body=b"", headers=None, cut_at=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:cut_at])
