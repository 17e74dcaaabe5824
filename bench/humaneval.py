#!/usr/bin/env python3
"""Score HumanEval-Infilling (Bavarian et al. 2022) through foretype's own prompt, decoding and trimming.

A single-line task is filled from three cuts: the start of the hidden line, the start of one of its words, and inside
that word. Any other task is filled from its own cut. Each is filled with and without token healing.
"""

import argparse
import gzip
import json
import math
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from engines import BUILD

Task = dict[str, str]
LINE_START, WORD_START, INSIDE_WORD = "line start", "word start", "inside the word"
TEST_SECONDS, TEST_BYTES = 3, 1 << 30


@dataclass(frozen=True)
class Gap:
    cut: str
    before: str
    hidden: str
    after: str


@dataclass(frozen=True)
class Result:
    task: str
    cut: str
    healing: str
    suggestion: str
    exact: bool
    passed: bool | None


class Filler:
    def __init__(self, binary: Path, model: Path, order: str, threads: int) -> None:
        command = [str(binary), str(model), order, str(threads)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def read_field(self) -> str:
        assert self.process.stdout
        field = b""
        while (byte := self.process.stdout.read(1)) != b"\0":
            if not byte:
                sys.exit("humaneval_fill stopped; fix what it said above")
            field += byte
        return field.decode()

    def fill(self, gap: Gap, healing: str, multiline: str, max_tokens: int) -> tuple[str, int]:
        """The suggestion, and how much of the text after the cursor it replaces."""
        assert self.process.stdin
        fields = (healing, multiline, str(max_tokens), gap.before, gap.after)
        self.process.stdin.write("".join(field + "\0" for field in fields).encode())
        self.process.stdin.flush()
        return self.read_field(), int(self.read_field())


def is_single_line(task: Task) -> bool:
    return task["task_id"].startswith("SingleLine")


def gaps_of(task: Task, seed: int) -> Iterator[Gap]:
    if not is_single_line(task):
        yield Gap("span", task["prompt"], task["canonical_solution"], task["suffix"])
        return
    # In an editor, the line's own end follows the cursor.
    line = task["canonical_solution"].rstrip()
    cuts = {LINE_START: 0}
    if words := list(re.finditer(r"[A-Za-z_]\w{2,}", line)):
        rng = random.Random(f"{seed} {task['task_id']}")
        word = rng.choice(words)
        cuts |= {WORD_START: word.start(), INSIDE_WORD: rng.randrange(word.start() + 1, word.end())}
    for cut, column in cuts.items():
        yield Gap(cut, task["prompt"] + line[:column], line[column:], "\n" + task["suffix"])


def passes_tests(task: Task, program: str) -> bool:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (TEST_SECONDS, TEST_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (TEST_BYTES, TEST_BYTES))

    with tempfile.TemporaryDirectory() as folder:
        # A program that exits early has not passed.
        source = f"{program}\n{task['test']}\ncheck({task['entry_point']})\nopen('passed', 'w').close()\n"
        quiet = subprocess.DEVNULL
        command = [sys.executable, "-I", "-S", "-c", source]
        subprocess.run(command, cwd=folder, stdin=quiet, stdout=quiet, stderr=quiet, preexec_fn=limit, check=False)
        return (Path(folder) / "passed").exists()


def score(task: Task, filler: Filler, args: argparse.Namespace) -> Iterator[Result]:
    passed: dict[str, bool] = {}
    for gap in gaps_of(task, args.seed):
        for healing in args.healing:
            multiline = "never" if is_single_line(task) else "always"
            text, replaced = filler.fill(gap, healing, multiline, args.max_tokens)
            program = gap.before + text + gap.after[replaced:]
            if args.run_tests and program not in passed:
                passed[program] = passes_tests(task, program)
            exact = program == gap.before + gap.hidden + gap.after
            yield Result(task["task_id"], gap.cut, healing, text, exact, passed.get(program))


def share(hits: int, count: int) -> str:
    """With Wilson's 95% interval."""
    if count == 0:
        return "-"
    z2 = 1.96**2
    centre = (hits + z2 / 2) / (count + z2)
    half = math.sqrt(z2 * (hits * (count - hits) / count + z2 / 4)) / (count + z2)
    return f"{hits / count:.1%} ({100 * (centre - half):.1f} to {100 * (centre + half):.1f})"


def print_scores(results: list[Result]) -> None:
    groups: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        groups[result.cut, result.healing].append(result)
    print("| Cut | Healing | Tasks | Exact match | Tests pass |\n|---|---|---|---|---|")
    for (cut, healing), group in groups.items():
        tested = [result.passed for result in group if result.passed is not None]
        exact = share(sum(result.exact for result in group), len(group))
        print(f"| {cut} | {healing} | {len(group)} | {exact} | {share(sum(tested), len(tested))} |")
    print()
    for healing in dict.fromkeys(result.healing for result in results):
        pairs = zip(groups[INSIDE_WORD, healing], groups[WORD_START, healing], strict=True)
        gains = [inside.exact - start.exact for inside, start in pairs]
        if len(gains) > 1:
            mean, half = 100 * statistics.mean(gains), 196 * statistics.stdev(gains) / math.sqrt(len(gains))
            print(
                f"Healing {healing}: inside a word, {gains.count(1)} exact matches are won and {gains.count(-1)} lost"
                f" against its start: {mean:+.1f} points ({mean - half:+.1f} to {mean + half:+.1f})"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a GGUF file")
    parser.add_argument("data", type=Path, help="a .jsonl.gz file of openai/human-eval-infilling")
    parser.add_argument("--order", choices=["tail", "psm", "chat", "left_to_right"], default="tail")
    parser.add_argument("--healing", nargs="+", choices=["on", "off"], default=["on", "off"])
    parser.add_argument("--sample", type=int, help="this many tasks; a larger sample holds a smaller one")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--max-tokens", type=int, default=48)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--run-tests", action="store_true", help="run what the model wrote, with no sandbox")
    parser.add_argument("--results", type=Path, help="write each result here, as a line of JSON")
    parser.add_argument("--binary", type=Path, default=BUILD / "bench/humaneval_fill")
    args = parser.parse_args()

    with gzip.open(args.data, "rt") as lines:
        tasks: list[Task] = [json.loads(line) for line in lines]
    order = list(range(len(tasks)))
    random.Random(args.seed).shuffle(order)
    # In the file's order, so that the tasks of one problem share the engine's cache.
    chosen = sorted(order[: args.sample])

    filler = Filler(args.binary, args.model, args.order, args.threads)
    results: list[Result] = []
    for done, index in enumerate(chosen, 1):
        results += score(tasks[index], filler, args)
        print(f"{done} of {len(chosen)}", end="\r", file=sys.stderr)
    filler.process.communicate()
    if args.results:
        args.results.write_text("".join(json.dumps(asdict(result)) + "\n" for result in results))
    print_scores(results)


if __name__ == "__main__":
    main()
