"""bench/speed_table.py must not flatter foretype, nor lose the rows of an earlier command."""

import importlib
from pathlib import Path
from xml.etree import ElementTree

import pytest


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "bench")
    return lambda name: importlib.import_module(f"speed.{name}")


def comparison(ours, theirs, limit=100):
    costs = {"limit": limit, "bytes": 3e9, "bandwidth": 3e10, "multiply_adds": 3e9, "int8_rate": 3e11}
    costs |= {"byte_multiply_adds": 0, "byte_rate": 2e11}
    return {"depth": 32768, "ours": [{"value": v, **costs} for v in ours], "theirs": [{"value": v} for v in theirs]}


def test_drafting_is_judged_against_the_better_of_the_peers_two_ways(load):
    drafting, plain = comparison([30, 90, 24], [10, 9, 11]), comparison([30] * 3, [15, 1, 16])
    (line,) = load("report").table({"mtp-q4_k_m": {"llama.cpp": drafting, "llama.cpp without drafts": plain}})
    assert (line.llama.value, line.llama.ratio, line.verdict) == (15, 2, "under target")


def test_a_shorter_start_is_the_faster(load):
    (line,) = load("report").table({"start-q4_k_m": {"llama.cpp": comparison([0.5], [4], limit=0.125)}})
    assert (line.llama.ratio, line.share_of_limit, line.verdict) == (8, 0.25, "met")


def test_a_row_is_not_met_while_ik_is_ahead(load):
    row = {"llama.cpp": comparison([20], [10]), "ik_llama.cpp": comparison([20], [25])}
    assert load("report").table({"decode-q4_k_m": row})[0].verdict == "behind ik"


def test_a_row_from_a_busy_machine_is_not_met(load):
    row = {"llama.cpp": {**comparison([20], [2]), "other_cores": 1.0}}
    assert load("report").table({"decode-q4_k_m": row})[0].verdict == "busy machine"


@pytest.mark.parametrize(("multiply_adds", "of_bytes", "limit"), [(1e9, 0, 160), (1e11, 0, 32), (1e11, 6e10, 20)])
def test_the_limit_is_the_slower_of_reading_and_multiplying(load, multiply_adds, of_bytes, limit):
    job = {"tokens": 16, "seconds": 2, "bytes": 3e9, "multiply_adds": multiply_adds, "byte_multiply_adds": of_bytes}
    sample = load("ours").beside_limit(
        load("rows").Work.ROWS, [job, job], {"bandwidth": 3e10, "int8_rate": 2e11, "byte_rate": 1e11}
    )
    assert (sample["value"], sample["limit"]) == (8, pytest.approx(limit))


def test_a_later_command_keeps_the_other_rows(load, tmp_path):
    for name in ("prefill-granite", "decode-q4_k_m"):
        results = load("results").Results(tmp_path / "speed.json")
        results.rows[name] = {"llama.cpp": comparison([20], [8])}
        results.save()
    assert (tmp_path / "speed.md").read_text().count("| 20.0 | 8.0 (1 run) | 2.50 |") == 2
    assert list(ElementTree.parse(tmp_path / "speed.svg").getroot().itertext()).count("2.50×") == 2


@pytest.mark.parametrize(("fits", "loads"), [(True, 2), (False, 6)])
def test_engines_alternate_and_stay_loaded_only_while_the_file_fits(load, monkeypatch, fits, loads):
    events = []

    def contender(name):
        def runs(numbers):
            events.append("load")
            try:
                for number in numbers:
                    events.append(f"{name}{number}")
                    yield {}
            finally:
                events.append("unload")

        return runs

    monkeypatch.setattr(load("turns"), "fits_in_cache", lambda _: fits)
    load("turns").take_turns(Path(__file__), {name: contender(name) for name in "ab"}, 3)
    assert [event for event in events if "load" not in event] == ["a0", "b0", "a1", "b1", "a2", "b2"]
    assert events.count("load") == events.count("unload") == loads
