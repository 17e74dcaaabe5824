"""Several editors and commands on one shared server: what they have in common, and what they have not."""

import json
import os
import shutil
import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from editor import CURSOR
from mock_engine import GOLDEN, MockEngine, spell
from peer import span
from processes import eventually, has_ended, holders_of, own_megabytes


def write_project(folder, word):
    folder.mkdir(exist_ok=True)
    for number in range(12):
        body = "".join(f"def {word}_{number}_{part}(size):\n    return size * {part}\n\n" for part in range(8))
        (folder / f"{word}_{number}.py").write_text(body)
    return folder


def pack_of(peer, cursor):
    prompt = peer.request("foretype/prompt", cursor)
    return prompt["layers"][0], prompt["text"][: prompt["layers"][0]["tokens"] // 2]


def test_sixteen_windows_at_once_hold_one_model(window, foretype_binary, tiny_model, user_folders):
    model = shutil.copy(tiny_model, user_folders)
    with ThreadPoolExecutor(16) as pool:
        peers = list(pool.map(lambda _: window({"model": model}, program=foretype_binary), range(16)))
    statuses = [peer.settle() for peer in peers]
    assert {status["state"] for status in statuses} == {"ready"}
    (server,) = {status["processId"] for status in statuses}
    assert holders_of(model) == [server]
    log = (user_folders / "runtime/foretype/server.log").read_text()
    assert (log.count("serves as process"), log.count("loading ")) == (1, 1)
    assert statuses[0]["log"] == str(user_folders / "runtime/foretype/server.log")
    assert own_megabytes(peers[0].process.pid) + own_megabytes(server) / 16 < 20

    peers[0].end()
    assert has_ended(peers[0].process.pid)
    assert peers[1].settle()["processId"] == server and holders_of(model) == [server]


def test_windows_share_a_pack_and_no_unsaved_text(window, script, tmp_path, user_folders):
    write_project(tmp_path, "scale")
    saved = (tmp_path / "scale_0.py").read_text()
    first = window({"context.tokens": 4096})
    first.open("scale_0.py", saved + "def scale_secret(only_in_first):\n    pass\n")
    mine = first.open("main.py", "from scale_0 import scale_secret\nscale_secret(▮")
    first.settle()
    first.suggest(mine)
    first.settle()
    assert "only_in_first" in first.request("foretype/prompt", mine)["text"]

    known = len(script.logged("prompt"))
    second = window({"context.tokens": 4096})
    second.open("scale_7.py", (tmp_path / "scale_7.py").read_text())
    theirs = second.open("main.py", "from scale_0 import scale_secret\nresult = scale_secret(▮")
    second.settle()
    assert pack_of(second, theirs) == pack_of(first, mine) and pack_of(second, theirs)[0]["tokens"] > 1000
    second.suggest(theirs)
    assert second.settle()["last"]["reusedTokens"] >= pack_of(second, theirs)[0]["tokens"]
    second.request("foretype/ask", {"question": "What does scale_secret take?"})
    prompts = script.logged("prompt")[known:]
    assert len(prompts) >= 2 and not any("only_in_first" in prompt for prompt in prompts)
    assert not any(b"only_in_first" in file.read_bytes() for file in user_folders.rglob("*") if file.is_file())


def test_switching_projects_prefills_nothing(window, foretype_binary, tmp_path):
    settings = {"context.tokens": 2700, "completion.max_tokens": 2, "engine.disk_cache_mib": 0}
    places = []
    for word in ["left", "right"]:
        peer = window(settings, program=foretype_binary, root=write_project(tmp_path / word, word))
        places.append((peer, peer.open("main.py", f"{word}_1_▮")))
        peer.settle()
        peer.suggest(places[-1][1])
    for column in range(1, 4):
        for peer, cursor in places:
            peer.settle()
            end = cursor["position"]["character"]
            peer.edit("main.py", span(0, end, 0, end), str(column))
            cursor["position"]["character"] += 1
            peer.suggest(cursor)
            last = peer.status()["last"]
            assert last["promptTokens"] > 1000 and last["computedTokens"] <= 3


def test_a_hybrid_model_resumes_at_the_nearest_saved_state(window, foretype_binary):
    peer = window({"completion.max_tokens": 2}, program=foretype_binary)
    lines = "".join(f"width_{number} = {number}\n" for number in range(20))
    cursor = peer.open("main.py", lines + "total = width_1 + widt▮")
    peer.settle()

    def cost(line, character):
        peer.suggest(cursor | {"position": {"line": line, "character": character}})
        return peer.settle()["last"]

    cost(20, 22)
    peer.edit("main.py", span(20, 20, 20, 22), "")
    assert cost(20, 20)["computedTokens"] <= 1
    peer.edit("main.py", span(20, 0, 20, 0), "if width_2:\n    width_3 += 1\n")
    last = cost(22, 20)
    assert 0 < last["computedTokens"] <= 50 and last["reusedTokens"] >= len(lines) // 2


def test_eight_who_type_beside_a_long_refactor_are_all_answered(window, script):
    text = "".join(f"size_{number} = {number}\n" for number in range(30))
    rewritten = {"when": "Double them", "say": text.replace("= ", "= 2 * ") + "```", "ms_per_token": 1}
    script.set(replies=[rewritten, {"when": "", "say": "7\n"}])
    writer, typists = window({"chat.context_tokens": 4096}), [window() for _ in range(8)]
    refactor = writer.start("foretype/refactor", writer.open("sizes.py", text) | {"instruction": "Double them"})

    def type_lines(peer):
        peer.settle()
        return [peer.suggest(peer.open(f"{id(peer)}.py", f"count_{line} = ▮")) for line in range(10)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(type_lines, typists)) == [[["7"]] * 10] * 8
    assert writer.finish(refactor)["edit"]["documentChanges"][0]["edits"]


def test_the_model_is_server_wide_and_the_rest_is_not(window, script, tiny_model, user_folders):
    other = shutil.copy(tiny_model, user_folders)
    script.say("7\n")
    first = window()
    first.settle()
    indifferent = window({"model": None, "completion.disabled_languages": ["python"]})
    second = window({"model": other})
    assert {peer.settle()["model"] for peer in (second, indifferent, first)} == {str(tiny_model)}
    assert (first.messages, indifferent.messages) == ([], [])
    assert f"'model' set to {tiny_model}, so {other} is not used" in second.messages[0]
    assert [peer.suggest(peer.open("a.py", "x = ▮")) for peer in (first, indifferent)] == [["7"], []]

    second.configure({"engine.kv": "f16"})
    assert second.settle()["model"] == other
    second.end()
    eventually(lambda: first.settle()["model"] == str(tiny_model))
    assert script.logged("load") == [str(tiny_model), other, str(tiny_model)]


@pytest.mark.parametrize("key", ["engine.url", "chat.url"])
@pytest.mark.parametrize("own", [None, ""])
def test_code_goes_only_to_a_server_that_the_windows_own_settings_name(
    window, foretype_binary, monkeypatch, tmp_path, key, own
):
    with MockEngine("vllm", foretype_binary) as remote:
        monkeypatch.setenv("HF_ENDPOINT", remote.url)
        small = dict.fromkeys(["model", "chat.model"], str(GOLDEN / "model.gguf"))
        small |= {"chat.context_tokens": 1024, "chat.max_tokens": 4, "completion.order": "tail"}
        first = window(small | {key: remote.url}, program=foretype_binary, root=write_project(tmp_path / "a", "shared"))
        second = window(small | {key: own}, program=foretype_binary, root=write_project(tmp_path / "b", "private"))
        statuses = [peer.settle() for peer in (first, second)]
        assert [status["remote"] for status in statuses] == [remote.url, None]
        assert statuses[0]["processId"] == statuses[1]["processId"] and statuses[1]["device"].startswith("cpu")

        def work(peer, word):
            peer.suggest(peer.open("new.py", f"{word}_0_0({CURSOR}"))
            peer.request("foretype/ask", {"question": f"What is {word}_0_0?"})

        work(first, "shared")
        work(second, "private")
        first.configure({key: ""})
        work(first, "withdrawn")
        sent = b"".join(spell(request["prompt"]) for request in remote.requests)
        assert b"shared_0" in sent and b"private" not in sent and b"withdrawn" not in sent
        assert first.messages == second.messages == []


def test_a_new_window_brings_a_changed_settings_file_to_all(window, tiny_model, user_folders):
    file = user_folders / "config/foretype/config.toml"
    file.parent.mkdir()
    file.write_text(f"model = '{tiny_model}'")
    first = window({"model": None})
    first.settle()
    file.write_text(f"model = '{shutil.copy(tiny_model, user_folders)}'")
    second = window({"model": None})
    assert {peer.settle()["model"] for peer in (second, first)} == {str(user_folders / "model.gguf")}
    assert first.messages == second.messages == []


def test_each_window_keeps_its_own_environment(window, tiny_model, tmp_path_factory):
    assert window({"model": None}).settle()["needsModel"]
    home = tmp_path_factory.mktemp("elsewhere")
    (home / "foretype").mkdir()
    (home / "foretype/config.toml").write_text("model = 'model.gguf'\ncontext.tokens = 777")
    shutil.copy(tiny_model, home)
    environment = os.environ | {"XDG_CONFIG_HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    status = window({"model": None, "context.tokens": None}, cwd=home, env=environment).settle()
    assert (status["model"], status["contextTokens"]) == (str(home / "model.gguf"), 777)
    assert any((home / "cache/foretype/prompts/packs").iterdir())


def test_a_window_finds_models_by_its_own_variables(window, tiny_model, tmp_path_factory):
    assert window({"model": None}).settle()["needsModel"]
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    model = shutil.copy(tiny_model, elsewhere / "acme_coder-GGUF_coder-Q8_0.gguf")
    environment = os.environ | {"LLAMA_CACHE": str(elsewhere)}
    assert window({"model": "hf:acme/coder-GGUF"}, env=environment).settle()["model"] == str(model)


def test_commands_use_the_running_server(window, script, command_line, tiny_model, tmp_path, user_folders):
    (tmp_path / "a.py").write_text("x = \n")
    script.set(replies=[{"when": "", "say": "7\nand more"}, {"when": "Set it", "say": "x = 7\n```"}])
    window().settle()
    assert command_line("complete", "a.py:1:5").stdout == "7"
    assert "+x = 7\n" in command_line("refactor", "a.py", "Set it").stdout
    assert command_line("ask", "What is x?", "--model", tiny_model).stdout.startswith("7\nand more")
    assert len(script.logged("load")) == 1

    assert "runs with another 'engine.kv'" in command_line("ask", "x?", "--set=engine.kv=f16", code=1).stderr
    assert "runs another model" in command_line("ask", "x?", "--model", shutil.copy(tiny_model, user_folders)).stderr
    assert len(script.logged("load")) == 2


def test_a_command_gets_the_model_that_it_names(window, script, command_line, tiny_model, user_folders):
    script.say("7")
    window({"engine.draft": "off", "chat.model": shutil.copy(tiny_model, user_folders)}).settle()
    assert command_line("ask", "x?", "--model", tiny_model).stdout.startswith("7") and len(script.logged("load")) == 1
    words = ["ask", "x?", "--model", tiny_model, "--set=engine.draft=auto"]
    assert "runs with another 'engine.draft'" in command_line(*words).stderr


def test_a_borrowed_model_gives_the_same_bits(window, foretype_binary, command_line, tiny_model, tmp_path):
    (tmp_path / "prompt").write_text("def main():")
    words = ["generate", "--prompt-file=prompt", "--json", "--temperature=0.9", "--top-k=20", "--seed=5"]

    def generate(*more):
        result = json.loads(command_line(*words, "--max-tokens=8", *more, program=foretype_binary).stdout)
        return result.pop("stats")["reusedTokens"], result

    _, alone = generate("--model", tiny_model, "--threads=1")
    window(program=foretype_binary).settle()
    assert generate() == (0, alone)
    assert generate() == (len(alone["prompt_tokens"]), alone)


@pytest.mark.parametrize("place", ["long", "unset", "open to all"])
def test_the_socket_lies_in_a_private_folder(window, user_folders, monkeypatch, command_line, place):
    folder = user_folders / ("runtime" if place != "long" else "long " * 40) / "foretype"
    folder.parent.mkdir(exist_ok=True)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(folder.parent))
    if place == "unset":
        monkeypatch.delenv("XDG_RUNTIME_DIR")
        monkeypatch.setenv("TMPDIR", str(user_folders))
        folder = user_folders / f"foretype-{os.geteuid()}"
    elif place == "open to all":
        folder.mkdir()
        folder.chmod(0o777)
    (server,) = {window().status()["processId"] for _ in range(2)}
    assert (folder / "server.sock").is_socket() and stat.S_IMODE(folder.stat().st_mode) == 0o700
    command_line("stop")
    eventually(lambda: has_ended(server))


def test_a_link_in_place_of_the_folder_is_refused(window, user_folders, tmp_path, command_line):
    (user_folders / "runtime/foretype").symlink_to(tmp_path)
    assert "or use --standalone" in command_line("serve", code=1).stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_is_refused_even_if_the_folder_is_open(window, user_folders, monkeypatch):
    window().status()
    monkeypatch.chdir(user_folders / "runtime/foretype")
    os.chmod(".", 0o755)
    os.chmod("server.sock", 0o777)
    with socket.socket(socket.AF_UNIX) as theirs, socket.socket(socket.AF_UNIX) as ours:
        os.seteuid(65534)
        try:
            theirs.connect("server.sock")
        finally:
            os.seteuid(0)
        ours.connect("server.sock")
        assert (theirs.recv(1), ours.recv(1)) == (b"", b"n")
