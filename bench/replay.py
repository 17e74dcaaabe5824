#!/usr/bin/env python3
"""Replays real commits through the copy drafter, with no model: each changed file's new text is the output.

From each repository it takes the latest commits that are no merges and modify one to ten source files of at most
64 KiB, and replays every such file. There is no MTP here, so each token that cannot be copied costs a pass.
"""

import argparse
import statistics
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from engines import BUILD

SOURCE_SUFFIXES = {".c", ".cc", ".cpp", ".h", ".go", ".java", ".js", ".lua", ".py", ".rb", ".rs", ".ts", ".tsx"}
MOST_FILES, MOST_BYTES = 10, 64 * 1024

Commit = list[tuple[bytes, bytes]]  # Each file's old and new text.


@dataclass(frozen=True)
class Work:
    tokens: float
    passes: float
    rows: float
    plain_steps: float


def total(works: list[Work]) -> Work:
    return Work(*(sum(column) for column in zip(*(vars(work).values() for work in works), strict=True)))


def git(repository: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", repository, *arguments], check=True, stdout=subprocess.PIPE).stdout


def commits(repository: Path) -> Iterator[Commit]:
    for name in git(repository, "rev-list", "--no-merges", "HEAD").decode().split():
        changes = git(repository, "diff-tree", "-r", "--no-commit-id", "--diff-filter=M", name).decode().splitlines()
        blobs = [change.split()[2:4] for change in changes if Path(change.split("\t")[1]).suffix in SOURCE_SUFFIXES]
        if len(blobs) > MOST_FILES:
            continue
        texts = [[git(repository, "cat-file", "blob", blob) for blob in pair] for pair in blobs if pair[0] != pair[1]]
        usable = [(old, new) for old, new in texts if all(0 < len(t) <= MOST_BYTES and 0 not in t for t in (old, new))]
        if usable:
            yield usable


def replay(vocabulary: Path, chosen: list[Commit], cost: str | None) -> list[Work]:
    texts = b"".join(text + b"\0" for commit in chosen for pair in commit for text in pair)
    command = [str(BUILD / "bench" / "replay_drafts"), str(vocabulary), *([cost] if cost else [])]
    lines = iter(subprocess.run(command, input=texts, check=True, stdout=subprocess.PIPE).stdout.splitlines())
    return [total([Work(*map(float, next(lines).split())) for _ in commit]) for commit in chosen]


def row(name: str, works: list[Work]) -> str:
    whole = total(works)
    median = statistics.median(work.tokens / work.passes for work in works)
    return (
        f"| {name} | {len(works)} | {whole.tokens:,.0f} | {whole.tokens / whole.passes:.1f} | {median:.1f} "
        f"| {whole.rows / whole.tokens:.2f} | {whole.tokens / whole.plain_steps:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vocabulary", type=Path, help="a GGUF file; only its tokenizer is read")
    parser.add_argument("repositories", type=Path, nargs="+", help="git repositories with their history")
    parser.add_argument("--commits", type=int, default=40, help="from each repository")
    parser.add_argument(
        "--costs", nargs="+", default=[None], help="of a draft row; by default, the engine's first guess"
    )
    args = parser.parse_args()

    chosen = {repository: list(islice(commits(repository), args.commits)) for repository in args.repositories}
    for cost in args.costs:
        print(f"\nCost of a draft row: {cost or 'default'}\n")
        print("| Repository | Commits | Tokens | Tokens a pass | In the median commit | Rows a token | Speed-up |")
        print("|---|---|---|---|---|---|---|")
        works = {repository: replay(args.vocabulary, its, cost) for repository, its in chosen.items()}
        for repository, its_works in works.items():
            print(row(f"{repository} {git(repository, 'rev-parse', '--short', 'HEAD').decode().strip()}", its_works))
        print(row("All", [work for its_works in works.values() for work in its_works]))


if __name__ == "__main__":
    main()
