#!/usr/bin/env python3
"""Measures the shared server: what a front adds, what a window costs, how soon a pause frees memory, and how 8 people
who type fare beside one long refactor. It starts a server of its own, and ends it.

    bench/shared_server.py /usr/lib/python3.11/email/feedparser.py --model starter
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from engines import BUILD
from lsp_client import AUTOMATIC, Json, LspClient, LspError


@dataclass
class Setup:
    binary: str
    file: Path
    settings: Json
    typists: int
    seconds: float

    def window(self, *flags: str) -> LspClient:
        return LspClient([self.binary, "lsp", "--set", "log.level=warning", *flags], self.file.parent, self.settings)

    @contextlib.contextmanager
    def windows(self, count: int) -> Iterator[list[LspClient]]:
        with contextlib.ExitStack() as stack, ThreadPoolExecutor(count) as pool:
            clients = [stack.enter_context(client) for client in pool.map(lambda _: self.window(), range(count))]
            for client in clients:
                client.set_text(self.file.as_uri(), self.file.read_text())
            for client in clients:
                client.wait_until_ready()
            yield clients

    def command(self, name: str) -> None:
        subprocess.run([self.binary, name], check=True, capture_output=True)


def megabytes(process: int, field: str = "VmRSS") -> float:
    line = next(line for line in Path(f"/proc/{process}/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024 / 1e6


def server_of(client: LspClient) -> int:
    return int(client.request("foretype/status", {})["processId"])


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def spread(times: list[float]) -> str:
    return f"p50 {statistics.median(times):.3f} ms, p95 {statistics.quantiles(times, n=20)[-1]:.3f} ms"


def overhead(setup: Setup) -> None:
    """A key's messages, in a language whose suggestions are off, so that no time goes to the model."""
    uri, text = setup.file.as_uri(), setup.file.read_text()
    start = {"line": 0, "character": 0}

    def press(client: LspClient) -> None:
        change = {"range": {"start": start, "end": start}, "text": " "}
        client.notify(
            "textDocument/didChange", {"textDocument": {"uri": uri, "version": 2}, "contentChanges": [change]}
        )
        client.suggest(uri, "", AUTOMATIC)

    off = ["--set", "completion.disabled_languages=python"]
    with setup.window("--standalone", *off) as alone, setup.window(*off) as front:
        for client in (alone, front):
            client.set_text(uri, text)
            client.wait_until_ready()
        pairs = [(milliseconds(lambda: press(alone)), milliseconds(lambda: press(front))) for _ in range(1000)]
    print("A key's round trip, standalone:", spread([pair[0] for pair in pairs]))
    print("A key's round trip, through the front:", spread([pair[1] for pair in pairs]))


def memory(setup: Setup) -> None:
    with setup.windows(1) as (first,):
        server = server_of(first)
        one = megabytes(server)
        with setup.windows(15) as others:
            assert {server_of(client) for client in others} == {server}
            fronts = [client.process.pid for client in others]
            print(f"The server with one window: {one:.0f} MB; each further: {(megabytes(server) - one) / 15:.1f} MB")
            own, resident = (
                statistics.mean(megabytes(front, name) for front in fronts) for name in ("RssAnon", "VmRSS")
            )
            print(f"A front: {own:.1f} MB of its own, {resident:.1f} MB with the libraries that all share")
            taken = milliseconds(lambda: setup.command("pause"))
            print(f"`foretype pause` with 16 windows: {taken:.0f} ms, and the server keeps {megabytes(server):.0f} MB")
            setup.command("resume")


def crowd(setup: Setup) -> None:
    """Each typist types lines of the file again, and presses the next key as soon as the last is answered."""
    uri, lines = setup.file.as_uri(), setup.file.read_text().splitlines(keepends=True)
    done = threading.Event()

    def type_on(client: LspClient, first_line: int) -> list[float]:
        times = []
        for number in range(first_line, len(lines)):
            line = lines[number].rstrip()
            for column in range(len(line) - len(line.lstrip()) + 1, len(line)):
                before = "".join(lines[:number]) + line[:column]
                client.set_text(uri, before + "\n" + "".join(lines[number + 1 :]))
                times.append(milliseconds(partial(client.suggest, uri, before, AUTOMATIC)))
                if done.is_set():
                    return times
        return times

    def refactor(client: LspClient) -> str:
        selection = {
            "start": {"line": len(lines) // 2, "character": 0},
            "end": {"line": len(lines) // 2 + 20, "character": 0},
        }
        params = {"textDocument": {"uri": uri}, "range": selection, "instruction": "Add type annotations"}
        start = time.perf_counter()
        try:
            outcome = f"{len(client.request('foretype/refactor', params)['edit']['documentChanges'][0]['edits'])} edits"
        except LspError as refusal:
            outcome = str(refusal)
        return f"answered after {time.perf_counter() - start:.1f} s ({outcome})"

    with setup.windows(setup.typists + 1) as (writer, *typists), ThreadPoolExecutor(setup.typists + 1) as pool:
        server, start = server_of(writer), time.perf_counter()
        step = len(lines) // (setup.typists + 1)
        typing = [pool.submit(type_on, client, step * (place + 1)) for place, client in enumerate(typists)]
        rewriting = pool.submit(refactor, writer)
        samples = []
        while not rewriting.done() or time.perf_counter() - start < setup.seconds:
            time.sleep(0.5)
            samples.append(megabytes(server))
        done.set()
        times = [future.result() for future in typing]
    everyone = [taken for own in times for taken in own]
    print(f"{setup.typists} typists, {len(everyone)} keys: {spread(everyone)}, most {max(everyone):.0f} ms")
    print("Keys answered for each:", *map(len, times))
    print("The refactor was", rewriting.result())
    print(
        "The server's MB, by eighths of the time:", *(f"{samples[len(samples) * n // 8 - 1]:.0f}" for n in range(1, 9))
    )


def main() -> None:
    parts = {part.__name__: part for part in (overhead, memory, crowd)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, help="a Python file, whose folder is the workspace; it is not changed")
    parser.add_argument("--model", required=True)
    parser.add_argument("--binary", default=str(BUILD / "foretype"))
    parser.add_argument("--context-tokens", type=int, default=1024)
    parser.add_argument("--typists", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=80, help="the least time that they type for")
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()

    settings = {"model": args.model, "context.tokens": args.context_tokens, "chat.context_tokens": 2048}
    settings |= {"completion.max_tokens": 8, "engine.disk_cache_mib": 0, "engine.cache_mib": 256}
    setup = Setup(args.binary, args.file.resolve(), settings, args.typists, args.seconds)
    with tempfile.TemporaryDirectory() as runtime:
        os.environ["XDG_RUNTIME_DIR"] = runtime
        for name in args.only or parts:
            try:
                parts[name](setup)
            finally:
                setup.command("stop")


if __name__ == "__main__":
    main()
