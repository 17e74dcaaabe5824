"""What reaches the model and the disk: rules that change under a running server, and secrets inside ordinary files."""

import pytest
from editor import CURSOR
from peer import at, span, with_edits

PASSWORD = "s3cr3t" + "-walrus"
SETTINGS = f"USER = 'app'\nURL = 'postgres://app:{PASSWORD}@db/app'\n"
WIDE = {"context.tokens": 4096, "completion.min_confidence": 0}


@pytest.mark.parametrize(
    "file, rule",
    [
        ("project/.gitignore", "lib/"),
        ("project/lib/.foretypeignore", "*.py"),
        (".ignore", "lib"),
        ("project/.foretype.toml", "context.excludes = ['./lib']"),
        ("project/lib/.foretype.toml", "context.exclude = ['rates.py']"),
        ("config.toml", "[context]\nexclude = ['**/{lib,vendor}/**']"),
    ],
)
def test_a_new_rule_holds_by_the_next_request_with_no_file_event(
    start_peer, script, tmp_path, user_folders, file, rule
):
    root = tmp_path / "project"
    (root / "lib").mkdir(parents=True)
    (root / "lib/rates.py").write_text("def rate_for(hidden_margin):\n    return 1\n")
    (user_folders / "config/foretype").mkdir()
    script.say("1)")
    peer = start_peer(WIDE, root=root)
    peer.settle()
    cursor = peer.open("main.py", f"from lib.rates import rate_for\nrate_for({CURSOR}")
    peer.suggest(cursor)
    peer.settle()
    assert "hidden_margin" in peer.request("foretype/prompt", cursor)["text"]

    known = len(script.logged("prompt"))
    ((user_folders / "config/foretype" if file == "config.toml" else tmp_path) / file).write_text(rule)
    peer.edit("main.py", span(1, 9, 1, 9), "x")
    peer.suggest(cursor | {"position": at(1, 10)})
    peer.request("foretype/ask", {"question": "What does rate_for take?"})
    peer.settle()
    prompts = script.logged("prompt")[known:]
    assert len(prompts) >= 2 and not any("hidden_margin" in prompt for prompt in prompts)
    saved = [path.read_bytes() for path in (user_folders / "cache").rglob("*") if path.is_file()]
    assert not any(b"hidden_margin" in contents for contents in saved)


def test_a_folders_settings_file_holds_for_the_files_under_it(start_peer, script, tmp_path):
    root = tmp_path / "project"
    (root / "docs/old").mkdir(parents=True)
    (tmp_path / ".foretype.toml").write_text("completion.disabled_paths = ['project/above.py']")
    script.say("1 + 2\n")
    peer = start_peer(WIDE, root=root)
    peer.settle()

    def served():
        names = ["above.py", "a.py", "docs/a.py", "docs/old/a.py"]
        return [
            name for name in names if peer.suggest(peer.open(name, f"x = {CURSOR}") | {"context": {"triggerKind": 1}})
        ]

    assert served() == ["a.py", "docs/a.py", "docs/old/a.py"]
    (root / "docs/.foretype.toml").write_text("completion.disabled_paths = ['/a.py']")
    assert served() == ["a.py", "docs/old/a.py"]
    (root / "docs/.foretype.toml").write_text("completion.disabled_languages = ['python']")
    assert served() == ["a.py"]


def test_the_user_is_told_of_a_folder_whose_rules_are_unknown(start_peer, tmp_path):
    (tmp_path / ".git").write_text("gitdir: /no/such/repository\n")
    peer = start_peer()
    peer.settle()
    (message,) = peer.until(lambda: peer.messages)
    assert "nothing in" in message and "git worktree repair" in message


def test_a_file_with_a_secret_is_served_and_the_secret_reaches_nothing(start_peer, script, tmp_path, user_folders):
    (tmp_path / "settings.py").write_text(SETTINGS)
    (tmp_path / "compose.yaml").write_text(f"db:\n  POSTGRES_PASSWORD: {PASSWORD}\n")
    peer = start_peer(WIDE)
    peer.settle()

    script.say("USER, URL)")
    cursor = peer.open("settings.py", f"{SETTINGS}print({CURSOR})\n")
    (item,) = peer.request("textDocument/inlineCompletion", cursor)["items"]
    assert item == {"insertText": "USER, URL", "range": span(2, 6, 2, 6)}
    assert peer.suggest(cursor | {"position": at(1, 25)}) == []
    script.say("connect(USER, 'MASKED_SECRET')\n")
    assert not any("MASKED" in text for text in peer.suggest(peer.open("main.py", f"db = {CURSOR}")))

    script.say("It is the address.")
    question = {"question": f"Is password={PASSWORD} right?", "range": span(1, 24, 1, 40)}
    peer.request("foretype/ask", {"textDocument": cursor["textDocument"]} | question)

    script.say(SETTINGS.replace(PASSWORD, "MASKED_1_SECRET").replace("URL", "DB_URL") + "```")
    document = peer.open("settings.py", SETTINGS)
    result = peer.request("foretype/refactor", document | {"instruction": f"Rename the line with {PASSWORD}"})
    assert with_edits(SETTINGS, result["edit"]["documentChanges"][0]["edits"]) == SETTINGS.replace("URL", "DB_URL")
    assert result["concerns"] == []

    actions = peer.request("textDocument/codeAction", document | {"range": span(1, 24, 1, 40), "context": {}})
    peer.settle()
    saved = [
        path.read_bytes().decode(errors="replace") for path in (user_folders / "cache").rglob("*") if path.is_file()
    ]
    assert any("postgres://app:MASKED_SECRET@" in contents for contents in saved)
    assert not any("walrus" in text for text in [*script.logged("prompt"), *saved, str(actions)])


def test_packs_and_state_from_before_masking_are_deleted_at_the_first_start(start_peer, user_folders):
    cache = user_folders / "cache/foretype"
    old = ["state/0123.state", "state/0123.state.draft-abcdef", "prompts/packs/0123"]
    kept = ["state/masked-0123.state", "prompts/budgets/0123", "models/acme/coder/model.gguf"]
    for name in old + kept:
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
        (cache / name).write_text(PASSWORD)
    start_peer({"engine.disk_cache_mib": 0}).settle()
    assert [name for name in old + kept if (cache / name).exists()] == kept
