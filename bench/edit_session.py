"""A user who edits files and is offered next edits, over LSP."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from commit_cases import LANGUAGES
from lsp_client import Json, LspClient


@dataclass
class Offer:
    path: str
    first_line: int
    last_line: int
    text: str  # Of the whole file, with the edit.
    source: str
    command: Json


def offset_in(text: str, position: Json) -> int:
    lines = text.split("\n")
    start = lines[position["line"]].encode("utf-16-le")[: 2 * position["character"]].decode("utf-16-le")
    return sum(len(line) + 1 for line in lines[: position["line"]]) + len(start)


class EditSession:
    def __init__(self, client: LspClient, root: Path) -> None:
        self.client = client
        self.root = root
        self.texts: dict[str, str] = {}
        self.milliseconds = 0.0  # That the latest answer took.

    def uri(self, path: str) -> str:
        return (self.root / path).as_uri()

    def text(self, path: str) -> str:
        return self.texts[path] if path in self.texts else (self.root / path).read_text(errors="replace")

    def set_text(self, path: str, text: str) -> None:
        if path not in self.texts:
            self.client.set_text(self.uri(path), self.text(path), LANGUAGES.get(Path(path).suffix, ""))
        self.texts[path] = text
        self.client.set_text(self.uri(path), text)

    def type_lines(self, path: str, text: str) -> None:
        """New lines come one by one, or they would be taken for a paste."""
        old, new = self.text(path).split("\n"), text.split("\n")
        start = len(os.path.commonprefix([old, new]))
        kept = len(os.path.commonprefix([old[start:][::-1], new[start:][::-1]]))
        for count in range(len(old) - kept, len(new) - kept):
            self.set_text(path, "\n".join(new[:count] + new[len(new) - kept :]))
        self.set_text(path, text)

    def close_all(self) -> None:
        for path in self.texts:
            self.client.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(path)}})
            del self.client.versions[self.uri(path)]
        self.texts.clear()

    def ask(self, path: str, line: int, character: int = 10_000) -> Offer | None:
        params = {"textDocument": {"uri": self.uri(path)}, "position": {"line": line, "character": character}}
        start = time.perf_counter()
        edits = self.client.request("foretype/nextEdit", params)["edits"]
        self.milliseconds = 1000 * (time.perf_counter() - start)
        if not edits:
            return None
        [edit] = edits
        target = str(Path(unquote(edit["textDocument"]["uri"].removeprefix("file://"))).relative_to(self.root))
        old, begin, end = self.text(target), edit["range"]["start"], edit["range"]["end"]
        new = old[: offset_in(old, begin)] + edit["text"] + old[offset_in(old, end) :]
        return Offer(target, begin["line"], end["line"], new, edit["source"], edit["command"])

    def accept(self, offer: Offer) -> None:
        self.client.request("workspace/executeCommand", offer.command)
        self.set_text(offer.path, offer.text)

    def reject(self, offer: Offer) -> None:
        self.client.notify("foretype/rejectNextEdit", {"id": offer.command["arguments"][0]})
