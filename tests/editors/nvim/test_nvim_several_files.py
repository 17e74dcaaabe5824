"""A refactor's result with several files. The result is made up here, and takes the place of the server's reply."""

import pytest

FAKE_REPLY = """
    local method, result = ...
    local client = vim.lsp.get_clients()[1]
    local request = client.request
    client.request = function(self, asked, params, handler, ...)
      if asked ~= method then return request(self, asked, params, handler, ...) end
      vim.schedule(function() handler(nil, result) end)
      return true
    end"""
NEW_FILE = "new dir/% #.py"


@pytest.fixture
def nvim(edit, project):
    (project / "saved.py").write_bytes(b"import main\r\nprint(main.old)\r\n")
    return edit("old = 1\n", auto_trigger=False, before="vim.o.hidden = false", width=100)


def change(path, row, count, text, version=None):
    lines = {"start": {"line": row, "character": 0}, "end": {"line": row + count, "character": 0}}
    return {"textDocument": {"uri": path.as_uri(), "version": version}, "edits": [{"range": lines, "newText": text}]}


@pytest.fixture
def changes(nvim, project):
    version = nvim.lua("return require('foretype.documents').version(vim.fn.bufnr())")
    return [
        change(project / "saved.py", 1, 1, "print(main.new)\r\n"),
        change(project / "main.py", 0, 1, "new = 1\n", version),
        {"kind": "create", "uri": (project / NEW_FILE).as_uri()},
        change(project / NEW_FILE, 0, 0, "from main import new\n"),
    ]


def refactor(nvim, changes):
    nvim.lua(FAKE_REPLY, "foretype/refactor", {"edit": {"documentChanges": changes}, "warnings": []})
    nvim.command("Foretype refactor Rename it.")


def test_each_file_is_reviewed_in_turn_and_saved_by_the_user(nvim, changes, project):
    refactor(nvim, changes)
    nvim.see(f"the refactor changes main.py, saved.py, {NEW_FILE}")
    for number, line in enumerate(["new = 1", "print(main.new)", "from main import new"], 1):
        assert f"⁺{line}⁺\n  file {number}/3, hunk 1/1" in nvim.screen
        nvim.press("ga")
    assert "accept" not in nvim.screen
    assert not (project / "new dir").exists()
    nvim.command("silent wall")
    assert (project / "main.py").read_text() == "new = 1\n"
    assert (project / "saved.py").read_bytes() == b"import main\r\nprint(main.new)\r\n"
    assert (project / NEW_FILE).read_text() == "from main import new\n"


def test_rejecting_a_file_leads_to_the_next_and_leaves_nothing(nvim, changes, project):
    refactor(nvim, changes)
    for number in [1, 2, 3]:
        nvim.see(f"file {number}/3")
        nvim.press("gX")
    assert nvim.eval("getbufinfo({'buflisted': 1, 'bufmodified': 1})") == []
    assert not (project / "new dir").exists()


def test_typing_in_a_later_file_is_kept(nvim, changes):
    refactor(nvim, changes)
    nvim.see("file 1/3")
    nvim.press("gA", "ggOimport os<Esc>", "gA")
    nvim.see("file 3/3")
    assert nvim.eval("getbufline('saved.py', 1, '$')") == ["import os", "import main", "print(main.new)"]


def test_a_result_for_another_file_alone_is_shown_there(nvim, changes):
    refactor(nvim, changes[:1])
    nvim.see("⁺print(main.new)⁺")
    nvim.press("ga")
    assert nvim.text == "import main\nprint(main.new)"


def test_edits_for_a_saved_file_are_not_put_into_an_older_copy(nvim, changes, project):
    nvim.lua("vim.fn.bufload(vim.fn.bufadd('saved.py'))")
    (project / "saved.py").write_bytes(b"import main, os\r\nprint(main.old)\r\n")
    refactor(nvim, changes[:1])
    nvim.see("⁺print(main.new)⁺")
    nvim.press("ga")
    assert nvim.text == "import main, os\nprint(main.new)"


@pytest.mark.parametrize("cause", ["unsaved", "version", "exists"])
def test_a_file_with_another_text_is_named_and_left_out(nvim, changes, project, cause):
    if cause == "exists":
        changes.insert(0, {"kind": "create", "uri": (project / "saved.py").as_uri()})
    else:
        nvim.command("silent split saved.py | call setline(1, 'import os') | wincmd p")
        changes[0]["textDocument"]["version"] = 1 if cause == "version" else None
    refactor(nvim, changes)
    nvim.see("saved.py has changed meanwhile and is left out")
    nvim.press("gA", "gA")
    assert nvim.text == "from main import new"
    assert nvim.eval("getbufline('saved.py', 2)") == ["print(main.old)"]


def test_a_code_action_with_several_files_is_reviewed_too(nvim, changes):
    nvim.lua(FAKE_REPLY, "codeAction/resolve", {"edit": {"documentChanges": changes}})
    nvim.lua("vim.lsp.buf.code_action({ apply = true, filter = function(each) return each.title:find('tests') end })")
    nvim.see("file 1/3")
    nvim.press("gA", "gA", "gA")
    assert nvim.text == "from main import new"
