"""Small real commits as edits to replay, and the measure by which an offer matches one."""

import difflib
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

LANGUAGES = {".py": "python", ".ts": "typescript", ".go": "go", ".rs": "rust", ".java": "java", ".cc": "cpp"}
TOKEN = re.compile(r"\w+|\S")
NAME = re.compile(r"\b[A-Za-z_]\w+")
IMPORT = re.compile(r'(import|from|use) |\t(\w+ )?"[\w./-]+"$|$')
KEYWORDS = set(
    re.findall(
        r"\w+",
        "and as async await bool break case class const continue def else enum export false False fn for from func "
        "function if impl import in int interface is let match mut new nil None not null or pub return self Self str "
        "string struct the this true True try type use var void while with",
    )
)


@dataclass(frozen=True)
class Hunk:
    path: str
    start: int  # The first of its old lines in the parent, from 0.
    old: tuple[str, ...]
    new: tuple[str, ...]

    def is_import(self) -> bool:
        return all(IMPORT.match(line) for line in self.old + self.new)

    def names(self) -> set[str]:
        return set(NAME.findall("".join(self.old + self.new))) - KEYWORDS

    def changed_names(self) -> set[str]:
        old, new = Counter(NAME.findall("".join(self.old))), Counter(NAME.findall("".join(self.new)))
        return set((old - new) + (new - old)) - KEYWORDS


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    hunks: list[Hunk]


def git(repository: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", str(repository), *arguments], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def hunks_in(patch: str) -> list[Hunk]:
    hunks = []
    for part in re.split(r"^diff --git a/", patch, flags=re.MULTILINE)[1:]:
        for start, count, body in re.findall(r"^@@ -(\d+)(?:,(\d+))? .*\n((?:[-+].*\n)*)", part, re.MULTILINE):
            lines = re.findall(r"([-+])(.*\n)", body)
            old, new = (tuple(text for own, text in lines if own == sign) for sign in "-+")
            hunks.append(Hunk(part.split(" ")[0], int(start) - (count != "0"), old, new))
    return hunks


def commits(repository: Path, suffix: str, *filters: str) -> Iterator[Commit]:
    """From the newest back, those that change source files and neither add, delete nor move any."""
    files = ["--", f"*{suffix}", *(["*.h"] if suffix == ".cc" else []), ":!vendor"]
    for line in git(repository, "log", "--no-merges", "--min-parents=1", "--format=%H %s", *filters, *files).split(
        "\n"
    ):
        commit, _, subject = line.partition(" ")
        patch = git(repository, "show", "--format=", "--no-renames", "-U0", commit, *files) if commit else ""
        if patch and not re.search(r"^(new file|deleted file|\\ No newline)|[\r\ufffd]", patch, re.MULTILINE):
            yield Commit(commit, subject, sorted(hunks_in(patch), key=Hunk.is_import))


def is_small(commit: Commit) -> bool:
    """Of 2 to 8 hunks of at most 10 lines, none of which changes only the layout."""
    return 2 <= len(commit.hunks) <= 8 and all(
        max(len(hunk.old), len(hunk.new)) <= 10 and TOKEN.findall("".join(hunk.old)) != TOKEN.findall("".join(hunk.new))
        for hunk in commit.hunks
    )


@dataclass(frozen=True)
class Use:
    path: str
    line: int
    index: int  # Among the occurrences of either name on that line.


def substitutions(commit: Commit) -> dict[tuple[str, str], list[Use]]:
    """Where the commit has put one name in the place of another."""
    found: dict[tuple[str, str], list[Use]] = {}
    for hunk in (each for each in commit.hunks if max(len(each.old), len(each.new)) <= 40):
        placed = [(row, token) for row, line in enumerate(hunk.old) for token in TOKEN.findall(line)]
        old, new = [token for _, token in placed], TOKEN.findall("".join(hunk.new))
        for kind, at, end, to, to_end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            is_swap = kind == "replace" and end - at == to_end - to == 1
            if is_swap and all(NAME.fullmatch(name) and name not in KEYWORDS for name in (old[at], new[to])):
                row = placed[at][0]
                index = sum(own == row and token in (old[at], new[to]) for own, token in placed[:at])
                found.setdefault((old[at], new[to]), []).append(Use(hunk.path, hunk.start + row, index))
    return found


def distance(one: str, other: str) -> int:
    """The fewest tokens to insert and delete that turn one text into the other (Myers, 1986)."""
    left, right = TOKEN.findall(one), TOKEN.findall(other)
    furthest = {1: 0}
    for steps in range(len(left) + len(right) + 1):
        for diagonal in range(-steps, steps + 1, 2):
            at = max(furthest.get(diagonal + 1, -1), furthest.get(diagonal - 1, -2) + 1)
            while at < len(left) and 0 <= at - diagonal < len(right) and left[at] == right[at - diagonal]:
                at += 1
            furthest[diagonal] = at
            if at >= len(left) and at - diagonal >= len(right):
                return steps
    raise AssertionError


def matches(now: str, offered: str, final: str) -> bool:
    """Whether the commit makes every change of a token that the offer makes."""
    own = distance(now, offered)
    return own > 0 and own + distance(offered, final) == distance(now, final)


def matches_elsewhere(now: str, offered: str, final: str) -> bool:
    """Whether the commit adds and removes the same whole lines, wherever it puts them."""
    old, new, last = (Counter(line for line in text.split("\n") if line.strip()) for text in (now, offered, final))
    return new - old <= last - old and old - new <= old - last
