"""`completion.order = "auto"` on real models that the catalogue does not know, as `doctor` shows it."""

import re

from gguf_files import text


def trial(foretype, model):
    said = foretype("doctor", "--model", model).stdout
    scores = {order: int(right) for order, right in re.findall(r"(\w+) +(\d+) of 16 holes right", said)}
    return re.search(r"\n +order +(\w+) +\((.*)\)", said).groups(), scores


def edited(model, path, changes):
    """Each new string is as long as the old one, so that the weights stay where they are."""
    data = model.read_bytes()
    for old, new in changes.items():
        assert len(old) == len(new) and text(old) in data
        data = data.replace(text(old), text(new), 1)
    path.write_bytes(data)
    return path


def test_granite_is_known_and_under_another_name_wins_with_the_suffix(foretype, granite_model, user_folders, tmp_path):
    assert trial(foretype, granite_model) == (("tail", "as measured for the catalogue"), {})
    stranger = edited(granite_model, tmp_path / "stranger.gguf", {"granite-4.0-350m": "someones-own-one"})
    choice, scores = trial(foretype, stranger)
    assert choice == ("tail", "by the trial below")
    assert list(scores) == ["tail", "left_to_right", "psm", "chat"] and scores["tail"] > scores["left_to_right"] + 1

    # A later process reads the record.
    (record,) = user_folders.rglob("orders/*")
    written = record.stat().st_ino
    assert trial(foretype, stranger) == (choice, scores) and record.stat().st_ino == written
    stranger.unlink()


def test_the_starter_with_untrained_markers_reads_left_to_right(foretype, starter_model, tmp_path):
    markers = {
        "<jupyter_text>": "<|fim_prefix|>",
        "<jupyter_code>": "<|fim_suffix|>",
        "<issue_closed>": "<|fim_middle|>",
    }
    marked = edited(starter_model, tmp_path / "marked.gguf", markers)
    choice, scores = trial(foretype, marked)
    assert choice == ("left_to_right", "by the trial below") and scores["left_to_right"] > scores["psm"] + 1
    marked.unlink()
