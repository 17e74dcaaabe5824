"""Scores next edits on the scenarios of cursortab.nvim, by the measure that its README gives.

    bench/cursortab_scenarios.py MODEL CLONE/server/eval/scenarios

A scenario's history is typed into its buffer. Where it has none, or none that fits the buffer, the cursor's line is.
Each is asked once, at each of its cursor positions. A second score counts the ghost text there too, which comes first.
"""

import argparse
import os
import re
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

from edit_session import EditSession, offset_in
from lsp_client import AUTOMATIC, LspClient


def changed_part(before: str, after: str) -> str:
    old, new = before.split("\n"), after.split("\n")
    start = len(os.path.commonprefix([old, new]))
    return "\n".join(new[start : len(new) - len(os.path.commonprefix([old[start:][::-1], new[start:][::-1]]))])


def chrf(candidate: str, reference: str) -> float:
    """The mean F2 score of character n-grams up to 6 (Popović, 2015)."""
    scores = []
    for size in range(1, 7):
        own, wanted = (
            Counter(text[at : at + size] for at in range(len(text) - size + 1)) for text in (candidate, reference)
        )
        if own or wanted:
            scores.append(5 * (own & wanted).total() / (4 * wanted.total() + own.total()))
    return 100 * mean(scores or [1])


def type_scenario(session: EditSession, path: str, buffer: str, history: str, row: int) -> None:
    versions = [buffer]
    for old, new in reversed(re.findall(r"<\|old\|>\n(.*?)<\|new\|>\n(.*?)(?=<\|file\|>|\Z)", history, re.DOTALL)):
        if new.strip() and new.strip("\n") in versions[0]:
            versions.insert(0, versions[0].replace(new.strip("\n"), old.strip("\n"), 1))
        else:
            # It was made further up, in a part of the file that the scenario leaves out.
            versions = [old + "\n" + versions[0], *(new + "\n" + each for each in versions)]
    if len(versions) == 1:
        lines = buffer.split("\n")
        versions.insert(0, "\n".join(lines[:row] + lines[row + 1 :]))
    (session.root / path).write_text(versions[0])
    for version in versions[1:]:
        session.type_lines(path, version)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("scenarios", type=Path)
    parser.add_argument("--program", default="build/foretype")
    options = parser.parse_args()
    labels = ("next edits", "with ghost text")
    quality: dict[str, list[float | None]] = {label: [] for label in labels}
    quiet: dict[str, list[bool]] = {label: [] for label in labels}
    settings = {"model": options.model, "context": {"tokens": 1024, "libraries": False}, "log": {"level": "off"}}
    with (
        tempfile.TemporaryDirectory() as folder,
        LspClient([options.program, "lsp", "--standalone"], Path(folder), settings) as client,
    ):
        session = EditSession(client, Path(folder))
        client.wait_until_ready()
        for file in sorted(options.scenarios.glob("*.txtar")):
            head, *rest = re.split(r"^-- (\S+) --\n", file.read_text(), flags=re.MULTILINE)
            parts, fields = (
                dict(zip(rest[::2], rest[1::2], strict=True)),
                dict(re.findall(r"^([\w-]+): (.*)", head, re.MULTILINE)),
            )
            path, buffer = Path(fields["file"]).name, parts["buffer.txt"]
            type_scenario(session, path, buffer, parts.get("history", ""), int(fields["row"]) - 1)
            now = session.text(path)
            above = now.removesuffix(buffer)
            for row, column in [
                (fields["row"], fields["col"]),
                *re.findall(r"(\d+):(\d+)", fields.get("cursor-positions", "")),
            ]:
                position = {"line": min(above.count("\n") + int(row) - 1, now.count("\n")), "character": int(column)}
                offer = session.ask(path, position["line"], position["character"])
                results = [offer.text if offer else None] * 2
                for item in client.suggest(session.uri(path), now[: offset_in(now, position)], AUTOMATIC)[:1]:
                    results[1] = (
                        now[: offset_in(now, item["range"]["start"])]
                        + item["insertText"]
                        + now[offset_in(now, item["range"]["end"]) :]
                    )
                for label, result in zip(labels, results, strict=True):
                    if "expected" in parts:
                        wanted = changed_part(now, above + parts["expected"])
                        quality[label].append(chrf(changed_part(now, result), wanted) if result else None)
                    else:
                        quiet[label].append(result is None)
                print(file.stem, offer.source if offer else "-", repr(changed_part(now, offer.text)) if offer else "")
            session.close_all()
            (session.root / path).unlink()
    for label in labels:
        shown, silent = mean(each is not None for each in quality[label]), mean(quiet[label])
        delta = mean(each or 0 for each in quality[label])
        score = delta / 100 * 2 * shown * silent / (shown + silent)
        print(f"{label}: score {score:.2f}, deltaChrF {delta:.1f}", end=", ")
        print(f"shown {shown:.0%} of {len(quality[label])}, quiet {silent:.0%} of {len(quiet[label])}")


if __name__ == "__main__":
    main()
