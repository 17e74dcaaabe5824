"""`foretype bench --typing`, over a model that writes what it is told to."""

import json

import pytest

BODY = "total = amount\n    total *= rate\n    return total"


@pytest.fixture
def program(scripted_server):
    return scripted_server


@pytest.fixture
def bench(foretype, goldens, tmp_path, script):
    (tmp_path / "tax.py").write_text(f"def with_tax(amount, rate):\n    {BODY}\n", newline="\r\n")
    script.say(BODY + "\n")
    flags = ["--model", goldens / "granite/model.gguf", "--set", "context.tokens=1024"]
    return lambda *more, **options: foretype("bench", "--typing", *flags, *more, **options)


def test_a_model_that_knows_the_body_saves_all_keys_but_one(bench, tmp_path):
    before = (tmp_path / "tax.py").read_bytes()
    report = json.loads(bench("--json").stdout)
    for form in (report, report["by_word"], report["auto_paired"]):
        assert (form["characters"], form["looks"], form["wholly_right"], form["wrong_per_character"]) == (41, 1, 1, 0)
        assert form["keys_saved"] == pytest.approx(40 / 41)
    assert (tmp_path / "tax.py").read_bytes() == before


def test_compares_with_another_setting(bench):
    said = bench("--by-line-only", "--against", "completion.disabled_paths=*.py").stdout
    assert "Points of keys saved over completion.disabled_paths=*.py: 97.6" in said
    assert "--against cannot change" in bench("--against", "threads=1", code=2).stderr


def test_says_when_there_is_nothing_to_type(bench, tmp_path):
    (tmp_path / "tax.py").write_text("RATE = 2\n")
    assert "no function of 3 to 10 lines" in bench(code=1).stderr
