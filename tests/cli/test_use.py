"""`foretype use`, and what `foretype models` says of the settings."""

import json
import shutil
import stat
import tomllib

import pytest

NAME = "hf:acme/coder"


@pytest.fixture
def coder(hub, pull, goldens):
    hub.repositories["acme/coder"] = {"coder-Q8_0.gguf": (goldens / "qwen2/model.gguf").read_bytes()}
    return pull(NAME)


def test_it_creates_the_file_and_commands_follow(foretype, coder, config, tmp_path):
    odd = shutil.copy(coder, tmp_path / 'my "模型" \\ $x.gguf')
    assert f"Suggestions now use {odd}." in foretype("use", odd.name).stdout
    assert tomllib.loads(config.read_text()) == {"model": str(odd)}
    assert stat.S_IMODE(config.stat().st_mode) == 0o600
    assert str(odd) in foretype("doctor", cwd="/").stdout.split("\nModel\n")[1]

    assert json.loads(foretype("use", NAME, "--json").stdout)["value"] == NAME
    assert config.read_text() == f'model = "{NAME}"\n'
    assert f"Suggestions now use {NAME}:Q8_0." in foretype("use", "--auto").stdout
    assert config.read_text() == ""


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    ("flags", "before", "after"),
    [
        ([], "# 設定\n\tmodel\t= 'старая'  # why\nthreads = 2", "# 設定\n\tmodel\t= @  # why\nthreads = 2"),
        ([], "model = '''\nold'''\n", "model = @\n"),
        ([], '"model" = "old"', '"model" = @'),
        ([], "# model = 'x'\nthreads = 2", "# model = 'x'\nthreads = 2\nmodel = @\n"),
        ([], "# Mine\n\n# Chat\n[chat]\nmodel = ''\n", "# Mine\nmodel = @\n\n# Chat\n[chat]\nmodel = ''\n"),
        ([], "refactor.check = '''\n[ -e x ]\n'''\n[log]\n", "refactor.check = '''\n[ -e x ]\n'''\nmodel = @\n[log]\n"),
        (["--next-edit"], "threads = 2\n", "threads = 2\n\n[next_edit]\nmodel = @\n"),
        (["--next-edit"], "[next_edit] # a\nenabled = true\n", "[next_edit] # a\nmodel = @\nenabled = true\n"),
        (["--next-edit"], "next_edit.enabled = true\n", "next_edit.enabled = true\nnext_edit.model = @\n"),
        (["--next-edit"], "next_edit = { enabled = true }\n", "next_edit = { model = @, enabled = true }\n"),
        (["--next-edit"], "next_edit = { 'é' = 1, model = 'a' }\n", "next_edit = { 'é' = 1, model = @ }\n"),
        (["--next-edit"], "'next_edit.model' = 'a'\n", "'next_edit.model' = @\n"),
    ],
)
def test_it_changes_no_other_byte(foretype, goldens, config, flags, before, after, mark, line_end):
    model = goldens / "qwen2/model.gguf"
    config.write_bytes((mark + before.replace("\n", line_end)).encode())
    foretype("use", *flags, model)
    assert config.read_bytes().decode() == mark + after.replace("\n", line_end).replace("@", f'"{model}"')


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[chat]\r\n  model = 'a'\r\n  thinking = true\r\n", "[chat]\r\n  thinking = true\r\n"),
        ("model = 'b'\nchat.model = 'a' # why\n", "model = 'b'\n# why\n"),
        ("chat = { model = 'a', thinking = true }\n", 'chat = { model = "", thinking = true }\n'),
        ("threads = 2", "threads = 2"),
    ],
)
def test_auto_removes_only_that_setting(foretype, config, before, after):
    config.write_bytes(before.encode())
    foretype("use", "--chat", "--auto")
    assert config.read_bytes().decode() == after


def test_links_and_permissions_stay(foretype, coder, config, tmp_path):
    kept = tmp_path / "dotfiles" / "foretype.toml"
    config.symlink_to(kept)
    foretype("use", coder)
    kept.chmod(0o640)
    (tmp_path / "twin").hardlink_to(kept)
    foretype("use", NAME)
    assert config.is_symlink() and stat.S_IMODE(kept.stat().st_mode) == 0o640
    assert (tmp_path / "twin").read_text() == kept.read_text() == f'model = "{NAME}"\n'
    assert list(kept.parent.iterdir()) == [kept]


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        ([], 2, "either a model or --auto"),
        (["--auto", NAME], 2, "either a model or --auto"),
        (["--chat", "--next-edit", NAME], 2, "one at a time"),
        (["starter"], 1, "run `foretype pull starter`"),
        (["granit-4.0-350m"], 1, "did you mean 'granite-4.0-350m'?"),
        (["acme/coder"], 1, f"did you mean '{NAME}'?"),
        (["gone.gguf"], 1, "gone.gguf"),
        (["cut.gguf"], 1, "cut short"),
        (["zeta-2"], 1, "--next-edit zeta-2"),
        (["--chat", NAME], 1, "is a base model"),
    ],
)
def test_a_model_that_will_not_do_changes_nothing(foretype, coder, config, hub, tmp_path, words, code, said):
    config.write_text("model = 'old'\n")
    (tmp_path / "cut.gguf").write_bytes(coder.read_bytes()[:-100])
    hub.requests.clear()
    assert said in foretype("use", *words, code=code).stderr
    assert (config.read_text(), hub.requests) == ("model = 'old'\n", [])


def test_a_file_that_does_not_parse_is_left_alone(foretype, coder, config):
    config.write_text("threads = \n")
    assert "config.toml:1:" in foretype("use", NAME, code=1).stderr
    assert config.read_text() == "threads = \n"


def test_it_fetches_a_missing_model_if_told_to(foretype, hub, goldens, config, stored):
    hub.repositories["acme/coder"] = {"coder-Q8_0.gguf": (goldens / "qwen2/model.gguf").read_bytes()}
    foretype("use", "--yes", NAME)
    assert (stored(), config.read_text()) == (["coder-Q8_0.gguf"], f'model = "{NAME}"\n')


def test_with_a_remote_engine_the_name_is_that_servers(foretype, config):
    config.write_text("engine.url = 'http://me:secret@127.0.0.1:9'\n")
    assert "Suggestions now use acme/big of the server at http://127.0.0.1:9." in foretype("use", "acme/big").stdout
    assert tomllib.loads(config.read_text())["model"] == "acme/big"


def test_models_lists_what_the_settings_name(foretype, coder, config, starter_model):
    foretype("use", "--chat", starter_model)
    foretype("use", NAME)
    flags = ["--set", "next_edit.model=zeta-2"]
    listing = json.loads(foretype("models", "--json", *flags).stdout)
    assert [(row["path"], row["from"]) for row in listing["here"]] == [
        (str(coder), "foretype"),
        (str(starter_model), "the settings"),
    ]
    assert [(each["key"], each["name"], each["origin"]) for each in listing["in_use"]] == [
        ("model", f"{NAME}:Q8_0", str(config)),
        ("chat.model", str(starter_model), str(config)),
        ("next_edit.model", "zeta-2", "the command line"),
    ]
    in_use = foretype("models", *flags).stdout.split("In use:\n")[1]
    assert str(starter_model) in in_use and "zeta-2 has not been fetched" in in_use
