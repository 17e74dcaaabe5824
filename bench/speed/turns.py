"""Lets engines take turns on one model file, with that file in the page cache."""

import mmap
import os
import re
import sys
from pathlib import Path

from speed.rows import Contender, Figures, Runs

SPARE_BYTES = 1 << 30


def bring_into_cache(model: Path) -> None:
    """It reads from every page, since in a virtual machine the first read of each can cost a fault in the host."""
    with (
        model.open("rb") as file,
        mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ) as mapped,
    ):
        _ = mapped[:: mmap.PAGESIZE]


def fits_in_cache(model: Path) -> bool:
    available = re.findall(r"MemAvailable: *(\d+) kB", Path("/proc/meminfo").read_text())[0]
    return 1024 * int(available) > model.stat().st_size + SPARE_BYTES


def seconds_of_other_work() -> float:
    """Processor time, since some fixed moment, of all but this process and those of its children that have ended."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def take_turns(model: Path, contenders: dict[str, Contender], runs: int) -> dict[str, list[Figures]]:
    """Engines stay loaded between their turns, unless their copies of the weights crowd out the file."""
    results: dict[str, list[Figures]] = {name: [] for name in contenders}
    loaded: dict[str, Runs] = {}

    def unload() -> None:
        while loaded:
            loaded.popitem()[1].close()

    try:
        for run in range(runs):
            for name, contender in contenders.items():
                if not fits_in_cache(model):
                    unload()
                bring_into_cache(model)
                figures = next(loaded.setdefault(name, contender(range(run, runs))))
                results[name].append(figures)
                if figures:
                    shown = ", ".join(f"{work} {sample['value']:.4g}" for work, sample in figures.items())
                    print(f"{model.name} {run + 1}/{runs} {name}: {shown}", file=sys.stderr)
    finally:
        unload()
    return results
