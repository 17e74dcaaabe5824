"""Ghost text, with scripted outputs. On the screen it stands between ‹ and ›."""

import pytest

BLOCK = "total = 0\n    for value in values:\n        total += value\n    return total"
FUNCTION = "def add_up(values):\n    ▮\n"


@pytest.fixture
def offered(edit, model_says):
    """Gives a function that enters Insert mode at the `▮` of a text, and waits for the end of what the model says."""

    def start(text, say, last, **options):
        model_says(when={text.partition("▮")[0].strip()[-12:]: say})
        nvim = edit(text, **options)
        nvim.press("i")
        nvim.see(last)
        return nvim

    return start


def test_each_line_is_drawn_while_the_model_writes_the_next(edit, model_says, settings):
    settings["completion"]["max_tokens"] = 4096
    model_says('total = 0\n    count = 1\n    text = "' + " ".join(map(str, range(900))), ms_per_token=20)
    nvim = edit(FUNCTION)
    nvim.press("i")
    nvim.see("    ‹total = 0›\n‹    count = 1›\n~")
    assert nvim.lua("return next(vim.lsp.get_clients()[1].requests) ~= nil")
    nvim.press("<Tab>")
    assert nvim.text == "def add_up(values):\n    total = 0\n    count = 1"


def test_accept_by_word_by_line_and_whole_each_one_undo_step(offered):
    nvim = offered(FUNCTION, BLOCK, "return total›")
    steps = ["t", "total", "total = 0", "total = 0\n    for value in values:", BLOCK]
    for key, expected in zip(["t", "<M-Right>", "<M-C-Right>", "<M-C-Right>", "<Tab>"], steps, strict=True):
        nvim.press(key)
        assert nvim.text == "def add_up(values):\n    " + expected
    nvim.press("<Esc>")
    for expected in reversed(steps[:-1]):
        nvim.press("u")
        assert nvim.text == "def add_up(values):\n    " + expected


def test_typing_along_never_flickers(offered):
    nvim = offered(FUNCTION, BLOCK, "return total›")
    first = len(nvim.frames) - 1
    nvim.press(*"total = 0", "<CR>", *"for val", "<BS>", *"lue in values:", "<CR>", *"total")
    nvim.see("        total‹ += value›")
    frames = nvim.frames[first:]
    assert len(frames) > 35
    for frame in frames:
        assert frame.replace("‹", "").replace("›", "").startswith(f"def add_up(values):\n    {BLOCK}\n~"), frame


def test_a_key_and_tab_at_once_leave_no_stray_letter(offered):
    nvim = offered("counter = 0\nprint(1, cou▮\n", "nter)", "cou‹nter)›")
    nvim.press("n<Tab>")
    assert nvim.text == "counter = 0\nprint(1, counter)"


def test_a_wrong_key_and_tab_at_once_give_a_plain_tab(offered):
    nvim = offered("counter = 0\nprint(1, cou▮\n", "nter)", "cou‹nter)›", before="vim.g.python_recommended_style = 0")
    nvim.press("x<Tab>")
    assert nvim.text == "counter = 0\nprint(1, coux\t"


def test_closers_are_shown_once_and_kept_once(offered):
    nvim = offered("result = total(▮)\n", "size(a), b) + 1", "total(‹size(a), b›)‹ + 1›")
    for expected in ["size)", "size(a)", "size(a), b)", "size(a), b) + 1"]:
        nvim.press("<M-Right>")
        assert nvim.text == "result = total(" + expected


def test_an_auto_paired_bracket_keeps_the_suggestion(offered):
    pair = "vim.keymap.set('i', '(', '()<C-g>U<Left>')"
    nvim = offered("result = tot▮\n", "al(a, b)", "tot‹al(a, b)›", before=pair)
    first = len(nvim.frames)
    nvim.press("a", "l", "(")
    assert "result = total(‹a, b›)" in nvim.screen
    assert all("a, b" in frame for frame in nvim.frames[first:])
    nvim.press("<Tab>")
    assert nvim.text == "result = total(a, b)"


