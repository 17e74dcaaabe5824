#!/usr/bin/env python3
"""Measures foretype on the CPU beside llama.cpp and ik_llama.cpp, and prints the table of docs/figures.md.

It runs the rows whose model is given, and merges each comparison into OUTPUT as it ends. Beside that JSON file it
writes the table as .md and a chart as .svg. With no model it only makes those again; with no peer it times foretype
alone. A replica needs its .txt file beside it.

A ratio is of medians, over runs that alternate between foretype and one peer. A peer's flags come from a trial, which
OUTPUT keeps for later commands. Plain rows use random tokens and no drafts. The state at the depth is kept in STATES.

Run it on an idle machine. Other work slows the peers far more than foretype, so a row that met any gets no verdict.

The limit is max(bytes / bandwidth, multiply-adds / int8 rate), with the rates measured before each of foretype's runs:
  bytes          passes x (dense weights + head + KV of the context) + the experts that each pass was routed to
  multiply-adds  rows x (dense weights + one token's experts + 2 x attention width x context) + logit rows x head
The int8 rate is that of the product's own instructions, which is lower for weights of a whole byte and for attention.
Rows include rejected drafts. Making drafts and updating the recurrent state count as free; the last layer counts in
full, though a prefill may skip some of it.
"""

import argparse
import signal
import sys
import time
from datetime import UTC, datetime
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from engines import BUILD
from speed.duels import SERVER_WORKS, Duel, Planner
from speed.ours import foretype, open_probe
from speed.peers import IK, LLAMA, Peer
from speed.report import markdown
from speed.results import Results
from speed.rows import MODELS, ROWS, Contender, Row, Subject, Work
from speed.trials import Trials
from speed.turns import seconds_of_other_work, take_turns

OURS = "foretype"


def parse_arguments() -> argparse.Namespace:
    epilog = "rows:\n  " + "\n  ".join(row.name for row in ROWS)
    parser = argparse.ArgumentParser(description=__doc__, epilog=epilog, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--llama", type=Path, metavar="FOLDER", help="holds llama.cpp's llama-bench and llama-server")
    parser.add_argument("--ik", type=Path, metavar="FOLDER", help="holds ik_llama.cpp's llama-bench")
    for model, meaning in MODELS.items():
        parser.add_argument(f"--{model}", type=Path, metavar="GGUF", help=meaning)
    parser.add_argument("--rows", nargs="+", default=["*"], metavar="PATTERN", help="such as 'prefill-*'")
    parser.add_argument("--runs", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--threads", type=int, default=2, help="default: %(default)s")
    parser.add_argument("--depth", type=int, default=32768, help="default: %(default)s")
    parser.add_argument("--output", type=Path, default=BUILD / "speed.json", help="default: build/speed.json")
    parser.add_argument("--states", type=Path, default=BUILD / "speed-states", help="default: build/speed-states")
    parser.add_argument("--json", action="store_true", help="print JSON in place of Markdown")
    parser.add_argument("--new-trials", action="store_true", help="forget the trials of the given models")
    known = parser.add_argument_group("known best flags, which skip a trial; write them as --llama-flags='-fa off'")
    known.add_argument("--llama-flags", metavar="FLAGS", help="as llama-bench spells them")
    known.add_argument("--ik-flags", metavar="FLAGS")
    for work in SERVER_WORKS:
        known.add_argument(f"--{work}-flags", metavar="FLAGS", help="llama-server's, for those rows")
    args = parser.parse_args()

    for pattern in args.rows:
        if not any(fnmatch(row.name, pattern) for row in ROWS):
            parser.error(f"no row matches {pattern}; --help lists them")
    if min(args.runs, args.threads, args.depth) < 1:
        parser.error("--runs, --threads and --depth must be at least 1")
    needed = [getattr(args, model) for model in MODELS]
    needed += [args.llama and args.llama / "llama-server", args.ik and args.ik / "llama-bench"]
    if missing := [str(path) for path in needed if path and not path.is_file()]:
        parser.error(f"there is no file {', '.join(missing)}")
    return args


class Session:
    """The chosen rows of one model file."""

    def __init__(self, args: argparse.Namespace, results: Results, rows: list[Row]) -> None:
        self.args, self.results = args, results
        self.rows = {row.work: row for row in rows}
        self.subject = Subject(getattr(args, rows[0].model), args.threads, args.depth, args.states)
        with open_probe(self.subject) as probe:
            self.device = probe.device

    def keep(self, work: Work, name: str, **comparison: object) -> None:
        when = datetime.now(UTC).isoformat(timespec="seconds")
        about = {"file": self.subject.path.name, "device": self.device, "depth": self.subject.depth, "time": when}
        self.results.rows.setdefault(self.rows[work].name, {})[name] = {**about, **comparison}

    def run_alone(self) -> None:
        contender: Contender = partial(foretype, self.subject, list(self.rows))
        runs = take_turns(self.subject.path, {OURS: contender}, self.args.runs)[OURS]
        for work in self.rows:
            self.results.rows.pop(self.rows[work].name, None)
            self.keep(work, "alone", ours=[run[work] for run in runs])

    def run_duel(self, peer: Peer, duel: Duel) -> None:
        contender: Contender = partial(foretype, self.subject, list(duel.against))
        started, other_work = time.monotonic(), seconds_of_other_work()
        runs = take_turns(self.subject.path, {OURS: contender, peer.name: duel.contender}, self.args.runs)
        other_cores = (seconds_of_other_work() - other_work) / (time.monotonic() - started)
        for work, (name, their_work) in duel.against.items():
            ours, theirs = [run[work] for run in runs[OURS]], [run[their_work] for run in runs[peer.name] if run]
            self.keep(work, name, flags=" ".join(duel.flags.split()), other_cores=other_cores, ours=ours, theirs=theirs)

    def run_against(self, peer: Peer, bench_flags: str | None) -> bool:
        """Says whether all went well. One failure does not cost the other rows."""
        scores = self.results.trials.setdefault(self.subject.path.name, {}).setdefault(peer.name, {})
        server_flags = {work: getattr(self.args, f"{work}_flags") for work in SERVER_WORKS}
        planner = Planner(Trials(peer, self.subject, scores), self.args.runs, bench_flags, server_flags)
        well = True
        for plan in planner.plans(list(self.rows)):
            try:
                for duel in plan():
                    self.results.save()
                    self.run_duel(peer, duel)
                    self.results.save()
            except (RuntimeError, OSError) as error:
                print(f"speed_table: {error}", file=sys.stderr)
                well = False
        return well


def main() -> None:
    args = parse_arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # Otherwise a stopped peer would stay in memory.
    results = Results(args.output)
    args.states.mkdir(parents=True, exist_ok=True)
    given = [(LLAMA, args.llama, args.llama_flags), (IK, args.ik, args.ik_flags)]
    peers = [(Peer(name, folder), flags) for name, folder, flags in given if folder]
    chosen = [row for row in ROWS if any(fnmatch(row.name, pattern) for pattern in args.rows)]
    well = True
    for model in MODELS:
        rows = [row for row in chosen if row.model == model]
        if not rows or not getattr(args, model):
            continue
        session = Session(args, results, rows)
        if args.new_trials:
            results.trials.pop(session.subject.path.name, None)
        if not peers:
            session.run_alone()
        for peer, flags in peers:
            well &= session.run_against(peer, flags)
        results.save()
    if not results.rows:
        sys.exit(f"speed_table: {args.output} holds no row; name a model that has one of the chosen rows")
    results.save()
    print(results.as_json() if args.json else markdown(results.rows), end="")
    sys.exit(0 if well else 1)


if __name__ == "__main__":
    main()
