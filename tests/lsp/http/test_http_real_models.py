"""The openai package against the real engine: the starter model for text, and a tiny hybrid for the cache."""

import json
import subprocess

import pytest
from http_port import said

GREEDY = {"model": "any", "temperature": 0}


@pytest.fixture
def starter(serve, foretype_binary, starter_model):
    return serve("engine.draft=copy", model=starter_model, program=foretype_binary)


@pytest.fixture
def hybrid(serve, foretype_binary):
    return serve(program=foretype_binary)


def computed(reply):
    return reply.usage.prompt_tokens - reply.usage.prompt_tokens_details.cached_tokens


def test_the_starter_chats_and_a_follow_up_computes_only_the_new_turn(starter, starter_model):
    client = starter.client()
    assert [(model.id, model.max_model_len) for model in client.models.list()] == [(starter_model.stem, 8192)]

    messages = [{"role": "system", "content": "Answer in one sentence."}, *said("What is the capital of France?")]
    reply = client.chat.completions.create(messages=messages, max_tokens=40, **GREEDY)
    answer = reply.choices[0].message.content
    assert "Paris" in answer
    assert (reply.model, reply.choices[0].finish_reason) == (starter_model.stem, "stop")

    with client.chat.completions.stream(messages=messages, stream_options={"include_usage": True}, **GREEDY) as stream:
        streamed = stream.get_final_completion()
    assert streamed.choices[0].message.content == answer
    assert streamed.usage.total_tokens == reply.usage.total_tokens

    messages += [{"role": "assistant", "content": answer}, *said("And of Italy?")]
    follow_up = client.chat.completions.create(messages=messages, max_tokens=16, **GREEDY)
    assert "Rome" in follow_up.choices[0].message.content
    assert follow_up.usage.prompt_tokens_details.cached_tokens >= reply.usage.total_tokens


def test_the_starter_completes_as_the_command_does(starter, foretype_binary, starter_model, tmp_path):
    prompt = "def add(a, b):\n    return a + b\n\n\ndef subtract(a, b):\n   "
    (tmp_path / "prompt").write_text(prompt)
    client = starter.client()
    reply = client.completions.create(prompt=prompt, logprobs=0, **GREEDY)
    options = ["--prompt-file", tmp_path / "prompt", "--max-tokens=16", "--json", "--model", starter_model]
    expected = json.loads(subprocess.check_output([foretype_binary, "generate", "--threads=1", *options]))

    (choice,) = reply.choices
    assert choice.text.startswith(" return a - b\n")
    assert (choice.text, choice.finish_reason) == (expected["text"], "length")
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (len(expected["prompt_tokens"]), 16)
    assert choice.logprobs.token_logprobs == pytest.approx([top[0][1] for top in expected["top_logprobs"]], abs=1e-3)

    prediction = {"prediction": {"type": "content", "content": choice.text}}
    drafted = client.completions.create(prompt=expected["prompt_tokens"], extra_body=prediction, **GREEDY)
    assert drafted.choices[0].text == choice.text
    assert drafted.foretype["stats"]["acceptedTokens"] > reply.foretype["stats"]["acceptedTokens"]

    healed = client.completions.create(prompt=prompt + " retu", suffix="\n", max_tokens=3, **GREEDY)
    assert healed.choices[0].text.startswith("rn ")
    assert "cannot fill in the middle" in healed.warning


def test_a_base_model_completes_but_does_not_chat(serve, foretype_binary, tiny_model, tmp_path):
    (tmp_path / "base.gguf").write_bytes(tiny_model.read_bytes().replace(b"tiny qwen35moe", b"base qwen35moe"))
    port = serve(model=tmp_path / "base.gguf", program=foretype_binary)
    refused = port.call("/v1/chat/completions", {"messages": said("a"), "stream": True})
    assert (refused.status, "set chat.model" in refused.json["error"]["message"]) == (400, True)
    assert port.complete().status == 200


