"""The requests that third-party clients send, with the fields of their replies that they read."""

import pytest
from http_port import said

SHOWN_TIMINGS = [
    f"timings/{phase}_{figure}"
    for phase in ("prompt", "predicted")
    for figure in ("n", "ms", "per_token_ms", "per_second")
]
CHUNKS = [{"text": "def area(w, h):\n    return w * h\n", "time": [12, 34], "filename": "shapes.py"}]


def as_llama_vim(port, above, typed, below="\n", **more):
    fields = {
        "id_slot": 0,
        "input_prefix": above,
        "input_suffix": below,
        "input_extra": [],
        "prompt": typed,
        "n_predict": 128,
        "stop": [],
        "n_indent": len(typed) - len(typed.lstrip()),
        "top_k": 40,
        "top_p": 0.9,
        "samplers": ["top_k", "top_p", "infill"],
        "stream": False,
        "cache_prompt": True,
        "t_max_prompt_ms": 500,
        "t_max_predict_ms": 600_000,
        "response_fields": ["content", *SHOWN_TIMINGS, "truncated", "tokens_cached"],
        "model": "",
    }
    return port.call("/infill", fields | more, Authorization="Bearer ")


def warm_as_llama_vim(port, chunks):
    limits = {"n_predict": 0, "t_max_prompt_ms": 1, "t_max_predict_ms": 1, "temperature": 0.0, "samplers": []}
    return as_llama_vim(port, "", "", "", input_extra=chunks, response_fields=[""], **limits)


def test_llama_vim_gets_the_block_at_its_cursor_and_the_figures_that_it_shows(serve, script):
    script.say("nter\n    more()\nless()")
    port = serve("completion.order=tail")
    assert warm_as_llama_vim(port, CHUNKS).json == {}
    answer = as_llama_vim(port, "\ufeffdef f():\r\n", "    cou", "\r\nend\r\n", input_extra=CHUNKS)
    assert b'"content":"nter\\n    more()"' in answer.body  # It looks for this spelling before it parses.
    assert answer.json.keys() == {"content", *SHOWN_TIMINGS, "truncated", "tokens_cached"}
    assert all(isinstance(answer.json[name], int | float) for name in SHOWN_TIMINGS)
    head = "<|repo_name|>project\n<|file_sep|>shapes.py\ndef area(w, h):\n    return w * h\n"
    frame = "<|file_sep|>file\n<|fim_prefix|><|fim_suffix|>\nend\n<|fim_middle|>def f():\n    cou"
    assert script.logged("prompt") == [head, head + frame]


def test_llama_vscode_gets_the_whole_reply_or_a_stream(port, script):
    script.say("1 + 2<|file_sep|>more")
    fields = {"input_prefix": "\n", "input_suffix": "\n\n", "prompt": "x = ", "n_cmpl": 3, "top_k": 40, "top_p": 0.99}
    reply = port.call("/infill", fields).json
    assert (reply["content"], reply["stop_type"], reply["truncated"]) == ("1 + 2", "eos", False)
    assert (reply["generation_settings"]["n_ctx"], reply["generation_settings"]["temperature"]) == (4096, 0)
    assert reply["timings"]["prompt_n"] + reply["timings"]["cache_n"] == reply["tokens_evaluated"]

    *pieces, last = port.call("/infill", fields | {"stream": True, "stop": ["2"]}).events
    assert ("".join(piece["content"] for piece in pieces), {piece["stop"] for piece in pieces}) == ("1 + ", {False})
    assert (last["stop"], last["stop_type"], last["stopping_word"]) == (True, "word", "2")
    assert port.call("/infill", fields | {"n_predict": 2}).json["stop_type"] == "limit"


