"""How a next edit is asked for, drawn and answered. The edits are made up here, in place of the server's replies.

On the screen, old text stands between ⁻ and ⁻, and new text between ⁺ and ⁺.
"""

import pytest

# Keeps each request in `asked`, for the test to answer, and what else the server is told in `told`.
INTERCEPT = """
    _G.asked, _G.told = {}, {}
    local client = vim.lsp.get_clients()[1]
    local request, notify = client.request, client.notify
    client.request = function(self, method, params, handler, ...)
      if method == "foretype/nextEdit" then
        table.insert(asked, params)
        _G.answer = handler
      elseif method == "workspace/executeCommand" then
        table.insert(told, { params.command, params.arguments[1], vim.api.nvim_get_current_line() })
      else
        return request(self, method, params, handler, ...)
      end
      return true
    end
    client.notify = function(self, method, params)
      if method ~= "foretype/rejectNextEdit" then return notify(self, method, params) end
      table.insert(told, { method, params.id })
    end"""
# Waits for a timer that is longer than the plugin's debounce, and so fires after it.
OUTLAST_DEBOUNCE = (
    "local done; vim.defer_fn(function() done = true end, 200); vim.wait(60000, function() return done end)"
)
TEXT = "▮old = 1\nprint(old)\n"


class Editor:
    def __init__(self, nvim, project):
        self.nvim, self.project, self.answered = nvim, project, 0

    @property
    def asked(self):
        self.nvim.lua(OUTLAST_DEBOUNCE)
        return self.nvim.lua("return asked")

    @property
    def told(self):
        return self.nvim.lua("return told")

    def answer(self, edits):
        self.nvim.wait_for(lambda: self.nvim.lua("return #asked") > self.answered, "a request")
        self.answered = self.nvim.lua("answer(nil, ...); return #asked", {"edits": edits})

    def offer(self, text="new", start=(1, 6), end=(1, 9), file=None):
        """Answers the next request with an edit of the current buffer, or of a saved `file`."""
        lines = ((self.project / file).read_text() if file else self.nvim.text + "\n").split("\n")
        version = None if file else self.nvim.lua("return require('foretype.documents').version(vim.fn.bufnr())")
        uri = (self.project / file).as_uri() if file else self.nvim.lua("return vim.uri_from_bufnr(0)")
        start_at, end_at = ({"line": line, "character": column} for line, column in (start, end))
        edit = {
            "text": text,
            "range": {"start": start_at, "end": end_at},
            "textDocument": {"uri": uri, "version": version},
            "oldLines": lines[start[0] : end[0] + 1],
            "command": {"title": "Accept", "command": "foretype.server.acceptNextEdit", "arguments": ["7"]},
        }
        self.answer([edit])


@pytest.fixture
def start(edit, project):
    def begin(text=TEXT, **options):
        nvim = edit(text, **options)
        nvim.lua(INTERCEPT)
        return nvim, Editor(nvim, project)

    return begin


@pytest.mark.parametrize(
    ("old", "change", "drawn", "new"),
    [
        ("f(a, b, c)", ("x, b, y", (1, 2), (1, 9)), "f(⁻a⁻⁺x⁺, b, ⁻c⁻⁺y⁺)", "f(x, b, y)"),
        ("f(a)", (", b", (1, 3), (1, 3)), "f(a⁺, b⁺)", "f(a, b)"),
        ("f(a, b)", ("", (1, 3), (1, 6)), "f(a⁻, b⁻)", "f(a)"),
        ("é(naïve)", ("süß", (1, 3), (1, 9)), "é(⁻naïve⁻⁺süß⁺)", "é(süß)"),
        ("f()", ("import os\n", (1, 0), (1, 0)), "⁺import os⁺\nf()", "import os\nf()"),
        ("f()\ng()", ("", (1, 0), (2, 0)), "⁻f()⁻", "g()"),
        ("f(a)", ("b)\ng(c", (1, 2), (1, 3)), "⁺g(c)⁺", "f(b)\ng(c)"),
        ("f()", ("g()\n", (2, 0), (2, 0)), "\n⁺g()⁺", "f()\ng()"),
        ("f()\ng()", ("", (2, 0), (3, 0)), "⁻g()⁻", "f()"),
    ],
)
def test_each_shape_of_edit_is_drawn_applied_and_undone(start, old, change, drawn, new):
    nvim, editor = start(f"▮x = 1\n{old}\n")
    nvim.press("ry")
    editor.offer(*change)
    assert drawn in nvim.screen
    nvim.press("<Tab>", "<Tab>")
    assert nvim.text == f"y = 1\n{new}"
    assert "⁺" not in nvim.screen and "⁻" not in nvim.screen
    nvim.press("u")
    assert nvim.text == f"y = 1\n{old}"


