"""`foretype bench` reports every figure. What the figures are is not a test's business."""

import json


def test_json_holds_a_positive_number_for_each_figure(foretype, goldens):
    result = json.loads(foretype("bench", "--json", "--model", goldens / "qwen35moe/model.gguf").stdout)
    assert result.pop("model")
    assert result.pop("backEnd").startswith("cpu (")
    rates = {"prefillTokensPerSecond", "decodeTokensPerSecond", "memoryBytesPerSecond"}
    assert set(result) == rates | {"loadMs", "keyMs", "bandwidthShare"}
    assert all(value > 0 for value in result.values())
