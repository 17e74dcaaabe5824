#!/usr/bin/env python3
"""Decoding with `engine.draft = "auto"` against none, in pairs of fresh processes, where drafts are poor."""

import argparse
import statistics
from pathlib import Path

from engines import foretype


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the transplant, or a replica made with --acceptance 0.3")
    parser.add_argument("text", type=Path, help="prompts are lines of this: source code, or the replica's .txt file")
    parser.add_argument("--threads", default="2")
    parser.add_argument("--pairs", type=int, default=15)
    parser.add_argument("--tokens", type=int, default=64)
    args = parser.parse_args()

    lines = [line for line in args.text.read_text().splitlines(keepends=True) if len(line.strip()) > 40]
    ratios, drafted, accepted = [], 0, 0
    for pair in range(args.pairs):
        prompt = lines[pair * len(lines) // args.pairs]
        order = ("off", "auto") if pair % 2 == 0 else ("auto", "off")
        runs = {draft: foretype(args, prompt, args.tokens, draft) for draft in order}
        if runs["auto"].text != runs["off"].text:
            raise SystemExit(f"draft_loss: drafting changed the text after {prompt!r}")
        ratios.append(runs["auto"].decode_rate / runs["off"].decode_rate)
        drafted += runs["auto"].drafted
        accepted += runs["auto"].accepted
    low, middle, high = statistics.quantiles(ratios)
    print(f"{middle:.3f} times as fast (quartiles {low:.3f} and {high:.3f}); {accepted} of {drafted} accepted")


if __name__ == "__main__":
    main()
