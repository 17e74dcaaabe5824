#!/usr/bin/env python3
"""Prints the units of build/compile_commands.json that include a changed file, however indirectly."""

import json
import re
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@cache
def includes_of(file: Path) -> list[Path]:
    """Headers are spelled from the root, or from the emulator's own folder of them."""
    names = re.findall(r'^#include ["<](.*)[">]', file.read_text(), re.MULTILINE)
    candidates = [folder / name for name in names for folder in (ROOT, ROOT / "tests/cuda_shim/include")]
    return [path for path in candidates if path.is_file()]


def files_in(unit: Path) -> set[Path]:
    found: set[Path] = set()
    waiting = [unit]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += includes_of(file)
    return found


def main() -> None:
    names = subprocess.run([ROOT / "scripts/changed"], stdout=subprocess.PIPE, text=True).stdout.splitlines()
    changed = {ROOT / name for name in names}
    affects_all = any(re.search(r"\.clang-tidy$|^cmake/|CMakeLists\.txt$|^scripts/lint$", name) for name in names)
    commands = json.loads((ROOT / "build/compile_commands.json").read_text())
    for unit in sorted({Path(command["file"]) for command in commands}):
        if affects_all or files_in(unit) & changed:
            print(unit)


if __name__ == "__main__":
    main()
