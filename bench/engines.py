"""Where foretype's programs are, and one greedy generation on foretype or on llama.cpp's server."""

import argparse
import json
import os
import shlex
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parent.parent / "build"


@dataclass(frozen=True)
class Generated:
    text: str
    prompt_tokens: int
    prefill_rate: float  # Tokens a second.
    decode_rate: float
    drafted: int
    accepted: int


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("llama", type=Path, help="the folder that holds llama.cpp's programs")
    parser.add_argument("model", type=Path, help="a GGUF file")
    parser.add_argument("text", type=Path, help="a text file to take prompts from")
    parser.add_argument("--threads", default="2")
    return parser


def foretype(args: argparse.Namespace, prompt: str, max_tokens: int, draft: str) -> Generated:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(prompt)
        file.flush()
        command = [str(BUILD / "foretype"), "generate", "--json", "--model", args.model, "--threads", args.threads]
        command += ["--prompt-file", file.name, "--max-tokens", str(max_tokens), "--set", f"engine.draft={draft}"]
        result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    stats = result["stats"]
    return Generated(
        text=result["text"],
        prompt_tokens=stats["promptTokens"],
        prefill_rate=1000 * stats["computedTokens"] / stats["prefillMs"],
        decode_rate=1000 * (stats["generatedTokens"] - 1) / stats["decodeMs"],
        drafted=stats["draftedTokens"],
        accepted=stats["acceptedTokens"],
    )


@dataclass(frozen=True)
class LlamaServer:
    url: str

    def call(self, path: str, body: Any = None) -> Any:
        with urllib.request.urlopen(self.url + path, None if body is None else json.dumps(body).encode()) as reply:
            return json.load(reply)

    def cut(self, text: str, first: int, count: int) -> str:
        """The text of `count` tokens."""
        tokens = self.call("/tokenize", {"content": text})["tokens"][first : first + count]
        return str(self.call("/detokenize", {"tokens": tokens})["content"])

    def generate(self, prompt: str | list[int], max_tokens: int, cached: bool = False) -> Generated:
        body = {"prompt": prompt, "n_predict": max_tokens, "temperature": 0, "cache_prompt": cached}
        result = self.call("/completion", body)
        timings = result["timings"]
        return Generated(
            text=result["content"],
            prompt_tokens=timings["prompt_n"],
            prefill_rate=timings["prompt_per_second"],
            decode_rate=timings["predicted_per_second"],
            drafted=timings.get("draft_n", 0),
            accepted=timings.get("draft_n_accepted", 0),
        )


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def serve(folder: Path, model: Path, threads: str, *flags: str) -> AbstractContextManager[LlamaServer]:
    port = free_port()
    command = [str(folder / "llama-server"), "-m", str(model), "-t", threads, "-c", "2048", "-np", "1"]
    return running([*command, "--host", "127.0.0.1", "--port", port, *flags], port)


@contextmanager
def serve_foretype(binary: Path, model: Path, threads: str) -> Iterator[LlamaServer]:
    """Of llama-server's routes it has only /infill. Its socket is apart from that of any server in use."""
    port = free_port()
    command = [str(binary), "serve", "--http", port, "--model", str(model), "--threads", threads]
    with tempfile.TemporaryDirectory() as folder, running(command, port, XDG_RUNTIME_DIR=folder) as server:
        yield server


@contextmanager
def running(command: list[str], port: str, **env: str) -> Iterator[LlamaServer]:
    server = LlamaServer(f"http://127.0.0.1:{port}")
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, env=os.environ | env) as process:
        try:
            while process.poll() is None:
                try:
                    server.call("/health")
                    break
                except OSError:
                    time.sleep(0.02)
            else:
                status = process.returncode
                raise RuntimeError(f"the server ended with status {status}; to see why, run {shlex.join(command)}")
            yield server
        finally:
            process.kill()
