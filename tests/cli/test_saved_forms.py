"""A project as people really save it gives what a clean one gives, through every command and in every prompt."""

import re
import unicodedata

import pytest

SHAPES = "def area(width, height):\n    return width * height\n\n\ndef unit():\n    return 1\n"
MAIN = "from shapes import area\n\n\ndef report(width):\n    if width:\n        \n    return area(width, 2)\n"
TYPED = SHAPES.replace("(width, height)", "(width: int, height: int)")
BOM = "\ufeff"


def same(text):
    return text


def crlf(text):
    return text.replace("\n", "\r\n")


def renaming(**names):
    return lambda text: re.sub("|".join(names), lambda found: names[found[0]], text)


# These change only the bytes on disk.
SAVED = {
    "crlf": crlf,
    "cr": lambda text: text.replace("\n", "\r"),
    "mixed": lambda text: text.replace("\n", "\r\n", 2),
    "bom": lambda text: BOM + text,
    "bom and crlf": lambda text: BOM + crlf(text),
}
# These change the text, the files' names and all that is said of them. The names keep their order.
SPELLED = {
    "tabs": lambda text: re.sub("(    )+(?! )", lambda found: "\t" * (len(found[0]) // 4), text),
    "cyrillic": renaming(shapes="фигуры", main="главный", area="площадь", width="ширина"),
    "chinese": renaming(shapes="形状", main="主程序", area="面积", width="宽度"),
    "arabic": renaming(shapes="هندسة", main="رئيسي", area="مساحة", width="عرض"),
    "beyond the first plane": renaming(shapes="𐌰𐌱", main="app 😀", area="𐌲𐌳", width="𐌴𐌵"),
}


@pytest.fixture
def program(scripted_server):
    return scripted_server


@pytest.fixture(autouse=True)
def scripted_model(script, goldens, user_folders):
    (user_folders / "config/foretype").mkdir()
    (user_folders / "config/foretype/config.toml").write_text(f"model = '{goldens}/qwen35moe/model.gguf'")
    script.set(context_tokens=8192)


@pytest.fixture
def results(foretype, script, tmp_path_factory):
    """Saves the project anew and runs each command. Gives what they printed, and what the model was given."""

    def run(save=same, spell=same):
        root = tmp_path_factory.mktemp("forms") / "project"
        root.mkdir()
        shapes, main = root / spell("shapes.py"), root / spell("main.py")
        shapes.write_bytes(save(spell(SHAPES)).encode())
        main.write_bytes(save(spell(MAIN)).encode())
        place = f"{main.name}:6:{len(spell(' ' * 8)) + 1}"
        found = {"pack": foretype("context", place, cwd=root).stdout}
        found["working set"] = foretype("context", place, "--set", "context.tokens=1024", cwd=root).stdout

        def converse(reply, command, *arguments):
            script.say(reply)
            found[command] = foretype(command, *arguments, cwd=root).stdout
            found[f"{command}'s prompt"] = script.logged("prompt")[-1]

        # The model indents with spaces whatever the file does.
        block = spell("for _ in width:") + "\n" + " " * 12 + spell("print(area(width, 1))\n")
        converse(block, "complete", place)
        converse(spell("At shapes.py:1-2."), "ask", spell("Where is area defined?"), "--file", f"{main.name}:7")
        converse(spell(TYPED + "```"), "refactor", shapes.name, "Add types", "--write")
        assert shapes.read_bytes() == save(spell(TYPED)).encode()
        del found["refactor"]  # The diff holds the file's own bytes; test_chat.py has git apply it.
        return found

    return run


@pytest.fixture(scope="module")
def remembered():
    return {}


@pytest.fixture
def clean(results, remembered):
    """The results of the clean project, which runs once."""
    if not remembered:
        remembered.update(results())
    return remembered


def test_the_clean_project_gives_something_to_compare(clean):
    assert SHAPES in clean["pack"] and "def area(width, height):" in clean["working set"]
    assert clean["complete"] == "for _ in width:\n            print(area(width, 1))"
    assert "Citations:\n  shapes.py:1-2\n" in clean["ask"] and "1: def area(" in clean["ask's prompt"]
    assert "Used in main.py:" in clean["refactor's prompt"]


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_line_ends_and_a_bom_change_nothing(results, clean, save):
    assert results(save=save) == clean


def test_a_missing_final_newline_shows_only_after_the_cursor(results, clean):
    expected = {name: text.replace("\n<|fim_middle|>", "<|fim_middle|>") for name, text in clean.items()}
    assert results(save=lambda text: text.removesuffix("\n")) == expected


@pytest.mark.parametrize("spell", SPELLED.values(), ids=SPELLED)
def test_tabs_and_any_script_change_only_themselves(results, clean, spell):
    assert results(spell=spell) == {name: spell(text) for name, text in clean.items()}


def test_a_name_with_its_accent_apart_is_cited_as_the_model_read_it(foretype, script, tmp_path):
    name = unicodedata.normalize("NFD", "чертёж.py")
    (tmp_path / name).write_text(SHAPES)
    script.say("В «чертёж.py:1».")
    answer = foretype("ask", "Where is area defined?").stdout
    assert "File чертёж.py\n" in script.logged("prompt")[-1]
    assert answer.startswith(f"В «чертёж.py:1».\n\nCitations:\n  {name}:1\n")


@pytest.mark.parametrize("word", ["word ", "слово ", "文字。"])
def test_unwrapped_paragraphs_are_not_minified_in_any_script(foretype, tmp_path, word):
    (tmp_path / "guide.md").write_text(((word * 300)[:900] + "\n\n") * 8, encoding="utf-8")
    assert "guide.md" in foretype("context", "guide.md:1:1").stdout


IGNORE_FILES = [
    *((name, "utf-8", form) for name in (".gitignore", ".foretypeignore") for form in ("crlf", "bom", "bom and crlf")),
    (".foretypeignore", "utf-8", "cr"),
    (".foretypeignore", "utf-16-le", "bom and crlf"),
    (".ignore", "utf-16-be", "bom"),
]


@pytest.mark.parametrize(("name", "encoding", "form"), IGNORE_FILES)
def test_an_ignore_file_holds_however_it_is_saved(foretype, script, tmp_path, name, encoding, form):
    (tmp_path / name).write_bytes(SAVED[form]("first.py\n# notes\nчерновики/\nlast.py").encode(encoding))
    (tmp_path / "черновики").mkdir()
    for path in ("first.py", "черновики/a.py", "last.py", "by_setting.py"):
        (tmp_path / path).write_text("def area(swordfish): ...\n")
    (tmp_path / "shapes.py").write_text(SHAPES)
    (tmp_path / "main.py").write_text(MAIN)
    exclude = ["--set", 'context.exclude=["by_setting.py"]']

    script.say("See first.py:1.")
    assert "Not found in the repository" in foretype("ask", "Where is area defined?", *exclude).stdout
    for prompt in (script.logged("prompt")[-1], foretype("context", "main.py:6:9", *exclude).stdout):
        assert "def area(width, height):" in prompt and "swordfish" not in prompt
    assert "enters no prompt" in foretype("complete", "last.py:1:1", code=1).stderr
    assert "is excluded" in foretype("refactor", "черновики/a.py", "Add types", code=1).stderr