def test_a_bad_infill_request_names_its_parameter(port, script):
    for name, value, parameter in [
        ("input_prefix", None, "input_prefix"),
        ("input_suffix", [1], "input_suffix"),
        ("input_extra", {"text": "a"}, "input_extra"),
        ("input_extra", [{"filename": "a"}], "input_extra[0].text"),
        ("input_extra", [{"text": ""}] * 1025, "input_extra"),
        ("n_indent", -1, "n_indent"),
        ("t_max_predict_ms", "soon", "t_max_predict_ms"),
        ("response_fields", [1], "response_fields"),
        ("grammar", "root ::= x", "grammar"),
    ]:
        answer = as_llama_vim(port, "a\n", "b", **{name: value})
        assert (answer.status, answer.json["error"]["param"]) == (400, parameter)
    assert script.logged("prompt") == []


def test_llama_vim_warms_a_chat_without_an_answer(port, script):
    script.say("Yes.")
    reply = port.call("/v1/chat/completions", {"messages": said("a"), "n_predict": 0, "samplers": []}).json
    assert reply["usage"]["completion_tokens"] == 0


def test_a_key_in_llama_vim_costs_a_hybrid_a_few_tokens(serve, foretype_binary):
    port = serve("completion.order=tail", program=foretype_binary)
    lines = [f"v{n} = {n}\n" for n in range(300)]

    def cost(row, typed, **more):
        above, below = "".join(lines[row - 256 : row]), "\n" + "".join(lines[:64])
        return as_llama_vim(port, above, typed, below, input_extra=CHUNKS, n_predict=2, **more).json["timings/prompt_n"]

    assert cost(280, "", t_max_prompt_ms=None) > 1000
    assert max(cost(280, typed) for typed in ["v", "v2", "v28", "v2"]) <= 2
    assert max(cost(row, "") for row in range(281, 290)) <= len(lines[290])


@pytest.mark.parametrize("markers", ["<|fim_{}|>", "<fim_{}>"])
def test_zed_and_continue_spell_the_markers_of_the_model_that_they_expect(serve, script, markers):
    script.say("1<|fim_pad|>junk")
    port = serve("completion.order=psm")
    prefix, suffix, middle = map(markers.format, ["prefix", "suffix", "middle"])
    prompt, stop = f"{prefix}x = {suffix}\ny{middle}", ["<|endoftext|>", prefix, middle, suffix]

    reply = port.call("/v1/completions", {"model": "qwen", "prompt": prompt, "max_tokens": 64, "stop": stop}).json
    assert (reply["choices"][0]["text"], reply["choices"][0]["finish_reason"]) == ("1", "stop")
    assert reply["usage"]["prompt_tokens"] <= 3 + len("x = \ny")

    stop += ["<|repo_name|>", "<|file_sep|>", "<|im_start|>", "<|im_end|>", "/src/", "#- coding: utf-8", "```"]
    streamed = {"prompt": prompt, "max_tokens": 2048, "temperature": 0.01, "stop": stop, "stream": True}
    *pieces, _ = port.call("/v1/completions", streamed).events
    assert "".join(piece["choices"][0]["text"] for piece in pieces) == "1"


def test_tools_on_offer_get_an_answer_in_text(port, script):
    script.say("Hello.")
    tools = [{"type": "function", "function": {"name": "get_time", "parameters": {"type": "object"}}}]
    create = port.client().chat.completions.create
    reply = create(model="any", messages=said("Hello"), tools=tools)
    assert (reply.choices[0].message.content, "calls no tools" in reply.warning) == ("Hello.", True)

    call = {"id": "1", "type": "function", "function": {"name": "get_time", "arguments": "{}"}}
    earlier = [{"role": "assistant", "content": None, "tool_calls": [call]}, {"role": "tool", "content": "noon"}]
    create(model="any", messages=[*said("When?"), *earlier], tools=tools, tool_choice="auto")
    assert "get_time({})<|im_end|>\n<|im_start|>user\nThe tool returned:\nnoon" in script.logged("prompt")[-1]

    for choice in ["required", {"type": "function", "function": {"name": "get_time"}}]:
        answer = port.call("/v1/chat/completions", {"messages": said("a"), "tools": tools, "tool_choice": choice})
        assert (answer.status, answer.json["error"]["param"]) == (400, "tool_choice")
