"""`--check` runs a real command on a copy of the project, and a scripted model mends what fails."""

import os
import shlex
import subprocess
import sys
import time

import pytest
import refactoring
from refactoring import CORE, replies

files, model, program = refactoring.files, refactoring.model, refactoring.program

PYTHON = shlex.quote(sys.executable)
TESTS = f"{PYTHON} -m unittest"
TEST = """\
import unittest

from core import total_price


class Prices(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(total_price([1, 2]), 3)
"""
RIGHT = CORE.replace("sum(items) * (1 + rate)", "(1 + rate) * sum(items)")
WRONG = RIGHT.replace("1 + rate", "1 + rat")


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def check(foretype, command=TESTS, *more, code=0):
    return foretype("refactor", "core.py", "Swap them", "--write", "--yes", "--check", command, *more, code=code).stderr


def until(holds):
    for _ in range(3000):
        if holds():
            return True
        time.sleep(0.01)
    return False


def test_the_command_sees_the_change_and_cannot_touch_the_project(foretype, model, files, tmp_path, scratch):
    before = files({"core.py": CORE, "test_core.py": TEST})
    (tmp_path / "link.py").symlink_to(tmp_path / "test_core.py")
    replies(model, RIGHT)
    said = check(foretype, f"cat core.py && {TESTS} && touch built && echo > link.py && rm test_core.py")
    assert RIGHT in said and "` passed.\n" in said
    assert files() == before | {"core.py": RIGHT, "link.py": TEST}
    assert list(scratch.iterdir()) == []


def test_a_new_failure_goes_back_to_the_model(foretype, model, files):
    files({"core.py": CORE, "test_core.py": TEST})
    model.set(replies=[{"when": "", "say": WRONG + "```"}, {"when": "name 'rat' is not defined", "say": RIGHT + "```"}])
    assert "passed, after 1 round of repairs." in check(foretype)
    assert files()["core.py"] == RIGHT


def test_a_caller_that_no_rule_found_is_mended(foretype, model, files):
    user = "def buy():\n    return getattr(core, 'total_price')([1])\n"
    files({"core.py": CORE, "shop.py": f"import core\n\n\n{user}\n\nbuy()\n"})
    replies(model, CORE.replace("total_price", "gross"), buy=user.replace("total_price", "gross"))
    assert "passed, after 1 round" in check(foretype, f"{PYTHON} shop.py")


def test_after_three_rounds_it_has_failed_and_nothing_is_written(foretype, model, files):
    before = files({"core.py": CORE, "test_core.py": TEST})
    attempts = [
        {"when": f"name 'rat{'s' * i}' is", "say": WRONG.replace("rat)", f"rat{'s' * (i + 1)})") + "```"}
        for i in range(9)
    ]
    model.set(replies=[{"when": "", "say": WRONG + "```"}, *attempts])
    assert "failed, after 3 rounds of repairs" in check(foretype, code=1)
    assert (files(), len(model.logged("prompt"))) == (before, 4)


def test_a_test_that_is_right_is_never_given_to_the_model(foretype, model, files):
    files({"core.py": CORE, "test_core.py": TEST})
    replies(model, RIGHT.replace("1 +", "2 +"))
    assert "` failed" in check(foretype, code=1)
    assert not any("selected lines:\n```python\n    def test" in prompt for prompt in model.logged("prompt"))


@pytest.mark.parametrize(
    ("rewritten", "verdict", "code"), [(RIGHT, "passed, but for failures", 0), (WRONG, "` failed", 1)]
)
def test_only_new_failures_count(foretype, model, files, rewritten, verdict, code):
    files({"core.py": CORE, "test_core.py": TEST + "\n    def test_old(self):\n        self.assertEqual(1, 2)\n"})
    replies(model, "\n".join(["# Prices.", "", rewritten]))
    assert verdict in check(foretype, code=code)


