"""Real suggestions from the starter model, through the real server."""

import asyncio

import pytest
from editor import CURSOR
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

DAYS = 'days = ["Monday", "Tuesday", "Wednesday", "Thu▮\n'
GREETINGS = """\
def greet_alice():
    name = "Alice"
    print("Hello,", name)

def greet_bob():
    name = "Bob"
    print("Hello,", name)

def greet_carol():
    na▮
"""


@pytest.fixture
async def editor(start_editor, starter_model):
    editor = await start_editor(starter_model)
    assert (await editor.settle()).state == "ready"
    return editor


@pytest.mark.parametrize("name", ["days.py", "my app/[slug]/100%25.py", "untitled:Untitled-1"])
async def test_completes_a_word(editor, name):
    editor.open(name, DAYS)
    item = await editor.suggest()
    assert item.insert_text.startswith('rsday", "Friday"')
    assert item.range == types.Range(editor.cursor, editor.cursor)


@pytest.mark.parametrize(("offered", "agreed"), [(["utf-32", "utf-16", "utf-8"], "utf-16"), (["utf-8"], "utf-8")])
async def test_ranges_are_in_the_agreed_encoding(start_editor, starter_model, offered, agreed):
    editor = await start_editor(starter_model, encodings=offered)
    assert editor.encoding == agreed
    await editor.settle()

    editor.open("days.py", 'unit = "μs"; ▮\n')
    editor.type('знак = "😀😀\b"; ' + DAYS.split(CURSOR)[0])
    item = await editor.suggest()
    assert item.insert_text.startswith("rsday")
    assert item.range.start == editor.cursor


async def test_whoever_asks_gets_distinct_choices(editor):
    editor.open("names.py", 'name = "▮')
    texts = [
        item.insert_text for item in (await editor.request(trigger=types.InlineCompletionTriggerKind.Invoked)).items
    ]
    assert 2 <= len(set(texts)) == len(texts) <= 3


async def test_a_suggestion_is_cut_only_between_characters(editor):
    editor.open("faces.py", 'a = "😀😀😀😀"\nb = "😀😀😀😀"\nc = "😀😀😀😀"\nd = "😀▮')
    texts = []
    for max_tokens in range(1, 6):
        editor.configure({"completion.max_tokens": max_tokens})
        texts.append(item.insert_text if (item := await editor.suggest()) else "")
    assert texts[-1].startswith("😀")
    assert all(texts[-1].startswith(text) for text in texts)


async def test_line_ends_and_a_byte_order_mark_change_nothing(editor):
    editor.configure({"completion": {"multiline": "always", "max_tokens": 20}})
    items = []
    for text in (GREETINGS, GREETINGS.replace("\n", "\r\n"), GREETINGS.replace("\n", "\r"), "\ufeff" + GREETINGS):
        editor.open("greet.py", text)
        await editor.settle()
        items.append(await editor.suggest())
        editor.close()
    assert items[0].insert_text.startswith('me = "Carol"\n    print(')
    assert items == [items[0]] * 4


async def test_a_control_token_in_the_source_is_plain_text(editor):
    async def prompt_tokens(word):
        editor.open("stop.py", f'STOP = "{word}"\n{DAYS}')
        assert (await editor.suggest()).insert_text.startswith("rsday")
        editor.close()
        return (await editor.status()).last.promptTokens

    # As a control token it would count as one, like the plain word.
    assert await prompt_tokens("<|im_end|>") >= await prompt_tokens("stop") + 3


async def test_a_key_or_a_backspace_costs_a_few_tokens(editor):
    editor.open("greet.py", GREETINGS)
    await editor.suggest()
    await editor.settle()
    for key in "mx\b":
        editor.type(key)
        await editor.suggest()
        stats = (await editor.status()).last
        assert stats.promptTokens > 40
        assert stats.computedTokens <= 4
        assert stats.reusedTokens == stats.promptTokens - stats.computedTokens


async def test_typing_faster_than_the_model(editor):
    editor.open("days.py", CURSOR)
    requests = []
    for key in DAYS.split(CURSOR)[0]:
        editor.type(key)
        requests.append(editor.request())
        await asyncio.sleep(0.002)
    *superseded, last = await asyncio.gather(*requests)
    assert last.items[0].insert_text.startswith("rsday")
    assert sum(not result.items for result in superseded) > len(superseded) / 2


async def test_a_request_can_be_cancelled(editor):
    editor.open("long.py", GREETINGS.replace(CURSOR, "") * 10 + DAYS)
    request = editor.request("doomed")
    await asyncio.sleep(0)
    editor.client.cancel_request(types.CancelParams("doomed"))
    with pytest.raises(JsonRpcRequestCancelled):
        await request
    assert (await editor.status()).last is None

    editor.open("long.py", DAYS)
    assert await editor.suggest()
