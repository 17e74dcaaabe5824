#!/usr/bin/env python3
"""Measures the checks on a refactor, with no model: damaged files must not pass in silence, and sound commits must.

`damage` replies with a real file in which lines are deleted, cut off or replaced by a placeholder. In half of the cases
the reply also renames a variable and adds comments, as a real one would change something. `commits` replies with each
file's new text in the latest commits that only add or rename, which is judged from their words without foretype.
"""

import argparse
import difflib
import random
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from engines import BUILD
from replay import git

COMMENT_MARKS = dict.fromkeys([".py", ".rb", ".sh", ".yml", ".yaml", ".toml", ".md"], "#") | dict.fromkeys(
    [".c", ".cc", ".cpp", ".h", ".cs", ".go", ".java", ".js", ".php", ".rs", ".ts", ".tsx", ".json"], "//"
)
NOTES = [
    "... rest unchanged",
    "existing code",
    "same as before",
    "TODO",
    "其余代码保持不变",
    "resto del código sin cambios",
]
NOTES += ["остальное без изменений", "unverändert", "le reste ne change pas", "省略"]
STUBS = ["...", "pass", "[rest unchanged]", "todo!()", "raise NotImplementedError", "return null;"]
CONTROL = "no damage"  # Shows that the other changes alone do not raise the alarm.
WORD = re.compile(r"\w+|\S")


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    text: str
    reply: str


def fence_for(name: str, text: str) -> str:
    shortest = 3 if Path(name).suffix in (".md", ".json", ".yml", ".yaml", ".toml") else 2
    return "`" * (1 + max([shortest, *map(len, re.findall("`+", text))]))


def closed(name: str, text: str, code: str) -> str:
    return code.removesuffix("\n") + "\n" + fence_for(name, text)


def readable(contents: bytes, most_bytes: int) -> str | None:
    try:
        text = contents.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return None
    is_generated = re.search("(?i)generated", text[:512])
    return text if text.strip() and len(contents) <= most_bytes and "\0" not in text and not is_generated else None


def pick_stretch(lines: list[str], rng: random.Random) -> slice:
    """It starts at a line with a word. To put something in the place of `pass` loses nothing."""
    start = rng.choice([at for at, line in enumerate(lines) if re.search(r"\w", line) and line.strip() != "pass"])
    return slice(start, start + rng.choice([1, 1, 1, 2, 3, 5, 15]))


def delete(lines: list[str], mark: str, rng: random.Random) -> str:
    del lines[pick_stretch(lines, rng)]
    return "".join(lines)


def replace_by_placeholder(lines: list[str], mark: str, rng: random.Random) -> str:
    stretch = pick_stretch(lines, rng)
    first = lines[stretch.start]
    choices = [f"{mark} {note}" for note in NOTES] + STUBS
    placeholder = rng.choice([choice for choice in choices if choice.split()[0] not in first or choice[0] == mark[0]])
    lines[stretch] = [first[: len(first) - len(first.lstrip())] + placeholder + "\n"]
    return "".join(lines)


def cut(lines: list[str], mark: str, rng: random.Random) -> str:
    text = "".join(lines)
    start = rng.choice(list(re.finditer(r"\w+", text))).start()
    return text[:start] if rng.random() < 0.5 else text[: text.rfind("\n", 0, start) + 1]


DAMAGES: dict[str, Callable[[list[str], str, random.Random], str]] = {
    "deletion": delete,
    "placeholder": replace_by_placeholder,
    "cut": cut,
}


def with_sound_changes(text: str, code: str, mark: str, rng: random.Random) -> str:
    names = sorted(set(re.findall(r"\b([a-z]\w+) =", text)))
    if names:
        code = re.sub(rf"\b{rng.choice(names)}\b", "renamed_value", code)
    lines = code.splitlines(keepends=True)
    for _ in range(3):
        lines.insert(rng.randrange(max(len(lines), 1)), f"{mark} Checked against the specification.\n")
    return "".join(lines)


def damaged(repository: Path, count: int, rng: random.Random) -> Iterator[Case]:
    names = [name for name in git(repository, "ls-files").decode().splitlines() if Path(name).suffix in COMMENT_MARKS]
    texts = {
        name: readable((repository / name).read_bytes(), 12_000) for name in names if (repository / name).is_file()
    }
    files = [(name, text) for name, text in texts.items() if text and len(re.findall(r"(?m)^.*\w", text)) >= 10]
    for number in range(count):
        (name, text), kind = rng.choice(files), rng.choice(list(DAMAGES))
        mark = COMMENT_MARKS[Path(name).suffix]
        if number % 10 == 0 and not name.endswith(".json"):
            yield Case(CONTROL, name, text, closed(name, text, with_sound_changes(text, text, mark, rng)))
        code = DAMAGES[kind](text.splitlines(keepends=True), mark, rng)
        if rng.random() < 0.5 and not name.endswith(".json"):
            code = with_sound_changes(text, code, mark, rng)
        yield Case(kind, name, text, code if kind == "cut" and rng.random() < 0.5 else closed(name, text, code))


