"""The Markdown form of what bench/gpu_check.py found. A figure that was not measured is a dash."""

from collections.abc import Iterable

from gpu_steps import Json


def cell(value: object, form: str = ",.0f") -> str:
    return "-" if value is None else format(value, form)


def table(title: str, note: str, heading: str, rows: Iterable[list[str]]) -> str:
    body = "".join(f"| {' | '.join(text.replace('|', '/') for text in row)} |\n" for row in rows)
    rule = "|---" * (heading.count("|") + 1)
    return f"\n## {title}\n\n{note}\n\n| {heading} |\n{rule}|\n{body}" if body else ""


def grouped(rows: list[Json], by: str) -> dict[tuple[str, int], dict[str, Json]]:
    groups: dict[tuple[str, int], dict[str, Json]] = {}
    for row in sorted(rows, key=lambda row: (row["placement"], -row["depth"]), reverse=True):
        groups.setdefault((row["placement"], row["depth"]), {})[row[by]] = row
    return groups


def agreement_row(row: Json) -> list[str]:
    same = "yes" if row["sameTokens"] else "no"
    differences = [cell(row[key], ".4f") for key in ("meanDifference", "largestDifference")]
    return [row["placement"], same, cell(row["sharedTopTen"], ".0%"), *differences]


def bench_row(row: Json) -> list[str]:
    figures = [row["loadMs"] / 1000, row["prefillTokensPerSecond"], row["decodeTokensPerSecond"], row["keyMs"]]
    memory = [cell(row["memoryBytesPerSecond"] / 1e9), cell(row["bandwidthShare"], ".0%")]
    return [row["placement"], row["backEnd"], *(cell(figure, ",.1f") for figure in figures), *memory]


def depth_rows(report: Json) -> Iterable[list[str]]:
    bandwidth = {row["placement"]: row["memoryBytesPerSecond"] for row in report["bench"]}
    for (placement, depth), runs in grouped(report["depths"], "draft").items():
        plain, drafting = runs.get("off", {}), runs.get("auto", {})
        share = None
        if plain and placement in bandwidth:
            share = plain["decodeRate"] * plain["bytesPerToken"] / bandwidth[placement]
        accepted = drafting["accepted"] / drafting["drafted"] if drafting.get("drafted") else None
        decode = [cell(plain.get("decodeRate")), cell(share, ".0%"), cell(drafting.get("decodeRate"))]
        waits = [cell(drafting.get("prefillRate")), cell(drafting.get("keyMs"), ".1f"), cell(drafting.get("jumpMs"))]
        yield [placement, cell(depth), *decode, cell(accepted, ".0%"), *waits]


def editor_rows(report: Json) -> Iterable[list[str]]:
    for (placement, depth), events in grouped(report["editor"], "event").items():
        times = (events.get(kind, {}).get("ms") for kind in ("key", "backspace", "new line", "jump", "cold"))
        yield [placement, cell(depth), cell(events.get("key", {}).get("least_prompt")), *map(cell, times)]


def markdown(report: Json) -> str:
    machine = "a rehearsal on the CPU, with no GPU figure" if report["rehearsal"] else report.get("card") or "no card"
    text = f"# gpu-check: {machine}\n\nforetype {', '.join(report['version'])}; {report['cores']} cores; "
    text += f"cuBLAS from {report['cublas'] or 'the system, if it has one'}.\n"
    if suite := report.get("opSuite"):
        text += f"\nOp suite: {suite['passed']} tests passed. Not passed: {', '.join(suite['notPassed']) or 'none'}.\n"
    text += table(
        "Agreement with the CPU",
        "The ten likeliest tokens at each step of a greedy answer, and the differences of their log-probabilities. "
        "The first row is the yardstick.",
        "Run | Same tokens | Top ten shared | Mean difference | Largest",
        map(agreement_row, report["agreement"]),
    )
    text += table(
        "`foretype bench`",
        "A short prompt, without drafts.",
        "Placement | Device | Load, s | Prefill, tok/s | Decode, tok/s | Key, ms | Memory, GB/s | Share of it",
        map(bench_row, report["bench"]),
    )
    text += table(
        "By depth",
        "Random prompt tokens, with room kept for the deepest prompt. Prefill is from the row above to this depth. "
        "A key adds one token and a jump 512; both are timed to the first token, with MTP on. "
        "The share counts weights and KV against the bandwidth that `foretype bench` measured.",
        "Placement | Tokens | Decode, tok/s | Share of bandwidth | With MTP | Accepted | Prefill, tok/s | Key, ms | "
        "Jump, ms",
        depth_rows(report),
    )
    text += table(
        "In an editor",
        "`bench/keystrokes.py`: the mean time in ms of a whole request for up to 8 tokens, through the server.",
        "Placement | Budget | Smallest prompt | Key | Backspace | New line | Jump | Load and warm",
        editor_rows(report),
    )
    steps = ([step["name"], cell(step["seconds"]), step["problem"] or "done"] for step in report["steps"])
    return text + table("Steps", "gpu-check.log has their output.", "Step | Seconds | Outcome", steps)
