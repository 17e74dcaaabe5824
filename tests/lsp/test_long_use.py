"""A long spell of typing on the real engine, with its system calls traced: it stays small, local and discreet."""

import os
import random
import re
import subprocess

from editor import PATIENCE_SECONDS
from peer import PLUGIN, Peer, at, span
from processes import own_megabytes

KEYS = 100_000 if "FORETYPE_LONG" in os.environ else 1500
# The caches have bounds of their own, and must have reached them before memory is first measured.
KEYS_TO_FILL_CACHES = 5000
SECRET = "heron"  # In every line of source, and in no file's name.
FILES = 12


def module(number):
    return "".join(f"def {SECRET}_{number}_{n}(x):\n    return x + {n}  # {SECRET}\n\n" for n in range(4))


def keystrokes(peer, folder):
    """Types lines with typos into one file after another, and waits for a suggestion after each key."""
    choose = random.Random(1)
    while True:
        number = choose.randrange(FILES)
        name, text = f"part_{number}.py", module(number)
        document = peer.open(name, text)
        for line in range(text.count("\n"), text.count("\n") + 3):
            wanted = f"{SECRET}_{choose.randrange(10**6)} = {SECRET}_{choose.randrange(FILES)}_1('é')"
            column = 0
            for key in "".join(key + "q\b" * (choose.random() < 0.05) for key in wanted):
                start = column - (key == "\b")
                peer.edit(name, span(line, start, line, column), key.strip("\b"))
                column = start + (key != "\b")
                yield peer.suggest(document | {"position": at(line, column), "context": {"triggerKind": 2}})
                peer.forget()
            peer.edit(name, span(line, column, line, column), "\n")
        (folder / name).write_text(f"{text}# {SECRET} {choose.random()}\n")
        peer.notify("textDocument/didSave", document)
        peer.notify("textDocument/didClose", document)


def test_typing_stays_small_local_and_out_of_the_logs(foretype_binary, lsp, tiny_model, tmp_path, user_folders):
    for number in range(FILES):
        (tmp_path / f"part_{number}.py").write_text(module(number))
    trace, log = user_folders / "trace", user_folders / "stderr.log"
    tracer = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=socket,socketpair,execve", f"--output={trace}"]
    settings = {"model": str(tiny_model), "threads": 1, "context.tokens": 192, "engine.cache_mib": 2}
    settings["completion"] = {"max_tokens": 4, "min_confidence": 0}
    with open(log, "w") as stderr:
        peer = Peer([*tracer, foretype_binary, *lsp], tmp_path, settings, PLUGIN, stderr=stderr)
    server = peer.settle()["processId"]
    front = int(trace.read_text().split()[0])
    keys = keystrokes(peer, tmp_path)

    def megabytes_after(count):
        assert sum(bool(next(keys)) for _ in range(count)) > count / 4, "too few keys got a suggestion"
        peer.settle()
        return sum(map(own_megabytes, {server, front}))

    before, after = megabytes_after(KEYS_TO_FILL_CACHES), megabytes_after(KEYS)
    peer.process.stdin.close()
    subprocess.run([foretype_binary, "stop"], check=True, capture_output=True)  # The tracer waits for the server.
    peer.process.wait(PATIENCE_SECONDS)
    peer.process.stdout.close()

    print(f"{before:.2f} MB, and {after:.2f} MB after {KEYS} more keys")
    assert after < 1.05 * before
    families = set(re.findall(r"socket(?:pair)?\((\w+)", trace.read_text()))
    assert families == (set() if server == front else {"AF_UNIX"})
    assert set(re.findall(r'execve\("([^"]+)', trace.read_text())) == {str(foretype_binary)}
    logs = "".join(file.read_text() for file in user_folders.rglob("*.log"))
    assert "loading" in logs
    assert SECRET not in logs
