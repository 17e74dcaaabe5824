"""Says how a peer meets foretype on some rows. Only one peer is loaded at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from speed import peers
from speed.peers import LLAMA
from speed.rows import Contender, Work
from speed.trials import Trials

PLAIN_WORKS = (Work.ROWS, Work.PREFILL, Work.DECODE)
DEEP_WORKS = (Work.DEEP_ROWS, Work.DEEP_DECODE)
SERVER_WORKS = (Work.MTP, Work.START, Work.REWRITE)
LLAMA_PLAIN = f"{LLAMA} without drafts"


@dataclass(frozen=True)
class Duel:
    flags: str
    contender: Contender
    # For each of our works: the name that the comparison goes by, and the peer's work.
    against: dict[Work, tuple[str, Work]]


@dataclass(frozen=True)
class Planner:
    trials: Trials
    runs: int
    # Flags that need no trial: llama-bench's, and those that llama-server gets on top for some work.
    known_bench_flags: str | None
    known_server_flags: dict[Work, str | None]

    def plans(self, works: list[Work]) -> list[Callable[[], Iterator[Duel]]]:
        """Each runs the trials that it needs, and may fail alone."""
        plans: list[Callable[[], Iterator[Duel]]] = [partial(self.plain_duels, works)]
        if deep := [work for work in DEEP_WORKS if work in works]:
            plans.append(partial(self.deep_duels, deep))
        if self.trials.peer.name == LLAMA:
            plans += [partial(self.server_duels, work) for work in SERVER_WORKS if work in works]
        return plans

    def bench_flags(self, works: list[Work]) -> dict[Work, str]:
        if self.known_bench_flags is None:
            return self.trials.bench_flags(works)
        return dict.fromkeys(works, self.known_bench_flags)

    def plain_duels(self, works: list[Work]) -> Iterator[Duel]:
        peer, subject = self.trials.peer, self.trials.subject
        against = {work: (peer.name, work) for work in PLAIN_WORKS if work in works}
        if Work.MTP in works and peer.name == LLAMA:
            against[Work.MTP] = (LLAMA_PLAIN, Work.DECODE)
        best = self.bench_flags(list(dict.fromkeys(theirs for _, theirs in against.values())))
        for flags in dict.fromkeys(best.values()):
            shared = [work for work in best if best[work] == flags]
            contender = partial(peers.plain, peer, subject, flags, shared)
            yield Duel(flags, contender, {work: pair for work, pair in against.items() if pair[1] in shared})

    def deep_duels(self, works: list[Work]) -> Iterator[Duel]:
        """A quantised cache needs flash attention, and a server that saves checkpoints would split the 16 rows."""
        peer, subject = self.trials.peer, self.trials.subject
        flags = self.bench_flags([Work.DECODE])[Work.DECODE].replace("-fa off", "").replace("-fa 0", "")
        flags = f"{flags} {peers.QUANTISED_KV}"
        if peer.name == LLAMA:
            flags = f"{peers.for_server(flags)} -ctxcp 0"
            yield Duel(flags, partial(peers.deep, peer, subject, flags), {work: (LLAMA, work) for work in works})
        elif Work.DEEP_DECODE in works:
            against = {Work.DEEP_DECODE: (peer.name, Work.DEEP_DECODE)}
            yield Duel(flags, partial(peers.deep_once, peer, subject, flags), against)

    def server_duels(self, work: Work) -> Iterator[Duel]:
        peer, subject = self.trials.peer, self.trials.subject
        # Checking drafts is a batch of a few rows.
        base = peers.for_server("" if work == Work.START else self.bench_flags([Work.ROWS])[Work.ROWS])
        known = self.known_server_flags[work]
        flags = f"{base} {self.trials.server_flags(work, base) if known is None else known}"
        if work == Work.START:
            contender = partial(peers.start, peer, subject, flags)
        else:
            scripts = [subject.continuation(run) if work == Work.MTP else subject.rewrite() for run in range(self.runs)]
            contender = partial(peers.drafting, peer, subject, flags, work, scripts)
        yield Duel(flags, contender, {work: (LLAMA, work)})
