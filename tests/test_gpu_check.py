"""bench/gpu_check.py must survive bad steps, and print no false figure."""

import importlib
import json
from pathlib import Path

import pytest

ROW = {"prefillRate": 9000, "jumpMs": 50, "keyMs": 4, "decodeRate": 321, "drafted": 0, "accepted": 0}


@pytest.fixture
def gpu_check(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "bench")
    return importlib.import_module("gpu_check")


@pytest.fixture
def check_with(gpu_check, tmp_path, monkeypatch):
    """A check whose `gpu_depths` prints a row for each device, at growing depths, and then runs a shell command."""

    def make(devices, then, seconds):
        rows = [{"depth": 8192 << i, "device": device, **ROW} for i, device in enumerate(devices)]
        program = tmp_path / "bin/gpu_depths"
        program.parent.mkdir()
        program.write_text("#!/bin/sh\n" + "".join(f"echo '{json.dumps(row)}'\n" for row in rows) + then)
        program.chmod(0o755)
        (tmp_path / "version.txt").write_text("test\n")
        monkeypatch.setattr(gpu_check, "PACK", tmp_path)
        return gpu_check.Check(gpu_check.FULL, tmp_path, tmp_path, seconds)

    return make


def test_figures_from_after_a_fall_back_to_the_cpu_are_refused(check_with, tmp_path):
    check_with(["cuda:0", "cpu (AVX2)"], "", 60).depths("12 GB", "off")
    report = json.loads((tmp_path / "gpu-check.json").read_text())
    assert [row["depth"] for row in report["depths"]] == [8192]
    assert "ran on cpu" in report["steps"][0]["problem"]


def test_a_step_that_hangs_keeps_its_rows_and_later_steps_are_named(check_with, tmp_path):
    check = check_with(["cuda:0"], "sleep 600 & wait", 2)
    check.depths("12 GB", "off")
    check.bench("12 GB")
    text = (tmp_path / "gpu-check.md").read_text()
    assert "| 12 GB | 8,192 | 321 | - | - |" in text
    assert "stopped at its deadline" in text
    assert "no time was left" in text


def test_answers_are_compared_only_while_their_prompts_are_the_same(gpu_check):
    base = {"tokens": [1, 2, 3], "top_logprobs": [[[1, -1], [5, -2]], [[2, -1], [4, -2]], [[3, 0], [6, -9]]]}
    other = {"tokens": [1, 4, 6], "top_logprobs": [[[1, -1], [7, -2]], [[4, -1], [2, -1.5]], [[6, 0], [3, -9]]]}
    expected = {"sameTokens": False, "sharedTopTen": 0.75, "meanDifference": 0.5, "largestDifference": 1}
    assert gpu_check.compare(base, other) == expected
