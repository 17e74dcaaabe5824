#!/usr/bin/env python3
"""Counts how many of the made-up secrets in secret_samples/ are masked, and what is masked in real repositories."""

import argparse
import random
import re
import string
import subprocess
import tempfile
import tomllib
import uuid
from collections import Counter, defaultdict
from pathlib import Path

from engines import BUILD

ALPHABETS = {
    "b62": string.ascii_letters + string.digits,
    "b64": string.ascii_letters + string.digits + "+/",
    "hex": "0123456789abcdef",
    "upper": string.ascii_uppercase + "234567",
    "digits": string.digits,
}
WORDS = ["winter", "falcon", "maple", "river", "copper", "tango", "orbit", "walnut"]
# It ends every file, so one in which it is not found was never read.
CANARY = "ghp_" + "Canary" * 6


def drawn(template: str, rng: random.Random) -> str:
    def fill(match: re.Match[str]) -> str:
        if match[1] == "uuid":
            return str(uuid.UUID(int=rng.getrandbits(128)))
        if match[1] == "password":
            first, second = rng.sample(WORDS, 2)
            year = rng.randrange(1980, 2030)
            return rng.choice(
                [f"{first.title()}{year}!", f"{first}{second}", f"{first}-{second}-{year}", f"{first}{year}"]
            )
        return "".join(rng.choices(ALPHABETS[match[1]], k=int(match[2])))

    return re.sub(r"\{(b62|b64|hex|upper|digits|uuid|password)(?::(\d+))?\}", fill, template)


def masked_in(folder: Path) -> tuple[dict[str, list[str]], str]:
    """The masked values of each file, and a line that says how much was read."""
    done = subprocess.run([BUILD / "bench" / "list_secrets", folder], capture_output=True, check=True)
    values = defaultdict(list)
    for line in done.stdout.decode(errors="replace").split("\n"):
        if match := re.match(r"(.*?):\d+\t(.*?)\t", line):
            values[match[1]].append(match[2])
    return values, done.stderr.decode().strip()


def is_caught(text: str, secret: str, values: list[str]) -> bool:
    """Every random part must be gone. A fixed prefix, or a key's armour, may stay."""
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, " ")
    return not any(part in text for part in re.findall(r"[\w+/-]{8}", secret))


def measure_catch(sample_file: Path, draws: int) -> None:
    samples = tomllib.loads(sample_file.read_text())["sample"]
    rng = random.Random(1)
    tally: Counter[tuple[str, bool]] = Counter()
    missed: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        cases = {}
        for number, sample in enumerate(samples * draws):
            parts = [(part, drawn(part, rng)) for part in re.split(r"(\{\w+(?::\d+)?\})", sample["secret"])]
            path = Path(folder, str(number), sample["file"])
            path.parent.mkdir(parents=True)
            path.write_text(sample["text"].replace("§", "".join(value for _, value in parts)) + f"\n\n{CANARY}\n")
            cases[path] = sample, " ".join(value for part, value in parts if part != value)
        values, _ = masked_in(Path(folder))
        for path, (sample, random_parts) in cases.items():
            found = values[str(path.relative_to(folder))]
            caught = not found or is_caught(path.read_text(), random_parts, found)
            tally[sample["kind"], caught] += 1
            if not caught:
                missed[sample["file"], next(line.strip() for line in sample["text"].split("\n") if "§" in line)] += 1
    for (file, line), count in missed.items():
        print(f"missed in {count} of {draws} draws: {file}: {line}")
    print(f"\n{sample_file.stem}\n\n| Kind | Samples | Caught |\n|---|---|---|")
    for kind in sorted({kind for kind, _ in tally}):
        total = tally[kind, True] + tally[kind, False]
        print(f"| {kind} | {total // draws} | {tally[kind, True] / total:.0%} |")
    print(f"| All | {len(samples)} | {sum(n for (_, caught), n in tally.items() if caught) / tally.total():.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="*")
    parser.add_argument("--draws", type=int, default=10, help="of a value for each sample")
    args = parser.parse_args()
    for sample_file in sorted(Path(__file__).with_name("secret_samples").glob("*.toml")):
        measure_catch(sample_file, args.draws)
    for repository in args.repositories:
        values, summary = masked_in(repository)
        print(f"{repository.name}: {sum(map(len, values.values()))} values in {len(values)} of {summary}")


if __name__ == "__main__":
    main()
