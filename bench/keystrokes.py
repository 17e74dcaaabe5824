#!/usr/bin/env python3
"""Replay one editing trace against foretype or llama-server; report the cost of each kind of event.

The trace retypes lines of a Python repository: keys, backspaces, auto-paired brackets, new
lines, jumps within a file, returns to the place just left, and switches to another file.
Every request asks for one line of at most 8 tokens. There is no pause between those events, so work
done while the user thinks earns nothing in them.

The trace ends with jumps and a pause. The cursor rests inside a line until foretype has
nothing left to do, and typing then begins there, at the line's end, or on a new line below or
above. llama-server's plugins send nothing in such a pause.

llama-server gets the best prompt that its own editor plugins build: fixed repository text
first, up to 256 lines before and 64 after the cursor, and the current line after the middle
marker. It goes to /completion, because /infill saves no recurrent state.
"""

import argparse
import json
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from engines import LlamaServer
from lsp_client import AUTOMATIC, LspClient

MAX_TOKENS, LINES_BEFORE, LINES_AFTER, FRAME_TOKENS = 8, 256, 64, 3500


@dataclass(frozen=True)
class Event:
    kind: str
    file: Path
    before: str
    after: str
    rest: int | None = None  # Where the cursor paused beforehand, in the saved text.


def is_code(line: str) -> bool:
    return line.startswith("        ") and "=" in line and len(line.strip()) > 12


def retype(file: Path, first_kind: str, rng: random.Random) -> Iterator[Event]:
    """Start two lines of a function body again, with a slip in each."""
    lines = file.read_text().splitlines(keepends=True)

    row = rng.choice([i for i in range(len(lines) - 1) if all(map(is_code, lines[i : i + 2]))])
    before, after = "".join(lines[:row]), "\n" + "".join(lines[row + 2 :])
    for kind, line in ((first_kind, lines[row]), ("new line", lines[row + 1])):
        indent = len(line) - len(line.lstrip())
        yield Event(kind, file, before + line[:indent], after)
        for column in range(indent + 1, indent + 7):
            yield Event("key", file, before + line[:column], after)
        for column in (indent + 5, indent + 4):
            yield Event("backspace", file, before + line[:column], after)
        yield Event("auto-pair", file, before + line[: indent + 4] + "(", ")" + after)
        before += line


def paused_jumps(file: Path, rng: random.Random) -> Iterator[Event]:
    """Each way to begin gets a line of its own."""
    lines = file.read_text().splitlines(keepends=True)
    rows = rng.choices([row for row, line in enumerate(lines) if is_code(line)], k=4)
    for way, row in zip(("cursor", "line end", "line below", "line above"), rows, strict=True):
        above, line, below = "".join(lines[:row]), lines[row].rstrip("\n"), "".join(lines[row + 1 :])
        indent, column = line[: len(line) - len(line.lstrip())], line.index("=")
        typed, kept = {
            "cursor": (line[:column] + "x", line[column:]),
            "line end": (line + " ", ""),
            "line below": (f"{line}\n{indent}", ""),
            "line above": (indent, f"\n{line}"),
        }[way]
        yield Event(f"jump and a pause: {way}", file, above + typed, f"{kept}\n{below}", len(above) + column)


def trace(files: list[Path], seed: int) -> Iterator[Event]:
    rng = random.Random(seed)
    for index, file in enumerate(files):
        first_place = list(retype(file, "switch file" if index else "cold", rng))
        yield from first_place
        yield from retype(file, "jump", rng)
        yield replace(first_place[-1], kind="return")
    for file in files:
        yield from paused_jumps(file, rng)


class Llama:
    device = None

    def __init__(self, url: str, root: Path, edited: list[Path], context: int) -> None:
        self.server, self.root = LlamaServer(url), root
        others = [file for file in sorted(root.rglob("*.py")) if file not in edited]
        text = "".join(self.heading(file) + file.read_text() for file in others)
        tokens = self.server.call("/tokenize", {"content": text})["tokens"]
        self.pack = tokens[: max(0, context - FRAME_TOKENS)]

    def heading(self, file: Path) -> str:
        return f"\n<|file_sep|>{file.relative_to(self.root)}\n"

    def pause(self, file: Path, offset: int) -> None:
        """Its plugins send nothing."""

    def complete(self, event: Event) -> tuple[int, int]:
        *above, typed = event.before.split("\n")
        prefix = "\n".join(above[-LINES_BEFORE:]) + "\n"
        suffix = "\n".join(event.after.split("\n")[:LINES_AFTER])
        frame = f"<|fim_prefix|>{prefix}<|fim_suffix|>{suffix}<|fim_middle|>{typed}"
        prompt = [*self.pack, self.heading(event.file) + frame]
        body = {"prompt": prompt, "n_predict": MAX_TOKENS, "temperature": 0, "stop": ["\n"]}
        timings = self.server.call("/completion", body)["timings"]
        return timings["prompt_n"], timings["prompt_n"] + timings["cache_n"]


class Foretype:
    device: str | None = None  # After the latest event.

    def __init__(self, binary: str, root: Path, model: str, context: int, url: str | None = None) -> None:
        settings = {
            "model": model,
            "context": {"tokens": context},
            "completion": {"max_tokens": MAX_TOKENS, "multiline": "never"},
        }
        remote = ["--set", f"engine.url={url}"] if url else []
        self.client = LspClient([binary, "lsp", "--standalone", *remote], root, settings)

    def pause(self, file: Path, offset: int) -> None:
        text = file.read_text()
        self.client.set_text(file.as_uri(), text)
        self.client.rest(file.as_uri(), text[:offset])
        self.client.wait_until_ready()

    def complete(self, event: Event) -> tuple[int, int]:
        self.client.set_text(event.file.as_uri(), event.before + event.after)
        if event.kind == "cold":
            self.client.wait_until_ready()
        self.client.suggest(event.file.as_uri(), event.before, AUTOMATIC)
        if event.kind == "cold":
            self.client.wait_until_ready()
        status = self.client.request("foretype/status", {})
        stats, self.device = status["last"], status["device"]
        return stats["computedTokens"], stats["promptTokens"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="a Python repository")
    parser.add_argument("files", nargs="+", help="files in it to edit, in turn")
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--llama-server", metavar="URL")
    target.add_argument("--foretype", nargs=2, metavar=("BINARY", "MODEL"))
    parser.add_argument("--engine-url", metavar="URL", help="a server that runs MODEL for foretype")
    parser.add_argument("--context", type=int, default=8192, help="prompt size in tokens")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    root = args.root.resolve()
    files = [root / name for name in args.files]
    server = (
        Llama(args.llama_server, root, files, args.context)
        if args.llama_server
        else Foretype(args.foretype[0], root, args.foretype[1], args.context, args.engine_url)
    )
    samples = defaultdict(list)
    for event in trace(files, args.seed):
        if event.rest is not None:
            server.pause(event.file, event.rest)
        start = time.perf_counter()
        computed, prompt = server.complete(event)
        samples[event.kind].append((1000 * (time.perf_counter() - start), computed, prompt))
    for kind, rows in samples.items():
        means = (round(statistics.mean(column)) for column in zip(*rows, strict=True))
        figures = dict(zip(("ms", "computed", "prompt"), means, strict=True))
        figures["least_prompt"] = min(prompt for *_, prompt in rows)
        figures["most_computed"] = max(computed for _, computed, _ in rows)
        print(json.dumps({"event": kind, "count": len(rows), **figures, "device": server.device}))


if __name__ == "__main__":
    main()
