"""Every request gets exactly one reply, whatever is edited, cancelled or closed meanwhile."""

import os
import queue
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from editor import PATIENCE_SECONDS
from peer import at, span

REQUESTS = int(os.environ.get("FORETYPE_REQUESTS", 100_000 if "FORETYPE_LONG" in os.environ else 2000))
NAMES = ["main.py", "shapes.py", "untitled:new"]
TEXT = "from shapes import area\n\n\ndef total(sizes):\n    return sum(area(size) for size in sizes)\n"
CANCELLED, INTERNAL_ERROR = -32800, -32603


class Typist:
    """Sends a seeded mix of messages, mostly without waiting, and keeps count of what is still unanswered."""

    def __init__(self, peer, seed):
        self.peer = peer
        self.random = random.Random(seed)
        self.unanswered = {}
        self.outcomes = Counter()
        self.name = NAMES[0]
        for name in NAMES:
            peer.open(name, TEXT)

    def run(self, requests):
        deeds = {self.ask: 50, self.edit: 25, self.cancel: 10, self.wait: 6, self.switch: 4, self.reopen: 3}
        deeds |= {self.close: 1, self.save: 1, self.configure: 0.3, self.pause: 0.1}
        last_id = self.peer.last_id + requests
        while self.peer.last_id < last_id:
            self.random.choices(list(deeds), deeds.values())[0]()
            while not self.peer.inbox.empty():
                self.hear()
        self.wait()  # Before the server is told to end, which would answer whatever it had forgotten.
        return self.outcomes

    def start(self, method, params):
        self.unanswered[self.peer.start(method, params, stream=self.random.random() < 0.5)] = method

    def hear(self):
        try:
            message = self.peer.inbox.get(timeout=PATIENCE_SECONDS)
        except queue.Empty:
            pytest.fail(f"never answered: {self.unanswered}")
        assert message, "the server has ended"
        if message.get("method") == "$/progress":
            assert message["params"]["token"] in self.unanswered, "a partial result after the reply"
        if "method" in message:
            return
        assert message["id"] in self.unanswered, "a second reply"
        method = self.unanswered.pop(message["id"])
        self.peer.heard.append({"id": message["id"]})
        assert ("result" in message) != ("error" in message)
        assert message.get("error", {}).get("code") != INTERNAL_ERROR, message
        if "error" in message:
            self.outcomes["cancelled" if message["error"]["code"] == CANCELLED else "refused"] += 1
        elif method.endswith("ompletion"):
            self.outcomes["suggestion" if message["result"]["items"] else "no suggestion"] += 1
        else:
            self.outcomes[method] += 1

    @property
    def document(self):
        return {"textDocument": {"uri": self.peer.uri(self.name)}}

    def place(self):
        return self.random.randrange(6), self.random.randrange(30)

    def ask(self):
        cursor = self.document | {"position": at(*self.place()), "context": {"triggerKind": self.random.choice([1, 2])}}
        lines = self.document | {"range": span(3, 0, 5, 0)}
        requests = [
            (40, "textDocument/inlineCompletion", cursor),
            (25, "foretype/inlineCompletion", cursor),
            (10, "textDocument/completion", cursor),
            (8, "foretype/status", {}),
            (4, "foretype/prompt", cursor),
            (4, "textDocument/codeAction", lines | {"context": {"diagnostics": []}}),
            (3, "foretype/refactor", lines | {"instruction": "Simplify"}),
            (3, "foretype/ask", lines | {"question": "What is summed?"}),
            (2, "textDocument/inlineCompletion", {}),
            (1, "textDocument/hover", cursor),
        ]
        self.start(*self.random.choices(requests, [weight for weight, *_ in requests])[0][1:])

    def edit(self):
        line, column = self.place()
        typed = self.random.choice(["", "a", "(", " ", "😀", "\n", "\r\n"])
        self.peer.edit(self.name, span(line, column, line, column + self.random.randrange(2)), typed)

    def cancel(self):
        """A recent request, whether or not it has been answered, or one that was never sent."""
        self.peer.notify("$/cancelRequest", {"id": self.peer.last_id + 1 - self.random.randrange(5)})

    def wait(self):
        while self.unanswered:
            self.hear()

    def switch(self):
        self.name = self.random.choice(NAMES)

    def close(self):
        self.peer.notify("textDocument/didClose", self.document)

    def reopen(self):
        self.close()
        self.peer.open(self.name, TEXT)

    def save(self):
        self.peer.notify("textDocument/didSave", self.document)

    def configure(self):
        """A change of the second kind loads the model again."""
        changes = [{"context.tokens": 128}, {"context.tokens": 192}, {"engine.kv": "f16"}, {"engine.kv": None}]
        self.peer.configure(self.random.choice(changes))

    def pause(self):
        self.start("foretype/pause", {})
        self.ask()
        self.start("foretype/resume", {})


@pytest.mark.parametrize("engine", ["real", "scripted"])
def test_no_reply_is_lost_or_doubled(
    start_peer, foretype_binary, scripted_server, script, tiny_model, tmp_path, way, engine
):
    """The real engine's model writes nonsense, so only the scripted one gets refactors past their checks."""
    (tmp_path / "shapes.py").write_text("def area(size):\n    return size * size\n")
    script.set(log=os.devnull, context_tokens=8192)
    script.set(
        replies=[
            {"when": "", "say": "sizes\n", "ms_per_token": 0},
            {"when": "Simplify", "say": "def total(sizes):\n    return sum(map(area, sizes))\n", "ms_per_token": 0},
        ]
    )
    settings = {"model": str(tiny_model), "threads": 2, "context.tokens": 128, "log.level": "off"}
    settings |= {"completion": {"max_tokens": 4, "min_confidence": 0}, "chat.max_tokens": 4 if engine == "real" else 64}
    server = foretype_binary if engine == "real" else scripted_server
    typists = [Typist(start_peer(settings, server=server), seed) for seed in range(4 if way == "front" else 1)]
    for typist in typists:
        assert typist.peer.settle()["state"] == "ready"

    with ThreadPoolExecutor() as pool:
        outcomes = sum(pool.map(lambda typist: typist.run(REQUESTS // len(typists)), typists), Counter())

    print(dict(outcomes))
    assert outcomes.total() >= REQUESTS
    assert {"suggestion", "no suggestion", "cancelled", "refused", "foretype/prompt"} <= set(outcomes)
