"""A real Neovim under a screen of our own: it is sent keys, and every frame that it draws is kept.

pynvim would wait for ever at a hit-enter prompt, which is one of the things that the tests look for.
"""

import os
import re
import select
import subprocess
import time
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

import msgpack  # type: ignore[import-untyped]

PROJECT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("FORETYPE_NVIM", PROJECT / ".deps/editors/bin/nvim"))
PATIENCE_S = 120
# A frame shows text of these highlight groups between their marks. Each is told by a colour: its place here, from 1.
MARKS = {"ForetypeSuggestion": "‹›", "ForetypeAdded": "⁺⁺", "ForetypeRemoved": "⁻⁻", "ForetypeCitation": "⟦⟧"}


def ghost_of(frame: str) -> str:
    return "".join(re.findall("‹(.*?)›", frame))


class Nvim:
    def __init__(self, folder: Path, width: int = 80, height: int = 24) -> None:
        # Opening a Python file would otherwise spend a second looking for an interpreter.
        no_python = "let g:loaded_python3_provider = 0"
        command = [str(PROGRAM), "--embed", "-u", "NORC", "-i", "NONE", "-n", "--cmd", no_python]
        self.process = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unpacker = msgpack.Unpacker(unicode_errors="replace")
        self.replies: list[Any] = []
        self.marks: dict[int, str] = {}
        self.cells = [[(" ", 0)] * width for _ in range(height)]
        self.frames: list[str] = [""]
        self.frame_time = 0.0
        self.call("nvim_ui_attach", width, height, {"ext_linegrid": True})
        for colour, group in enumerate(MARKS, 1):
            self.call("nvim_set_hl", 0, group, {"fg": colour})

    def close(self) -> None:
        """Closing the channel ends Neovim, and so its server."""
        try:
            self.process.communicate(timeout=PATIENCE_S)
        finally:
            self.process.kill()

    def call(self, method: str, *arguments: Any) -> Any:
        assert self.process.stdin
        self.process.stdin.write(msgpack.packb([0, 0, method, arguments]))
        self.wait_for(lambda: self.replies, f"a reply to {method}")
        error, result = self.replies.pop()
        assert error is None, error
        return result

    def lua(self, code: str, *arguments: Any) -> Any:
        return self.call("nvim_exec_lua", code, arguments)

    def eval(self, expression: str) -> Any:
        return self.call("nvim_eval", expression)

    def type(self, keys: str) -> None:
        self.call("nvim_input", keys)

    def press(self, *keys: str) -> None:
        """Lets Neovim deal with each before the next: it answers a request only once it has run out of keys."""
        for key in keys:
            self.type(key)
            self.eval("0")

    def command(self, line: str) -> None:
        self.press(":" + line.replace("<", "<lt>") + "<CR>")

    @property
    def text(self) -> str:
        return "\n".join(self.call("nvim_buf_get_lines", 0, 0, -1, True))

    @property
    def screen(self) -> str:
        """The latest frame, with all that has been typed drawn."""
        self.eval("0")
        self.eval("0")
        return self.frames[-1]

    def wait_for(self, condition: Callable[[], Any], what: str = "a condition") -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, f"waited in vain for {what}; the screen:\n{self.frames[-1]}"
            assert "Press ENTER" not in self.frames[-1], f"Neovim is waiting for Enter:\n{self.frames[-1]}"
            self.receive(timeout_s=0.02)

    def see(self, text: str) -> None:
        self.wait_for(lambda: text in self.frames[-1], repr(text))

    def receive(self, timeout_s: float) -> None:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], timeout_s)[0]:
            return
        data, now = self.process.stdout.read(1 << 16), time.perf_counter()
        assert data, "Neovim has ended"
        self.unpacker.feed(data)
        for kind, *message in self.unpacker:
            if kind == 1:
                self.replies.append(message[1:])
            elif message[0] == "redraw":
                for event, *calls in message[1]:
                    for arguments in calls:
                        self.draw(event, arguments, now)

    def draw(self, event: str, arguments: list[Any], now: float) -> None:
        if event == "hl_attr_define":
            self.marks[arguments[0]] = dict(enumerate(MARKS.values(), 1)).get(arguments[1].get("foreground"), "")
        elif event == "grid_clear":
            self.cells = [[(" ", 0)] * len(row) for row in self.cells]
        elif event == "grid_line":
            row, column, highlight = arguments[1], arguments[2], 0
            for text, *rest in arguments[3]:
                highlight, count = rest[0] if rest else highlight, rest[1] if len(rest) > 1 else 1
                self.cells[row][column : column + count] = [(text, highlight)] * count
                column += count
        elif event == "grid_scroll":
            top, bottom, left, right, rows = arguments[1:6]
            before = [row[left:right] for row in self.cells]
            for row in range(max(top, top - rows), min(bottom, bottom - rows)):
                self.cells[row][left:right] = before[row + rows]
        elif event == "flush":
            frame = "\n".join(map(self.marked, self.cells))
            if frame != self.frames[-1]:
                self.frames.append(frame)
                self.frame_time = now

    def marked(self, row: list[tuple[str, int]]) -> str:
        runs = [(marks, "".join(text for text, _ in run)) for marks, run in groupby(row, self.marks_of)]
        runs[-1] = runs[-1][0], runs[-1][1].rstrip()
        return "".join(marks[:1] + text + marks[1:] for marks, text in runs)

    def marks_of(self, cell: tuple[str, int]) -> str:
        return self.marks.get(cell[1], "")

    def set_up(self, options: dict[str, Any]) -> None:
        """Loads the plugin from the repository's root, as a plugin manager would."""
        self.lua(
            "local root, options = ...; vim.opt.rtp:prepend(root); require('foretype').setup(options)",
            str(PROJECT),
            options,
        )

    @property
    def state(self) -> str:
        return str(self.lua("return require('foretype').status().state"))

    def wait_until_ready(self) -> None:
        self.wait_for(lambda: self.state in ("ready", "error"), "the model")
        assert self.state == "ready", self.lua("return require('foretype').status().message")