def test_a_padded_auto_pair_keeps_the_suggestion_and_leaves_one_closer(offered):
    pair = "vim.keymap.set('i', '[', '[ ]<C-g>U<Left><C-g>U<Left>')"
    nvim = offered("result = row▮\n", "s[a].b.c", "row‹s[a].b.c›", before=pair)
    nvim.press("s", "[")
    assert "result = rows[‹a].b.c›" in nvim.screen
    for expected in ["a ]", "a].b", "a].b.c"]:
        nvim.press("<M-Right>")
        assert nvim.text == "result = rows[" + expected


def test_a_closer_that_will_move_is_drawn_where_it_will_be(offered, settings):
    settings["completion"]["multiline"] = "always"
    nvim = offered("sizes = [▮]\n", "\n    1,\n    2,\n]", "‹]›")
    assert nvim.screen.replace("‹ ›", "").startswith("sizes = [\n‹    1,›\n‹    2,›\n‹]›\n~")
    nvim.press("<Tab>")
    assert nvim.text == "sizes = [\n    1,\n    2,\n]"


def test_tabs_and_wide_characters_stand_where_they_will(offered, settings):
    settings["completion"]["multiline"] = "always"
    say = '"世界"\t// 😀\n\tprintln(名)'
    nvim = offered("package main\n\nfunc main() {\n\t名 := ▮\n}\n", say, "println(名)›", name="main.go")
    drawn = nvim.screen.replace("‹", "").replace("›", "").splitlines()[:6]
    nvim.press("<Tab>", "<Esc>")
    assert nvim.text == "package main\n\nfunc main() {\n\t名 := " + say + "\n}"
    assert nvim.screen.splitlines()[:6] == drawn


def test_accepted_text_is_not_indented_wrapped_or_mapped_and_dot_repeats_it(offered):
    meddle = "vim.cmd('set textwidth=12 | iabbrev b B | inoremap + PLUS')"
    nvim = offered("one = ▮\ntwo = \n", "a + b + c + d", "‹a + b + c + d›", before=meddle)
    nvim.press("<Tab>", "<Esc>", "j$l", ".")
    assert nvim.text == "one = a + b + c + d\ntwo = a + b + c + d"


@pytest.mark.parametrize("key", ["<C-]>", "<Esc>", "<C-c>", "<Left>", "?"])
def test_a_suggestion_goes_away(offered, model_says, key):
    nvim = offered("answer = ▮\n", "6 * 7", "‹6 * 7›")
    model_says("")
    nvim.press(key)
    nvim.wait_for(lambda: "‹" not in nvim.screen)
    assert "foretype" not in nvim.eval("maparg('<Tab>', 'i', 0, 1)->get('desc', '')")


def test_a_dismissed_suggestion_comes_back_only_on_request(offered, model_says):
    nvim = offered("answer = ▮\n", "width * height", "‹width * height›")
    model_says("idth * height")
    nvim.press("<C-]>", "w")
    nvim.wait_for(lambda: nvim.lua("return next(vim.lsp.get_clients()[1].requests) == nil"))
    params = "vim.tbl_extend('keep', vim.lsp.util.make_position_params(0, 'utf-16'), { context = { triggerKind = 2 } })"
    ask = f"vim.lsp.get_clients()[1]:request_sync('textDocument/inlineCompletion', {params}, 20000)"
    assert not nvim.lua(f"return {ask}.result.items")
    nvim.press("<M-Bslash>")
    nvim.see("w‹idth * height›")


def test_the_popup_menus_choice_is_carried_on(edit, model_says):
    model_says(when={"= total_size": "(files)"})
    nvim = edit("total_size = total_cost = len\nx = to▮\n", before="vim.o.completeopt = 'menuone,noinsert'")
    nvim.press("i", "<C-n>")
    nvim.see("x = to‹tal_size(files)›")
    nvim.press("<Down>")
    nvim.wait_for(lambda: "(files)" not in nvim.screen)
    nvim.press("<Up>")
    nvim.see("x = to‹tal_size(files)›")
    nvim.press("<Tab>")
    assert nvim.text.endswith("\nx = total_size(files)")
    assert not nvim.eval("pumvisible()")


