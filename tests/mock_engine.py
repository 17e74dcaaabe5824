"""Stand-ins for vLLM, SGLang, llama-server and a gateway on the loopback interface, over a model that recites.

What each accepts and sends follows the source of the versions that docs/guide/remote.md names.
"""

import codecs
import functools
import json
import math
import select
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

GOLDEN = Path(__file__).parent / "goldens" / "qwen35"
DIALECTS = ["vllm", "vllm-speculative", "sglang", "sglang-speculative", "sglang-without-ids", "llamacpp", "gateway"]
NAME = "Tiny-Instruct"
CONTEXT_TOKENS = 4096


def read_vocabulary():
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    byte_of = {chr(byte): byte for byte in visible} | {chr(256 + rank): byte for rank, byte in enumerate(hidden)}
    tokenizer = json.loads((GOLDEN / "checkpoint" / "tokenizer.json").read_text())
    ordinary = {token: bytes(map(byte_of.get, text)) for text, token in tokenizer["model"]["vocab"].items()}
    return ordinary, {added["id"]: added["content"].encode() for added in tokenizer["added_tokens"]}


ORDINARY, SPECIAL = read_vocabulary()
BYTES = ORDINARY | SPECIAL
TOKEN = {spelling: token for token, spelling in BYTES.items()}
END = TOKEN[b"<|im_end|>"]


def spell(tokens):
    return b"".join(BYTES[token] for token in tokens)


def log_softmax(logits):
    total = math.log(sum(map(math.exp, logits.values())))
    return {token: logit - total for token, logit in logits.items()}


@functools.cache
def tokenize(program, text):
    command = [program, "generate", "--set=engine.url=", "--model", GOLDEN / "model.gguf", "--threads=1"]
    command += ["--prompt-file=-", "--max-tokens=1", "--special", "--json"]
    return json.loads(subprocess.check_output(command, input=text.encode()))["prompt_tokens"]


