"""`foretype bench --quality` on a repository with one line that can be hidden."""

import json

import pytest


@pytest.fixture
def bench(foretype, goldens, tmp_path):
    (tmp_path / "tax.py").write_text("def with_tax(amount, rate):\n    return amount * rate\n")
    (tmp_path / "main.py").write_text(
        "from tax import with_tax\n\n\ndef bill(amount):\n    total = with_tax(amount, 20)\n    return total\n"
    )
    model = goldens / "qwen35moe/model.gguf"
    return lambda *flags, **options: foretype("bench", "--quality", "--model", model, *flags, **options)


def test_reports_recall_at_each_size_and_a_score_for_each_prompt(bench):
    report = json.loads(bench("--scored-tokens", 512, "--json").stdout)
    recall = [(row["context_tokens"], row["holes"], row["foretype"]) for row in report["recall"]]
    assert recall == [(2048, 1, 1), (8192, 1, 1), (32768, 1, 1), (131072, 1, 1)]
    scores = {row["prompt"]: row["log_likelihood"] for row in report["scores"]}
    assert list(scores) == ["full context", "small frame", "file alone", "full, psm order"]
    assert all(len(figures) == 1 and figures[0] < 0 for figures in scores.values())


def test_says_which_size_is_beyond_the_model(bench):
    done = bench("--scored-tokens", 32768)
    assert "32768 tokens are beyond this model" in done.stderr
    assert "at most 3840 tokens" in done.stdout


def test_refuses_to_measure_nothing(bench):
    assert "nothing to measure" in bench("--recall-holes", 0, "--scored-holes", 0, code=2).stderr