def test_a_line_added_above_the_first_is_in_view(start):
    nvim, editor = start()
    nvim.press("rO")
    editor.offer("import os\n", (0, 0), (0, 0))
    assert nvim.screen.startswith("⁺import os⁺\nOld = 1  Tab accept  Esc reject")


def test_the_server_hears_of_an_acceptance_first_and_is_asked_again_at_once(start):
    nvim, editor = start()
    nvim.press("ciwnew<Esc>")
    editor.offer()
    nvim.press("<Tab><Tab>")
    assert editor.told == [["foretype.server.acceptNextEdit", "7", "print(old)"]]
    assert nvim.lua("return #asked") == 2
    first, second = editor.asked
    assert second["textDocument"]["version"] > first["textDocument"]["version"]


def test_a_marker_follows_the_cursor_until_the_edit_is_on_screen(start):
    nvim, editor = start("▮old = 1\n" + "pass\n" * 80 + "print(old)\n")
    nvim.press("ciwnew<Esc>")
    editor.offer(start=(81, 6), end=(81, 9))
    assert nvim.screen.startswith("new = 1  ↓ edit on line 82  Tab jump\n")
    nvim.press("j")
    assert nvim.screen.startswith("new = 1\npass  ↓ edit on line 82  Tab jump\n")
    nvim.press("<Tab>")
    assert "print(⁻old⁻⁺new⁺)  Tab accept  Esc reject" in nvim.screen
    nvim.press("<C-o>")
    assert nvim.eval("line('.')") == 2


def test_an_edit_in_a_closed_fold_is_opened_before_it_is_applied(start):
    nvim, editor = start()
    nvim.press("ciwnew<Esc>", "zfj")
    editor.offer()
    nvim.press("<Tab>")
    assert "print(⁻old⁻⁺new⁺)  Tab accept" in nvim.screen


def test_escape_in_insert_mode_rejects_only_after_a_jump(start):
    nvim, editor = start()
    nvim.press("ciwnew")
    editor.offer()
    nvim.press("<Esc>")
    assert "print(⁻old⁻⁺new⁺)  Tab jump" in nvim.screen
    assert editor.told == []
    nvim.press("a", "<Tab>", "<Esc>")
    assert editor.told == [["foretype/rejectNextEdit", "7"]]
    assert nvim.eval("mode()") == "n"
    assert "⁺" not in nvim.screen


@pytest.mark.parametrize("keys", ["x<Tab>", "<Tab>x<Tab>", "u<Tab>"])
def test_a_change_and_tab_at_once_apply_nothing(start, keys):
    nvim, editor = start()
    nvim.press("ciwnew<Esc>")
    editor.offer()
    nvim.press(keys, "<Tab>")
    assert "print(new" not in nvim.text
    assert editor.told == []


def test_an_answer_that_comes_after_another_change_is_dropped(start):
    nvim, editor = start()
    nvim.press("ciwnew<Esc>")
    nvim.wait_for(lambda: editor.asked)
    nvim.lua("local late = answer; _G.answer = function(...) vim.fn.setline(1, 'other = 1'); late(...) end")
    editor.offer()
    assert "⁺" not in nvim.screen


def test_a_file_that_changed_on_disk_is_not_edited(start, project):
    nvim, editor = start()
    (project / "other.py").write_text("import main\nprint(old)\n")
    nvim.press("ciwnew<Esc>")
    editor.offer(file="other.py")
    (project / "other.py").write_text("import main\nprint(odd)\n")
    nvim.press("<Tab>", "<Tab>")
    nvim.see("other.py has changed meanwhile")
    assert nvim.text == "import main\nprint(odd)"


def test_a_write_keeps_the_offer(start):
    nvim, editor = start()
    nvim.press("ciwnew<Esc>")
    editor.offer()
    nvim.command("silent write")
    nvim.press("<Tab>", "<Tab>")
    assert nvim.text == "new = 1\nprint(new)"


@pytest.mark.parametrize("scope", ["", "<buffer>"])
@pytest.mark.parametrize("key", ["<Tab>", "<C-i>", "<Esc>"])
def test_the_users_maps_work_again_afterwards(start, key, scope):
    nvim, editor = start()
    nvim.call("nvim_command", f"nnoremap {scope} {key} <Cmd>let g:pressed = 1<CR>")
    nvim.press("ciwnew<Esc>")
    editor.offer()
    nvim.press("<Tab>", "<Esc>")
    assert len(editor.told) == 1
    assert not nvim.eval("exists('g:pressed')")
    nvim.press(key)
    assert nvim.eval("g:pressed")


def test_tab_goes_forward_in_the_jump_list_when_nothing_is_shown(start):
    nvim, editor = start()
    nvim.press("ciwnew<Esc>")
    editor.offer()
    nvim.press("<Esc>", "G", "<C-o>", "<Tab>")
    assert nvim.eval("line('.')") == 2
    assert nvim.text == "new = 1\nprint(old)"