class Refusal(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Refusal(message)


class MockEngine:
    def __init__(self, dialect, program, handler=None):
        self.dialect = dialect
        self.owner = dialect.partition("-")[0]
        self.program = program
        self.source = f"/models/{NAME}"
        self.key = None
        self.wishes = []
        # For each request but those for one token: ("status", code), or a mishap and how many events come before it.
        self.mishap = None
        self.is_down = False  # Every route gives a 503.
        self.heeds_steering = True
        self.change_tokens = list  # Applied to what /tokenize gives.
        self.requests = []  # The bodies of completions.
        self.echoes = 0  # Replies that held their prompt.
        self.stalled = threading.Event()
        self.hung_up = threading.Event()  # The client has closed a stalled request.
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler or Handler)
        self._server.engine = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def recite(self, *wishes):
        """Likeliest first. A wish counts once the prompt ends with at least its first 4 bytes."""
        self.wishes = [wish.encode() for wish in wishes]

    def logits_after(self, text):
        logits = dict.fromkeys(BYTES, 0.0) | {END: 1.0}
        for rank, wish in reversed(list(enumerate(self.wishes))):
            if written := next((size for size in range(len(wish), 3, -1) if text.endswith(wish[:size])), None):
                rest = wish[written:]
                fitting = sorted((t for t in BYTES if rest.startswith(BYTES[t])), key=lambda t: -len(BYTES[t]))
                for place, token in enumerate(fitting or [END]):
                    logits[token] = 40.0 - 4 * rank - 8 * place
        return logits

    def sample(self, body, limit):
        """Gives each token, the log-probabilities that the server would report, and why it stops there if it does."""
        text = body["prompt"].encode() if isinstance(body["prompt"], str) else spell(body["prompt"])
        bias = {int(token): value for token, value in body.get("logit_bias", {}).items() if self.heeds_steering}
        allowed, ends = set(BYTES), {END}
        if self.owner == "vllm":
            allowed = set(body.get("allowed_token_ids", BYTES)) - {TOKEN[w.encode()] for w in body.get("bad_words", [])}
        if self.owner != "llamacpp":
            ends |= set(body.get("stop_token_ids", []))
        for count in range(1, limit + 1):
            raw = self.logits_after(text)
            biased = {token: raw[token] + bias.get(token, 0) for token in allowed}
            token = max(biased, key=biased.get)
            text += BYTES[token]
            reason = "stop" if token in ends else "length" if count == limit else None
            yield token, log_softmax(biased if self.owner == "sglang" else raw), reason
            if reason:
                return

    def check(self, body):
        limit = body["n_predict" if self.owner == "llamacpp" else "max_tokens"]
        reserved = 32 if self.owner == "sglang" else 0
        require(all(token in BYTES for token in body["prompt"]), "the prompt has invalid tokens")
        require(body["stream"] and body["model"] == NAME and 0 < body["top_p"] <= 1, "a bad parameter")
        require(limit >= 1, "max_tokens must be positive")
        require(len(body["prompt"]) + limit + reserved <= CONTEXT_TOKENS, "the maximum context length is exceeded")
        require(self.owner != "sglang" or body["top_k"] != 0, "top_k must be -1 (disable) or at least 1")
        require(body.get("logprobs", 0) <= (5 if self.owner == "gateway" else 20), "too many logprobs")
        require(self.dialect != "vllm-speculative" or "logit_bias" not in body, "no logit_bias with speculation")
        return limit

    def llama_events(self, body, limit):
        size = len(body["prompt"])
        common = {"content": "", "tokens": [], "stop": False, "id_slot": -1, "tokens_predicted": 0}
        yield common | {"prompt_progress": {"total": size, "cache": 7, "processed": size}}
        unsent = b""
        for count, (token, logprobs, reason) in enumerate(self.sample(body, limit), 1):
            unsent += ORDINARY.get(token, b"")
            if codecs.utf_8_decode(unsent, "replace", False)[1] == len(unsent):
                best = [{"token": text, "logprob": value} for text, value in likeliest(logprobs, body["n_probs"])]
                yield common | {
                    "content": unsent.decode(errors="replace"),
                    "tokens": [token],
                    "tokens_predicted": count,
                    "completion_probabilities": [{"logprob": logprobs[token], "top_logprobs": best}],
                }
                unsent = b""
            if reason:
                kind = {"stop": "eos", "length": "limit"}[reason]
                last = {"stop": True, "stop_type": kind, "timings": {"cache_n": 7}, "id_slot": 3}
                yield {field: last[field] for field in body["response_fields"]}

    def openai_events(self, body, limit):
        samples = list(self.sample(body, limit))
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        step = 3 if self.dialect.endswith("-speculative") else 1
        name = "token_id:{}".format if self.owner == "vllm" and body["return_tokens_as_token_ids"] else text_of
        for start in range(0, len(samples), step):
            tokens, logprobs, reasons = zip(*samples[start : start + step], strict=True)
            shown = ORDINARY if body.get("skip_special_tokens", True) else BYTES
            kept = tokens[:-1] if reasons[-1] == "stop" else tokens
            text = decoder.decode(b"".join(shown.get(token, b"") for token in kept), reasons[-1] is not None)
            choice = {"index": 0, "text": text, "logprobs": None, "finish_reason": reasons[-1]}
            if self.dialect not in ("sglang-without-ids", "gateway") and body["return_token_ids"]:
                choice |= {"token_ids": tokens, "prompt_token_ids": None if start else body["prompt"]}
                self.echoes += not start
            if "logprobs" in body:
                choice["logprobs"] = {
                    "tokens": [name(token) for token in tokens],
                    "token_logprobs": [each[token] for token, each in zip(tokens, logprobs, strict=True)],
                    "top_logprobs": [dict(likeliest(each, body["logprobs"], name)) for each in logprobs],
                }
            yield {"object": "text_completion", "choices": [choice], "usage": None}
        if body["stream_options"]["include_usage"]:
            yield {"choices": [], "usage": {"prompt_tokens_details": {"cached_tokens": 7}}}
        yield "[DONE]"


