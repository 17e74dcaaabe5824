#!/usr/bin/env python3
"""Measures what libraries in the prompt are worth, on lines that call an installed third-party library.

`find` asks a language server which calls lead into a library, so that foretype has no say in the choice, and prints
them as lines of JSON. `recall` and `score` read those on stdin. The repositories must have their libraries installed.
"""

import argparse
import collections
import itertools
import json
import math
import random
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from lsp_client import Json, LspClient, LspError

PROMPTS = Path(__file__).resolve().parent.parent / "build/bench/library_prompts"
SERVERS = {
    ".py": ("python", ["pyright-langserver", "--stdio"]),
    ".ts": ("typescript", ["typescript-language-server", "--stdio"]),
    ".go": ("go", ["gopls"]),
}
LIBRARY_FOLDERS = {".venv", "node_modules", "vendor"}
NOT_THIRD_PARTY = ("/typescript/lib/", "/@types/node/")
CALL = re.compile(r"\b([A-Za-z]\w+)\(")
MOST_OF_ONE_NAME = 3


def find(root: Path, extension: str, count: int) -> Iterator[Json]:
    """Lines that occur once in the repository, by their first call."""
    files = [file for file in sorted(root.rglob("*" + extension)) if not LIBRARY_FOLDERS & set(file.parts)]
    texts = {file: file.read_text() for file in files if file.is_file()}
    lines = [(file, number, line) for file, text in texts.items() for number, line in enumerate(text.split("\n"))]
    repeats = collections.Counter(line.strip() for _, _, line in lines)
    random.Random(1).shuffle(lines)
    names: collections.Counter[str] = collections.Counter()
    language, command = SERVERS[extension]
    # Until a project has loaded, the syntax server of TypeScript would answer, and it knows no library.
    with LspClient(command, root, {"tsserver": {"useSyntaxServer": "never"}} if extension == ".ts" else {}) as server:
        for file, number, line in lines:
            call = CALL.search(line)
            if not call or not line.isascii() or len(line) > 120 or repeats[line.strip()] > 1:
                continue
            if names[call[1]] == MOST_OF_ONE_NAME:
                continue
            if file.as_uri() not in server.versions:
                server.set_text(file.as_uri(), texts[file], language)
            place = {"textDocument": {"uri": file.as_uri()}, "position": {"line": number, "character": call.start()}}
            try:
                found = server.request("textDocument/definition", place) or []
            except LspError:
                continue
            # A variable or an alias has no signature under its own name.
            homes = [unquote(each["uri"]).removeprefix("file://") for each in found]
            homes = [home for home in homes if call[1] in Path(home).read_text(errors="replace")]
            homes = [home for home in homes if home.startswith(str(root)) and LIBRARY_FOLDERS & set(Path(home).parts)]
            if homes and not any(part in homes[0] for part in NOT_THIRD_PARTY):
                names[call[1]] += 1
                where = {"root": str(root), "file": str(file), "line": number, "column": call.start()}
                yield where | {"indent": len(line) - len(line.lstrip()), "name": call[1], "homes": homes}
            if names.total() == count:
                return


def prompts(model: str, lines: list[Json], request: Json) -> Iterator[tuple[Json, Json]]:
    for root, group in itertools.groupby(lines, lambda line: line["root"]):
        with subprocess.Popen([PROMPTS, model, root], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
            assert run.stdin and run.stdout
            for line in group:
                print(json.dumps(line | request), file=run.stdin, flush=True)
                yield line, json.loads(run.stdout.readline())


def has_signature(line: Json, parts: list[Json]) -> bool:
    """In a part from the file that the language server named, or its stub. A name in a comment does not count."""
    homes = {re.sub(r"(\.d)?\.\w+$", "", home) for home in line["homes"]}
    signature = re.compile(rf"^(?:(?!#|//)[^(\n]|(?<=^func )\([^)]*\))*\b{line['name']}\b", re.MULTILINE)
    return any(re.sub(r"(\.d)?\.\w+$", "", part["file"]) in homes and signature.search(part["text"]) for part in parts)


def share(hits: list[bool]) -> str:
    """With Wilson's 95% interval."""
    count, rate, z = len(hits), statistics.fmean(hits), 1.96
    middle = rate + z * z / (2 * count)
    spread = z * math.sqrt(rate * (1 - rate) / count + z * z / (4 * count * count))
    low, high = ((middle + sign * spread) / (1 + z * z / count) for sign in (-1, 1))
    return f"{rate:.1%} ({low:.1%} to {high:.1%}) of {count}"


def recall(model: str, lines: list[Json], tokens: int) -> None:
    cuts = {"Before the name": lines, "Line start": [line | {"column": line["indent"]} for line in lines]}
    for cut, cut_lines in cuts.items():
        hits = collections.defaultdict(list)
        for line, reply in prompts(model, cut_lines, {"tokens": tokens, "score": False}):
            hit = has_signature(line, reply["on"]["parts"])
            hits[Path(line["file"]).suffix].append(hit)
            if not hit:
                print(f"{cut}: {line['file']}:{line['line'] + 1} lacks {line['name']}", file=sys.stderr)
        for group, results in (hits | {"all": sum(hits.values(), [])}).items():
            print(f"{cut}, {group}: {share(results)}")


def score(model: str, lines: list[Json], tokens: int) -> None:
    replies = []
    for line, reply in prompts(model, lines, {"tokens": tokens, "score": True}):
        replies.append(reply)
        print(json.dumps(line | {side: reply[side] | {"parts": None} for side in reply}), file=sys.stderr, flush=True)
    for measure in "exact", "nats":
        on, off = ([reply[side][measure] for reply in replies] for side in ("on", "off"))
        gains = [with_them - without for with_them, without in zip(on, off, strict=True)]
        gain, spread = statistics.fmean(gains), 1.96 * statistics.stdev(gains) / math.sqrt(len(gains))
        means = f"{statistics.fmean(on):.3f} against {statistics.fmean(off):.3f}"
        print(f"{measure}: {means}, a gain of {gain:.3f} ({gain - spread:.3f} to {gain + spread:.3f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    finding = commands.add_parser("find")
    finding.add_argument("root", type=Path)
    finding.add_argument("extension", choices=SERVERS)
    finding.add_argument("count", type=int)
    for name in "recall", "score":
        measuring = commands.add_parser(name)
        measuring.add_argument("model")
        measuring.add_argument("tokens", type=int)
    args = parser.parse_args()
    if args.command == "find":
        for line in find(args.root.resolve(), args.extension, args.count):
            print(json.dumps(line))
    else:
        (recall if args.command == "recall" else score)(args.model, list(map(json.loads, sys.stdin)), args.tokens)


if __name__ == "__main__":
    main()
