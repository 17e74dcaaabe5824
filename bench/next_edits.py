"""Replays real commits as a user's edits, and scores the next edits that are offered.

    bench/next_edits.py commits [--model FILE] [--count N] CLONE:SUFFIX...
    bench/next_edits.py renames [--count N] CLONE:SUFFIX...

`commits` takes the newest small commits of each clone. The user makes the first hunk and asks. If the offer lies in a
hunk that is still to do, they make that one next, and otherwise the first that is left, with imports last.
Each request is one case.

`renames` takes the newest commits whose message speaks of a rename. The user changes one occurrence, the declaration if
a keyword shows it, and then follows the offers. Whenever there is none, they change the next occurrence themselves.
Any other offer counts as wrong, unless it renames a use whose line the commit rewrites or deletes anyway.
"""

import argparse
import difflib
import itertools
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from commit_cases import Commit, Hunk, Use, commits, git, is_small, matches, matches_elsewhere, substitutions
from edit_session import EditSession, Offer
from lsp_client import LspClient

DECLARES = r"\b(def|class|func|fn|function|type|struct|enum|trait|interface|const|let|var|mut)\b (\(.*?\) )?"


class Replay:
    def __init__(self, session: EditSession, options: argparse.Namespace, counts: Counter[str]) -> None:
        self.session = session
        self.options = options
        self.counts = counts

    def check_out(self, commit: Commit) -> None:
        session = self.session
        session.close_all()
        git(session.root, "checkout", "--quiet", "--force", commit.id + "^")
        change = {"uri": session.uri(commit.hunks[0].path), "type": 2}
        session.client.notify("workspace/didChangeWatchedFiles", {"changes": [change]})
        if self.options.model:
            session.client.wait_until_ready()

    def show(self, verdict: str, commit: Commit, offer: Offer) -> None:
        if self.options.verbose:
            old, new = self.session.text(offer.path).split("\n"), offer.text.split("\n")
            lines = list(difflib.unified_diff(old, new, n=0, lineterm=""))[3:]
            print(f"{verdict} {offer.source} {commit.id[:8]} {offer.path}:{offer.first_line + 1}", *lines, sep="\n")

    def ask(self, path: str, line: int) -> Offer | None:
        offer = self.session.ask(path, line)
        self.counts["cases"] += 1
        if offer and offer.source == "model":
            computed = self.session.client.request("foretype/status", {})["last"]["computedTokens"]
            self.counts["most tokens computed"] = max(self.counts["most tokens computed"], computed)
        return offer

    def run_commit(self, commit: Commit) -> None:
        self.check_out(commit)
        session, counts = self.session, self.counts
        parent = {hunk.path: re.findall(".*\n", session.text(hunk.path)) for hunk in commit.hunks}
        done: list[Hunk] = []

        def line_of(hunk: Hunk) -> int:
            above = (each for each in done if each.path == hunk.path and each.start < hunk.start)
            return hunk.start + sum(len(each.new) - len(each.old) for each in above)

        def text_with(path: str, hunks: list[Hunk]) -> str:
            lines = list(parent.get(path) or [session.text(path)])
            for hunk in sorted((each for each in hunks if each.path == path), key=lambda each: -each.start):
                lines[hunk.start : hunk.start + len(hunk.old)] = hunk.new
            return "".join(lines)

        def holds(hunk: Hunk, offer: Offer) -> bool:
            first = line_of(hunk)
            return (
                hunk.path == offer.path
                and first <= offer.last_line
                and offer.first_line < first + max(len(hunk.old), 1)
            )

        hunk = commit.hunks[0]
        while True:
            session.type_lines(hunk.path, text_with(hunk.path, [*done, hunk]))
            offer = self.ask(hunk.path, line_of(hunk) + max(len(hunk.new) - 1, 0))
            done.append(hunk)
            left = [each for each in commit.hunks if each not in done]
            kind = "model" if offer and offer.source == "model" else "rules"
            was_accepted = False
            if offer:
                texts = session.text(offer.path), offer.text, text_with(offer.path, commit.hunks)
                was_accepted = matches(*texts)
                if not was_accepted and offer.source == "import" and matches_elsewhere(*texts):
                    was_accepted = True
                    counts["imports elsewhere"] += 1
                counts.update([f"{kind} offers", *[f"{kind} matches"] * was_accepted, *[f"{kind} noise"] * (not left)])
                self.show("right" if was_accepted else "wrong" if left else "noise", commit, offer)
                session.accept(offer) if was_accepted else session.reject(offer)
            if not left:
                counts["commits"] += 1
                return
            found = next((each for each in left if offer and holds(each, offer)), None)
            if offer and was_accepted and not found:
                found = min(left, key=lambda each: (each.path != offer.path, abs(line_of(each) - offer.first_line)))
            hunk = found or left[0]
            for label, names in (("related", Hunk.names), ("closely related", Hunk.changed_names)):
                if any(names(hunk) & names(each) for each in done):
                    counts.update([label, *[f"{kind} found {label}"] * bool(found)])

    def run_rename(self, commit: Commit, old: str, new: str, uses: list[Use]) -> None:
        self.check_out(commit)
        session, counts = self.session, self.counts

        def renamed(use: Use) -> str:
            lines = session.text(use.path).split("\n")
            found = list(re.finditer(rf"\b({old}|{new})\b", lines[use.line]))[use.index]
            lines[use.line] = lines[use.line][: found.start()] + new + lines[use.line][found.end() :]
            return "\n".join(lines)

        def declares(use: Use) -> bool:
            return bool(re.search(rf"{DECLARES}{old}\b", session.text(use.path).split("\n")[use.line]))

        def is_rewritten(offer: Offer) -> bool:
            same = (hunk for hunk in commit.hunks if hunk.path == offer.path)
            renames_it = offer.text.replace(new, old) == session.text(offer.path).replace(new, old)
            return renames_it and any(0 <= offer.first_line - hunk.start < len(hunk.old) for hunk in same)

        left = sorted(uses, key=lambda use: not declares(use))
        counts.update({"renames": 1, "stale uses": len(uses) - 1})
        use = left.pop(0)
        session.set_text(use.path, renamed(use))
        while left:
            offer = self.ask(use.path, use.line)
            meant = [each for each in left if offer and each.path == offer.path and renamed(each) == offer.text]
            if offer and not meant and is_rewritten(offer):
                session.accept(offer)
                continue
            if offer and not meant:
                counts["other offers"] += 1
                self.show("wrong", commit, offer)
                session.reject(offer)
                continue
            use = (meant or left)[0]
            left.remove(use)
            counts["stale uses offered"] += bool(offer)
            if not offer and self.options.verbose:
                print(f"missed {old} {new} {commit.id[:8]} {use.path}:{use.line + 1}", end="")
                print(session.text(use.path).split("\n")[use.line])
            session.accept(offer) if offer else session.set_text(use.path, renamed(use))


