#!/usr/bin/env python3
"""Prefill, plain decode and MTP decode beside llama.cpp, in alternating runs. Prints each run, then the medians."""

import argparse
import json
import statistics
import subprocess
from collections import defaultdict

from engines import argument_parser, foretype, llama_server

PREFILL_TOKENS, SHORT_PROMPT_TOKENS, DECODE_TOKENS = 512, 16, 64
PREFILL, PLAIN, MTP = "Prefill, 512 tokens", "Plain decode", "MTP decode"


def llama_bench(args: argparse.Namespace) -> tuple[float, float]:
    command = [args.llama / "llama-bench", "-m", args.model, "-t", args.threads, "-r", "1", "-o", "json", "--no-warmup"]
    command += ["-p", str(PREFILL_TOKENS), "-n", str(DECODE_TOKENS), *args.llama_flags.split()]
    prefill, decode = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return prefill["avg_ts"], decode["avg_ts"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--llama-flags", default="", help="for both llama-bench and llama-server")
    args = parser.parse_args()

    text = args.text.read_text()
    samples = defaultdict(list)
    for _ in range(args.runs):
        with llama_server(args, "--spec-type", "draft-mtp", *args.llama_flags.split()) as server:
            long, short = (server.cut(text, 0, count) for count in (PREFILL_TOKENS, SHORT_PROMPT_TOKENS))
            their_mtp = server.generate(short, DECODE_TOKENS)
        our_mtp = foretype(args, short, DECODE_TOKENS, "auto")
        their_prefill, their_plain = llama_bench(args)
        run = {
            PREFILL: (foretype(args, long, 2, "auto").prefill_rate, their_prefill),
            PLAIN: (foretype(args, short, DECODE_TOKENS, "off").decode_rate, their_plain),
            MTP: (our_mtp.decode_rate, their_mtp.decode_rate),
        }
        print(json.dumps({**run, "same text": our_mtp.text == their_mtp.text}), flush=True)
        for work, pair in run.items():
            samples[work].append(pair)

    print("| Work | foretype, tok/s | llama.cpp, tok/s | Ratio |\n|---|---|---|---|")
    for work, pairs in samples.items():
        ours, theirs = (statistics.median(column) for column in zip(*pairs, strict=True))
        print(f"| {work} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
