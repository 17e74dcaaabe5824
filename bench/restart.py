#!/usr/bin/env python3
"""Seconds from starting the server until it is ready with a warm pack: first cold, then from what that run saved."""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

from lsp_client import LspClient


def start(args: argparse.Namespace) -> float:
    root = args.root.resolve()
    settings = {"model": args.model, "context": {"tokens": args.context}}
    began = time.perf_counter()
    with LspClient([args.binary, "lsp", "--standalone"], root, settings) as client:
        client.set_text((root / args.file).as_uri(), (root / args.file).read_text())
        client.wait_until_ready()
        seconds = time.perf_counter() - began
        print(json.dumps({"seconds": round(seconds, 2), "warm": client.request("foretype/status", {})["warmTokens"]}))
        client.request("shutdown", None)
        client.notify("exit", None)
        client.process.wait()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("model")
    parser.add_argument("root", type=Path, help="a repository that is larger than the context")
    parser.add_argument("file", help="a Python file in it to open")
    parser.add_argument("--context", type=int, default=65536)
    parser.add_argument("--keep", metavar="DIR", help="a new folder to use as XDG_CACHE_HOME, and leave behind")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = os.path.abspath(args.keep or scratch)
        cold = start(args)
        restart = sorted(start(args) for _ in range(3))[1]
    print(f"cold {cold:.1f} s, restart {restart:.2f} s (median of 3): {cold / restart:.0f} times sooner")


if __name__ == "__main__":
    main()
