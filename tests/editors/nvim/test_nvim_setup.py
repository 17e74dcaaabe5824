"""Installing the plugin, its commands, and what it does when the program, the model or the server is gone."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tomllib

import pytest
from embedded_nvim import PROJECT

sys.path.append(str(PROJECT / "tests" / "cli"))
from mock_hub import MockHub  # noqa: E402

COUNT_MESSAGES = """
    local message = require("foretype.message")
    local show = message.show
    _G.told = {}
    message.show = function(text, level) table.insert(told, text); show(text, level) end"""


@pytest.fixture
def published(tmp_path):
    """A git repository with the plugin, laid out as this one is."""
    folder = tmp_path / "published" / "foretype"
    shutil.copytree(PROJECT / "editors" / "nvim", folder / "editors" / "nvim", ignore=shutil.ignore_patterns("tags"))
    for link in ["lua", "doc"]:
        shutil.copy(PROJECT / link, folder / link, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in [["init"], ["add", "."], [*identity, "commit", "--message=Publish"]]:
        subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def plain_path(monkeypatch):
    folders = [folder for folder in os.environ["PATH"].split(":") if not shutil.which("foretype", path=folder)]
    monkeypatch.setenv("PATH", ":".join(folders))


def words_on(nvim):
    """The screen as running text, so that a wrapped message can be found."""
    return " ".join(nvim.screen.replace("│", " ").replace("~", " ").split())


def test_installs_with_vim_pack_and_completes_with_the_checkouts_build(
    bare_nvim, published, plain_path, foretype_binary, settings
):
    nvim = bare_nvim()
    if not nvim.eval("has('nvim-0.12')"):
        pytest.skip("Neovim 0.11 has no vim.pack")
    nvim.lua("vim.pack.add({ ... }, { confirm = false })", published.as_uri())
    nvim.command("help foretype")
    assert nvim.eval("expand('%:t')") == "foretype.txt"
    nvim.command("quit")
    nvim.lua("require('foretype').setup({ settings = ... })", settings)
    nvim.command("edit main.py")
    nvim.wait_for(lambda: "is not on PATH and has not been built" in words_on(nvim))

    checkout = nvim.lua("return vim.pack.get({ 'foretype' }, { info = false })[1].path")
    os.mkdir(f"{checkout}/build")
    os.symlink(foretype_binary, f"{checkout}/build/foretype")
    nvim.command("Foretype restart")
    nvim.wait_until_ready()
    assert nvim.lua("return debug.getinfo(require('foretype').setup).source").startswith(f"@{checkout}/")

    nvim.command("checkhealth foretype")
    nvim.wait_for(lambda: "Hardware" in nvim.text)
    assert f"at {checkout}/build/foretype" in nvim.text
    assert "State: ready" in nvim.text or "State: warming" in nvim.text
    assert "ERROR" not in nvim.text
    nvim.command("quit")

    nvim.press('idays = ["Monday", "Tuesday", "Wednesday", "Thu')
    nvim.see('"Thu‹rsday"')
    nvim.press("<Tab>", "<Esc>")
    assert nvim.text.startswith('days = ["Monday", "Tuesday", "Wednesday", "Thursday"')


@pytest.mark.parametrize("has_old_tags", [False, True])
def test_a_plain_checkout_gets_its_help_tags(bare_nvim, published, has_old_tags):
    if has_old_tags:
        (published / "doc/tags").touch()
        os.utime(published / "doc/tags", (1, 1))
    nvim = bare_nvim()
    nvim.lua("vim.opt.rtp:append(...); require('foretype').setup()", str(published))
    nvim.command("help foretype")
    assert nvim.eval("expand('%:t')") == "foretype.txt"


def test_the_manual_covers_every_command_map_and_option(bare_nvim):
    nvim = bare_nvim()
    nvim.set_up({})
    manual = (PROJECT / "doc" / "foretype.txt").read_text()
    tags = [f"*:Foretype-{name}*" for name in nvim.eval("getcompletion('Foretype ', 'cmdline')")]
    tags += [f"*{each}*" for each in nvim.eval("maplist()->map('v:val.lhs')") if "foretype" in each]
    tags += [f"*foretype.{name}()*" for name in nvim.lua("return vim.tbl_keys(require('foretype'))")]
    tags += [f"*hl-{name}*" for name in nvim.eval("getcompletion('Foretype', 'highlight')")]
    assert len(tags) > 40
    assert [tag for tag in tags if tag not in manual] == []


def test_a_wrong_option_is_named(bare_nvim):
    with pytest.raises(AssertionError, match='no option "setings"; use one of'):
        bare_nvim().set_up({"setings": {"threads": 1}})


@pytest.mark.parametrize("fault", ["program", "model", "start"])
def test_a_fault_is_told_once_and_typing_goes_on(bare_nvim, foretype_binary, fault):
    command, expected = {
        "program": ("/nowhere/" + "long-" * 30, "is not a program; fix `cmd` in setup()"),
        "model": (str(foretype_binary), "run `:Foretype pull`"),
        "start": ("false", "the server crashed (exit code 1); see `:Foretype log`"),
    }[fault]
    nvim = bare_nvim()
    nvim.set_up({"cmd": command})
    nvim.lua(COUNT_MESSAGES)
    nvim.command("edit main.py")
    nvim.press("i", *"abc")
    nvim.wait_for(lambda: expected in words_on(nvim))
    nvim.press(*"def", "<Esc>", "o", *"ghi")
    assert nvim.text == "abcdef\nghi"
    assert len(nvim.lua("return told")) == 1
    assert nvim.eval("execute('messages')") == ""


def test_a_crashed_server_is_started_again_once(edit, model_says):
    model_says("6 * 7")
    nvim = edit("answer =▮\n")
    nvim.lua(COUNT_MESSAGES)

    def crash():
        [server] = nvim.call("nvim_get_proc_children", nvim.process.pid)
        os.kill(server, signal.SIGKILL)

    nvim.press("i")
    crash()
    nvim.wait_for(lambda: "crashed (signal 9) and was started again" in words_on(nvim))
    nvim.press(" ")
    nvim.wait_until_ready()
    nvim.see("answer = ‹6 * 7›")
    assert len(nvim.lua("return told")) == 1

    crash()
    nvim.wait_for(lambda: "then run `:Foretype restart`" in words_on(nvim))
    nvim.press("x", "<Esc>")
    assert (nvim.text, nvim.state) == ("answer = x", "error")
    nvim.command("Foretype restart")
    nvim.wait_until_ready()
    assert len(nvim.lua("return told")) == 2
    nvim.command("Foretype log")
    assert "the server crashed (signal 9)" in nvim.text


def test_a_pause_and_a_remote_engine_show_in_the_statusline(edit, model_says, script):
    model_says("6 * 7")
    script.set(remote="http://gpu:8000")
    nvim = edit("answer =▮\n")
    nvim.command("Foretype pause")
    nvim.wait_for(lambda: nvim.lua("return require('foretype').statusline()") == "foretype: paused")
    nvim.command("Foretype resume")
    nvim.wait_until_ready()
    assert nvim.lua("return require('foretype').statusline()") == "foretype: ready (remote)"
    assert "Code is sent to http://gpu:8000" in nvim.lua("return require('foretype.status').describe()")

    first = nvim.lua("return require('foretype').status().processId")
    nvim.command("Foretype restart")
    nvim.wait_until_ready()
    assert nvim.lua("return require('foretype').status().processId") != first
    nvim.press("i", " ")
    nvim.see("answer = ‹6 * 7›")


def test_pull_fetches_the_model_and_the_server_takes_it_up(bare_nvim, foretype_binary, monkeypatch):
    with MockHub() as hub:
        hub.repositories["acme/coder"] = {
            "coder-Q4_K_M.gguf": (PROJECT / "tests/goldens/qwen2/model.gguf").read_bytes()
        }
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        nvim = bare_nvim()
        settings = {"model": "hf:acme/coder", "threads": 1, "context": {"tokens": 256, "exclude": ["a b", "c/"]}}
        nvim.set_up({"cmd": str(foretype_binary), "settings": settings})
        nvim.command("set statusline=%{%v:lua.require'foretype'.statusline()%}")
        nvim.lua("""
            _G.lines = {}
            vim.api.nvim_create_autocmd("User", { pattern = "ForetypeStatus", callback = function()
              table.insert(lines, vim.api.nvim_eval_statusline(vim.o.statusline, {}).str)
            end })""")
        nvim.command("edit main.py")
        nvim.see("foretype: no model")
        nvim.command("Foretype pull hf:acme/absent")
        nvim.wait_for(lambda: "acme/absent" in words_on(nvim) and "fetching" not in nvim.screen)
        nvim.command("Foretype pull")
        nvim.see("foretype: ready")
        assert "foretype: pulling 100%" in nvim.lua("return lines")


@pytest.fixture
def first_hub(monkeypatch, starter_model):
    """Offers a base model of the catalogue, and its chat model."""
    with MockHub() as hub:
        base = (PROJECT / "tests/goldens/qwen2/model.gguf").read_bytes()
        hub.offer_base_and_chat_models(base, starter_model.read_bytes())
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield hub


def test_a_base_model_is_offered_with_a_chat_model(bare_nvim, scripted_server, script, model_says, first_hub):
    model_says("Because it must.")
    nvim = bare_nvim()
    nvim.set_up({"cmd": str(scripted_server), "settings": {"model": "qwen2.5-coder-0.5b"}})
    nvim.command("Foretype pull")
    nvim.see("2: Suggestions only")
    assert first_hub.requests == []
    nvim.press("1<CR>")
    nvim.wait_for(lambda: "Refactors and questions now use" in words_on(nvim))
    nvim.command("edit main.py")
    nvim.command("Foretype ask why?")
    nvim.see("Because it must.")
    assert [os.path.basename(path)[:4] for path in script.logged("load")] == ["base", "chat"]


def test_use_asks_for_the_name_of_a_servers_model(bare_nvim, scripted_server, script, user_folders):
    config = user_folders / "config/foretype/config.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text("engine.url = 'http://127.0.0.1:9'\n")
    nvim = bare_nvim()
    nvim.set_up({"cmd": str(scripted_server), "settings": {"chat": {"url": "http://127.0.0.1:9/own"}}})
    nvim.command("Foretype use")
    nvim.see("The model to ask http://127.0.0.1:9 for:")
    nvim.press("acme/big<CR>")
    nvim.wait_for(lambda: "Suggestions now use acme/big" in words_on(nvim))
    nvim.press(":Foretype use --chat other<CR>")
    nvim.wait_for(lambda: "names a server for this editor alone" in words_on(nvim))
    assert tomllib.loads(config.read_text()) == {"model": "acme/big", "engine": {"url": "http://127.0.0.1:9"}}


def test_use_switches_the_model_for_good(edit, first_hub, starter_model, user_folders):
    config = user_folders / "config/foretype/config.toml"
    nvim = edit("answer =▮\n")

    def model():
        return nvim.lua("return require('foretype').status().model") or ""

    assert nvim.eval("getcompletion('Foretype use qwen2.5-coder-0', 'cmdline')") == ["qwen2.5-coder-0.5b"]
    nvim.command("Foretype use startr")
    nvim.wait_for(lambda: "did you mean 'starter'?" in words_on(nvim))
    nvim.command("Foretype use")
    nvim.see("Type number")
    assert re.search(r"smollm2.*in use", nvim.frames[-1].replace("\n", ""), re.IGNORECASE)
    nvim.press(re.search(r"(\d+): qwen2.5-coder-0.5b +530 MB  to download", nvim.frames[-1])[1] + "<CR>")
    nvim.wait_for(lambda: "Remove `model` from the settings in setup()" in words_on(nvim))
    nvim.wait_for(lambda: model().endswith("base-Q8_0.gguf"))

    nvim.command(f"Foretype use --chat {starter_model}")
    nvim.wait_for(lambda: "Refactors and questions now use" in words_on(nvim))
    assert tomllib.loads(config.read_text()) == {"model": "qwen2.5-coder-0.5b", "chat": {"model": str(starter_model)}}


@pytest.fixture
def huge_hub(monkeypatch):
    """Offers `hf:acme/huge`, whose download begins but does not end."""
    with MockHub() as hub:
        hub.repositories["acme/huge"] = {"huge-Q4_K_M.gguf": b"weights"}
        hub.listed["huge-Q4_K_M.gguf"] = {"size": 3 * 10**9, "lfs": {"oid": "0" * 64, "size": 3 * 10**9}}
        hub.may_answer.clear()
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield hub


def test_a_large_download_needs_consent(bare_nvim, foretype_binary, huge_hub):
    hub, nvim = huge_hub, bare_nvim()
    nvim.set_up({"cmd": str(foretype_binary)})
    nvim.command("Foretype pull hf:acme/huge")
    nvim.see("1: Download")
    assert "3.0 GB" in nvim.frames[-1]
    assert hub.downloads() == []
    nvim.press("1<CR>")
    nvim.wait_for(hub.download_began.is_set)
    nvim.command("Foretype cancel")
    nvim.see("the download was stopped")


@pytest.mark.parametrize("answer", ["2<CR>", "<Esc>"])
def test_a_large_download_can_be_declined_and_a_bang_does_not_ask(bare_nvim, foretype_binary, huge_hub, answer):
    nvim = bare_nvim()
    nvim.set_up({"cmd": str(foretype_binary)})
    nvim.lua(COUNT_MESSAGES)
    nvim.command("Foretype pull hf:acme/huge")
    nvim.see("2: Cancel")
    nvim.press(answer)
    nvim.see("nothing was downloaded")
    assert huge_hub.downloads() == []
    assert not any("foretype pull" in text for text in nvim.lua("return told"))
    nvim.command("Foretype! pull hf:acme/huge")
    nvim.wait_for(huge_hub.download_began.is_set)


def test_status_and_prompt(edit):
    nvim = edit("# vim: set tabstop=3:\nanswer = ▮\n", before="vim.o.modeline = true")
    nvim.command("Foretype status")
    nvim.see("Context: 1024 tokens")
    nvim.command("Foretype prompt")
    nvim.see("The prompt: ")
    assert nvim.text.endswith("# vim: set tabstop=3:\nanswer = ")
    nvim.command("doautocmd BufEnter")
    assert nvim.eval("&tabstop") == 8
