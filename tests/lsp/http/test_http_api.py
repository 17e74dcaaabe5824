"""What a request asks of a scripted model, and what the openai package makes of the reply."""

import shutil
import struct

import openai
import pytest
from http_port import said

NO_THOUGHTS = "<|im_start|>assistant\n<think>\n\n</think>\n\n"


def test_a_stream_has_the_text_then_the_reason_then_the_usage(port, script):
    script.say("μs → 😀 done")
    chunks = list(
        port.client(strict=False).completions.create(
            model="any", prompt="abc", max_tokens=99, stream=True, stream_options={"include_usage": True}
        )
    )
    *pieces, last, usage = chunks
    assert [piece.choices[0].text for piece in pieces][:5] == list("μs → ")
    assert "".join(piece.choices[0].text for piece in pieces) == "μs → 😀 done"
    assert {(piece.choices[0].finish_reason, piece.usage) for piece in pieces} == {(None, None)}
    assert last.choices[0].finish_reason == "stop"
    assert (usage.choices, usage.usage.prompt_tokens) == ([], 3)
    assert usage.usage.total_tokens == 3 + usage.usage.completion_tokens > 3
    assert len({chunk.id for chunk in chunks}) == 1


def test_a_token_is_sent_before_the_next_is_written(port, script):
    script.say("x" * 4000, ms_per_token=100)
    with port.client().chat.completions.create(model="any", messages=said("hi"), stream=True) as stream:
        assert [(delta := next(stream).choices[0].delta).role, delta.content] == ["assistant", ""]
        assert next(stream).choices[0].delta.content == "x"


def test_output_ends_at_a_limit_or_a_stop_string(port, script):
    def written(prompt="a", **fields):
        (choice,) = port.complete(prompt, **fields).json["choices"]
        return choice["text"], choice["finish_reason"]

    script.say("0123456789" * 3)
    assert written() == ("0123456789012345", "length")
    assert written(max_tokens=0) == ("", "length")
    assert written(max_tokens=9, max_completion_tokens=2) == ("01", "length")
    assert written(max_tokens=-1) == ("0123456789" * 3, "stop")
    assert written(stop="45") == ("0123", "stop")
    assert written(stop=["46", "789"]) == ("0123456", "stop")
    assert written(stop="23", max_tokens=3) == ("012", "length")
    assert written([1] * 4093, max_tokens=-1) == ("012", "length")
    assert port.complete([1] * 4096).refusal == (400, "context_length_exceeded")

    script.say("0<|endoftext|>1")
    assert written() == ("0", "stop")
    assert written(ignore_eos=True) == ("0<|endoftext|>1", "stop")
    script.say("0<|file_sep|>1")
    assert written(suffix="") == ("0", "stop")
    script.say("é")
    assert written(max_tokens=9) == ("é", "stop")
    script.say("😀")
    assert written(max_tokens=1) == ("\ufffd", "length")


@pytest.mark.parametrize(
    ("order", "prompt"),
    [
        ("tail", "<|fim_prefix|><|fim_suffix|>\nb<|fim_middle|>a\ncou"),
        ("psm", "<|fim_prefix|>a\n<|fim_suffix|>\nb<|fim_middle|>cou"),
    ],
)
def test_a_suffix_asks_for_the_middle(serve, script, order, prompt):
    script.say("nter<|file_sep|>more")
    client = serve(f"completion.order={order}").client()
    for start, line_end in [("", "\n"), ("\ufeff", "\r\n")]:
        reply = client.completions.create(model="any", prompt=f"{start}a{line_end}cou", suffix=f"{line_end}b")
        assert reply.choices[0].text == "nter"
    assert script.logged("prompt") == [prompt] * 2


def test_text_stays_text_except_in_a_raw_prompt(port):
    def size(path, **fields):
        return port.call(path, fields).json["usage"]["prompt_tokens"]

    marker, harmless = "<|im_end|>", "(|im_end|>"
    assert size("/v1/completions", prompt=marker) == 1 < size("/v1/completions", prompt=harmless)
    for path, fields in [
        ("/v1/completions", lambda text: {"prompt": text, "parse_special": False}),
        ("/v1/completions", lambda text: {"prompt": text, "suffix": ""}),
        ("/v1/completions", lambda text: {"prompt": text, "suffix": text}),
        ("/v1/chat/completions", lambda text: {"messages": [{"role": "assistant", "content": text}, *said(text)]}),
    ]:
        assert size(path, **fields(marker)) == size(path, **fields(harmless))


def test_messages_become_turns(port, script):
    script.say("Yes.")
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "One"}, {"type": "text", "text": "Two"}]},
        {"role": "assistant", "content": "Three"},
        {"role": "user", "content": "Four"},
        {"role": "assistant", "content": "Fi"},
    ]
    (choice,) = port.client().chat.completions.create(model="any", messages=messages, logprobs=True).choices
    assert script.logged("prompt") == [
        "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nOne\nTwo<|im_end|>\n"
        f"{NO_THOUGHTS}Three<|im_end|>\n<|im_start|>user\nFour<|im_end|>\n{NO_THOUGHTS}Fi"
    ]
    assert choice.message.content == "Yes."
    assert bytes(byte for token in choice.logprobs.content for byte in token.bytes) == b"Yes."


