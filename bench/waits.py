#!/usr/bin/env python3
"""Time the suggestions of foretype and of llama-server while the same function bodies are typed again.

The typist is that of retyping.py: it asks before each word, waits for the whole answer, and never pauses inside a body.
It arrives in each function as a plugin's user does: the cursor rests, and then entering Insert mode asks for a
suggestion. After each of the two it thinks for --think seconds, or until the server has nothing left to do. That first
request is not timed, for either server. With --think 0 nothing is sent beforehand, so each body starts cold.

With --infill, foretype is asked as llama-server is: at /infill, with llama.vim's request and its time limits.
"""

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from engines import BUILD, LlamaServer, serve, serve_foretype
from lsp_client import AUTOMATIC, Json, LspClient
from retyping import Suggest, ask_as_llama_vim, tally_of, type_by_line

LANGUAGES = {".py": "python", ".go": "go", ".ts": "typescript", ".js": "javascript", ".rs": "rust"}
HEADER = re.compile(r"^([ \t]*)(?:export |pub |async )*(?:def|func|function|fn) .*[:{]\n", re.MULTILINE)
DOCSTRING = re.compile(r'\s*""".*?"""\n', re.DOTALL)


@dataclass(frozen=True)
class Hole:
    file: Path
    before: str
    body: str
    after: str


def holes_in(file: Path) -> Iterator[Hole]:
    """Bodies of 3 to 10 lines, without comments."""
    text = file.read_text(errors="replace")
    for header in HEADER.finditer(text):
        docstring = DOCSTRING.match(text, header.end())
        start = docstring.end() if docstring else header.end()
        block = re.compile(rf"(?:\n*{header[1]}[ \t].*\n)+").match(text, start)
        if not block or not 3 <= block[0].strip().count("\n") + 1 <= 10 or re.search(r"#|//|/\*", block[0]):
            continue
        start += len(block[0]) - len(block[0].lstrip())
        yield Hole(file, text[:start], text[start : block.end() - 1], text[block.end() - 1 :])


def choose_holes(root: Path, count: int, seed: int) -> list[Hole]:
    files = sorted(file for file in root.rglob("*") if file.suffix in LANGUAGES and file.is_file())
    sources = [file for file in files if not re.search(r"test|example|docs?/|website", str(file.relative_to(root)))]
    holes = [hole for file in sources for hole in holes_in(file)]
    random.Random(seed).shuffle(holes)
    return holes[:count]


@contextmanager
def with_foretype(args: argparse.Namespace, root: Path, hole: Hole) -> Iterator[tuple[Suggest, Callable[[], Json]]]:
    """Gives the way to ask, and the way to learn what the last answer cost."""
    uri, language = hole.file.as_uri(), LANGUAGES[hole.file.suffix]
    settings = {"model": str(args.model.resolve()), "threads": int(args.threads)} | args.settings
    with LspClient([str(args.foretype), "lsp", "--standalone"], root, settings) as client:

        def suggest(before: str, after: str) -> str:
            client.set_text(uri, before + after, language)
            items = client.suggest(uri, before, AUTOMATIC)
            return str(items[0]["insertText"]).rstrip() if items else ""

        client.set_text(uri, hole.before + hole.after, language)
        client.wait_until_ready()
        if args.think:
            client.rest(uri, hole.before)
            client.wait_until_ready(args.think)
            client.suggest(uri, hole.before, AUTOMATIC)
            client.wait_until_ready(args.think)
        yield suggest, lambda: client.request("foretype/status", {})["last"]


@contextmanager
def with_infill(args: argparse.Namespace, server: LlamaServer, hole: Hole) -> Iterator[tuple[Suggest, None]]:
    if args.think:
        ask_as_llama_vim(server, hole.before, hole.after)
    yield partial(ask_as_llama_vim, server, timed=args.infill), None


def timed_looks(assistant: AbstractContextManager[tuple[Suggest, Callable[[], Json] | None]], hole: Hole) -> list[Json]:
    costs: list[Json] = []
    with assistant as (suggest, last_stats):

        def timed(before: str, after: str) -> str:
            start = time.perf_counter()
            offered = suggest(before, after)
            costs.append({"ms": 1000 * (time.perf_counter() - start)} | (last_stats() if last_stats else {}))
            return offered

        looks = type_by_line(timed, hole.before, hole.body, hole.after)
    return [look | cost for look, cost in zip(looks, costs, strict=True)]


def p95(looks: list[Json], field: str) -> float:
    return float(statistics.quantiles((look[field] for look in looks), n=20, method="inclusive")[-1])


def summary(looks: list[Json]) -> Json:
    tally = tally_of(looks)
    figures = {"looks": tally.looks, "keys_saved": round(1 - tally.keys / tally.written, 3)}
    figures["median_ms"] = round(statistics.median(look["ms"] for look in looks))
    fields = [field for field in ("ms", "computedTokens", "generatedTokens") if field in looks[0]]
    return figures | {f"p95_{field}": round(p95(looks, field)) for field in fields}


def type_everywhere(args: argparse.Namespace, servers: dict[str, LlamaServer]) -> dict[str, list[Json]]:
    """The two servers take turns, a body at a time."""
    looks: dict[str, list[Json]] = {name: [] for name in ("foretype", *servers)}
    for repository in args.repositories:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(shutil.copytree(repository, Path(scratch) / repository.name, ignore=lambda *_: [".git"]))
            subprocess.run(["git", "init", "-q"], cwd=root, check=True)
            for hole in choose_holes(root, args.functions, args.seed):
                hole.file.write_text(hole.before + hole.after)
                if not args.infill:
                    looks["foretype"] += timed_looks(with_foretype(args, root, hole), hole)
                for name, server in servers.items():
                    looks[name] += timed_looks(with_infill(args, server, hole), hole)
                hole.file.write_text(hole.before + hole.body + hole.after)
    return looks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a GGUF file")
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--llama", type=Path, help="the folder that holds llama-server")
    parser.add_argument("--foretype", type=Path, default=BUILD / "foretype")
    parser.add_argument("--infill", action="store_true", help="ask foretype over HTTP too")
    parser.add_argument("--settings", type=json.loads, default={}, help="more of foretype's, as JSON")
    parser.add_argument("--functions", type=int, default=1, help="from each repository")
    parser.add_argument("--think", type=float, default=15, help="the longest pause on arriving, in seconds")
    parser.add_argument("--threads", default="2")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", type=Path, help="write every look here, as JSON")
    args = parser.parse_args()

    with ExitStack() as stack:
        servers = {}
        if args.infill:
            servers["foretype"] = stack.enter_context(serve_foretype(args.foretype, args.model, args.threads))
        if args.llama:
            flags = ("-c", "8192", "--cache-reuse", "256")
            servers["llama-server"] = stack.enter_context(serve(args.llama, args.model, args.threads, *flags))
        looks = type_everywhere(args, servers)
    if args.log:
        args.log.write_text(json.dumps(looks))
    report: Json = {name: summary(own) for name, own in looks.items()}
    if args.llama:
        report["p95_ratio"] = round(p95(looks["llama-server"], "ms") / p95(looks["foretype"], "ms"), 1)
    print(json.dumps(report))


if __name__ == "__main__":
    main()
