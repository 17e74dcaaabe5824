"""Looks at processes from outside, as `ps` would."""

import time
from pathlib import Path

from editor import PATIENCE_SECONDS


def eventually(check):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := check()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def read(process, name):
    """Empty once the process has ended, even if nobody has reaped it."""
    try:
        return Path(f"/proc/{process}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def has_ended(process):
    return not read(process, "cmdline")


def holders_of(file):
    """The processes that have the file in memory."""
    return [int(entry.name) for entry in Path("/proc").glob("[0-9]*") if str(file) in read(entry.name, "maps")]


def own_megabytes(process):
    """Memory that no other process shares."""
    fields = dict(line.split(":") for line in read(process, "status").splitlines() if line.startswith("Rss"))
    return int(fields["RssAnon"].split()[0]) * 1024 / 1e6
