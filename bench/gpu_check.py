#!/usr/bin/env python3
"""Test and measure foretype's CUDA back end on this machine, from the folder that scripts/gpu-check packs.

It runs the op suite, makes a replica of the 35B, compares the card's log-probabilities with the CPU's, and times the
engine with the whole card and held to 12 GB. Steps run in order of worth, each with a deadline. The report
(gpu-check.md, gpu-check.json and gpu-check.log) is written after each, and the exit status is 1 if any went wrong.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from gpu_report import markdown
from gpu_steps import Json, StepFailed, Steps

PACK = Path(__file__).resolve().parent.parent
WHOLE, HELD = "whole card", "12 GB"
VRAM_MIB = {WHOLE: None, HELD: 12 * 10**9 // 2**20}
# The repository for keystrokes, from the standard library: enough to fill 262k tokens.
PACKAGES = ("email", "asyncio", "logging", "http", "xml", "unittest", "multiprocessing", "concurrent", "urllib")
EDITED_FILE = "email/feedparser.py"
REPLICA_BYTES = 23 * 10**9


@dataclass(frozen=True)
class Scale:
    device: str
    replica_flags: tuple[str, ...]
    prompt_characters: int
    answer_tokens: int
    depths: tuple[int, ...]
    editor_depths: tuple[int, ...]


FULL = Scale("cuda", (), 3000, 128, (8192, 65536, 131072, 262144), (131072, 8192, 65536, 262144))
REHEARSAL = Scale("cpu", ("--layers", "4", "--experts", "16"), 200, 8, (640,), (256,))


def find_cublas() -> Path | None:
    """The folder of a toolkit's cuBLAS, or of a wheel's, such as PyTorch brings."""
    toolkits = Path("/usr/local").glob("cuda*/lib64/libcublas.so.*")
    wheels = (file for folder in sys.path for file in Path(folder).glob("nvidia/*/lib/libcublas.so.*"))
    files = sorted([*toolkits, *wheels], key=lambda file: file.name.split(".")[2])
    return files[-1].parent if files else None


def compare(base: Json, other: Json) -> Json:
    """How far two answers of `foretype generate --json` differ, up to the first token in which they do."""
    shared, differences = [], []
    for position, (ours, theirs) in enumerate(zip(base["top_logprobs"], other["top_logprobs"], strict=False)):
        expected, actual = dict(ours), dict(theirs)
        both = expected.keys() & actual.keys()
        shared.append(len(both) / len(expected))
        differences += [abs(expected[token] - actual[token]) for token in both]
        if base["tokens"][position] != other["tokens"][position]:
            break
    return {
        "sameTokens": base["tokens"] == other["tokens"],
        "sharedTopTen": statistics.mean(shared),
        "meanDifference": statistics.mean(differences) if differences else None,
        "largestDifference": max(differences, default=None),
    }


class Check:
    def __init__(self, scale: Scale, work: Path, output: Path, seconds: float) -> None:
        self.scale, self.work, self.output = scale, work, output
        self.model = work / "replica.gguf"
        log = output / "gpu-check.log"
        log.write_text("")
        self.steps = Steps(time.monotonic() + seconds, log, self.write_report)
        self.report: Json = {
            "rehearsal": scale is REHEARSAL,
            "version": (PACK / "version.txt").read_text().splitlines(),
            "cores": os.cpu_count(),
            "steps": self.steps.outcomes,
            **{table: [] for table in ("agreement", "bench", "depths", "editor")},
        }
        # Only our programs get the packed libraries, which may be older than those that Python needs.
        cublas = find_cublas()
        self.report["cublas"] = cublas and str(cublas)
        folders = [PACK / "lib", os.environ.get("LD_LIBRARY_PATH"), cublas]
        libraries = shlex.quote(":".join(str(folder) for folder in folders if folder))
        for program in (PACK / "bin").iterdir():
            script = PACK / program.name
            script.write_text(f'#!/bin/sh\nLD_LIBRARY_PATH={libraries} exec {shlex.quote(str(program))} "$@"\n')
            script.chmod(0o755)

    def write_report(self) -> None:
        (self.output / "gpu-check.json").write_text(json.dumps(self.report, indent=1) + "\n")
        (self.output / "gpu-check.md").write_text(markdown(self.report))

    def settings(self, placement: str, **engine: object) -> dict[str, str]:
        """An environment in which foretype has these settings, and none of the user's."""
        engine = {"device": self.scale.device, "vram_mib": VRAM_MIB[placement], "disk_cache_mib": 0, **engine}
        lines = [f"model = {json.dumps(str(self.model), ensure_ascii=False)}", "[engine]"]
        lines += [f"{key} = {json.dumps(value)}" for key, value in engine.items() if value is not None]
        (self.work / "foretype").mkdir(exist_ok=True)
        (self.work / "foretype/config.toml").write_text("\n".join(lines) + "\n")
        return {**os.environ, "XDG_CONFIG_HOME": str(self.work), "XDG_CACHE_HOME": str(self.work / "cache")}

    def require_device(self, device: str) -> None:
        if not device.startswith(self.scale.device):
            raise StepFailed(f"the engine ran on {device}, so its figures are left out; gpu-check.log says why")

    def op_suite(self) -> None:
        with self.steps.step("op suite", 150) as step:
            if self.scale is REHEARSAL:
                step.run(PACK / "cuda_tests", "--gtest_list_tests")
                return
            results = self.work / "ops.json"
            step.run(PACK / "cuda_tests", f"--gtest_output=json:{results}", cwd=PACK)
            tests = [test for suite in json.loads(results.read_text())["testsuites"] for test in suite["testsuite"]]
            bad = [f"{t['classname']}.{t['name']}" for t in tests if "failures" in t or t["result"] != "COMPLETED"]
            self.report["opSuite"] = {"passed": len(tests) - len(bad), "notPassed": bad}
            if bad:
                raise StepFailed(f"{len(bad)} of {len(tests)} tests failed or were skipped")

    def make_inputs(self) -> bool:
        with self.steps.step("replica", 200) as step:
            for package in PACKAGES:
                source = Path(sysconfig.get_path("stdlib"), package)
                shutil.copytree(source, self.work / "code" / package, ignore=shutil.ignore_patterns("__pycache__"))
            prompt = (self.work / "code" / EDITED_FILE).read_text()[: self.scale.prompt_characters]
            (self.work / "prompt.txt").write_text(prompt)
            script, vocabulary = PACK / "bench/replica.py", PACK / "vocabulary.gguf"
            step.run(sys.executable, script, vocabulary, self.model, *self.scale.replica_flags)
        return step.problem is None

    def agreement(self) -> None:
        """Rounding alone moves a deep model's logits, so the yardstick is what another KV type does on the CPU."""
        command = [PACK / "foretype", "generate", "--json", "--prompt-file", self.work / "prompt.txt"]
        command += ["--max-tokens", str(self.scale.answer_tokens // 4)]
        with self.steps.step("log-probabilities, CPU", 60) as step:
            base = json.loads(step.run(*command, env=self.settings(WHOLE, device="cpu")))
            noise = compare(base, json.loads(step.run(*command, env=self.settings(WHOLE, device="cpu", kv="f16"))))
            self.report["agreement"].append({"placement": "CPU, f16 KV", **noise})
        if step.problem:
            return
        for placement in VRAM_MIB:
            with self.steps.step(f"log-probabilities, {placement}", 40) as step:
                answer = json.loads(step.run(*command, env=self.settings(placement)))
                self.require_device(answer["device"])
                row = compare(base, answer)
                self.report["agreement"].append({"placement": placement, **row})
                if not row["sameTokens"] or row["meanDifference"] > 3 * noise["meanDifference"]:
                    raise StepFailed("other tokens than the CPU's, or over three times the yardstick's difference")

    def bench(self, placement: str) -> None:
        with self.steps.step(f"foretype bench, {placement}", 30) as step:
            row = json.loads(step.run(PACK / "foretype", "bench", "--json", env=self.settings(placement)))
            self.require_device(row["backEnd"])
            self.report["bench"].append({"placement": placement, **row})

    def depths(self, placement: str, draft: str) -> None:
        with self.steps.step(f"depths, {placement}, drafts {draft}", 70) as step:
            command = [PACK / "gpu_depths", self.model, self.scale.device, VRAM_MIB[placement] or "all", draft]
            for row in step.json_lines(*command, self.scale.answer_tokens, *self.scale.depths, env=dict(os.environ)):
                self.require_device(row["device"])
                self.report["depths"].append({"placement": placement, "draft": draft, **row})

    def editor(self, placement: str, depth: int) -> None:
        with self.steps.step(f"editor, {placement}, {depth} tokens", 70) as step:
            command = [sys.executable, PACK / "bench/keystrokes.py", self.work / "code", EDITED_FILE]
            command += ["--foretype", PACK / "foretype", self.model, "--context", str(depth)]
            for row in step.json_lines(*command, env=self.settings(placement)):
                self.require_device(row["device"])
                self.report["editor"].append({"placement": placement, "depth": depth, **row})

    def run(self) -> None:
        if self.scale is FULL:
            with self.steps.step("card", 20) as step:
                query = "--query-gpu=name,memory.total,driver_version"
                self.report["card"] = step.run("nvidia-smi", query, "--format=csv,noheader").strip()
            if step.problem:
                return
        with ThreadPoolExecutor() as pool:  # One needs the card and the other a core, and neither is timed.
            made = pool.submit(self.make_inputs)
            self.op_suite()
        if not made.result():
            return
        self.agreement()
        for placement in VRAM_MIB:
            self.bench(placement)
        for placement, draft in ((WHOLE, "off"), (HELD, "auto"), (WHOLE, "auto"), (HELD, "off")):
            self.depths(placement, draft)
        for depth in self.scale.editor_depths:
            for placement in VRAM_MIB:
                self.editor(placement, depth)


def main() -> None:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--report", type=Path, default=Path(), metavar="FOLDER", help="default: the current one")
    parser.add_argument("--seconds", type=float, default=460, help="for all steps together (default: 460)")
    parser.add_argument(
        "--rehearse", action="store_true", help="try the folder itself: on the CPU, with a tiny replica"
    )
    args = parser.parse_args()

    args.report.mkdir(parents=True, exist_ok=True)
    # The replica is written faster to memory than to a disk, and is read from memory either way.
    in_memory = shutil.disk_usage("/dev/shm").free > REPLICA_BYTES
    with tempfile.TemporaryDirectory(dir="/dev/shm" if in_memory else None) as work:
        check = Check(REHEARSAL if args.rehearse else FULL, Path(work), args.report, args.seconds)
        check.run()
    check.write_report()
    print("\n" + markdown(check.report))
    sys.exit(any(outcome["problem"] for outcome in check.steps.outcomes))


if __name__ == "__main__":
    main()
