"""Finds a peer's best flags for each kind of work, by one short run of each candidate."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from speed import peers
from speed.peers import IK, LLAMA, Peer
from speed.rows import Runs, Script, Subject, Work, speed
from speed.turns import take_turns

# The first is the base. Each of the others changes one thing, and all changes that gain enough are then combined.
BENCH_FLAGS = {
    LLAMA: ["", "-fa off", "--repack 0", "-lm none", "-ub 256"],
    IK: ["", "-fa 0", "-rtr 1", "-fmoe 0", "-muge 1", "-ub 256"],
}
LEAST_GAIN = 1.03
# Of these, the fastest is taken.
SERVER_FLAGS = {
    Work.MTP: [f"--spec-type draft-mtp --spec-draft-n-max {drafts}" for drafts in (1, 2, 3, 4)],
    Work.REWRITE: [
        "--spec-type draft-mtp",
        "--spec-type ngram-mod",
        "--spec-type ngram-simple --spec-ngram-simple-size-n 4 --spec-ngram-simple-size-m 32",
        "--spec-type draft-mtp,ngram-simple --spec-ngram-simple-size-n 4 --spec-ngram-simple-size-m 16",
        "--spec-type draft-mtp,ngram-mod",
    ],
    Work.START: ["", "--no-warmup", "--no-repack", "--no-repack --no-warmup"],
}
REWRITTEN_LINES = 10  # One period of the changes.

# For each kind of work, what each candidate scored. One that failed is left out.
Scores = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Trials:
    peer: Peer
    subject: Subject
    scores: Scores  # Those of earlier commands; new ones are added.

    def try_each(self, works: list[Work], candidates: list[str], contender: Callable[[str, range], Runs]) -> None:
        found: Scores = {work: {} for work in works}
        for flags in candidates:
            name = f"trial of {self.peer.name} {flags}".strip()
            try:
                figures = take_turns(self.subject.path, {name: partial(contender, flags)}, 1)[name][0]
            except (RuntimeError, OSError) as error:
                if flags == candidates[0]:
                    raise
                print(f"{name}: {error}", file=sys.stderr)
                continue
            for work in works:
                found[work][flags] = figures[work]["value"]
        self.scores.update(found)

    def bench_flags(self, works: list[Work]) -> dict[Work, str]:
        if new := [work for work in works if work not in self.scores]:
            candidates = BENCH_FLAGS[self.peer.name]
            self.try_each(new, candidates, lambda flags, runs: peers.plain(self.peer, self.subject, flags, new, runs))
        return {work: gainful_changes(self.scores[work]) for work in works}

    def server_flags(self, work: Work, base: str) -> str:
        def contender(flags: str, runs: range) -> Runs:
            if work == Work.START:
                return peers.start(self.peer, self.subject, f"{base} {flags}", runs)
            script: Script = self.subject.continuation(0) if work == Work.MTP else self.subject.rewrite(REWRITTEN_LINES)
            return peers.drafting(self.peer, self.subject, f"{base} {flags}", work, [script], runs)

        if work not in self.scores:
            self.try_each([work], SERVER_FLAGS[work], contender)
        return max(self.scores[work], key=lambda flags: speed(work, self.scores[work][flags]))


def gainful_changes(rates: dict[str, float]) -> str:
    return " ".join(flags for flags, rate in rates.items() if rate > LEAST_GAIN * rates[""])
