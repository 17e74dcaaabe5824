"""Times the next edits that need no model, from request to reply, in a large folder of Python.

    bench/next_edit_latency.py FOLDER

In each of 150 random files it renames a random function, class or parameter, and accepts up to five offers. The files
on disk are not changed.
"""

import argparse
import random
import re
from pathlib import Path
from statistics import quantiles

from edit_session import EditSession
from lsp_client import LspClient


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--program", default="build/foretype")
    options = parser.parse_args()
    root, chance = options.folder.resolve(), random.Random(1)
    files = sorted(str(file.relative_to(root)) for file in root.rglob("*.py"))
    settings = {"model": str(root / "none.gguf"), "context": {"libraries": False}, "log": {"level": "off"}}
    times: dict[str, list[float]] = {"offers": [], "silent answers": []}
    with LspClient([options.program, "lsp", "--standalone"], root, settings) as client:
        session = EditSession(client, root)
        # The first request that finds nothing waits for the index.
        session.set_text(files[0], session.text(files[0]) + "pass\n")
        session.ask(files[0], 0)
        for path in chance.sample(files, 150):
            session.close_all()
            text = session.text(path)
            names = list(re.finditer(r"(?:\bdef |\bclass |\bdef \w+\(self, )([a-zA-Z]\w+)", text))
            if not names:
                continue
            end = chance.choice(names).end()
            session.set_text(path, text[:end] + "_anew" + text[end:])
            line = text.count("\n", 0, end)
            for _ in range(5):
                offer = session.ask(path, line)
                times["offers" if offer else "silent answers"].append(session.milliseconds)
                if not offer:
                    break
                session.accept(offer)
                path, line = offer.path, offer.first_line
    for label, each in times.items():
        cuts = quantiles(each, n=20)
        print(f"{len(each)} {label} in {len(files)} files", end=": ")
        print(f"p50 {cuts[9]:.1f} ms, p95 {cuts[18]:.1f} ms, longest {max(each):.0f} ms")


if __name__ == "__main__":
    main()