def test_unnamed_buffers_are_served_apart_and_after_they_get_a_name(edit, model_says):
    model_says(when={"first = ": "1 + 1", "second = ": "2 + 2", "third = ": "3 + 3"})
    nvim = edit("")
    for line, suggestion in [("first = ", "1 + 1"), ("second = ", "2 + 2")]:
        nvim.command("enew")
        nvim.press("ia<CR>b", "<Esc>ggdG", "i" + line)
        nvim.see(f"‹{suggestion}›")
        nvim.press("<Tab>", "<Esc>")
        assert nvim.text == line + suggestion
    for command in ["write named.py", "saveas renamed.py", "edit!"]:
        nvim.command(command)
        nvim.press("othird = ")
        nvim.see("third = ‹3 + 3›")
        nvim.press("<Esc>dd")


def test_no_key_is_stolen(offered):
    own = "vim.keymap.set('i', '<Tab>', 'mine'); vim.keymap.set('i', '<C-j>', '<Plug>(foretype-accept-word)')"
    nvim = offered("answer = ▮\n", "six * 7", "‹six * 7›", before=own)
    nvim.press("<C-j>", "<Tab>", "<Esc>")
    assert nvim.text == "answer = sixmine"
    maps = nvim.eval("maplist()->filter({_, map -> map.lhs . get(map, 'desc', '') =~ 'foretype'})")
    assert maps
    assert all(each["lhs"].startswith("<Plug>(foretype-") for each in maps)


def test_a_chosen_key_is_borrowed_and_given_back(offered, model_says):
    own = "vim.cmd('autocmd FileType python inoremap <buffer> <C-l> mine')"
    nvim = offered("answer = ▮\n", "six", "‹six›", before=own, keys={"accept": "<C-l>"})
    model_says("")
    nvim.press("<C-l><C-l>")
    assert nvim.text == "answer = sixmine"


def test_accept_suits_an_expr_map(offered, model_says):
    own = (
        "vim.keymap.set('i', '<Tab>', function() return require('foretype').accept() and '' or '!' end, {expr = true})"
    )
    nvim = offered("answer = ▮\n", "six", "‹six›", before=own, keys=False)
    model_says("")
    nvim.press("<Tab><Tab>.")
    assert nvim.text == "answer = six!."


def count_requests(nvim):
    nvim.lua("""
        vim.g.requests = 0
        vim.api.nvim_create_autocmd("LspRequest", { callback = function(event)
          local request = event.data.request
          if request.type == "pending" and request.method == "foretype/inlineCompletion" then
            vim.g.requests = vim.g.requests + 1
          end
        end })""")
    return lambda: nvim.eval("g:requests")


def test_each_key_makes_one_request_at_once_unless_turned_off(edit, model_says):
    nvim = edit("answer = ▮\n")
    requests = count_requests(nvim)
    nvim.press("i")
    nvim.wait_for(requests)
    for count, key in enumerate("abc", 2):
        nvim.press(key)
        assert requests() == count
    nvim.press("<Esc>")
    nvim.command("Foretype toggle")
    assert nvim.lua("return require('foretype').statusline()") == "foretype: off"
    nvim.press("A", " ", "+")
    assert requests() == 4
    model_says(" 42")
    nvim.press("<M-Bslash>")
    nvim.see("abc +‹ 42›")


def test_the_plugin_stands_back_for_stock_inline_completion(edit, model_says):
    model_says("6 * 7")
    nvim = edit("answer = ▮\n")
    if not nvim.eval("has('nvim-0.12')"):
        pytest.skip("Neovim 0.11 has no inline completion")
    requests = count_requests(nvim)
    nvim.lua("vim.lsp.inline_completion.enable()")
    nvim.press("i")
    nvim.see("answer = 6 * 7\n")
    nvim.lua("vim.lsp.inline_completion.get()")
    nvim.wait_for(lambda: nvim.text == "answer = 6 * 7")
    assert requests() == 0