def text_of(token):
    return BYTES[token].decode(errors="replace")


def likeliest(logprobs, count, name=text_of):
    best = sorted(logprobs, key=logprobs.get, reverse=True)[:count]
    return [(name(token), logprobs[token]) for token in best]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # The client has heard enough.
            self.close_connection = True

    def do_GET(self):
        engine = self.server.engine
        route = self.path.partition("?")[0]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        if engine.is_down:
            self.refuse(503, "Loading model")
        elif engine.key and self.headers["Authorization"] != f"Bearer {engine.key}":
            self.refuse(401, f"Incorrect key: {self.headers['Authorization']}")
        elif route == "/v1/models":
            card = {"id": NAME, "owned_by": engine.owner}
            if engine.owner in ("vllm", "sglang"):
                card |= {"root": engine.source, "max_model_len": CONTEXT_TOKENS}
            self.answer(200, {"object": "list", "data": [card]})
        elif route == "/props" and engine.owner == "llamacpp":
            self.answer(200, {"default_generation_settings": {"n_ctx": CONTEXT_TOKENS}})
        elif route == "/tokenize" and engine.owner != "gateway":
            text = body["content" if engine.owner == "llamacpp" else "prompt"]
            self.answer(200, {"tokens": engine.change_tokens(tokenize(engine.program, text))})
        elif route == ("/completion" if engine.owner == "llamacpp" else "/v1/completions"):
            self.complete(engine, body)
        else:
            self.answer(404, {"detail": "Not Found"})

    do_POST = do_GET

    def complete(self, engine, body):
        engine.requests.append(body)
        try:
            limit = engine.check(body)
        except Refusal as refusal:
            return self.refuse(400, str(refusal))
        if engine.owner == "llamacpp" and 0x80 <= BYTES[next(engine.sample(body, 1))[0]][0] < 0xC0:
            return self.refuse(500, "Failed to parse input at pos 0")
        mishap, number = engine.mishap if engine.mishap and limit > 1 else (None, None)
        if mishap == "status":
            return self.refuse(number, "the reason")
        self.open(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        events = engine.llama_events if engine.owner == "llamacpp" else engine.openai_events
        self.send_chunk(b":\n\n")
        for count, event in enumerate(events(body, limit)):
            if count == number:
                return self.go_wrong(engine, mishap)
            self.send_event(event)
        self.send_chunk(b"")

    def go_wrong(self, engine, mishap):
        if mishap == "stall":
            engine.stalled.set()
            if select.select([self.connection], [], [], 120)[0]:
                engine.hung_up.set()
        if mishap in ("stall", "cut"):
            self.close_connection = True
            return
        last_words = {
            "early end": [],
            "early done": ["[DONE]"],
            "error event": [{"error": {"message": "out of memory", "code": 500}}, "[DONE]"],
            "abort": [{"choices": [{"text": "", "finish_reason": "abort"}]}, "[DONE]"],
            "garbage": ['{"choices": [{"te'],
            "strange token": [{"choices": [{"token_ids": [70000]}], "tokens": [70000]}],
        }
        for event in last_words[mishap]:
            self.send_event(event)
        self.send_chunk(b"")

    def send_event(self, event):
        text = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
        end = "\r\n\r\n" if self.server.engine.owner == "gateway" else "\n\n"
        data = f"data: {text}{end}".encode()
        self.send_chunk(data[: len(data) // 2])
        time.sleep(0)  # Lets the client read half an event.
        self.send_chunk(data[len(data) // 2 :])

    def send_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def refuse(self, status, message):
        error = {"message": message, "code": status}
        is_flat = self.server.engine.owner == "sglang"
        self.answer(status, error | {"object": "error"} if is_flat else {"error": error})

    def answer(self, status, body):
        data = json.dumps(body).encode()
        self.open(status, {"Content-Length": len(data), "Location": self.server.engine.url + "/v1/completions"})
        self.wfile.write(data)

    def open(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
