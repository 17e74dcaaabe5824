"""Turns the samples in the results into medians and ratios, and those into Markdown."""

import statistics
from dataclasses import dataclass
from typing import Any

from speed.peers import IK, LLAMA
from speed.rows import ROWS, TITLES, Row, Sample, Work, seconds_to_multiply, speed

NEAR_LIMIT = 0.85
MOST_OTHER_CORES = 0.2  # The mean load from other programs.


@dataclass(frozen=True)
class Versus:
    value: float
    ratio: float  # foretype's speed over the peer's, from the runs that alternated with it.
    runs: int


@dataclass(frozen=True)
class Line:
    row: str
    work: str
    model: str
    unit: str
    foretype: float
    limit: float
    bound: str
    share_of_limit: float
    target: float
    llama: Versus | None
    ik: Versus | None
    verdict: str


def median(samples: list[Sample], key: str = "value") -> float:
    return statistics.median(sample[key] for sample in samples)


def versus(work: Work, comparison: Any) -> Versus:
    ours, theirs = median(comparison["ours"]), median(comparison["theirs"])
    return Versus(theirs, speed(work, ours) / speed(work, theirs), len(comparison["theirs"]))


def verdict(target: float, share: float, llama: Versus | None, ik: Versus | None) -> str:
    if llama is None:
        return "not compared"
    misses = ["under target"] * (llama.ratio < target) + ["behind ik"] * (ik is not None and ik.ratio <= 1)
    return ", ".join(misses + ["near the limit"] * (share >= NEAR_LIMIT)) if misses else "met"


def line(row: Row, comparisons: dict[str, Any]) -> Line:
    """Where llama.cpp ran in two ways, the one that came closer counts."""
    llamas = [comparison for name, comparison in comparisons.items() if name.startswith(LLAMA)]
    closest = min(llamas, key=lambda comparison: versus(row.work, comparison).ratio, default=None)
    shown = closest or comparisons.get(IK) or next(iter(comparisons.values()))
    ours = shown["ours"]
    share = speed(row.work, median(ours)) / speed(row.work, median(ours, "limit"))
    by_memory = median(ours, "bytes") / median(ours, "bandwidth") > statistics.median(map(seconds_to_multiply, ours))
    llama = versus(row.work, closest) if closest else None
    ik = versus(row.work, comparisons[IK]) if IK in comparisons else None
    busy = any(comparison.get("other_cores", 0) > MOST_OTHER_CORES for comparison in comparisons.values())
    return Line(
        row=row.name,
        work=TITLES[row.work].format(depth=shown["depth"]),
        model=row.model,
        unit="s" if row.work == Work.START else "tok/s",
        foretype=median(ours),
        limit=median(ours, "limit"),
        bound="memory" if by_memory else "int8",
        share_of_limit=share,
        target=row.target,
        llama=llama,
        ik=ik,
        verdict="busy machine" if busy else verdict(row.target, share, llama, ik),
    )


def table(rows: dict[str, Any]) -> list[Line]:
    return [line(row, rows[row.name]) for row in ROWS if row.name in rows]


def markdown(rows: dict[str, Any]) -> str:
    def figure(value: float, unit: str) -> str:
        return f"{value:.2f} s" if unit == "s" else f"{value:,.{1 if value < 100 else 0}f}"

    def peer(result: Versus | None, unit: str) -> list[str]:
        if result is None:
            return ["", ""]
        few = "" if result.runs >= 5 else " (1 run)" if result.runs == 1 else f" ({result.runs} runs)"
        return [figure(result.value, unit) + few, f"{result.ratio:.2f}"]

    head = ["Work", "Model", "foretype", LLAMA, "Ratio", "Target", IK, "Ratio", "Limit", "Of it", "Result"]
    cells = [head, ["---"] * len(head)]
    for each in table(rows):
        compared = [*peer(each.llama, each.unit), f"{each.target:g}", *peer(each.ik, each.unit)]
        limit = [f"{figure(each.limit, each.unit)} ({each.bound})", f"{each.share_of_limit:.0%}"]
        cells.append([each.work, f"`{each.model}`", figure(each.foretype, each.unit), *compared, *limit, each.verdict])
    samples = [sample for row in rows.values() for comparison in row.values() for sample in comparison["ours"]]
    bandwidth, int8_rate, byte_rate = (median(samples, key) / 1e9 for key in ("bandwidth", "int8_rate", "byte_rate"))
    return "".join(f"| {' | '.join(row)} |\n" for row in cells) + (
        f"\nFigures are medians, in tokens a second. Memory read {bandwidth:.1f} GB/s. On registers alone, "
        f"multiply-adds ran at {int8_rate:.0f} G/s for weights of up to 6 bits, and at {byte_rate:.0f} G/s for bytes.\n"
    )
