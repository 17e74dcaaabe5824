"""Next edits from the real server's rules. On the screen, old text stands between ⁻ and ⁻, and new between ⁺ and ⁺."""

import pytest

CART = "def ▮total(items):\n    return sum(items)\n\n\ndef due(items):\n    return total(items) + 5\n"
RECEIPT = 'from cart import total\n\nprint("é😀", total([1]))\n'


def renamed(text):
    return text.replace("▮", "").replace("total", "subtotal")


def take_next(nvim):
    """Jumps to the next edit and accepts it, and gives the screen between the two."""
    nvim.see("Tab jump")
    nvim.press("<Tab>")
    screen = nvim.screen
    assert "Tab accept" in screen
    nvim.press("<Tab>")
    return screen


def answer_to_a_request(nvim):
    return nvim.lua("""
        local params = vim.lsp.util.make_position_params(0, "utf-8")
        params.textDocument.version = vim.lsp.util.buf_versions[vim.fn.bufnr()]
        return vim.lsp.get_clients()[1]:request_sync("foretype/nextEdit", params, 60000).result.edits""")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("leave", ["<Esc>", ""], ids=["normal", "insert"])
def test_tab_leads_a_rename_through_two_files(edit, project, line_end, leave):
    (project / "receipt.py").write_text(RECEIPT, newline=line_end)
    nvim = edit(CART.replace("\n", line_end), "cart.py", before="vim.o.hidden = false")
    nvim.press("ciw", *"subtotal", leave)
    assert "return ⁻total⁻⁺subtotal⁺(items) + 5" in take_next(nvim)
    nvim.see("→ edit in receipt.py:1  Tab jump")
    assert "from cart import ⁻total⁻⁺subtotal⁺" in take_next(nvim)
    assert 'print("é😀", ⁻total⁻⁺subtotal⁺([1]))' in take_next(nvim)
    assert answer_to_a_request(nvim) == []
    assert nvim.eval("mode()") == ("n" if leave else "i")
    assert (project / "receipt.py").read_text() == RECEIPT

    nvim.press("<Esc>")
    nvim.command("silent wall")
    assert (project / "cart.py").read_bytes().decode() == renamed(CART).replace("\n", line_end)
    assert (project / "receipt.py").read_bytes().decode() == renamed(RECEIPT).replace("\n", line_end)


@pytest.mark.parametrize("leave", ["<Esc>", ""], ids=["normal", "insert"])
def test_each_accepted_edit_is_one_undo_step(edit, leave):
    text = "total = 1\nprint(total)\nprint(-total)"
    nvim = edit(f"▮{text}\n")
    nvim.press("ciw", *"subtotal", leave)
    take_next(nvim)
    take_next(nvim)
    nvim.press("<Esc>")
    for count in [3, 2, 1, 0]:
        assert nvim.text == text.replace("total", "subtotal", count)
        nvim.press("u")


def test_a_rejected_edit_is_not_offered_again(edit):
    nvim = edit(CART, "cart.py")
    nvim.press("ciwsubtotal<Esc>")
    nvim.see("⁺subtotal⁺")
    nvim.press("<Esc>")
    assert "⁺" not in nvim.screen
    nvim.press("Go# Done<Esc>")
    assert answer_to_a_request(nvim) == []


def test_an_undo_takes_the_offer_away(edit):
    nvim = edit(CART, "cart.py")
    nvim.press("ciwsubtotal<Esc>")
    nvim.see("⁺subtotal⁺")
    nvim.press("u", "<Tab>", "<Tab>")
    assert nvim.text + "\n" == CART.replace("▮", "")
    assert answer_to_a_request(nvim) == []


def test_an_unsaved_change_in_the_other_file_is_kept(edit, project):
    (project / "receipt.py").write_text(RECEIPT)
    nvim = edit(CART, "cart.py")
    nvim.command("silent split receipt.py")
    nvim.press("O# Unsaved<Esc>", "<C-w>j", "ciwsubtotal<Esc>")
    for _ in range(3):
        take_next(nvim)
    assert nvim.text + "\n" == "# Unsaved\n" + renamed(RECEIPT)
    assert nvim.eval("winnr('$')") == 2


def test_a_rename_needs_no_model(bare_nvim, project, scripted_server, script):
    (project / "cart.py").write_text(CART.replace("▮", ""))
    nvim = bare_nvim()
    nvim.set_up({"cmd": str(scripted_server)})
    nvim.command("edit cart.py")
    nvim.wait_for(lambda: nvim.state == "error", "the server to find no model")
    nvim.press("w", "ciwsubtotal<Esc>")
    take_next(nvim)
    assert nvim.text + "\n" == renamed(CART)


def test_the_setting_turns_next_edits_off(edit, settings):
    settings["next_edit"] = {"enabled": False}
    nvim = edit(CART, "cart.py")
    nvim.press("ciwsubtotal<Esc>")
    assert answer_to_a_request(nvim) == []
    nvim.command("checkhealth foretype")
    nvim.wait_for(lambda: "Next edits are off, since `next_edit.enabled` is false." in nvim.text)
