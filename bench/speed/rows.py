"""The rows of the table, and what every engine is asked to do for them."""

import random
from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Work(StrEnum):
    DECODE = "decode"
    MTP = "mtp"
    ROWS = "rows16"
    PREFILL = "prefill"
    REWRITE = "rewrite"
    DEEP_DECODE = "deep-decode"
    DEEP_ROWS = "deep-rows16"
    START = "start"


TITLES = {
    Work.DECODE: "Plain decode",
    Work.MTP: "MTP decode",
    Work.ROWS: "16 rows",
    Work.PREFILL: "Prefill, 512 tokens",
    Work.REWRITE: "Rewrite",
    Work.DEEP_DECODE: "Decode at {depth:,}",
    Work.DEEP_ROWS: "16 rows at {depth:,}",
    Work.START: "Start to first token",
}
MODELS = {
    "q4_k_m": "the 40-layer replica with --experts 128",
    "iq3_xxs": "the 40-layer replica with --mix iq3_xxs",
    "replica4": "the replica with --layers 4 --experts 32",
    "granite": "Granite 4.0 350m, in Q8_0",
}
PROMPT_TOKENS = {Work.ROWS: 16, Work.DEEP_ROWS: 16, Work.PREFILL: 512}
DEEP_DECODE_TOKENS = 32
# One pass is too short to time alone, so a run of 16 rows is the mean of so many.
SHORT_REPEATS = 3
TOKENS_A_LINE = 13  # Of a replica's cycle: twelve words and the line's end.


@dataclass(frozen=True)
class Row:
    work: Work
    model: str
    target: float  # Times llama.cpp's speed.

    @property
    def name(self) -> str:
        return f"{self.work}-{self.model}"


ROWS = [
    Row(Work.DECODE, "q4_k_m", 1.5),
    Row(Work.DECODE, "iq3_xxs", 1.5),
    Row(Work.MTP, "q4_k_m", 2.5),
    Row(Work.MTP, "iq3_xxs", 2),
    Row(Work.ROWS, "q4_k_m", 2),
    Row(Work.ROWS, "iq3_xxs", 2.2),
    Row(Work.PREFILL, "q4_k_m", 3.5),
    Row(Work.PREFILL, "iq3_xxs", 2),
    Row(Work.REWRITE, "q4_k_m", 3.3),
    Row(Work.DEEP_DECODE, "replica4", 2),
    Row(Work.DEEP_ROWS, "replica4", 2),
    Row(Work.PREFILL, "granite", 2.5),
    Row(Work.DECODE, "granite", 1.6),
    Row(Work.START, "q4_k_m", 4),
]

# Its "value" is in tokens a second, or in seconds for a start.
Sample = dict[str, float]
Figures = dict[Work, Sample]
# An engine that stays loaded. It does the next of the numbered runs whenever it is asked, and is idle in between.
Runs = Generator[Figures, None, None]
Contender = Callable[[range], Runs]


def speed(work: Work, value: float) -> float:
    """A figure in which more is better."""
    return 1 / value if work == Work.START else value


def seconds_to_multiply(sample: Sample) -> float:
    """At the rates of the product's instructions alone, or 0 on a processor without an int8 product."""
    if not sample["int8_rate"]:
        return 0
    of_bytes = sample["byte_multiply_adds"]
    return (sample["multiply_adds"] - of_bytes) / sample["int8_rate"] + of_bytes / sample["byte_rate"]


@dataclass(frozen=True)
class Script:
    """A prompt from a replica's cycle of lines, and the lines that must follow it."""

    prompt: str
    lines: list[str]

    @property
    def tokens(self) -> int:
        return len(self.lines) * TOKENS_A_LINE

    def check(self, engine: str, text: str) -> None:
        if text != "".join(self.lines):
            raise RuntimeError(f"{engine} left the replica's cycle; is the .txt file beside the model its own?")


@dataclass(frozen=True)
class Subject:
    """One model file, and the conditions that all engines share."""

    path: Path
    threads: int
    depth: int
    states: Path  # A folder for the state at that depth.

    @property
    def small(self) -> bool:
        """A small model can afford longer runs, and needs them."""
        return self.path.stat().st_size < 4e9

    @property
    def decode_tokens(self) -> int:
        return 64 if self.small else 16

    @property
    def repeats(self) -> int:
        return 2 if self.small else 1

    def cycle(self) -> list[str]:
        return self.path.with_suffix(".txt").read_text().splitlines(keepends=True)

    def continuation(self, run: int) -> Script:
        """One line, which gives nothing to copy from. Runs differ, since the text decides which drafts are right."""
        cycle = self.cycle()
        first = 6 * run % (len(cycle) - 6)
        return Script(cycle[first], cycle[first + 1 : first + 6])

    def rewrite(self, lines: int = 40) -> Script:
        """Lines 20 to 59 with every tenth swapped for a far one, and then line 19."""
        cycle = self.cycle()
        old = [cycle[line + 100 if line % 10 == 5 else line] for line in range(20, 60)]
        return Script("".join([*old, cycle[19]]), cycle[20 : 20 + lines])

    def deep_prompt(self, vocabulary: int) -> list[int]:
        return random.Random(0).choices(range(vocabulary), k=self.depth)


def random_tokens(vocabulary: int, count: int) -> list[int]:
    """Drawn as llama-bench draws them, so they reach as many experts. They are in no cache."""
    return random.choices(range(vocabulary), k=count)
