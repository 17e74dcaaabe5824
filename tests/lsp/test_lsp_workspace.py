"""Status, progress, settings, bad models, folders and files, through the real server."""

import shutil

import pytest
from editor import Editor
from lsprotocol import types
from pygls.exceptions import JsonRpcException

LIBRARY = "".join(f"def helper_{n}(value):\n    return value + {n}\n\n" for n in range(8))


async def prompt_tokens(editor: Editor):
    await editor.suggest()
    await editor.settle()
    await editor.suggest()
    return (await editor.status()).last.promptTokens


def report_change(editor: Editor, name):
    event = types.FileEvent(editor.uri(name), types.FileChangeType.Changed)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))


async def test_status_and_progress(start_editor, starter_model, tmp_path):
    (tmp_path / "library.py").write_text(LIBRARY)
    editor = await start_editor(starter_model)
    editor.open("main.py", "from library import helper_1\n\nx = helper_▮")
    status = await editor.settle()
    assert set(status._fields) == {
        *("state", "message", "model", "contextTokens", "warmTokens", "last"),
        *("device", "percent", "needsModel", "gpuUnused", "remote", "processId", "log"),
    }
    assert (status.state, status.model, status.contextTokens, status.last) == ("ready", str(starter_model), 1024, None)

    await editor.suggest()
    status = await editor.settle()
    assert 0 < status.warmTokens <= 1024
    assert set(status.last._fields) == {
        *(f"{kind}Tokens" for kind in ("prompt", "reused", "computed", "generated", "drafted", "accepted")),
        *("prefillMs", "decodeMs"),
    }

    loading, warming, *_ = editor.client.progress_reports.values()
    assert (loading[0].title, warming[0].title) == ("Loading the model", "Warming the context")
    for reports in (loading, warming):
        assert [report.kind for report in reports] == ["begin", *["report"] * (len(reports) - 2), "end"]
    assert editor.messages == []


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (None, "cannot find the model"),
        (lambda model: model[: len(model) // 2], "past the end"),
        (lambda model: model.replace(b"qwen35moe", b"gemma7moe"), "gemma7moe"),
    ],
    ids=["missing", "cut off", "unsupported"],
)
async def test_a_bad_model_is_explained_once_and_can_be_mended(start_editor, tiny_model, user_folders, damage, cause):
    path = user_folders / "model.gguf"
    if damage:
        path.write_bytes(damage(tiny_model.read_bytes()))
    editor = await start_editor(path)
    editor.open("a.py", "x = ▮")

    status = await editor.settle()
    assert status.state == "error"
    assert cause in status.message and "; " in status.message
    with pytest.raises(JsonRpcException, match=cause):
        await editor.request(trigger=types.InlineCompletionTriggerKind.Invoked)
    await editor.settle()
    assert editor.messages == [("Error", f"foretype: {status.message}")]

    shutil.copy(tiny_model, path)
    assert (await editor.settle()).state == "ready"
    assert await prompt_tokens(editor) > 0


async def test_a_mended_setting_brings_the_model(start_editor, tiny_model):
    editor = await start_editor(None)
    assert "foretype pull" in (await editor.settle()).message
    editor.configure({"foretype": {"model": str(tiny_model)}})
    assert (await editor.settle()).state == "ready"
    assert len(editor.messages) == 1


async def test_a_bad_setting_is_shown_once_and_the_rest_applies(start_editor, tiny_model):
    editor = await start_editor(tiny_model, {"engine.kv": "q9", "thread": 2, "context.tokens": 200})
    editor.configure({"completion.max_tokens": 3})
    status = await editor.settle()
    assert (status.state, status.contextTokens) == ("ready", 200)
    (error_type, error), (warning_type, warning) = editor.messages
    assert (error_type, warning_type) == ("Error", "Warning")
    assert "'q9'" in error and "q8_0" in error and status.message in error
    assert "did you mean 'threads'" in warning


async def test_the_prompt_follows_files_and_the_repositorys_settings(start_editor, starter_model, tmp_path):
    (tmp_path / "library.py").write_text(LIBRARY)
    editor = await start_editor(starter_model, {"context.exclude": [".foretype.toml"]})
    editor.open("main.py", "from library import helper_1\n\nx = helper_1(▮")
    await editor.settle()
    (registration,) = editor.registrations
    assert {"globPattern": "**/.git/HEAD"} in registration.register_options["watchers"]
    with_library = await prompt_tokens(editor)

    (tmp_path / ".foretype.toml").write_text("context.exclude = ['library.py']")
    report_change(editor, ".foretype.toml")
    alone = await prompt_tokens(editor)
    assert alone < with_library

    (tmp_path / ".foretype.toml").unlink()
    report_change(editor, ".foretype.toml")
    assert await prompt_tokens(editor) > alone

    (tmp_path / "library.py").unlink()
    report_change(editor, "library.py")
    await editor.settle()
    assert await prompt_tokens(editor) == alone


async def test_the_prompt_follows_workspace_folders(start_editor, starter_model, tmp_path_factory):
    other = tmp_path_factory.mktemp("other") / "my app [slug] %20"
    other.mkdir()
    (other / "library.py").write_text(LIBRARY)
    folders = [types.WorkspaceFolder(other.as_uri(), "other")]
    editor = await start_editor(starter_model)
    editor.open("main.py", "from library import helper_1\n\nx = helper_1(▮")
    await editor.settle()
    alone = await prompt_tokens(editor)

    def change_folders(added, removed):
        event = types.WorkspaceFoldersChangeEvent(added, removed)
        editor.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))

    change_folders(folders, [])
    assert await prompt_tokens(editor) > alone + 50
    change_folders([], folders)
    assert await prompt_tokens(editor) == alone