def renames_in(clone: Path, suffix: str) -> Iterator[tuple[Commit, str, str, list[Use]]]:
    """Of each commit, the substitution that it makes most often: 2 to 30 times, by a name that its files lacked."""
    for commit in commits(clone, suffix, "--regexp-ignore-case", "--grep=renam"):
        found = substitutions(commit)
        for (old, new), uses in sorted(found.items(), key=lambda each: -len(each[1]))[:1]:
            earlier = "".join(git(clone, "show", f"{commit.id}^:{path}") for path in {use.path for use in uses})
            if 2 <= len(uses) <= 30 and not re.search(rf"\b{new}\b", earlier):
                yield commit, old, new, uses


@contextmanager
def session_in(clone: Path, suffix: str, options: argparse.Namespace) -> Iterator[EditSession]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "project"
        git(clone, "clone", "--quiet", "--shared", "--no-checkout", ".", str(root))
        git(root, "sparse-checkout", "set", "--no-cone", f"*{suffix}", "*.h", ".gitignore", "!vendor/**")
        settings = {
            "model": options.model or str(root / "none.gguf"),
            "context": {"tokens": options.context_tokens, "libraries": False},
            "engine": {"disk_cache_mib": 0},
            "log": {"level": "off"},
        }
        with LspClient([options.program, "lsp", "--standalone"], root, settings) as client:
            yield EditSession(client, root)


def report(counts: Counter[str]) -> None:
    def row(label: str, part: int, whole: int) -> None:
        print(f"{label:<58}{part:>5} of {whole:<5}{100 * part / max(whole, 1):6.1f}%")

    print(f"{counts['cases']} cases from {counts['commits'] + counts['renames']} commits")
    if counts["renames"]:
        row("Stale uses that were offered", counts["stale uses offered"], counts["stale uses"])
        offers = counts["stale uses offered"] + counts["other offers"]
        return row("Offers that were such a use", counts["stale uses offered"], offers)
    for kinds in (["rules"], ["model"], ["rules", "model"]):
        total = Counter[str]()
        for key, count in counts.items():
            kind, _, rest = key.partition(" ")
            total[rest] += count if kind in kinds else 0
        print(" and ".join(kinds))
        row("  Offers that match the commit", total["matches"], total["offers"])
        row("  Found: hunks that have a name of an earlier one", total["found related"], counts["related"])
        row(
            "  Found: hunks that change a name that an earlier one did",
            total["found closely related"],
            counts["closely related"],
        )
        row("  Silent after the finished commit", counts["commits"] - total["noise"], counts["commits"])
    print(f"{counts['imports elsewhere']} of the matches are imports that the commit puts on another line")
    print(f"At most {counts['most tokens computed']} prompt tokens were computed for an offer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=["commits", "renames"])
    parser.add_argument("clones", nargs="+", help="such as ~/click:.py")
    parser.add_argument("--program", default="build/foretype")
    parser.add_argument("--model", help="without one, only the rules are measured")
    parser.add_argument("--context-tokens", type=int, default=512)
    parser.add_argument("--count", type=int, default=10, help="commits of each clone")
    parser.add_argument("--verbose", action="store_true", help="show each offer")
    options = parser.parse_args()
    counts = Counter[str]()
    for folder, _, suffix in (each.rpartition(":") for each in options.clones):
        clone = Path(folder)
        with session_in(clone, suffix, options) as session:
            replay = Replay(session, options, counts)
            if options.mode == "commits":
                for commit in itertools.islice(filter(is_small, commits(clone, suffix)), options.count):
                    replay.run_commit(commit)
            else:
                for rename in itertools.islice(renames_in(clone, suffix), options.count):
                    replay.run_rename(*rename)
    report(counts)


if __name__ == "__main__":
    main()
