#!/usr/bin/env python3
"""The share of MTP drafts that foretype and llama.cpp accept, at three drafts a round, after the same prompts.

A wrong MTP input never changes the text, since the trunk checks every draft. It shows only here.
"""

from engines import argument_parser, foretype, serve

PROMPT_TOKENS, NEW_TOKENS = 128, 64


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--prompts", type=int, default=12)
    args = parser.parse_args()

    text = args.text.read_text()
    drafting = ["--spec-type", "draft-mtp", "--spec-draft-n-max", "3"]
    with serve(args.llama, args.model, args.threads, *drafting) as server:
        prompts = [server.cut(text, index * 3 * PROMPT_TOKENS, PROMPT_TOKENS) for index in range(args.prompts)]
        theirs = [server.generate(prompt, NEW_TOKENS) for prompt in prompts]
    ours = [foretype(args, prompt, NEW_TOKENS, "mtp") for prompt in prompts]

    same = [a.text == b.text for a, b in zip(ours, theirs, strict=True)]
    for label, chosen in (("all prompts", [True] * len(same)), (f"the {sum(same)} with the same text", same)):
        for name, runs in (("foretype", ours), ("llama.cpp", theirs)):
            counted = [run for run, keep in zip(runs, chosen, strict=True) if keep]
            accepted, drafted = sum(run.accepted for run in counted), sum(run.drafted for run in counted)
            print(f"{label}: {name} accepts {accepted} of {drafted} ({accepted / max(drafted, 1):.1%})")


if __name__ == "__main__":
    main()
