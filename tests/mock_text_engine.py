"""Stand-ins for Ollama and LM Studio, which take and give only text, over the model that recites.

Ollama's follows the source of 0.24.0. LM Studio's follows its documentation; where that is silent, it does what suits
a client least, and drops the control tokens that the model writes.
"""

import codecs
import json
import re

from mock_engine import (
    BYTES,
    CONTEXT_TOKENS,
    END,
    GOLDEN,
    ORDINARY,
    SPECIAL,
    Handler,
    MockEngine,
    likeliest,
    text_of,
    tokenize,
)

OLLAMA_NAME = "tiny:latest"
LM_STUDIO_NAME = "team/tiny-instruct"
MOST_REPEATS = 30


def markers_in(prompt):
    """The control tokens that these servers would read."""
    return re.findall("|".join(re.escape(spelling.decode()) for spelling in SPECIAL.values()), prompt)


def ollama_model(**changes):
    """What /api/show gives."""
    tokenizer = json.loads((GOLDEN / "checkpoint" / "tokenizer.json").read_text())
    spellings = {token: text for text, token in tokenizer["model"]["vocab"].items()}
    info = {
        "general.architecture": "qwen35",
        "qwen35.context_length": 32768,
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "default",
        "tokenizer.ggml.eos_token_id": END,
        "tokenizer.ggml.tokens": [text_of(token) if token in SPECIAL else spellings[token] for token in sorted(BYTES)],
        "tokenizer.ggml.token_type": [3 if token in SPECIAL else 1 for token in sorted(BYTES)],
        "tokenizer.ggml.merges": [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]],
    }
    return {"capabilities": ["completion"], "model_info": info | changes.pop("info", {})} | changes


class MockTextEngine(MockEngine):
    def __init__(self, dialect, program):
        is_ollama = dialect == "ollama"
        super().__init__(dialect, program, OllamaHandler if is_ollama else LmStudioHandler)
        embedding = {"type": "embedding", "key": "text-embedding-nomic"}
        # By name: what Ollama shows of each, or what LM Studio lists.
        self.models = {OLLAMA_NAME: ollama_model()}
        if not is_ollama:
            self.models = {embedding["key"]: embedding, LM_STUDIO_NAME: {"type": "llm", "key": LM_STUDIO_NAME}}
        self.default_context = CONTEXT_TOKENS
        self.loads = []  # Each model that was loaded, with its context. The last is loaded still.
        self.bare_loads = 0  # Ollama's requests that had no prompt.

    def load(self, model, context=None):
        if self.loads[-1:] != [load := (model, context or self.default_context)]:
            self.loads.append(load)


class TextHandler(Handler):
    def do_GET(self):
        engine = self.server.engine
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        if self.path == "/v1/models":
            self.answer(200, {"data": [{"id": name, "owned_by": self.owner} for name in engine.models] or None})
        else:
            self.route(engine, body)

    do_POST = do_GET


class OllamaHandler(TextHandler):
    owner = "library"

    def route(self, engine, body):
        if self.path == "/api/tags":
            tags = [{"name": name, "remote_host": model.get("remote_host")} for name, model in engine.models.items()]
            self.answer(200, {"models": tags})
        elif self.path == "/api/ps":
            self.answer(200, {"models": [{"name": name, "context_length": size} for name, size in engine.loads[-1:]]})
        elif self.path == "/api/show":
            self.answer(200, engine.models[body["model"]])
        elif self.path != "/api/generate":
            self.answer(404, "404 page not found")
        else:
            engine.load(body["model"], body.get("options", {}).get("num_ctx"))
            if "prompt" in body:
                self.generate(engine, body)
            else:
                engine.bare_loads += 1
                self.answer(200, {"done": True, "done_reason": "load"})

    def generate(self, engine, body):
        engine.requests.append(body)
        if not body["raw"] or body["truncate"] or body["options"]["stop"] != []:
            return self.answer(400, {"error": "the text would be changed"})
        self.open(200, {"Content-Type": "application/x-ndjson", "Transfer-Encoding": "chunked"})
        for count, event in enumerate(self.events(engine, body)):
            if engine.mishap and count == engine.mishap[1]:
                if engine.mishap[0] == "error event":
                    self.send_chunk(b'{"error": "out of memory"}\n')
                break
            self.send_chunk(json.dumps(event).encode() + b"\n")
        self.send_chunk(b"")

    def events(self, engine, body):
        unsent, entries, last, repeats = b"", [], "", 0
        for token, logprobs, reason in engine.sample(body, body["options"]["num_predict"]):
            unsent += BYTES[token]
            rivals = [{"token": text, "logprob": value} for text, value in likeliest(logprobs, body["top_logprobs"])]
            entries.append({"token": text_of(token), "logprob": logprobs[token], "top_logprobs": rivals})
            if reason != "stop" and codecs.utf_8_decode(unsent, "replace", False)[1] == len(unsent):
                text = unsent.decode(errors="ignore")
                last, repeats = text.strip(), repeats + 1 if text.strip() == last else 0
                if repeats > MOST_REPEATS:
                    return
                yield {"response": text, "done": False} | ({"logprobs": entries} if body["logprobs"] else {})
                unsent, entries = b"", []
            if reason:
                yield {"response": "", "done": True, "done_reason": reason}


class LmStudioHandler(TextHandler):
    owner = "organization_owner"

    def route(self, engine, body):
        if self.path == "/api/v1/models" and engine.dialect != "lmstudio-0.3":
            loaded = {name: [{"id": name, "config": {"context_length": size}}] for name, size in engine.loads[-1:]}
            models = [model | {"loaded_instances": loaded.get(name, [])} for name, model in engine.models.items()]
            self.answer(200, {"models": models})
        elif self.path != "/v1/completions":
            self.answer(200, {"error": f"Unexpected endpoint or method. ({self.command} {self.path})"})
        elif not isinstance(body["prompt"], str):
            self.answer(400, {"error": "'prompt' field must be a string"})
        else:
            engine.load(body["model"])
            if body.get("stream"):
                self.generate(engine, body)
            else:
                size = len(engine.change_tokens(tokenize(engine.program, body["prompt"])))
                self.answer(200, {"choices": [{"text": "a"}], "usage": {"prompt_tokens": size}})

    def generate(self, engine, body):
        engine.requests.append(body)
        self.open(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        for token, _, reason in engine.sample(body, body["max_tokens"]):
            if text := decoder.decode(ORDINARY.get(token, b"")):
                self.send_event({"choices": [{"text": text, "logprobs": None, "finish_reason": None}]})
            if reason:
                self.send_event({"choices": [{"text": "", "logprobs": None, "finish_reason": reason}]})
        self.send_event("[DONE]")
        self.send_chunk(b"")