def test_sampling_follows_its_parameters(hybrid):
    def sampled(**fields):
        return hybrid.complete(return_token_ids=True, ignore_eos=True, **fields).json["choices"][0]["token_ids"]

    assert sampled(temperature=2, seed=1) == sampled(temperature=2, seed=1) != sampled(temperature=2, seed=2)
    assert sampled(temperature=None) != sampled(temperature=None)
    assert sampled(temperature=2, min_p=1) == sampled(temperature=0) != sampled(temperature=0, presence_penalty=-2)
    assert sampled(temperature=2, top_k=1) == sampled(temperature=2, top_p=0.001) == sampled(temperature=0)


def test_a_key_costs_a_hybrid_a_few_tokens(hybrid):
    client = hybrid.client()
    lines = "".join(f"value_{n} = {n}\n" for n in range(20))

    def cost(typed):
        return computed(client.completions.create(prompt=lines + typed, suffix=lines, max_tokens=2, **GREEDY))

    cold = cost("")
    assert max(map(cost, ["x", "xy", "xy(", "xy", "xy\n", "xy\nz"])) <= 2
    # The anchor has moved, so the suffix is computed again, but not the lines above the old one.
    assert cold * 0.5 < cost("x\n" * 8) < cold * 0.7


def test_a_hybrid_resumes_at_the_nearest_joint(hybrid):
    def cached(tokens, **fields):
        return hybrid.complete(tokens, max_tokens=0, **fields).json["usage"]["prompt_tokens_details"]["cached_tokens"]

    tokens = [n % 251 for n in range(1400)]
    assert cached(tokens) == 0
    assert cached(tokens[:-2]) == 1398
    assert cached([*tokens[:1300], 7, 7, *tokens[1300:]]) == 1280
    assert cached([*tokens[:1200], 7, 7]) == 1024
    assert cached(tokens[1:200], foretype={"joints": [0, 50, 50]}) == 0
    assert cached([*tokens[1:100], 7]) == 50

    def chat(question):
        messages = [{"role": "system", "content": "x" * 100}, *said(question * 80)]
        return hybrid.client().chat.completions.create(messages=messages, max_tokens=1, **GREEDY)

    assert computed(chat("y")) > computed(chat("z")) + 100


def test_drafting_changes_no_token(serve, foretype_binary):
    def written(draft):
        port = serve(f"engine.draft={draft}", program=foretype_binary)
        reply = port.complete("def counter(self):", max_tokens=24, ignore_eos=True, return_token_ids=True).json
        assert port.end()
        return reply["choices"][0]["token_ids"], reply["foretype"]["stats"]["draftedTokens"] > 0

    tokens, drafted = written("off")
    assert (len(tokens), drafted) == (24, False)
    assert written("mtp") == (tokens, True)


def test_the_engine_is_driven_by_tokens(hybrid):
    def written(**fields):
        (choice,) = hybrid.complete([1, 2, 3], max_tokens=4, return_token_ids=True, **fields).json["choices"]
        return choice["token_ids"], choice["finish_reason"]

    tokens, _ = written()
    assert written(stop_token_ids=[tokens[0]]) == ([], "stop")
    assert tokens[0] not in written(foretype={"banned_tokens": [tokens[0]]})[0]
    assert written(foretype={"healing": list(b"XYZ")})[0][:3] == list(b"XYZ")

    own = {"progress": True, "likely_output": tokens, "priority": "background"}
    stream = hybrid.complete([1, 2, 3], max_tokens=4, stream=True, logprobs=0, return_token_ids=True, foretype=own)
    *chunks, last, done = stream.events
    assert (chunks[0]["foretype"], chunks[0]["choices"][0]["text"]) == ({"warm_tokens": 3}, "")
    choices = [chunk["choices"][0] for chunk in chunks]
    assert [token for choice in choices for token in choice["token_ids"]] == tokens
    assert all(len(choice["token_ids"]) == len(choice["logprobs"]["token_logprobs"]) for choice in choices)
    assert (last["foretype"]["stats"]["generatedTokens"], done) == (4, "[DONE]")
