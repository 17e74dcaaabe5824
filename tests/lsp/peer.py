"""A blocking editor that keeps every message as plain JSON, for the methods that only foretype has."""

import contextlib
import queue
import re
import threading
import time

from editor import CURSOR, PATIENCE_SECONDS, position_after
from lsp_client import LspProcess

PLUGIN = {"experimental": {"foretypeStatus": True}}


class Refused(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]
        self.kind = error["data"]["kind"]


def at(line, character):
    return {"line": line, "character": character}


def span(line, character, end_line, end_character):
    return {"start": at(line, character), "end": at(end_line, end_character)}


def with_edits(text, edits, encoding="utf-16"):
    """Applies text edits as the specification says, to a text with any line ends."""
    codec, unit = ("utf-8", 1) if encoding == "utf-8" else ("utf-16-le", 2)
    lines = re.split("(?<=\r\n)|(?<=\r)(?!\n)|(?<=\n)", text)

    def offset(position):
        line = lines[position["line"]].rstrip("\r\n").encode(codec)
        assert position["character"] * unit <= len(line)
        return sum(map(len, lines[: position["line"]])) + len(line[: position["character"] * unit].decode(codec))

    result, done = "", 0
    for edit in edits:
        start, end = offset(edit["range"]["start"]), offset(edit["range"]["end"])
        assert done <= start <= end
        result, done = result + text[done:start] + edit["newText"], end
    return result + text[done:]


class Peer(LspProcess):
    def __init__(self, command, root, settings, capabilities, **options):
        self.root = root
        super().__init__(command, **options)
        self.inbox = queue.Queue()
        self.heard = []  # Every message so far.
        self.answers = {"workspace/applyEdit": {"applied": True}, "window/showDocument": {"success": True}}
        self.forgotten_id = 0
        threading.Thread(target=self.read, daemon=True).start()
        hello = {"rootUri": root.as_uri(), "capabilities": capabilities, "initializationOptions": settings}
        self.capabilities = self.request("initialize", hello)["capabilities"]
        self.notify("initialized", {})

    def read(self):
        while message := self.receive():
            self.inbox.put(message)
        self.inbox.put(None)

    @contextlib.contextmanager
    def at_once(self):
        """Sends the messages in one write, so that the server reads the last before a job can finish."""
        self.holding = True
        yield
        self.holding = False
        self.process.stdin.flush()

    def until(self, found):
        while not (result := found()):
            message = self.inbox.get(timeout=PATIENCE_SECONDS)
            assert message, "the server has ended"
            self.heard.append(message)
            if "method" in message and "id" in message:
                self.send(id=message["id"], result=self.answers.get(message["method"]))
        return result

    def replies(self, request_id):
        return [message for message in self.heard if "method" not in message and message["id"] == request_id]

    def finish(self, request_id):
        (reply,) = self.until(lambda: self.replies(request_id))
        if "error" in reply:
            raise Refused(reply["error"])
        return reply["result"]

    def request(self, method, params):
        return self.finish(self.start(method, params))

    def forget(self):
        """Drops what was heard, so that a long test stays quick. Every request must have had its one reply."""
        answered = sorted(message["id"] for message in self.heard if "method" not in message)
        assert answered == list(range(self.forgotten_id + 1, self.last_id + 1))
        self.heard, self.forgotten_id = [], self.last_id

    def told(self, method):
        return [message["params"] for message in self.heard if message.get("method") == method]

    def partials(self, token):
        return [params["value"] for params in self.told("$/progress") if params["token"] == token]

    @property
    def messages(self):
        return [params["message"] for params in self.told("window/showMessage")]

    def status(self):
        return self.request("foretype/status", {})

    def settle(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (status := self.status())["state"] in ("loading", "warming"):
            assert time.monotonic() < deadline
            time.sleep(0.005)
        return status

    def suggest(self, cursor):
        """The text of each item."""
        return [item["insertText"] for item in self.request("textDocument/inlineCompletion", cursor)["items"]]

    def wait_until_told(self, state):
        """The next status with this state that a plugin is sent. It asks nothing, and so wakes nothing."""
        known = len(self.told("foretype/statusChanged"))
        return self.until(lambda: [s for s in self.told("foretype/statusChanged")[known:] if s["state"] == state])[0]

    def configure(self, settings):
        self.notify("workspace/didChangeConfiguration", {"settings": settings})

    def uri(self, name):
        return name if ":" in name else (self.root / name).as_uri()

    def open(self, name, marked_text, language="python"):
        """Gives parameters that name the document and, if it has one, its cursor."""
        self.versions[name] = 1
        document = {"uri": self.uri(name), "languageId": language, "version": 1}
        self.notify("textDocument/didOpen", {"textDocument": document | {"text": marked_text.replace(CURSOR, "")}})
        params = {"textDocument": {"uri": self.uri(name)}}
        if CURSOR in marked_text:
            cursor = position_after(marked_text.split(CURSOR)[0], self.capabilities["positionEncoding"])
            params |= {"position": at(cursor.line, cursor.character), "context": {"triggerKind": 2}}
        return params

    def edit(self, name, replaced, text):
        self.versions[name] += 1
        document = {"uri": self.uri(name), "version": self.versions[name]}
        changes = [{"range": replaced, "text": text}]
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def end(self):
        """Checks that the server ends well, and that every request got exactly one reply."""
        self.process.stdin.close()
        while (message := self.inbox.get(timeout=PATIENCE_SECONDS)) is not None:
            self.heard.append(message)
        assert self.process.wait(PATIENCE_SECONDS) in (0, 1)
        self.process.stdout.close()
        self.forget()
