"""Whatever befalls a download or a conversion, its name gives the right file or a clear miss, and the next pull works.

Each round is seeded by its number. FORETYPE_LONG runs 50 of each test in place of 2.
"""

import fcntl
import os
import random
import resource
import signal
import subprocess
import time
from contextlib import ExitStack

import pytest
from gguf_files import in_shards
from mock_hub import checkpoint, flipped
from waiting import wait_until

NAME = "hf:acme/coder"


@pytest.fixture(params=range(50 if os.environ.get("FORETYPE_LONG") else 2))
def chance(request):
    return random.Random(request.param)


class Story:
    """One repository, what a pull of it must come to, and what is on the disk now."""

    def __init__(self, program, foretype, stored, folder, files, expected):
        self.program, self.foretype, self.stored = program, foretype, stored
        self.folder, self.files, self.expected = folder, files, expected

    def start(self, *flags, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen([self.program, "pull", *flags, NAME], stdin=subprocess.DEVNULL, **options)

    def models(self):
        return {path.name: path.read_bytes() for path in self.folder.glob("*.gguf")}

    def parts(self):
        return list(self.folder.rglob("*.part"))

    def assert_miss(self):
        assert self.models().items() < self.expected.items()
        done = self.foretype("generate", "--prompt-file=-", "--model", NAME, input=b"x", code=1)
        assert f"run `foretype pull {NAME}`" in done.stderr

    def assert_next_pull_works(self):
        self.foretype("pull", NAME)
        assert self.models() == self.expected
        assert self.stored() == sorted(self.expected)

    def fill_disk_at(self, size):
        done = self.foretype(
            "pull", NAME, code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size,) * 2)
        )
        assert "cannot write" in done.stderr and "space" in done.stderr

    def kill_during_download(self, hub, chance):
        """Inside a file of weights."""
        order = self.order_of_downloads()
        name = chance.choice([name for name in order if not name.endswith(".json")])
        size = chance.randrange(1, len(self.files[name]))
        hub.mishaps = [None] * order.index(name) + [("stall", size)]
        with self.start() as process:
            try:
                wait_until(lambda: [part.stat().st_size for part in self.folder.rglob(f"{name}.*.part")] == [size])
            finally:
                process.kill()
        assert process.returncode == -signal.SIGKILL
        return name, size

    def order_of_downloads(self):
        return sorted(self.files, key=lambda name: name not in ("config.json", "tokenizer.json"))

    def have_checkpoint(self):
        """As a pull leaves it that ends just before converting."""
        (self.folder / ".checkpoint").mkdir(parents=True, exist_ok=True)
        for name, data in self.files.items():
            (self.folder / ".checkpoint" / name).write_bytes(data)


@pytest.fixture
def tell(program, foretype, stored, user_folders, hub):
    def story(files, expected):
        hub.repositories["acme/coder"] = files
        return Story(program, foretype, stored, user_folders / "cache/foretype/models/acme/coder", files, expected)

    return story


@pytest.fixture
def download(tell, chance, goldens):
    shards = in_shards((goldens / "qwen2/model.gguf").read_bytes(), "coder-Q8_0", 2)
    files = {name: shard + chance.randbytes(chance.randrange(1_000_000)) for name, shard in shards.items()}
    return tell(files, dict(files))


@pytest.fixture
def conversion(tell, goldens, pull, hub):
    """What an undisturbed pull gives is the right file."""
    story = tell(checkpoint(goldens, "qwen35moe"), None)
    model = pull(NAME)
    story.expected = story.models()
    model.unlink()
    hub.requests.clear()
    hub.download_began.clear()
    return story


@pytest.fixture(params=["download", "conversion"])
def story(request, chance):
    return request.getfixturevalue(request.param)


def test_killed_while_fetching(story, hub, chance):
    _, size = story.kill_during_download(hub, chance)
    story.assert_miss()
    story.assert_next_pull_works()
    assert [request.range for request in hub.downloads() if request.range] == [f"bytes={size}-"]