def test_thoughts_arrive_apart(serve, script):
    script.set(replies=[{"when": "<think>\n", "say": "Hm.</think>\n\nYes."}, {"when": "</think>\n\n", "say": "No."}])
    create = serve("chat.thinking=true").client().chat.completions.create

    def answer(**fields):
        message = create(model="any", messages=said("hi"), stop=["H"], **fields).choices[0].message
        return message.model_extra.get("reasoning_content"), message.content

    assert answer() == answer(reasoning_effort="low") == ("Hm.", "Yes.")
    off = {"chat_template_kwargs": {"enable_thinking": False}}
    assert answer(reasoning_effort="none") == answer(extra_body=off) == (None, "No.")
    deltas = [chunk.choices[0].delta for chunk in create(model="any", messages=said("hi"), stream=True)]
    assert "".join(delta.model_extra.get("reasoning_content", "") for delta in deltas) == "Hm."
    assert "".join(delta.content or "" for delta in deltas) == "Yes."


def test_a_bad_request_names_its_parameter(port, script):
    picture = [{"type": "image_url", "image_url": {"url": "data:,"}}]
    for path, fields, parameter in [
        *(
            ("/v1/completions", {"prompt": "a", name: value}, name)
            for name, values in {
                "prompt": [None, 5, ["a", "b"], [-1], [1.5], [2**40]],
                "max_tokens": ["9", -2],
                "temperature": [-1, 3],
                "top_p": [2],
                "stream": ["yes"],
                "stop": [5, ["a"] * 17, "a" * 1025],
                "n": [2],
                "best_of": [2],
                "echo": [True],
                "logprobs": [2],
                "logit_bias": [{"1": 5}],
                "min_p": [2],
                "presence_penalty": [3],
                "repetition_penalty": [0],
                "repeat_penalty": ["1"],
            }.items()
            for value in values
        ),
        ("/v1/completions", {"prompt": [1], "suffix": "a"}, "suffix"),
        ("/v1/completions", {"prompt": [1] * 40, "foretype": {"joints": list(range(33))}}, "foretype.joints"),
        ("/v1/completions", {"prompt": [1], "foretype": {"priority": "first"}}, "foretype.priority"),
        ("/v1/chat/completions", {"messages": []}, "messages"),
        ("/v1/chat/completions", {"messages": [{"role": "robot", "content": "a"}]}, "messages[0].role"),
        ("/v1/chat/completions", {"messages": said(picture)}, "messages[0].content[0].type"),
        ("/v1/chat/completions", {"messages": said("a"), "top_logprobs": 2}, "top_logprobs"),
        (
            "/v1/chat/completions",
            {"messages": said("a"), "response_format": {"type": "json_object"}},
            "response_format",
        ),
    ]:
        answer = port.call(path, fields)
        assert (answer.status, answer.json["error"]["param"]) == (400, parameter), fields
        assert parameter in answer.json["error"]["message"]

    for fields in [{"prompt": ""}, {"prompt": [320]}, {"stop_token_ids": [320]}, {"foretype": {"joints": [2]}}]:
        assert port.complete(**fields, stream=True).refusal == (400, "invalid_request")
    for body in [b"", b"{", b"[]", b'{"prompt": "\xff"}', b"[" * 100_000, b'{"prompt": "a", "seed": 1e999}']:
        assert port.call("/v1/completions", body).status == 400
    assert script.logged("prompt") == []

    neutral = {"n": 1, "frequency_penalty": 0.0, "logit_bias": {}, "tools": [], "stop": None, "unknown": 1}
    assert port.complete(["a\ud800"], **neutral).status == 200
    assert script.logged("prompt") == ["a\ufffd"]


def test_a_failure_is_an_error_even_within_a_stream(port, script):
    script.say("ab", error="it broke; mend it")
    with pytest.raises(openai.InternalServerError, match="it broke; mend it"):
        port.client().completions.create(model="any", prompt="a")
    with pytest.raises(openai.APIError, match="it broke; mend it"):
        list(port.client().chat.completions.create(model="any", messages=said("a"), stream=True))
    *pieces, last = port.complete(stream=True).events
    assert ([piece["choices"][0]["text"] for piece in pieces], last["error"]["code"]) == (["a", "b"], "engine_failed")


def test_models_are_described_and_a_second_one_loads_when_it_is_called(serve, script, tiny_model, tmp_path):
    first = shutil.copy(tiny_model, tmp_path / "my model+é.gguf")
    port = serve(f"chat.model={tiny_model}", model=first)
    models = port.client().models
    completion, chat = models.list()
    assert (completion.id, completion.owned_by, completion.max_model_len) == ("my model+é", "foretype", 4096)
    assert (completion.foretype["architecture"], completion.foretype["vocabulary"]) == ("qwen35moe", 320)
    assert models.retrieve(completion.id) == completion
    with pytest.raises(openai.NotFoundError):
        models.retrieve("another")
    assert (chat.id, chat.model_extra, script.logged("load")) == ("chat", {}, [str(first)])

    assert models.retrieve("chat").max_model_len == 4096
    assert script.logged("load") == [str(first), str(tiny_model)]
    assert [port.complete(model=name).json["model"] for name in ["gpt-4", "chat"]] == ["my model+é", "model"]
    assert port.client().chat.completions.create(model="gpt-4", messages=said("a")).model == "model"


def test_the_tokenizer_file_is_enough_to_tokenize(serve, starter_model, tmp_path):
    whole = serve(model=starter_model)
    file = whole.call(f"/v1/tokenizer?model={starter_model.stem}").body
    assert struct.unpack_from("<4sIQ", file) == (b"GGUF", 3, 0)
    text = "def μs(counter):\n    return 12345"
    usage = whole.complete(text).json["usage"]
    assert whole.end()
    (tmp_path / "tokenizer.gguf").write_bytes(file)
    assert serve(model=tmp_path / "tokenizer.gguf").complete(text).json["usage"] == usage
