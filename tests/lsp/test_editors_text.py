"""The text that the model is given is the editor's, after any edits. Python's codecs count the columns."""

import os
import random
import re

import pytest
from editor import position_after
from peer import at

EDITS = 1_000_000 if "FORETYPE_LONG" in os.environ else 4000
EDITS_BETWEEN_LOOKS = 20
MOST_LINES = 18  # Before an edit. A prompt that is not warm shows only 24.
PIECES = ["a", "b", " ", "\t", "é", "e\u0301", "Ж", "語", "😀", "👩‍💻", "\u2028", "\n", "\r", "\r\n"]
# They never change, and show where the text lies in the prompt.
FIRST, LAST = "# first", "# last"


def place(text, index, encoding):
    position = position_after(text[:index], encoding)
    return at(position.line, position.character)


def index_near(text, index):
    """No editor has a place between CR and LF."""
    index = min(index, len(text) - len(LAST))
    return index + (text[index - 1 : index + 1] == "\r\n")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
def test_random_edits_leave_the_same_text(start_peer, script, encoding):
    script.set(log=os.devnull)
    peer = start_peer({"completion.order": "psm"}, {"general": {"positionEncodings": [encoding]}})
    text = FIRST + LAST
    document = peer.open("notes.txt", text, "plaintext")
    peer.settle()
    choose = random.Random(encoding)

    for _ in range(EDITS // EDITS_BETWEEN_LOOKS):
        with peer.at_once():
            for _ in range(EDITS_BETWEEN_LOOKS):
                start = index_near(text, choose.randint(len(FIRST), len(text)))
                end = index_near(text, start + choose.randrange(4 + len(text) // 20))
                if len(re.findall("\r\n?|\n", text)) > MOST_LINES:
                    start, end = len(FIRST), len(text) - len(LAST)
                typed = "".join(choose.choices(PIECES, k=choose.randrange(5)))
                peer.edit(
                    "notes.txt", {"start": place(text, start, encoding), "end": place(text, end, encoding)}, typed
                )
                text = text[:start] + typed + text[end:]
        prompt = peer.request("foretype/prompt", document | {"position": place(text, len(text), encoding)})["text"]
        assert prompt[prompt.rindex(FIRST) :] == re.sub("\r\n?", "\n", text)
        peer.forget()
