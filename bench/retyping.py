#!/usr/bin/env python3
"""Pool the reports of `foretype bench --typing --json` over several repositories, and compare them with llama-server.

A report is named after its repository: REPORTS/NAME.json is of REPOSITORIES/NAME. Intervals are 95%, from resampling
whole functions.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from engines import LlamaServer, serve

Json = dict[str, Any]
Suggest = Callable[[str, str], str]  # From the text before the cursor and after it.
RESAMPLES = 2000


@dataclass
class Tally:
    """The sums over one function."""

    looks: int = 0
    shown: int = 0
    right: int = 0
    keys: int = 0
    written: int = 0
    wrong: int = 0

    def add(self, look: Json) -> None:
        self.looks += 1
        self.shown += bool(look["offered"])
        self.right += bool(look["offered"]) and look["offered"] == look["taken"]
        self.keys += look["keys"]
        self.written += look["written"]
        self.wrong += look["wrong"]


def tally_of(looks: list[Json]) -> Tally:
    tally = Tally()
    for look in looks:
        tally.add(look)
    return tally


def ratio(pairs: list[tuple[float, float]], show: Callable[[float], str]) -> str:
    def pooled(sample: list[tuple[float, float]]) -> float:
        return sum(part for part, _ in sample) / max(sum(whole for _, whole in sample), 1)

    rng = random.Random(0)
    values = sorted(pooled(rng.choices(pairs, k=len(pairs))) for _ in range(RESAMPLES))
    return f"{show(pooled(pairs))} ({show(values[RESAMPLES // 40])} to {show(values[-RESAMPLES // 40])})"


def print_table(rows: dict[str, dict[tuple[str, int], Tally]]) -> None:
    """The last column compares a row with the first, on the functions that it has."""
    percent = "{:.1%}".format
    first = next(iter(rows.values()))
    print("| | Functions | Keys saved | Shown | Wholly right | Wrong for each written | Points behind the first row |")
    print("|---|---|---|---|---|---|---|")
    for name, row in rows.items():
        tallies = row.values()
        behind = [(each.keys - first[key].keys, float(each.written)) for key, each in row.items()]
        cells = [
            ratio([(each.written - each.keys, each.written) for each in tallies], percent),
            ratio([(each.shown, each.looks) for each in tallies], percent),
            ratio([(each.right, each.shown) for each in tallies], percent),
            ratio([(each.wrong, each.written) for each in tallies], "{:.2f}".format),
            ratio(list(behind), lambda value: f"{100 * value:+.1f}"),
        ]
        print(f"| {name} | {len(row)} | {' | '.join(cells)} |")


def ask_as_llama_vim(server: LlamaServer, before: str, after: str, timed: bool = False) -> str:
    """llama.vim's default request, with no chunks from other files. It has its time limits only if `timed`."""
    lines = before.split("\n")
    line = lines.pop()
    typed = line if line.strip() else ""
    request = {
        "input_prefix": "".join(f"{above}\n" for above in lines[-256:]),
        "input_suffix": "".join(f"{below}\n" for below in after.split("\n")[:65]),
        "prompt": typed,
        "n_indent": len(typed) - len(typed.lstrip()),
        "n_predict": 128,
        "samplers": ["top_k", "top_p", "infill"],
        "top_k": 40,
        "top_p": 0.9,
        "seed": 0,
    }
    limits = {"t_max_prompt_ms": 500, "t_max_predict_ms": 250} if timed else {}
    content = str(server.call("/infill", request | limits)["content"])
    return (content if typed else content.removeprefix(line)).rstrip()


def cost(text: str) -> int:
    return len(text) - sum(len(indentation) for indentation in re.findall(r"(?<=\n)[ \t]+", text))


def type_by_line(suggest: Suggest, before: str, body: str, after: str) -> list[Json]:
    """The typist of completion/quality/typist.h, with the habit `by_line`."""
    looks = []
    while body:
        offered = suggest(before, after)
        line_ends = [line.end() for line in re.finditer(r"\S.*", offered)]
        right = [offered[:end] for end in line_ends if f"{body}\n".startswith(f"{offered[:end]}\n")]
        taken, keys = (offered, 1) if body.startswith(offered) else (max(right, default=""), len(right))
        step = taken or re.findall(r"\s+|(?:\w+|[^\w\s]+) ?", body)[0]
        counts = {"keys": keys if taken else cost(step), "written": cost(step), "wrong": cost(offered) - cost(taken)}
        looks.append({"offered": offered, "taken": taken} | counts)
        before, body = before + step, body[len(step) :]
    return looks


def type_with_llama(args: argparse.Namespace, reports: dict[str, Json]) -> dict[tuple[str, int], Tally]:
    row = {}
    with serve(args.llama, args.model, args.threads, "-c", "8192", "--cache-reuse", "256") as server:
        suggest = partial(ask_as_llama_vim, server)
        for name, report in reports.items():
            for index, function in enumerate(report["functions"][: args.llama_functions]):
                text = (args.repositories / name / function["file"]).read_text("utf-8-sig").encode()
                before, rest = text[: function["offset"]].decode(), text[function["offset"] :].decode()
                body = function["body"]
                row[name, index] = tally_of(type_by_line(suggest, before, body, rest[len(body) :]))
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+", help="folders of reports; the first is compared with the rest")
    parser.add_argument("--llama", type=Path, help="the folder that holds llama-server")
    parser.add_argument("--model", type=Path, help="a GGUF file for llama-server")
    parser.add_argument("--repositories", type=Path, help="the folder that holds the repositories")
    parser.add_argument("--llama-functions", type=int, default=2, help="from each repository")
    parser.add_argument("--threads", default="2")
    args = parser.parse_args()
    if args.llama and not (args.model and args.repositories):
        parser.error("--llama needs --model and --repositories")

    folders = [
        {file.stem: json.loads(file.read_text()) for file in sorted(each.glob("*.json"))} for each in args.reports
    ]
    rows: dict[str, dict[tuple[str, int], Tally]] = defaultdict(dict)
    for folder, reports in zip(args.reports, folders, strict=True):
        for name, report in reports.items():
            habits = {habit: report[habit] for habit in ("by_word", "auto_paired") if habit in report}
            for label, run in ({"by_line": report} | habits | report.get("against", {})).items():
                for index, function in enumerate(run["functions"]):
                    rows[f"{folder.name}: {label}"][name, index] = tally_of(function["looks"])
    if args.llama:
        llama = type_with_llama(args, folders[0])
        for label, row in list(rows.items())[:1]:
            rows[f"{label}, on llama-server's functions"] = {key: row[key] for key in llama}
        rows["llama-server"] = llama
    print_table(rows)


if __name__ == "__main__":
    main()
