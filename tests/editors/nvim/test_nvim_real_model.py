"""The whole path: real keys, Neovim, the plugin, the server and the starter model."""

import re

import pytest
from embedded_nvim import ghost_of

DAYS = '"Monday", "Tuesday", "Wednesday",'


@pytest.mark.parametrize(("line_end", "start"), [("\n", "days = ["), ("\r\n", 'days = ["📅 é", ')], ids=["lf", "crlf"])
def test_type_see_accept_a_word_and_the_rest(edit, project, settings, line_end, start):
    settings["completion"] |= {"max_tokens": 24, "multiline": "never"}
    nvim = edit(f"# The days of the week.{line_end}{start}{DAYS}▮{line_end}", real=True)
    nvim.press('i "Thu')
    nvim.see('"Thu‹rsday", "Friday"')
    offered = ghost_of(nvim.screen)

    nvim.press("<M-Right>")
    assert nvim.text.splitlines()[1] == f'{start}{DAYS} "Thursday'
    assert ghost_of(nvim.screen).startswith(offered.removeprefix("rsday"))

    rest = ghost_of(nvim.screen)
    nvim.press("<Tab>", "<Esc>")
    nvim.command("write")
    expected = f'# The days of the week.{line_end}{start}{DAYS} "Thursday{rest}{line_end}'
    assert (project / "main.py").read_bytes() == expected.encode()


def test_cycling_shows_the_alternatives(edit, settings):
    settings["completion"] |= {"max_tokens": 4, "multiline": "never"}
    nvim = edit("my_favourite_animal = ▮\n", real=True)
    nvim.press("i")
    nvim.see("‹")
    choices = [ghost_of(nvim.screen)]
    for note in ["(2/3)", "(3/3)"]:
        nvim.press("<M-]>")
        nvim.see(note)
        choices.append(ghost_of(nvim.screen))
    assert len(set(choices)) == 3
    nvim.press("<M-]>")
    assert ghost_of(nvim.screen) == choices[0]
    nvim.press("<M-[>", "<Tab>")
    assert nvim.text == "my_favourite_animal = " + choices[2]


def test_stock_inline_completion_needs_no_plugin(bare_nvim, project, settings, foretype_binary):
    nvim = bare_nvim()
    if not nvim.eval("has('nvim-0.12')"):
        pytest.skip("Neovim 0.11 has no inline completion")
    settings["completion"] |= {"max_tokens": 8, "multiline": "never"}
    (project / "main.py").write_text(f"days = [{DAYS}\n")
    nvim.lua(
        """
        local program, settings = ...
        vim.lsp.config("foretype", { cmd = { program, "lsp" }, root_markers = { ".git" }, init_options = settings })
        vim.lsp.enable("foretype")
        vim.lsp.inline_completion.enable()
        vim.keymap.set("i", "<Tab>", function()
          if not vim.lsp.inline_completion.get() then return "<Tab>" end
        end, { expr = true })
        """,
        str(foretype_binary),
        settings,
    )
    nvim.command("edit main.py")
    state = "local c = vim.lsp.get_clients()[1]; return c and c:request_sync('foretype/status', {}, 60000).result.state"
    nvim.wait_for(lambda: nvim.lua(state) == "ready")
    nvim.press('A "Thu')
    nvim.see("Thursday")
    nvim.press("<Tab>")
    nvim.wait_for(lambda: nvim.text.startswith(f'days = [{DAYS} "Thursday"'))


def test_a_refactor_is_previewed_accepted_and_undone(edit):
    nvim = edit('print("Helo, wrld")\n', real=True)
    nvim.command("set statusline=%{%v:lua.require'foretype'.statusline()%}")
    nvim.command('Foretype refactor Print "Hello, world".')
    nvim.see("ga accept")
    assert any("foretype: rewriting" in frame for frame in nvim.frames)
    assert '⁺print("Hello, world")⁺' in nvim.screen
    assert nvim.text == 'print("Helo, wrld")'
    nvim.press("ga")
    assert nvim.text == 'print("Hello, world")'
    nvim.press("u")
    assert nvim.text == 'print("Helo, wrld")'


def test_a_question_gets_an_answer_and_its_sources(edit, settings):
    settings["chat"] = {"max_tokens": 16}
    nvim = edit("def add(a, b):\n    return a + b\n", real=True)
    nvim.command("Foretype ask What does add return?")
    nvim.see("- ⟦main.py:1")
    assert re.match(r"## What does add return\?\n\n\S.*\n\nSources:\n- main.py:1", nvim.text, re.DOTALL)
    nvim.press("G0", "<CR>")
    assert nvim.eval("expand('%')") == "main.py"


def test_granite_mends_a_caller_in_another_file(edit, project, settings, granite_model):
    settings["model"] = str(granite_model)
    (project / "main.py").write_text(
        "from greeting import greet\n\n\ndef run(user, greeting):\n    print(greet(user))\n"
    )
    nvim = edit("def greet(name▮):\n    return name\n", "greeting.py", real=True)
    nvim.press("i", *", greeting", "<Esc>")
    nvim.see("edit in main.py:5")
    nvim.press("<Tab>")
    assert "greet(user⁺, greeting⁺)" in nvim.screen
    nvim.press("<Tab>")
    assert nvim.text.endswith("print(greet(user, greeting))")