def kind_of_change(old: str, new: str) -> str | None:
    """It adds if every word and sign stays, in order. It renames if, besides, some names each give way to one other."""
    old_lines, new_lines = old.splitlines(), new.splitlines()
    renamed: dict[str, str] = {}
    for _, *ends in difflib.SequenceMatcher(None, old_lines, new_lines, autojunk=False).get_opcodes():
        before = WORD.findall("\n".join(old_lines[ends[0] : ends[1]]))
        after = WORD.findall("\n".join(new_lines[ends[2] : ends[3]]))
        rest = iter(after)
        if all(word in rest for word in before):
            continue
        if len(before) != len(after):
            return None
        for was, now in zip(before, after, strict=True):
            if was != now and not (was.isidentifier() and now.isidentifier() and renamed.setdefault(was, now) == now):
                return None
    return "renames" if renamed else "adds"


def sound_commits(repository: Path, wanted_kind: str) -> Iterator[list[Case]]:
    log = git(repository, "log", "--no-merges", "--no-renames", "--raw", "--no-abbrev", "--format=%x00%H").decode()
    for commit in log.split("\0")[1:]:
        name, *changes = filter(None, commit.splitlines())
        fields = [change.replace("\t", " ").split(" ", 5) for change in changes]
        modified = [field for field in fields if field[4] == "M" and Path(field[5]).suffix in COMMENT_MARKS]
        if len(modified) > 10 or all(field[5].endswith((".md", ".yml", ".json", ".toml")) for field in modified):
            continue
        cases, kinds = [], set()
        for *_, old_blob, new_blob, _, path in modified:
            old, new = (readable(git(repository, "cat-file", "blob", blob), 64_000) for blob in (old_blob, new_blob))
            kinds.add(old and new and kind_of_change(old, new))
            if not old or not new or None in kinds:
                break
            cases.append(Case(f"{repository.name} {name}", path, old, closed(path, old, new)))
        if None not in kinds and ("renames" in kinds) == (wanted_kind == "renames"):
            yield cases


def judge(model: Path, cases: list[Case]) -> list[tuple[str, str]]:
    """The verdict on each case, and its reason."""
    texts = "".join(f"{case.name}\0{case.text}\0{case.reply}\0" for case in cases).encode()
    command = [str(BUILD / "bench" / "judge_rewrites"), str(model)]
    output = subprocess.run(command, input=texts, check=True, stdout=subprocess.PIPE).stdout.decode(errors="replace")
    return [(line.partition("\t")[0], line.partition("\t")[2]) for line in output.split("\n")[:-1]]


def show(case: Case, verdict: str, reason: str) -> None:
    diff = difflib.unified_diff(case.text.splitlines(), case.reply.splitlines(), lineterm="", n=1)
    print(f"\n{verdict}: {case.group} {case.name}: {reason}", *islice(diff, 2, 42), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["damage", "commits"])
    parser.add_argument("model", type=Path, help="an instruct model's GGUF file; only its tokenizer is read")
    parser.add_argument("repositories", type=Path, nargs="+", help="git repositories with their history")
    parser.add_argument("--count", type=int, help="from each repository: 1,000 damaged files, or 20 commits")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    rng = random.Random(args.seed)
    tally: Counter[tuple[str, str]] = Counter()
    for repository in args.repositories:
        if args.measure == "damage":
            cases = list(damaged(repository, args.count or 1000, rng))
            for case, (verdict, reason) in zip(cases, judge(args.model, cases), strict=True):
                tally[case.group, verdict] += 1
                if verdict == "applies" and case.group != CONTROL:
                    show(case, verdict, reason)
            continue
        renaming = list(islice(sound_commits(repository, "renames"), (args.count or 20) // 2))
        adding = list(islice(sound_commits(repository, "adds"), (args.count or 20) - len(renaming)))
        verdicts = iter(judge(args.model, [case for commit in renaming + adding for case in commit]))
        for commit in renaming + adding:
            judged = [(case, *next(verdicts)) for case in commit]
            worst = max(judged, key=lambda entry: ["applies", "asks", "refused"].index(entry[1]))
            tally["renames" if commit in renaming else "adds", worst[1]] += 1
            if worst[1] != "applies":
                show(*worst)

    print("\n| Kind | Refused | Asks | Applies |\n|---|---|---|---|")
    for kind in sorted({kind for kind, _ in tally}):
        print(f"| {kind} | {tally[kind, 'refused']} | {tally[kind, 'asks']} | {tally[kind, 'applies']} |")


if __name__ == "__main__":
    main()
