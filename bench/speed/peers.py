"""Runs llama.cpp and ik_llama.cpp: llama-bench where it can do the work, and otherwise llama-server."""

import re
import shlex
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from engines import LlamaServer, serve

from speed.rows import DEEP_DECODE_TOKENS, PROMPT_TOKENS, SHORT_REPEATS, Runs, Script, Subject, Work, random_tokens

LLAMA, IK = "llama.cpp", "ik_llama.cpp"
QUANTISED_KV = "-ctk q8_0 -ctv q8_0"


@dataclass(frozen=True)
class Peer:
    name: str
    folder: Path

    def server(self, subject: Subject, flags: str, *more: str) -> AbstractContextManager[LlamaServer]:
        return serve(self.folder, subject.path, str(subject.threads), *flags.split(), *more)


def for_server(bench_flags: str) -> str:
    """llama-server spells one flag differently, and has two habits that only slow it here."""
    return bench_flags.replace("--repack 0", "--no-repack").replace("--repack 1", "--repack") + " -fit off -cram 0"


@contextmanager
def bench_process(peer: Peer, subject: Subject, *flags: str) -> Iterator[subprocess.Popen[str]]:
    command = [str(peer.folder / "llama-bench"), "-m", str(subject.path), "-o", "json", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        except EOFError:
            status = process.wait()
            raise RuntimeError(
                f"llama-bench ended with status {status}; to see why, run {shlex.join(command)}"
            ) from None
        finally:
            process.kill()


def seconds_of_next_test(process: subprocess.Popen[str]) -> float:
    assert process.stdout
    for line in process.stdout:
        if '"samples_ns"' in line:
            return statistics.mean(map(int, re.findall(r"\d+", line))) / 1e9
    raise EOFError


def plain(peer: Peer, subject: Subject, flags: str, works: list[Work], runs: range) -> Runs:
    """One llama-bench does all runs, and is stopped between them. A run begins with a test whose time is not used,
    so that is the one that the stop falls into."""
    prompts = [Work.ROWS] * SHORT_REPEATS * (Work.ROWS in works) + [Work.PREFILL] * (Work.PREFILL in works)
    tests = [(work, PROMPT_TOKENS[work]) for work in prompts]
    sizes = [64 if subject.small else 16, *(tokens for _, tokens in tests)]
    if Work.DECODE in works:
        tests.append((Work.DECODE, subject.decode_tokens))
    options = ["-p", ",".join(map(str, sizes)), "-n", str(subject.decode_tokens if Work.DECODE in works else 0)]
    options += ["-r", str(subject.repeats), "-t", ",".join(str(subject.threads) for _ in runs)]
    # Its warm-up would be a whole second prefill, and gains next to nothing on one this slow.
    if peer.name == LLAMA and Work.PREFILL in works and not subject.small:
        options.append("--no-warmup")
    with bench_process(peer, subject, *options, *flags.split()) as process:
        for _ in runs:
            process.send_signal(signal.SIGCONT)
            seconds_of_next_test(process)
            rates = [(work, tokens / seconds_of_next_test(process)) for work, tokens in tests]
            process.send_signal(signal.SIGSTOP)
            yield {work: {"value": statistics.harmonic_mean(r for w, r in rates if w == work)} for work in works}


def drafting(peer: Peer, subject: Subject, flags: str, work: Work, scripts: list[Script], runs: range) -> Runs:
    # ngram-mod remembers every text that its server wrote, and would know the answer from the second run on.
    for stretch in [[run] for run in runs] if "ngram-mod" in flags else [list(runs)]:
        with peer.server(subject, flags) as server:
            for run in stretch:
                written = server.generate(scripts[run].prompt, scripts[run].tokens, cached=True)
                scripts[run].check(peer.name, written.text)
                yield {work: {"value": written.decode_rate, "drafted": written.drafted, "accepted": written.accepted}}


def deep(peer: Peer, subject: Subject, flags: str, runs: range) -> Runs:
    """The long prompt is computed once for each model file and build, and then restored from a saved slot."""
    stamps = (int(path.stat().st_mtime) for path in (subject.path, peer.folder / "llama-server"))
    slot = {"filename": f"{subject.path.stem}-{subject.depth}-{'-'.join(map(str, stamps))}.slot"}
    with peer.server(subject, flags, "-c", str(subject.depth + 256), "--slot-save-path", str(subject.states)) as server:
        vocabulary = server.call("/v1/models")["data"][0]["meta"]["n_vocab"]
        before = subject.deep_prompt(vocabulary)
        if not (subject.states / slot["filename"]).exists():
            server.generate(before, 1)
            server.call("/slots/0?action=save", slot)

        def rates(added: int, tokens: int) -> tuple[float, float]:
            server.call("/slots/0?action=restore", slot)
            written = server.generate(before + random_tokens(vocabulary, added), tokens, cached=True)
            if written.prompt_tokens != added:
                raise RuntimeError(f"llama-server did not resume from {slot['filename']}; delete that file")
            return written.prefill_rate, written.decode_rate

        rows = PROMPT_TOKENS[Work.DEEP_ROWS]
        for _ in runs:
            decode = rates(rows, DEEP_DECODE_TOKENS + 1)[1]
            prefill = statistics.harmonic_mean(rates(rows, 1)[0] for _ in range(subject.repeats * SHORT_REPEATS))
            yield {Work.DEEP_ROWS: {"value": prefill}, Work.DEEP_DECODE: {"value": decode}}


def deep_once(peer: Peer, subject: Subject, flags: str, runs: range) -> Runs:
    """ik's llama-bench cannot keep a state, nor time a batch after one. So it decodes once, as long as all runs."""
    for run in runs:
        if run > 0:
            yield {}
            continue
        tokens = DEEP_DECODE_TOKENS * len(runs)
        options = ["-p", "0", "-n", "0", "-gp", f"{subject.depth},{tokens}", "-r", "1", "-t", str(subject.threads)]
        with bench_process(peer, subject, *options, *flags.split()) as process:
            seconds = seconds_of_next_test(process)
        yield {Work.DEEP_DECODE: {"value": tokens / seconds}}


def start(peer: Peer, subject: Subject, flags: str, runs: range) -> Runs:
    for run in runs:
        prompt = subject.continuation(run).prompt
        started = time.perf_counter()
        with peer.server(subject, flags) as server:
            server.generate(prompt, 1)
            seconds = time.perf_counter() - started
        yield {Work.START: {"value": seconds}}
