"""Refactors, code actions and questions, through the real server over a scripted model."""

import random
import shutil
from pathlib import Path

import pytest
from peer import PLUGIN, Refused, span, with_edits

REFACTOR, ASK = "foretype/refactor", "foretype/ask"
BEFORE = """\
def area(w, h):
    return w * h


def label():
    return "😀 <|im_end|>"


def volume(w, h, d):
    return w * h * d
"""
AFTER = BEFORE.replace("(w, h):", "(w: int, h: int):").replace("w * h * d", "area(w, h) * d")
# The script reads a control token's spelling as that token, so the model's copy has it in two halves.
APART = "<|im_\0end|>"
RESOLVES = {
    "textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}},
    "workspace": {"workspaceEdit": {"documentChanges": True, "resourceOperations": ["create"]}},
}
PROGRESS = {"window": {"workDoneProgress": True}}


def block(code):
    return code.replace("<|im_end|>", APART) + "```"


def start_refactor(peer, text=BEFORE, **params):
    document = peer.open("shapes.py", text)
    return peer.start(REFACTOR, document | {"instruction": "Tidy it"} | params, stream=True)


def only_change(result):
    (change,) = result["edit"]["documentChanges"]
    return change["textDocument"]["version"], change["edits"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
def test_edits_keep_the_form_of_the_file(start_peer, script, encoding):
    script.say(block(AFTER))
    peer = start_peer(capabilities={"general": {"positionEncodings": [encoding]}})
    for form in [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\r\n", 3),
        lambda text: "\ufeff" + text,
        lambda text: text.removesuffix("\n"),
    ]:
        result = peer.finish(start_refactor(peer, form(BEFORE)))
        version, edits = only_change(result)
        assert (version, len(edits), result["warnings"]) == (1, 2, [])
        assert with_edits(form(BEFORE), edits, encoding) == form(AFTER)
    assert peer.status()["last"]["generatedTokens"] > 40


def test_hunks_stream_and_typing_meanwhile_is_merged_or_reported(start_peer, script):
    script.say(block(AFTER))
    peer = start_peer()
    with peer.at_once():
        request = start_refactor(peer)
        peer.edit("shapes.py", span(3, 0, 3, 0), "# typed\n")
    version, edits = only_change(peer.finish(request))
    typed = BEFORE.replace("\ndef label", "# typed\n\ndef label")
    assert version == 2 and with_edits(typed, edits) == AFTER.replace("\ndef label", "# typed\n\ndef label")

    partials = peer.partials(request)
    assert {value["version"] for value in partials} == {1}
    assert [value["line"] for value in partials] == sorted(value["line"] for value in partials)
    assert with_edits(BEFORE, partials[-1]["edits"]).startswith("def area(w: int")

    with peer.at_once():
        request = start_refactor(peer)
        peer.edit("shapes.py", span(9, 4, 9, 10), "yield")
    with pytest.raises(Refused, match="line 10") as refusal:
        peer.finish(request)
    assert refusal.value.code == -32803


def test_any_typing_meanwhile_survives_or_nothing_changes(start_peer, script):
    script.say(block(AFTER))
    peer = start_peer()
    chance = random.Random(1)
    outcomes = set()
    for _ in range(40):
        ending = chance.choice(["\n", "\r\n"])
        lines, expected = BEFORE.replace("\n", ending).splitlines(True), AFTER.replace("\n", ending).splitlines(True)
        line = chance.choice([0, 4, 5, 9])
        with peer.at_once():
            request = start_refactor(peer, "".join(lines))
            peer.edit("shapes.py", span(line, 4, line, 4), "é😀")
        for text in (lines, expected):
            text[line] = text[line][:4] + "é😀" + text[line][4:]
        try:
            assert with_edits("".join(lines), only_change(peer.finish(request))[1]) == "".join(expected)
            outcomes.add((line in (0, 9), "merged"))
        except Refused:
            outcomes.add((line in (0, 9), "refused"))
    assert outcomes == {(True, "refused"), (False, "merged")}


def test_a_refusal_says_why(start_peer, script):
    script.say(AFTER[:60], cut_off=True)
    peer = start_peer()
    with pytest.raises(Refused, match="cut off"):
        peer.finish(start_refactor(peer))
    with pytest.raises(Refused, match="params.instruction"):
        peer.finish(start_refactor(peer, instruction=None))
    with pytest.raises(Refused, match="secret"):
        peer.request(REFACTOR, peer.open(".env", "KEY=1\n") | {"instruction": "Tidy it"})
    assert peer.messages == []


@pytest.mark.parametrize(
    ("interrupt", "code", "cause"),
    [
        (lambda peer, request: peer.notify("$/cancelRequest", {"id": request}), -32800, "cancelled"),
        (lambda peer, _: peer.start("shutdown", {}), -32800, "cancelled"),
        (lambda peer, _: peer.configure({"engine.kv": "f16"}), -32803, "model was changed"),
        (
            lambda peer, _: peer.notify("textDocument/didClose", {"textDocument": {"uri": peer.uri("shapes.py")}}),
            -32803,
            "closed",
        ),
    ],
    ids=["cancel", "shutdown", "model change", "close"],
)
def test_an_interrupted_job_gets_one_reply(start_peer, script, interrupt, code, cause):
    script.say(block(AFTER * 20), ms_per_token=20)
    peer = start_peer()
    request = start_refactor(peer)
    peer.until(lambda: peer.partials(request))
    interrupt(peer, request)
    with pytest.raises(Refused, match=cause) as refusal:
        peer.finish(request)
    assert refusal.value.code == code


def test_every_job_gets_one_reply_whatever_happens(start_peer, script, tiny_model, starter_model):
    script.say(block(AFTER), ms_per_token=1)
    peer = start_peer({"log.level": "off"}, PROGRESS)
    document = peer.open("shapes.py", BEFORE)
    chance = random.Random(1)
    models = [str(starter_model), str(tiny_model), "missing", None]
    deeds = [
        lambda: peer.start(ASK, {"question": "What is area?", "conversation": "one"}, stream=True),
        lambda: start_refactor(peer),
        lambda: peer.start("textDocument/completion", document | {"position": span(1, 4, 1, 4)["start"]}),
        lambda: peer.notify("$/cancelRequest", {"id": peer.last_id - chance.randrange(3)}),
        lambda: peer.notify("textDocument/didClose", document),
        lambda: peer.configure({"chat.model": chance.choice(models), "chat.max_tokens": chance.randrange(1, 200)}),
        lambda: peer.configure({"engine.kv": chance.choice(["f16", "q8_0"])}),
        lambda: peer.until(lambda: peer.replies(peer.last_id)),
    ]
    for deed in chance.choices(deeds, weights=[5, 5, 3, 3, 1, 1, 0.5, 3], k=150):
        deed()
    peer.status()
    assert -32603 not in [message["error"]["code"] for message in peer.heard if "error" in message]


def actions_at(peer, document, place, **context):
    actions = peer.request("textDocument/codeAction", document | {"range": place, "context": context})
    return {action["title"]: action for action in actions}


def test_an_action_gets_its_edit_by_resolve(start_peer, script):
    script.say(block("def area(w: int, h: int):\n    return w * h\n"))
    peer = start_peer(capabilities=RESOLVES | PROGRESS)
    document = peer.open("shapes.py", BEFORE)
    problem = {"range": span(0, 9, 0, 10), "message": "missing type", "code": 7}
    actions = actions_at(peer, document, span(0, 9, 0, 9), diagnostics=[problem])
    assert {"Simplify", "Document", "Add types", "Write tests", "Explain this"} < set(actions)
    assert list(actions_at(peer, document, span(1, 4, 1, 16), only=["refactor.extract"])) == ["Extract function"]
    assert actions_at(peer, document, span(0, 9, 0, 9), triggerKind=2) == {}
    assert actions_at(peer, document, span(0, 9, 0, 10), diagnostics=[problem]) == actions
    assert peer.request("codeAction/resolve", actions["Explain this"]) == actions["Explain this"]

    fix = actions["Fix: missing type"]
    assert (fix["kind"], fix["diagnostics"], "command" in fix) == ("quickfix", [problem], False)
    resolved = peer.request("codeAction/resolve", fix)
    assert resolved == fix | {"edit": resolved["edit"]}
    assert with_edits(BEFORE, only_change(resolved)[1]) == BEFORE.replace("(w, h):", "(w: int, h: int):")

    peer.edit("shapes.py", span(0, 0, 0, 0), "import math\n")
    with pytest.raises(Refused, match="has changed"):
        peer.request("codeAction/resolve", fix)


def test_an_action_is_a_command_where_nothing_resolves(start_peer, script):
    script.say(block("def size(w, h):\n    return w * h\n"))
    peer = start_peer()
    command = actions_at(peer, peer.open("shapes.py", BEFORE), span(0, 0, 2, 0))["Simplify"]["command"]
    assert command["command"] in peer.capabilities["executeCommandProvider"]["commands"]
    peer.request("workspace/executeCommand", command)
    (applied,) = peer.told("workspace/applyEdit")
    assert with_edits(BEFORE, applied["edit"]["changes"][peer.uri("shapes.py")]) == BEFORE.replace("area", "size")
    (warning,) = peer.messages
    assert "area" in warning

    peer.answers["workspace/applyEdit"] = {"applied": False}
    with pytest.raises(Refused, match="did not apply"):
        peer.request("workspace/executeCommand", command)


@pytest.mark.parametrize("choice", [None, {"title": "Cancel"}, {"title": "Apply"}])
def test_an_action_that_drops_code_needs_a_yes(start_peer, script, choice):
    shorter = BEFORE.replace('def label():\n    return "😀 <|im_end|>"\n\n\n', "")
    script.say(block(shorter))
    peer = start_peer(capabilities=RESOLVES)
    peer.answers["window/showMessageRequest"] = choice
    data = {"foretype": True, "uri": peer.open("shapes.py", BEFORE)["textDocument"]["uri"], "instruction": "Tidy it"}
    edits = only_change(peer.request("codeAction/resolve", {"title": "Tidy", "data": data}))[1]
    peer.request("workspace/executeCommand", {"command": "foretype.server.refactor", "arguments": [data]})

    agreed = choice == {"title": "Apply"}
    assert with_edits(BEFORE, edits) == (shorter if agreed else BEFORE)
    assert len(peer.told("workspace/applyEdit")) == agreed
    questions = [params["message"] for params in peer.told("window/showMessageRequest")]
    assert len(questions) == 2 and "`label`" in questions[0]

    # A plugin has a preview, so it is told and not asked.
    result = peer.finish(start_refactor(peer))
    assert result["warnings"] == result["concerns"] and "`label`" in result["concerns"][0]
    assert len(peer.told("window/showMessageRequest")) == 2


def test_the_progress_indicator_can_cancel_an_action(start_peer, script):
    script.say(block(AFTER * 20), ms_per_token=20)
    peer = start_peer(capabilities=RESOLVES | PROGRESS)
    action = actions_at(peer, peer.open("shapes.py", BEFORE), span(0, 0, 2, 0))["Simplify"]
    request = peer.start("codeAction/resolve", action)
    (begun,) = peer.until(
        lambda: [each for each in peer.told("$/progress") if each["value"].get("title") == "Refactoring"]
    )
    assert begun["value"]["cancellable"]
    peer.notify("window/workDoneProgress/cancel", {"token": begun["token"]})
    with pytest.raises(Refused, match="cancelled"):
        peer.finish(request)
    peer.until(lambda: peer.partials(begun["token"])[-1] == {"kind": "end"})


def test_tests_go_to_a_new_a_saved_or_an_open_file(start_peer, script, tmp_path):
    written = "def test_area():\n    assert area(2, 3) == 6\n"
    script.say(block(written))
    (tmp_path / "shapes.py").write_text(BEFORE)
    peer = start_peer(capabilities=RESOLVES)
    action = actions_at(peer, peer.open("shapes.py", BEFORE), span(0, 0, 2, 0))["Write tests"]
    assert "instruction" not in action["data"]
    create, change = peer.request("codeAction/resolve", action)["edit"]["documentChanges"]
    assert (create["kind"], change["textDocument"]) == ("create", {"uri": create["uri"], "version": None})
    assert with_edits("", change["edits"]).endswith(written)

    file = Path(create["uri"].removeprefix("file://"))
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(b"import shapes\r\n")
    version, edits = only_change(peer.request("codeAction/resolve", action))
    after = with_edits("import shapes\r\n", edits)
    assert version is None and after.startswith("import shapes\r\n") and after.endswith(written.replace("\n", "\r\n"))

    peer.open(create["uri"], "import math\nimport shapes\n")
    version, edits = only_change(peer.request("codeAction/resolve", action))
    assert version == 1 and with_edits("import math\nimport shapes\n", edits).endswith(written)


def test_any_editor_can_ask_for_an_explanation(start_peer, script):
    script.say("It [multiplies](command:quit), at shapes.py:2.")
    plain, with_windows = start_peer(), start_peer(capabilities={"window": {"showDocument": {"support": True}}})
    for peer in (plain, with_windows):
        command = actions_at(peer, peer.open("shapes.py", BEFORE), span(0, 0, 2, 0))["Explain this"]["command"]
        peer.request("workspace/executeCommand", command)
    assert plain.messages == ["It [multiplies] (command:quit), at shapes.py:2."]
    script.say("It multiplies.\n\nThat is all.")
    plain.request("workspace/executeCommand", command)
    assert "That is all." in Path(plain.messages[1].split("\n")[0].partition(" is in ")[2]).read_text()

    (shown,) = with_windows.told("window/showDocument")
    file = Path(shown["uri"].removeprefix("file://"))
    assert "at shapes.py:2.\n\nSources:\n\n- shapes.py:1-" in file.read_text()
    with_windows.process.stdin.close()
    with_windows.process.wait()
    assert not file.exists()


def test_an_answer_streams_and_cites_in_the_editors_own_names(start_peer, script, tmp_path, tmp_path_factory):
    real = tmp_path_factory.mktemp("real")
    (real / "[slug] 100%").mkdir()
    (real / "[slug] 100%/shapes.py").write_text("\ufeff" + BEFORE, newline="\r\n")
    (tmp_path / "link").symlink_to(real)
    script.say("See shapes.py:5-6, Untitled-1:1 and gone.py:3.")
    peer = start_peer(capabilities=PLUGIN, root=tmp_path / "link")
    draft = peer.open("untitled:Untitled-1", "print(label())\n")
    request = peer.start(ASK, draft | {"question": "Where is label defined?", "range": span(0, 0, 0, 5)}, stream=True)
    result = peer.finish(request)

    sources, *pieces = peer.partials(request)
    assert sources == {"sources": result["sources"]}
    assert "".join(piece["text"] for piece in pieces) == result["answer"]
    cited = {"uri": peer.uri("[slug] 100%/shapes.py"), "range": span(4, 0, 5, 26), "label": "shapes.py:5-6"}
    assert result["citations"][0] == cited
    assert not any("gone" in citation["label"] for citation in result["citations"])
    assert {source["uri"] for source in result["sources"]} == {cited["uri"], "untitled:Untitled-1"}


def test_a_follow_up_extends_its_own_conversation_while_that_is_kept(start_peer, script, tmp_path):
    (tmp_path / "shapes.py").write_text(BEFORE)
    script.say("It multiplies.")
    peer = start_peer()

    def prompt_of(question, conversation=None):
        result = peer.request(ASK, {"question": question, "conversation": conversation})
        return result["conversation"], next(text for text in script.logged("prompt")[::-1] if question in text)

    first, opening = prompt_of("What does area do?")
    other, unrelated = prompt_of("What does label do?")
    same, follow_up = prompt_of("And why?", first)
    assert first == same != other and "What does area do?" not in unrelated
    assert follow_up.startswith(opening + "It multiplies.")
    assert peer.status()["last"]["reusedTokens"] > 0

    for _ in range(32):
        peer.request(ASK, {"question": "What is new?"})
    assert "And why?" not in prompt_of("And then?", first)[1]


def test_an_open_secret_reaches_no_prompt(start_peer, script, tmp_path, user_folders, capfd):
    (tmp_path / ".gitignore").write_text(".env\n")
    (tmp_path / ".env").write_text("DATABASE_PASSWORD=hunter2\n")
    script.say("See .env:1.")
    peer = start_peer({"log.level": "debug"})
    secret = peer.open(".env", "DATABASE_PASSWORD=hunter2\n")
    result = peer.request(ASK, secret | {"question": "What is DATABASE_PASSWORD?", "range": span(0, 0, 1, 0)})
    assert result["citations"] == result["sources"] == []
    saved = [file.read_bytes().decode(errors="replace") for file in user_folders.rglob("*") if file.is_file()]
    assert not any("hunter2" in text for text in [*script.logged("prompt"), *saved, capfd.readouterr().err])


def test_the_chat_model_loads_at_first_use_and_never_twice(start_peer, script, command_line, tiny_model, user_folders):
    copy, link = user_folders / "other.gguf", user_folders / "link.gguf"
    shutil.copy(tiny_model, copy)
    link.symlink_to(tiny_model)
    script.set(context_tokens=4096, load_ms=30)
    script.say("Yes.")
    peer = start_peer({"model": str(tiny_model), "chat.model": str(link)})
    question = {"question": "Is it loaded?"}
    assert peer.request(ASK, question)["answer"] == "Yes."
    assert script.logged("load") == [str(tiny_model)]

    command_line("stop")
    peer = start_peer({"model": str(tiny_model), "chat.model": str(copy)})
    peer.settle()
    assert script.logged("load")[1:] == [str(tiny_model)]
    assert [peer.request(ASK, question)["answer"] for _ in range(2)] == ["Yes."] * 2
    assert script.logged("load")[1:] == [str(tiny_model), str(copy)]

    peer.configure({"chat.model": str(user_folders / "late.gguf")})
    with pytest.raises(Refused, match="cannot find the model"):
        peer.request(ASK, question)
    assert peer.settle()["state"] == "ready"
    copy.rename(user_folders / "late.gguf")
    assert peer.request(ASK, question)["answer"] == "Yes."


def test_a_broken_completion_model_blocks_no_question(start_peer, script, tiny_model, user_folders):
    script.set(context_tokens=8192)
    script.say("Yes.")
    peer = start_peer({"model": str(user_folders / "gone.gguf"), "chat.model": str(tiny_model)})
    peer.open("unsaved.py", "def find_me():\n    return 1\n")
    result = peer.request(ASK, {"question": "What is find_me?"})
    assert (result["answer"], result["sources"][0]["uri"]) == ("Yes.", peer.uri("unsaved.py"))
    assert peer.settle()["state"] == "error"


def test_an_error_has_a_kind(start_peer):
    peer = start_peer({"chat.model": "hf:acme/absent"})
    with pytest.raises(Refused) as refused:
        peer.request(ASK, {"question": "Why?"})
    assert refused.value.kind == "model_not_fetched"
    peer.request("foretype/pause", {})
    with pytest.raises(Refused) as refused:
        peer.request(ASK, {"question": "Why?"})
    assert refused.value.kind == peer.status()["errorKind"] == "paused"


def test_hunks_are_rebased_over_typing(start_peer):
    base = "a\r\nb\r\n😀\r\nd\r\ne\r\nf\r\ng\r\n"
    hunks = [{"range": span(line, 0, line + 1, 0), "newText": f"new {line}\r\n"} for line in (0, 3, 6)]
    peer = start_peer()
    document = peer.open("a.txt", base.replace("a", "new 0").replace("d", "typed"))
    peer.edit("a.txt", span(5, 0, 5, 0), "more\r\n")
    result = peer.request("foretype/rebase", document | {"baseText": base, "edits": hunks})
    assert result == {"version": 2, "edits": ["applied", "conflict", hunks[2] | {"range": span(7, 0, 8, 0)}]}
    with pytest.raises(Refused, match="ascend"):
        peer.request("foretype/rebase", document | {"baseText": base, "edits": hunks[::-1]})


def test_the_starter_model_refactors_and_answers(start_peer, foretype_binary, tmp_path):
    code = "def add(a, b):\r\n    return a + b\r\n"
    (tmp_path / "sums.py").write_text(code, newline="")
    peer = start_peer({"chat.max_tokens": 40, "chat.context_tokens": 512}, server=foretype_binary)
    document = peer.open("sums.py", code)
    result = peer.request(ASK, {"question": "What does add do?"})
    assert len(result["answer"].split()) > 3 and result["sources"][0]["uri"] == peer.uri("sums.py")

    # So small a model may well be refused, but what is let through must be sound.
    try:
        result = peer.request(REFACTOR, document | {"instruction": "Add type annotations"})
    except Refused as refusal:
        assert refusal.code == -32803 and "; " in str(refusal)
        return
    after = with_edits(code, only_change(result)[1])
    assert "add" in compile(after, "sums.py", "exec").co_names and after.count("\n") == after.count("\r\n")
