#!/usr/bin/env python3
"""The mean KL divergence of foretype's next-token distribution from llama.cpp's, on the second half of each window.

With --exact, both are also measured against f32 arithmetic on the same weights: llama.cpp on an F32 copy of the
quantised file (`llama-quantize --allow-requantize MODEL COPY F32`), with an f32 KV cache.

With --checkpoint, both are measured against transformers in f32 on the original weights, so the error of quantising
counts too. That needs torch and transformers.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from engines import BUILD, argument_parser
from numpy.typing import NDArray

WINDOW = 1024
LogProbabilities = NDArray[np.float32]  # [scored token][vocabulary]


def llama(args: argparse.Namespace, model: Path, *flags: str) -> tuple[NDArray[np.int32], LogProbabilities]:
    """Reads the file that llama-perplexity saves: a header, the tokens, then rows of 16-bit log-probabilities."""
    with tempfile.NamedTemporaryFile() as file:
        command = [args.llama / "llama-perplexity", "-m", model, "-f", args.text, "-t", args.threads, *flags]
        command += ["-c", str(WINDOW), "-b", str(WINDOW), "--chunks", str(args.windows)]
        subprocess.run([*command, "--kl-divergence-base", file.name], check=True, capture_output=True)
        data = file.read()
    _, vocabulary, windows = (int(field) for field in np.frombuffer(data, np.int32, 3, 8))
    tokens = np.frombuffer(data, np.int32, windows * WINDOW, 20).reshape(windows, WINDOW)
    layout = [("scale", "f4", (1,)), ("least", "f4", (1,)), ("codes", "u2", (vocabulary + vocabulary % 2,))]
    rows = np.frombuffer(data, np.dtype(layout), offset=20 + tokens.nbytes)
    return tokens, rows["least"] + rows["scale"] * rows["codes"][:, :vocabulary]


def foretype(model: Path, windows: NDArray[np.int32], vocabulary: int) -> LogProbabilities:
    command = [str(BUILD / "bench/score_tokens"), str(model), str(WINDOW // 2 + 1)]
    ids = [" ".join(map(str, window)).encode() for window in windows]
    output = b"".join(subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE).stdout for text in ids)
    return floored(np.frombuffer(output, np.float32).reshape(-1, vocabulary))


def transformers(checkpoint: Path, windows: NDArray[np.int32]) -> LogProbabilities:
    import torch  # Only this option needs these two.
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32)
    with torch.no_grad():
        scored = [model(torch.tensor([window.tolist()]), logits_to_keep=WINDOW // 2).logits for window in windows]
    return floored(np.concatenate([logits[0, :-1].numpy() for logits in scored]))


def floored(logits: NDArray[np.float32]) -> LogProbabilities:
    shifted = logits - logits.max(1, keepdims=True)
    # The same floor as in llama.cpp's file, so that neither side is favoured.
    result: LogProbabilities = np.maximum(shifted, -16) - np.log(np.exp(shifted).sum(1, keepdims=True))
    return result


def report(label: str, base: LogProbabilities, other: LogProbabilities) -> None:
    divergence = (np.exp(base) * (base - other)).sum(1)
    error = divergence.std() / np.sqrt(len(divergence))
    agreement = (base.argmax(1) == other.argmax(1)).mean()
    print(f"{label}: KL {divergence.mean():.5f} ± {error:.5f}, same top token {agreement:.1%}, {len(base)} tokens")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--windows", type=int, default=4)
    parser.add_argument("--exact", type=Path, metavar="COPY")
    parser.add_argument("--checkpoint", type=Path, metavar="FOLDER")
    args = parser.parse_args()

    # A build with BLAS gives it batches of 32 tokens or more, in f32, which is not how llama.cpp decodes.
    windows, theirs = llama(args, args.model, "-ub", "16")
    ours = foretype(args.model, windows, theirs.shape[1])
    report("foretype from llama.cpp", theirs, ours)
    if args.exact:
        _, exact = llama(args, args.exact, "-ctk", "f32", "-ctv", "f32", "-fa", "off")
        report("foretype from f32", exact, ours)
        report("llama.cpp from f32", exact, theirs)
    if args.checkpoint:
        original = transformers(args.checkpoint, windows)
        report("foretype from transformers", original, ours)
        report("llama.cpp from transformers", original, theirs)


if __name__ == "__main__":
    main()
