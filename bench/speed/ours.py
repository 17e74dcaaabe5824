"""Runs foretype, through build/bench/speed_probe, and puts the physical limit beside each figure."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from engines import BUILD

from speed.rows import (
    DEEP_DECODE_TOKENS,
    PROMPT_TOKENS,
    SHORT_REPEATS,
    Runs,
    Sample,
    Subject,
    Work,
    random_tokens,
    seconds_to_multiply,
)


class Probe:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        about = self.receive()
        self.device: str = about["device"]
        self.vocabulary: int = about["vocabulary"]

    def receive(self) -> Any:
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            raise RuntimeError(f"speed_probe ended with status {self.process.wait()}")
        return json.loads(line)

    def ask(self, **request: object) -> Any:
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return self.receive()

    def job(self, prompt: str | list[int], tokens: int = 1, draft: bool = False, saved: int = 0) -> Any:
        return self.ask(prompt=prompt, tokens=tokens, draft=draft, saved=saved)

    def random_job(self, before: list[int], prompt_tokens: int, tokens: int = 1) -> Any:
        return self.job(before + random_tokens(self.vocabulary, prompt_tokens), tokens, saved=len(before))


@contextmanager
def open_probe(subject: Subject) -> Iterator[Probe]:
    command = [BUILD / "bench" / "speed_probe", subject.path, str(subject.threads), subject.states / "foretype"]
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Probe(process)


def seconds_to_first_token(subject: Subject, prompt: str) -> float:
    command = [str(BUILD / "foretype"), "generate", "--model", str(subject.path), "--threads", str(subject.threads)]
    command += ["--set", "engine.device=cpu", "--prompt-file", "-", "--max-tokens", "1"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        process.stdin.write(prompt.encode())
        process.stdin.close()
        if not process.stdout.read(1):
            raise RuntimeError(f"foretype generate wrote nothing, and ended with status {process.wait()}")
        return time.perf_counter() - started


def phases(probe: Probe, subject: Subject, work: Work, run: int) -> list[Sample]:
    """The time and the cost of each job in one run."""
    before = subject.deep_prompt(probe.vocabulary) if work in (Work.DEEP_ROWS, Work.DEEP_DECODE) else []
    probe.random_job(before, 16)  # Untimed: it wakes the threads, and brings the deep state into memory.
    match work:
        case Work.PREFILL | Work.ROWS | Work.DEEP_ROWS:
            repeats = subject.repeats * (1 if work == Work.PREFILL else SHORT_REPEATS)
            return [probe.random_job(before, PROMPT_TOKENS[work])["prefill"] for _ in range(repeats)]
        case Work.DECODE:
            return [probe.random_job([], 1, subject.decode_tokens + 1)["decode"] for _ in range(subject.repeats)]
        case Work.DEEP_DECODE:
            return [probe.random_job(before, 1, DEEP_DECODE_TOKENS + 1)["decode"]]
        case Work.MTP | Work.REWRITE:
            script = subject.continuation(run) if work == Work.MTP else subject.rewrite()
            result = probe.job(script.prompt, script.tokens, draft=True)
            script.check("foretype", result["text"])
            return [result["decode"]]
        case Work.START:
            prompt = subject.continuation(run).prompt
            return [{**probe.job(prompt)["prefill"], "seconds": seconds_to_first_token(subject, prompt)}]


def beside_limit(work: Work, jobs: list[Sample], machine: Sample) -> Sample:
    total = {key: sum(job[key] for job in jobs) for key in jobs[0]}
    reading = total["bytes"] / machine["bandwidth"]
    least = max(reading, seconds_to_multiply({**total, **machine}))
    value, limit = (time if work == Work.START else total["tokens"] / time for time in (total["seconds"], least))
    return {"value": value, "limit": limit, **total, **machine}


def foretype(subject: Subject, works: list[Work], runs: range) -> Runs:
    with open_probe(subject) as probe:
        for run in runs:
            machine = probe.ask()
            yield {work: beside_limit(work, phases(probe, subject, work, run), machine) for work in works}