@pytest.mark.parametrize("command", ["no-such-tool", "exit 3", "cmake --build build"])
def test_a_command_that_never_works_checks_nothing(foretype, model, files, command):
    files({"core.py": CORE})
    replies(model, RIGHT)
    assert "Not checked: `" in check(foretype, command)


@pytest.mark.parametrize(
    ("condition", "verdict", "code"), [("true", "Not checked", 0), ("grep -q 'return (' core.py", "though it does", 1)]
)
def test_a_command_is_stopped_at_the_limit(foretype, model, files, condition, verdict, code):
    files({"core.py": CORE})
    replies(model, RIGHT)
    assert verdict in check(
        foretype, f"if {condition}; then sleep 600; fi", "--set", "refactor.check_seconds=2", code=code
    )


def test_a_kill_leaves_no_process_and_no_copy(program, model, files, tmp_path, scratch):
    before = files({"core.py": CORE})
    replies(model, RIGHT)
    command = [program, "refactor", "core.py", "Swap", "--write", "--check", "sleep 600 & echo $!; wait"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        sleeper = next(line for line in process.stderr if line.strip().isdigit()).strip()
        process.kill()
    assert until(lambda: not os.path.exists(f"/proc/{sleeper}/cwd") and not any(scratch.iterdir()))
    assert files() == before


def test_no_command_of_the_repository_is_run(foretype, model, files, tmp_path, scratch):
    mark = f"touch {scratch}/ran"
    files({"core.py": CORE, ".foretype.toml": f"refactor.check = '{mark}'", "Makefile": f"test:\n\t{mark}\n"})
    replies(model, RIGHT)
    assert "Not checked. To check it, add --check 'make test'." in foretype("refactor", "core.py", "Swap").stderr
    assert list(scratch.iterdir()) == []


def test_installed_packages_lead_to_the_copy(foretype, model, files, tmp_path, monkeypatch):
    """An editable install and a workspace's link both name the original."""
    files({"src/core.py": CORE, "pyproject.toml": "", "node_modules/dep/a": "dep\n", "out/CMakeCache.txt": ""})
    (tmp_path / "node_modules/own").symlink_to("../src")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))
    replies(model, RIGHT)
    shows = f"{PYTHON} -c 'import core, inspect; print(inspect.getsource(core))'; cat node_modules/*/*; test ! -e out"
    said = foretype("refactor", "src/core.py", "Swap", "--check", shows).stderr
    assert said.count(RIGHT) == 2 and "dep\n" in said and "` passed." in said


@pytest.mark.parametrize(
    ("file", "path"),
    [
        ("private.py", "private.py"),
        ("private.py", "../private.py"),
        ("sub/deep/private.py", "private.py"),
        ("sub/deep/private.py", "deep/private.py"),
        ("sub/deep/private.py", "../other/../deep/./private.py"),
        ("sub/deep/private.py", "/mounted/elsewhere/private.py"),
        ("sub/shared.py", "shared.py"),
        ("sub/my plan.py", "my plan.py"),
        ("sub/Planfile", "Planfile"),
        ("sub/node_modules/plan/index.js", "node_modules/plan/index.js"),
    ],
)
def test_the_model_sees_no_secret_and_no_excluded_file_in_the_output(foretype, model, files, file, path):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    output = f"core.py:2: error: bad {token}\n  ABOVE = 'buy them'\n{path}:1: error: here\n  PLAN = 'buy them'\n"
    files({"core.py": CORE, file: "PLAN = 'buy them'\n", ".foretypeignore": f"/{file}\nlog\n", "log": output})
    # An included namesake clears no excluded file, and an installed one hides no included file.
    files({"shared.py": "", "env/pyvenv.cfg": "", "env/core.py": "", ".gitignore": "env\n"})
    replies(model, WRONG)
    check(foretype, "if grep -q 'rat)' core.py; then cat log; exit 1; fi", code=1)
    repair = model.logged("prompt")[1]
    assert "error: bad" in repair and token not in repair and "buy them" not in repair