def test_tab_indents_in_leading_blanks_unless_a_jump_led_there(start):
    nvim, editor = start("▮old = 1\nif True:\n    old()\n")
    nvim.press("ciwnew<Esc>", "I")
    editor.offer(start=(2, 4), end=(2, 7))
    nvim.press("<Tab>")
    assert nvim.text.startswith("    new = 1")
    nvim.press("<End>")
    editor.offer(start=(2, 4), end=(2, 7))
    nvim.press("<Tab>", "<Tab>")
    assert nvim.text.endswith("    new()")


def test_ghost_text_has_tab_first_and_does_not_break_into_a_jump(start, model_says):
    nvim, editor = start("old = ▮\nprint(old)\n")
    nvim.press("i1")
    editor.offer()
    model_says(" + 2")
    nvim.press("<M-Bslash>")
    nvim.see("old = 1‹ + 2› (1/1)\nprint(old)\n")
    nvim.press("<C-]>")
    assert "print(⁻old⁻⁺new⁺)" in nvim.screen
    nvim.press("<M-Bslash>")
    nvim.see("old = 1‹ + 2› (1/1)\nprint(old)\n")
    nvim.press("<Tab>")
    editor.offer()
    nvim.press("<C-]>", "<Tab>")
    nvim.wait_for(lambda: nvim.lua("return next(vim.lsp.get_clients()[1].requests) == nil"))
    nvim.press("<Tab>")
    assert nvim.text.startswith("old = 1 + 2") and nvim.text.endswith("print(new)")


def test_the_popup_menu_hides_the_edit(start):
    nvim, editor = start("old = pr▮\nprint(old)\n\nprime\n", before="vim.o.completeopt = 'menuone,noselect'")
    nvim.press("ii", "<C-n>")
    editor.offer()
    assert not nvim.lua("return require('foretype').is_edit_visible()")
    nvim.press("<C-e>")
    editor.offer()
    assert "print(⁻old⁻⁺new⁺)" in nvim.screen


def test_a_tab_of_the_users_in_insert_mode_can_call_the_plugin(start):
    own = """vim.keymap.set('i', '<Tab>', function()
        return require('foretype').accept_edit() and '' or '!'
    end, { expr = true })"""
    nvim, editor = start(before=own)
    nvim.press("ciwnew")
    editor.offer()
    nvim.press("<Tab>", "<Tab>", "<Tab>")
    assert nvim.text == "new = 1\nprint(new!)"


def test_chosen_keys_are_used_and_named(start):
    nvim, editor = start(keys={"accept": "<C-l>", "reject_edit": "<C-q>"})
    nvim.press("ciwnew")
    editor.offer()
    nvim.press("<C-l>")
    assert "C-l accept  C-q reject" in nvim.screen
    nvim.press("<C-q>")
    assert editor.told == [["foretype/rejectNextEdit", "7"]]
    assert nvim.eval("mode()") == "i"


def test_only_an_edit_leads_to_a_request(start):
    nvim, editor = start()
    nvim.press("j", "k", "i", "<Esc>")
    assert editor.asked == []
    nvim.press("rp")
    assert len(editor.asked) == 1
    for keys in ["u", "<C-r>", "yyp", "viwP", ":silent write<CR>", ":silent edit!<CR>"]:
        nvim.press(keys)
        assert len(editor.asked) == 1, keys
    nvim.press("dap")
    assert len(editor.asked) == 2


@pytest.mark.parametrize("command", ["disable", "pause"])
def test_nothing_is_asked_or_shown_when_turned_off(start, command):
    nvim, editor = start()
    nvim.press("ciwnew<Esc>")
    editor.offer()
    nvim.command(f"Foretype {command}")
    nvim.wait_for(lambda: "⁺" not in nvim.screen)
    nvim.press("x")
    assert len(editor.asked) == 1


def report(nvim, *messages):
    diagnostics = [{"lnum": 1, "col": 6, "end_col": 9, "message": text, "severity": level} for text, level in messages]
    nvim.lua("vim.diagnostic.set(vim.api.nvim_create_namespace('linter'), 0, ...)", diagnostics)


def test_new_errors_and_warnings_are_passed_on_until_a_rejection(start):
    nvim, editor = start()
    report(nvim, ("known", 1))
    nvim.press("ciwnew<Esc>")
    editor.answer([])
    report(nvim, ("known", 1), ("a hint", 4))
    assert ["context" in each for each in editor.asked] == [False]

    report(nvim, ("known", 1), *((f"new {number}", 2) for number in range(12)), ("undefined", 1))
    editor.offer()
    sent = editor.asked[1]["context"]["diagnostics"]
    where = {"start": {"line": 1, "character": 6}, "end": {"line": 1, "character": 9}}
    assert sent[0] == {"message": "undefined", "range": where}
    assert len(sent) == 10

    nvim.press("<Esc>")
    report(nvim, ("another", 1))
    assert len(editor.asked) == 2
