"""Next edits on the wire: both methods, files as people save them, and the models behind them."""

import pytest
from peer import Refused, at, span, with_edits

NOTHING = {"edits": []}
PRICE = "def price(net):\n    return net\n\n\nprint(price(2))\n"


def asking(peer, name, line=0):
    return {"textDocument": {"uri": peer.uri(name), "version": peer.versions[name]}, "position": at(line, 0)}


def applied(text, edit, encoding="utf-16"):
    return with_edits(text, [{"range": edit["range"], "newText": edit["text"]}], encoding)


def renamed(peer):
    peer.open("a.py", PRICE)
    peer.edit("a.py", span(0, 4, 0, 9), "cost")
    return asking(peer, "a.py")


def extended(peer):
    peer.open("a.py", PRICE)
    peer.edit("a.py", span(0, 13, 0, 13), ", rate")
    return asking(peer, "a.py")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
@pytest.mark.parametrize("line_end, mark", [("\n", ""), ("\r\n", "\ufeff")])
def test_a_rename_leads_into_a_closed_file_with_no_model(start_peer, tmp_path, encoding, line_end, mark):
    other = f"x = '😀é'; import a; a.price(1){line_end}"
    (tmp_path / "b.py").write_bytes((mark + other).encode())
    peer = start_peer({"model": str(tmp_path / "none.gguf")}, {"general": {"positionEncodings": [encoding]}})
    [edit] = peer.request("foretype/nextEdit", renamed(peer))["edits"]
    assert (edit["range"], edit["text"], edit["source"]) == (span(4, 6, 4, 11), "cost", "rename")
    assert (edit["textDocument"], edit["oldLines"]) == ({"uri": peer.uri("a.py"), "version": 2}, ["print(price(2))"])

    assert peer.request("workspace/executeCommand", edit["command"]) is None
    peer.edit("a.py", edit["range"], edit["text"])
    assert peer.request("textDocument/copilotInlineEdit", asking(peer, "a.py")) == NOTHING
    [edit] = peer.request("foretype/nextEdit", asking(peer, "a.py"))["edits"]
    assert edit["textDocument"] == {"uri": peer.uri("b.py"), "version": None}
    assert applied(other, edit, encoding) == other.replace("price", "cost")


def test_copilots_method_gives_whole_lines_and_a_command_that_is_advertised(start_peer):
    peer = start_peer({"editorInfo": {"name": "Neovim"}, "nextEditSuggestions": {"enabled": True}})
    peer.open("a.py", PRICE)
    assert peer.request("textDocument/copilotInlineEdit", asking(peer, "a.py")) == NOTHING
    [edit] = peer.request("textDocument/copilotInlineEdit", renamed(peer))["edits"]
    assert (edit["range"], edit["text"]) == (span(4, 0, 4, 15), "print(cost(2))")
    assert edit["command"]["command"] in peer.capabilities["executeCommandProvider"]["commands"]
    peer.notify("textDocument/didShowInlineEdit", {"item": {"command": edit["command"]}})
    peer.notify("foretype/rejectNextEdit", {"id": edit["command"]["arguments"][0]})
    assert peer.request("textDocument/copilotInlineEdit", asking(peer, "a.py")) == NOTHING
    assert peer.messages == []


def test_a_setting_or_a_repository_turns_them_off(start_peer, tmp_path):
    (tmp_path / ".foretype.toml").write_text("next_edit.enabled = false")
    peer = start_peer()
    assert peer.request("foretype/nextEdit", renamed(peer)) == NOTHING
    (tmp_path / ".foretype.toml").unlink()
    assert peer.request("foretype/nextEdit", asking(peer, "a.py")) != NOTHING
    peer.configure({"next_edit": {"enabled": False}})
    assert peer.request("foretype/nextEdit", asking(peer, "a.py")) == NOTHING


def test_a_document_that_is_not_open_is_named(start_peer):
    peer = start_peer()
    with pytest.raises(Refused, match=r"b\.py is not open"):
        peer.request("foretype/nextEdit", {"textDocument": {"uri": peer.uri("b.py")}, "position": at(0, 0)})


def test_the_models_prompt_begins_with_the_warm_pack(start_peer, script, tmp_path):
    (tmp_path / "lib.py").write_text("def packed_marker():\n    pass\n")
    script.say(" 3))\n ")
    peer = start_peer({"context.tokens": 4096})
    params = extended(peer)
    peer.settle()
    [edit] = peer.request("foretype/nextEdit", params)["edits"]
    assert (edit["source"], applied(PRICE, edit)) == ("model", PRICE.replace("(2)", "(2, 3)"))
    pack, _, diff = script.logged("prompt")[-1].partition("changes.diff")
    assert "packed_marker" in pack and "+def price(net, rate):" in diff


def test_typing_ends_the_request_and_a_suggestion_does_not(start_peer, script):
    script.set(replies=[{"when": "changes.diff", "say": " 3))\n ", "ms_per_token": 60_000}, {"when": "", "say": "x"}])
    peer = start_peer()
    params = extended(peer)
    peer.settle()
    pending = peer.start("foretype/nextEdit", params)
    assert peer.suggest(params | {"position": at(3, 0)}) == ["x"]
    assert not peer.replies(pending)
    peer.edit("a.py", span(3, 0, 3, 0), "x")
    assert peer.finish(pending) == NOTHING


def test_a_model_of_its_own_is_loaded_at_the_first_request(start_peer, script, tiny_model):
    script.say(" 3))\n ")
    peer = start_peer({"next_edit.model": str(tiny_model)})
    params = extended(peer)
    peer.settle()
    assert len(script.logged("load")) == 1
    edits = next(filter(None, (peer.request("foretype/nextEdit", params)["edits"] for _ in range(100_000))))
    assert edits[0]["source"] == "model" and str(tiny_model) in str(script.logged("load")[1])


def test_a_missing_model_of_its_own_is_told_and_the_rules_go_on(start_peer):
    peer = start_peer({"next_edit.model": "zeta-2"})
    peer.settle()
    assert peer.request("foretype/nextEdit", renamed(peer))["edits"]
    assert any("next_edit.model" in message and "foretype pull zeta-2" in message for message in peer.messages)