def test_killed_while_converting(conversion, foretype, hub, chance):
    conversion.have_checkpoint()
    steps = foretype("pull", "--json", NAME).stdout
    next(conversion.folder.glob("*.gguf")).unlink()
    conversion.have_checkpoint()

    # The pipe has room for all lines before the conversion's first, so the process cannot finish its draft.
    room = steps.rindex("\n", 0, steps.index('"converting')) + 1
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ) - room))
    size = chance.randrange(len(*conversion.expected.values()) // 2)
    with conversion.start("--json", stdout=writer) as process:
        try:
            wait_until(lambda: any(draft.stat().st_size >= size for draft in conversion.folder.rglob("*.draft-*")))
        finally:
            process.kill()
    os.close(reader)
    os.close(writer)
    conversion.assert_miss()

    # A draft is as large as the model, so the next attempt must not have to fit beside it.
    conversion.fill_disk_at(1)
    assert list(conversion.folder.rglob("*.draft-*")) == []
    conversion.assert_next_pull_works()
    assert hub.downloads() == []


def test_killed_while_clearing_up(conversion, pull):
    pull(NAME)
    conversion.have_checkpoint()
    conversion.assert_next_pull_works()


def test_a_byte_flipped_in_the_transfer_of_any_file(story, foretype, hub, chance):
    for name in story.order_of_downloads():
        # The file that failed last time comes first, and now whole.
        hub.mishaps = [None] * bool(hub.downloads()) + [("flip", chance.randrange(len(story.files[name])))]
        assert f"{name} does not have the SHA-" in foretype("pull", NAME, code=1).stderr
        story.assert_miss()
    story.assert_next_pull_works()


def test_a_byte_flipped_in_a_partial_file(story, foretype, hub, chance):
    story.kill_during_download(hub, chance)
    part = chance.choice(sorted(story.parts()))
    part.write_bytes(flipped(part.read_bytes(), chance.randrange(part.stat().st_size)))
    assert "the damaged copy was deleted" in foretype("pull", NAME, code=1).stderr
    story.assert_miss()
    story.assert_next_pull_works()


def test_a_byte_flipped_in_a_checkpoint_that_waits(conversion, hub, chance):
    conversion.have_checkpoint()
    name = chance.choice(list(conversion.files))
    (conversion.folder / ".checkpoint" / name).write_bytes(flipped(conversion.files[name], chance.getrandbits(32)))
    conversion.assert_next_pull_works()
    assert hub.downloaded_files() == [name]


def test_the_disk_fills_while_fetching(story, chance):
    story.fill_disk_at(chance.randrange(max(map(len, story.files.values()))))
    story.assert_miss()
    story.assert_next_pull_works()


def test_the_disk_fills_while_converting(conversion, hub, chance):
    conversion.have_checkpoint()
    conversion.fill_disk_at(chance.randrange(len(*conversion.expected.values())))
    conversion.assert_miss()
    conversion.assert_next_pull_works()
    assert hub.downloads() == []


def test_shards_of_two_uploads_never_stand_together(download, foretype, hub):
    download.assert_next_pull_works()
    download.files.update({name: data + b"new" for name, data in download.files.items()})
    hub.mishaps = [None, ("status", 403)]
    foretype("pull", NAME, code=1)
    assert download.models() == download.expected
    download.expected = download.files
    download.assert_next_pull_works()


def test_eight_pulls_fetch_once(story, hub):
    hub.may_answer.clear()
    with ExitStack() as stack:
        stack.callback(hub.may_answer.set)
        first = stack.enter_context(story.start())
        assert hub.download_began.wait(60)
        others = [stack.enter_context(story.start()) for _ in range(7)]
        notices = [process.stderr.readline() for process in others]
        hub.may_answer.set()
        endings = {(process.communicate()[0], process.returncode) for process in [first, *others]}
    assert all(b"Waiting for another pull" in notice for notice in notices)
    assert endings == {(bytes(story.folder / min(story.expected)) + b"\n", 0)}
    assert sorted(hub.downloaded_files()) == sorted(story.files)
    story.assert_next_pull_works()


def test_eight_pulls_of_which_some_are_killed_on_a_bad_line(story, hub, chance):
    hub.mishaps = [
        chance.choice([None, ("cut", chance.randrange(1, 300)), ("flip", chance.getrandbits(32))]) for _ in range(6)
    ]
    with ExitStack() as stack:
        processes = [stack.enter_context(story.start()) for _ in range(8)]
        assert hub.download_began.wait(60)
        for process in chance.sample(processes, 4):
            time.sleep(chance.random() / 50)
            process.kill()
        for process in processes:
            said = process.communicate()[1]
            if process.returncode == 0:
                assert story.models() == story.expected
            elif process.returncode != -signal.SIGKILL:
                assert process.returncode == 1 and b"the damaged copy was deleted" in said
    assert story.models().items() <= story.expected.items()

    # A killed pull may have left a flipped byte that no other has come to check.
    hub.mishaps = []
    for _ in story.parts():
        with story.start() as process:
            process.communicate()
    story.assert_next_pull_works()
