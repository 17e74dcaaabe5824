#!/usr/bin/env python3
"""Measures what Neovim, the plugin and the server add to the model's time.

A real Neovim opens a file and is sent real keys. Each sample is the time from sending a key until the screen update
with the new ghost text arrives, less the engine's own time for that job (`prefillMs` and `decodeMs` of the status).
Suggestions are kept to one line, so that the engine has finished when the text is drawn.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from engines import BUILD

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests" / "editors" / "nvim"))
from embedded_nvim import Nvim, ghost_of  # noqa: E402

STATUS = "return require('foretype.server').client():request_sync('foretype/status', {}, 600000).result"
PENDING = "return next(require('foretype.server').client().requests) ~= nil"


def settle(nvim: Nvim) -> Any:
    """Waits until nothing is being computed, and gives the figures of the latest job."""
    nvim.wait_for(lambda: not nvim.lua(PENDING) and nvim.lua(STATUS)["state"] == "ready", "the server to be idle")
    return nvim.lua(STATUS).get("last")


def time_key(nvim: Nvim, key: str) -> tuple[str, float, float] | None:
    """The kind of key, and the milliseconds in all and in the engine. None if no ghost text came of it."""
    shown, first = ghost_of(nvim.screen), len(nvim.frames)
    start = time.perf_counter()
    nvim.type(key.replace("<", "<lt>"))
    # Asking Neovim anything now would disturb it, so only listen.
    while not any(map(ghost_of, nvim.frames[first:])) and time.perf_counter() - start < 2:
        nvim.receive(timeout_s=0.1)
    drawn, total_ms = any(map(ghost_of, nvim.frames[first:])), (nvim.frame_time - start) * 1000
    last = settle(nvim)
    if not drawn:
        return None
    if shown.startswith(key) and shown != key:
        return "typed along", total_ms, 0
    # A suggestion that was computed ahead cost this key no engine time.
    engine_ms = last["prefillMs"] + last["decodeMs"]
    return "new suggestion", total_ms, engine_ms if engine_ms < total_ms else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, help="a source file; it is not changed")
    parser.add_argument("--line", type=int, required=True, help="the first line to type again")
    parser.add_argument("--lines", type=int, default=5, help="how many lines to type")
    parser.add_argument("--model", required=True)
    parser.add_argument("--binary", type=Path, default=BUILD / "foretype")
    parser.add_argument("--threads", type=int, default=1, help="leave a core for the editor")
    parser.add_argument("--context-tokens", type=int, default=1024)
    args = parser.parse_args()

    file = args.file.resolve()
    settings = {
        "model": args.model,
        "threads": args.threads,
        "context": {"tokens": args.context_tokens},
        "completion": {"multiline": "never", "max_tokens": 8, "min_confidence": 0},
    }
    samples: dict[str, list[tuple[float, float]]] = {"new suggestion": [], "typed along": []}
    runtime = tempfile.TemporaryDirectory()  # For a shared server of its own.
    os.environ["XDG_RUNTIME_DIR"] = runtime.name
    nvim = Nvim(file.parent, width=120, height=40)
    try:
        nvim.set_up({"cmd": str(args.binary.resolve()), "settings": settings})
        nvim.lua("vim.cmd.edit(vim.fn.fnameescape(...))", str(file))
        nvim.wait_until_ready()
        for number in range(args.line, args.line + args.lines):
            line = nvim.eval(f"getline({number})").strip()
            nvim.press(f"<Esc>{number}G^C")
            settle(nvim)
            for key in line:
                if sample := time_key(nvim, key):
                    samples[sample[0]].append(sample[1:])
    finally:
        nvim.close()
        subprocess.run([args.binary, "stop"], check=True, capture_output=True)
        runtime.cleanup()

    print("| Key | Samples | Engine, median ms | Added, median ms | 95th percentile | Most |")
    print("|---|---|---|---|---|---|")
    for kind, times in samples.items():
        added = sorted(total - engine for total, engine in times)
        if added:
            engine_ms = statistics.median(engine for _, engine in times)
            figures = [engine_ms, statistics.median(added), added[len(added) * 95 // 100], added[-1]]
            print(f"| {kind} | {len(added)} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |")


if __name__ == "__main__":
    main()
