"""`foretype generate`, on a tiny hybrid model."""

import json
import math

import pytest

FIRST_PADDING_TOKEN = 314  # The model has logits for these rows, but they are never sampled.


@pytest.fixture
def generate(foretype, goldens, tmp_path):
    def run(*flags, prompt="def area(width, height):", code=0):
        (tmp_path / "prompt").write_bytes(prompt.encode())
        model = goldens / "qwen35moe/model.gguf"
        done = foretype("generate", "--model", model, "--prompt-file", "prompt", "--max-tokens", 12, *flags, code=code)
        return json.loads(done.stdout) if "--json" in flags else done

    return run


def test_json_describes_the_greedy_text(generate):
    result = generate("--json")
    assert set(result) == {"text", "prompt_tokens", "tokens", "top_logprobs", "device", "stats"}
    assert result["text"] == generate().stdout
    assert len(result["tokens"]) == result["stats"]["generatedTokens"] == 12
    assert len(result["prompt_tokens"]) == result["stats"]["promptTokens"] == result["stats"]["computedTokens"]
    for token, best in zip(result["tokens"], result["top_logprobs"], strict=True):
        logprobs = [logprob for _, logprob in best]
        assert len(best) == 10
        assert token == next(candidate for candidate, _ in best if candidate < FIRST_PADDING_TOKEN)
        assert logprobs == sorted(logprobs, reverse=True)
        assert 0 < sum(map(math.exp, logprobs)) <= 1


def test_threads_and_drafting_change_no_bit(generate):
    plain = generate("--json", "--threads", 1, "--set", "engine.draft=off")
    drafted = generate("--json", "--threads", 2, "--set", "engine.draft=mtp")
    assert plain["top_logprobs"] == drafted["top_logprobs"]
    assert plain["stats"]["draftedTokens"] == 0 < drafted["stats"]["draftedTokens"]


def test_sampling_follows_the_seed_and_the_limits(generate):
    def sample(*flags):
        return generate("--json", "--temperature", 2, *flags)["tokens"]

    assert sample("--seed", 1) == sample("--seed", 1) != sample("--seed", 2)
    assert sample("--top-k", 1) == sample("--top-p", 0.0001) == generate("--json")["tokens"]


def test_a_control_token_is_text_unless_asked_for(generate):
    assert len(generate("--json", prompt="<|im_start|>")["prompt_tokens"]) > 1
    assert len(generate("--json", "--special", prompt="<|im_start|>")["prompt_tokens"]) == 1


def test_no_tokens_only_reads_the_prompt(generate):
    result = generate("--json", "--max-tokens", 0)
    assert (result["text"], result["tokens"], result["top_logprobs"]) == ("", [], [])


def test_prompts_that_will_not_do(generate):
    assert "empty" in generate(prompt="", code=1).stderr
    assert "shorten the prompt" in generate(prompt="1 " * 300_000, code=1).stderr
    assert "cannot read gone" in generate("--prompt-file", "gone", code=1).stderr
    assert "cannot read ." in generate("--prompt-file", ".", code=1).stderr
