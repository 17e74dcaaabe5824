"""`foretype complete` and `foretype context`, and the quickstart's demonstration."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SHAPES = "def rectangle_area(width, height):\n    return width * height\n"
MAIN = 'from shapes import rectangle_area\n\nunit = "μ😀"\t+ "é"\nprint(rectangle_area(2, 3))\n'


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "my app"
    (root / "src").mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet", root], check=True)
    (root / "src/shapes.py").write_text(SHAPES)
    (root / "src/main.py").write_text(MAIN, encoding="utf-8")
    return root


@pytest.fixture
def context(foretype, goldens, project):
    def run(*arguments, cwd=project, code=0):
        flags = ["--model", goldens / "qwen35moe/model.gguf", "--set", "context.tokens=1024"]
        return foretype("context", *flags, *arguments, cwd=cwd, code=code)

    return run


def test_json_holds_the_prompt_and_its_layers(context):
    prompt = json.loads(context("src/main.py:4:22", "--json").stdout)
    assert set(prompt) == {"text", "tokens", "layers"}
    assert prompt["text"] == context("src/main.py:4:22").stdout
    assert prompt["text"].endswith("print(rectangle_area(")
    assert "def rectangle_area(width, height)" in prompt["text"]
    assert prompt["tokens"] == sum(layer["tokens"] for layer in prompt["layers"])
    assert "src/shapes.py" in [file for layer in prompt["layers"] for file in layer["files"]]


@pytest.mark.parametrize(("column", "ending"), [(10, '= "μ'), (11, '= "μ😀'), (13, '😀"\t'), (18, '+ "é"')])
def test_columns_count_characters(context, column, ending):
    assert context(f"src/main.py:3:{column}").stdout.endswith(ending)


@pytest.mark.parametrize("position", ["1:1", "1:6", "3:18", "5:1"])
def test_crlf_and_a_bom_change_nothing(context, project, position):
    clean = context(f"src/main.py:{position}").stdout
    for file in project.glob("src/*.py"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert context(f"src/main.py:{position}").stdout == clean


def test_the_repository_is_found_from_anywhere(context, project):
    expected = context("src/main.py:4:22").stdout
    assert context("main.py:4:22", cwd=project / "src").stdout == expected
    assert context(f"{project}/src/main.py:4:22", cwd=project.parent).stdout == expected
    assert context("--root", project, "src/main.py:4:22", cwd=project.parent).stdout == expected
    assert "src/" not in context("--root", "src", "src/main.py:4:22").stdout


def test_a_name_may_hold_colons(context, project):
    (project / "a:1:2.py").write_text("total = 1\n")
    assert context("a:1:2.py:1:6").stdout.endswith("total")


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ("src/main.py:6:1", "line 6 is past the end of src/main.py; give a line from 1 to 5"),
        ("src/main.py:3:19", "column 19 is past the end of line 3 of src/main.py; give a column from 1 to 18"),
        ("src/gone.py:1:1", "gone.py: No such file"),
        ("src:1:1", "Is a directory"),
    ],
)
def test_a_place_that_does_not_exist(context, position, message):
    assert message in context(position, code=1).stderr


def test_an_ignored_file_reaches_no_prompt(context, project):
    (project / ".gitignore").write_text("notes.py\n")
    (project / "notes.py").write_text("password = 'swordfish'\n")
    done = context("notes.py:2:1", code=1)
    assert "swordfish" not in done.stdout + done.stderr


def test_the_starter_completes_real_code(foretype, project, starter_model):
    (project / "src/shapes.py").write_text(SHAPES + "\n\ndef box_volume(width, height, depth):\n    return wid\n")
    done = foretype("complete", "src/shapes.py:6:15", "--model", starter_model, cwd=project)
    assert done.stdout.startswith("th * height") and done.stdout.endswith("depth")


def test_the_quickstart_demonstration(foretype_binary, granite_model):
    script = Path(__file__).resolve().parents[2] / "scripts/try-completion"
    command = [script, "--model", granite_model]
    environment = os.environ | {"FORETYPE_BINARY": str(foretype_binary)}
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True, timeout=300).stdout
    assert " = ▮frequency_penalty.value_or(defaults.frequency_penalty),\n" in output.decode()
