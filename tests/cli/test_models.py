"""`foretype models`, and the use in place of what Hugging Face, llama.cpp and LM Studio have fetched."""

import functools
import hashlib
import json
import os
import shlex
from pathlib import Path

import pytest
from gguf_files import in_shards, small_gguf, text, with_keys

REPOSITORY = "ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF"
FILE = "qwen2.5-coder-0.5b-q8_0.gguf"
CATALOGUE_NAME = "qwen2.5-coder-0.5b"


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def as_snapshot(root, repository, file, data, commit="a" * 40):
    """As huggingface_hub and today's llama.cpp keep a file."""
    folder = root / ("models--" + repository.replace("/", "--"))
    blob = write(folder / "blobs" / hashlib.sha256(data).hexdigest(), data)
    write(folder / "refs/main", commit.encode())
    link = folder / "snapshots" / commit / file
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(os.path.relpath(blob, link.parent))
    return link


def as_flat_file(root, repository, file, data):
    """As earlier versions of llama.cpp do."""
    return write(root / f"{repository}/{file}".replace("/", "_"), data)


def as_nested_file(root, repository, file, data):
    """As LM Studio does."""
    return write(root / repository / file, data)


def state_of(folder):
    """Changes if anything in the folder is made, written or removed."""
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_ctime_ns) for path in [folder, *folder.rglob("*")]}


@pytest.fixture
def model(goldens):
    return (goldens / "qwen2/model.gguf").read_bytes()


@pytest.fixture
def hugging_face(user_folders):
    return user_folders / "cache/huggingface/hub"


@pytest.fixture
def lm_studio(user_folders):
    return user_folders / "home/.lmstudio/models"


@pytest.fixture
def listing(foretype):
    return lambda: json.loads(foretype("models", "--json").stdout)


@pytest.fixture
def here(listing):
    """The name and path of each model that can run."""
    return lambda: [(row["name"], Path(row["path"])) for row in listing()["here"]]


@pytest.mark.parametrize(
    ("keeper", "keep", "folder", "variables"),
    [
        ("Hugging Face", as_snapshot, "cache/huggingface/hub", {}),
        ("Hugging Face", as_snapshot, "home/.cache/huggingface/hub", {"XDG_CACHE_HOME": ""}),
        ("Hugging Face", as_snapshot, "home/hf/hub", {"HF_HOME": "~/hf"}),
        ("Hugging Face", as_snapshot, "big", {"HUGGINGFACE_HUB_CACHE": "{}/big", "HF_HOME": "{}/hf"}),
        ("Hugging Face", as_snapshot, "big", {"HF_HUB_CACHE": "{}/big", "HUGGINGFACE_HUB_CACHE": "{}/old"}),
        ("llama.cpp", as_flat_file, "cache/llama.cpp", {}),
        ("llama.cpp", as_flat_file, "big", {"LLAMA_CACHE": "{}/big"}),
        ("llama.cpp", as_snapshot, "big", {"LLAMA_CACHE": "{}/big"}),
        ("LM Studio", as_nested_file, "home/.lmstudio/models", {}),
        ("LM Studio", as_nested_file, "home/.cache/lm-studio/models", {}),
    ],
)
def test_a_model_is_used_where_it_lies(
    foretype, listing, pull, stored, hub, user_folders, monkeypatch, model, keeper, keep, folder, variables
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(user_folders))
    path = keep(user_folders / folder, REPOSITORY, FILE, model)
    before = state_of(user_folders / folder)

    models = listing()
    (row,) = models["here"]
    assert (row["name"], row["path"], row["from"], row["bytes"]) == (CATALOGUE_NAME, str(path), keeper, len(model))
    assert models["automatic"] == CATALOGUE_NAME and CATALOGUE_NAME not in [row["name"] for row in models["to_fetch"]]
    assert pull(CATALOGUE_NAME) == pull(f"hf:{REPOSITORY.lower()}") == path
    assert foretype("generate", "--prompt-file=-", "--max-tokens=1", input=b"def").stdout
    assert (hub.requests, stored(), state_of(user_folders / folder)) == ([], [], before)


def test_the_text_gives_name_keeper_and_path(foretype, lm_studio, model):
    path = as_nested_file(lm_studio, "acme/coder", "coder-Q4_K_M.gguf", model)
    lines = foretype("models").stdout.splitlines()
    assert lines[1].split()[0] == "hf:acme/coder:Q4_K_M" and lines[1].endswith("qwen2; from LM Studio")
    assert lines[2].strip() == str(path)


def test_the_default_is_not_fetched_again(foretype, listing, pull, hub, lm_studio, model):
    foretype("pull", code=1)
    repository = hub.requests.pop().path.removeprefix("/api/models/").removesuffix("/tree/main")
    path = as_nested_file(lm_studio, repository, "coder-q8_0.gguf", model)
    assert pull() == path and hub.requests == []
    assert listing()["automatic"] == listing()["default"]


def test_any_other_model_waits_to_be_chosen(foretype, listing, lm_studio, model):
    path = as_nested_file(lm_studio, "acme/poet", "poet-Q8_0.gguf", model)
    assert listing()["automatic"] is None and "none yet" in foretype("doctor").stdout
    assert "Set `model` to hf:acme/poet to use it" in foretype("pull", "hf:acme/poet").stderr
    assert str(path) in foretype("doctor", "--model", "hf:acme/poet:q8_0").stdout


@pytest.mark.parametrize("form", ["{}", "{}\n", "\ufeff{} \r\n"])
def test_lm_studio_may_have_moved_its_home_and_its_models(here, user_folders, model, form):
    home, downloads = user_folders / "LM Studio 家", user_folders / "downloads"
    (user_folders / "home/.lmstudio-home-pointer").write_bytes(form.format(home).encode())
    write(home / "settings.json", form.format(json.dumps({"downloadsFolder": str(downloads)})).encode())
    write(user_folders / "home/.lmstudio/settings.json", b'{"downloadsFolder": ')
    first = as_nested_file(home / "models", "acme/a", "a-Q8_0.gguf", model)
    second = as_nested_file(downloads, "acme/b", "Q8_0/b-Q8_0.gguf", model)
    assert here() == [("hf:acme/a:Q8_0", first), ("hf:acme/b:Q8_0", second)]


def test_llama_cpps_flat_names_are_read_with_its_manifests(here, user_folders, model):
    root = user_folders / "cache/llama.cpp"
    for repository in ["my_lab=coder", "my_lab=coder_v2"]:
        write(root / f"manifest={repository}=latest.json", b"{}")
    named = as_flat_file(root, "my_lab/coder_v2", "coder-Q8_0.gguf", model)
    nameless = write(root / "from-a-url.gguf", model)
    write(root / "next.gguf.downloadInProgress", model[:999])
    assert here() == [("hf:my_lab/coder_v2:Q8_0", named), (str(nameless), nameless)]


def test_snapshots_give_each_file_once_and_the_present_one_its_name(here, hugging_face, model):
    keep = functools.partial(as_snapshot, hugging_face, "acme/coder")
    keep("m-Q8_0.gguf", model, "b" * 40)
    only_there = keep("m-Q6_K.gguf", model + b"6", "b" * 40)
    replaced = keep("m-Q4_0.gguf", model + b"old", "b" * 40)
    unchanged, present = keep("m-Q8_0.gguf", model), keep("m-Q4_0.gguf", model + b"new")
    os.utime(present.parent, (0, 0))
    assert here() == [
        ("hf:acme/coder:Q4_0", present),
        ("hf:acme/coder:Q6_K", only_there),
        ("hf:acme/coder:Q8_0", unchanged),
        (str(replaced), replaced),
    ]


@pytest.mark.parametrize(("keep", "folder"), [(as_snapshot, "huggingface/hub"), (as_flat_file, "llama.cpp")])
def test_shards_are_one_model(foretype, listing, user_folders, model, keep, folder):
    shards = in_shards(model, "m-Q8_0", 2)
    paths = [keep(user_folders / "cache" / folder, "acme/m-GGUF", f"Q8_0/{name}", shards[name]) for name in shards]
    (row,) = listing()["here"]
    assert (row["path"], row["bytes"]) == (str(paths[0]), sum(map(len, shards.values())))
    assert str(paths[0]) in foretype("doctor", "--model", row["name"]).stdout

    paths[0].unlink()
    (row,) = listing()["cannot_run"]
    assert f"the shard {paths[0].name} is missing" in row["problem"] and listing()["here"] == []


def test_says_why_a_file_cannot_run(foretype, listing, lm_studio, goldens, model):
    cases = {
        "the architecture 'mamba'": small_gguf({"general.architecture": "mamba"}),
        "the unsupported type IQ1_S": small_gguf({"general.architecture": "llama"}, weight_type=19),
        "projector (mmproj)": small_gguf({"general.architecture": "clip"}),
        "LoRA adapter": small_gguf({"general.architecture": "llama", "general.type": "adapter"}),
        "importance matrix": small_gguf({"general.type": "imatrix"}),
        "embedding model": with_keys(model, {"qwen2.pooling_type": 3}),
        "'linear' RoPE scaling": with_keys(model, {"qwen2.rope.scaling.type": "linear"}),
        "tokenizer of the kind 'bert'": model.replace(text("gpt2"), text("bert")),
        "MTP sidecar": (goldens / "qwen35moe/mtp-sidecar.gguf").read_bytes(),
        "cut short": model[:-100],
        "is empty": b"",
        "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\n",
    }
    paths = {why: as_nested_file(lm_studio, "acme/m", f"{n}.gguf", cases[why]) for n, why in enumerate(cases)}
    models, shown = listing(), foretype("models").stdout
    problems = {Path(row["path"]): row["problem"] for row in models["cannot_run"]}
    assert models["here"] == [] and len(problems) == len(cases)
    for why, path in paths.items():
        assert why in problems[path] and f"{path} (from LM Studio)\n      {problems[path]}\n" in shown


def test_odd_things_in_a_folder_do_no_harm(foretype, here, lm_studio, user_folders, model):
    path = as_nested_file(lm_studio, "my models/\x1b[2J", "m.gguf", model)
    (path.parent / "dangling.gguf").symlink_to("nowhere")
    (path.parent / "loop").symlink_to(path.parent)
    (path.parent / "folder.gguf").mkdir()
    os.mkfifo(path.parent / "pipe.gguf")
    os.mkfifo(user_folders / "home/.lmstudio-home-pointer")
    write(lm_studio / "a file", b"")
    assert here() == [(str(path), path)]
    assert "\x1b" not in foretype("models").stdout


@pytest.mark.parametrize(("cut", "flags"), [(100, []), (0, ["--download"])], ids=["damaged", "asked for"])
def test_a_copy_of_our_own_leaves_theirs_alone(pull, here, hub, hugging_face, user_folders, model, cut, flags):
    as_snapshot(hugging_face, REPOSITORY, FILE, model[: len(model) - cut])
    before = state_of(hugging_face)
    hub.repositories[REPOSITORY] = {FILE: model}
    ours = pull(*flags, CATALOGUE_NAME)
    assert ours.is_relative_to(user_folders / "cache/foretype") and ours.read_bytes() == model
    assert here()[0] == (CATALOGUE_NAME, ours) and state_of(hugging_face) == before


@pytest.fixture
def drafted(foretype):
    """How many tokens an MTP layer drafts for a model, and what the model writes."""

    def run(name, code=0):
        flags = ["--max-tokens=8", "--json", "--set=engine.draft=mtp", "--model", name]
        done = foretype("generate", "--prompt-file=-", *flags, input=b"def main", code=code)
        if code != 0:
            return done.stderr
        result = json.loads(done.stdout)
        return result["stats"]["draftedTokens"], result["tokens"]

    return run


@pytest.mark.parametrize(
    ("repository", "file", "publisher", "its_file"),
    [
        ("acme/coder", "coder-Q8_0.gguf", "acme/coder", "MTP/mtp-head.gguf"),
        (
            "it's $mine/a b",
            "Qwen3.6-35B-A3B-Q4_K_M.gguf",
            "ggml-org/Qwen3.6-35B-A3B-GGUF",
            "mtp-Qwen3.6-35B-A3B-Q4_0.gguf",
        ),
    ],
)
def test_the_offered_command_brings_mtp(
    foretype, listing, drafted, hub, lm_studio, goldens, trunk, sidecar, repository, file, publisher, its_file
):
    as_nested_file(lm_studio, repository, file, trunk)
    hub.repositories[publisher] = {file: trunk, its_file: sidecar}
    before = state_of(lm_studio)
    (row,) = listing()["here"]
    assert not row["mtp"] and row["sidecar_command"] in foretype("models").stdout
    assert "has no MTP layer" in drafted(row["name"], code=1)

    program, *arguments = shlex.split(row["sidecar_command"])
    fetched = foretype(*arguments).stdout.strip()
    assert (program, hub.downloaded_files(), state_of(lm_studio)) == ("foretype", [its_file], before)
    (row,) = listing()["here"]
    assert (row["mtp"], row["sidecar"], row["sidecar_command"]) == (True, fetched, None)
    count, tokens = drafted(row["name"])
    assert count > 0 and (count, tokens) == drafted(goldens / "qwen35moe/model.gguf")


def test_a_sidecar_that_another_program_has_is_used_in_place(
    pull, drafted, hub, hugging_face, lm_studio, trunk, sidecar
):
    as_nested_file(lm_studio, "acme/coder", "Coder-2-Q8_0.gguf", trunk)
    as_snapshot(hugging_face, "other/earlier", "mtp-Coder-1-Q8_0.gguf", sidecar)
    assert "has no MTP layer" in drafted("hf:acme/coder", code=1)
    path = as_snapshot(hugging_face, "other/later", "mtp-coder_2-Q4_0.gguf", sidecar)
    assert drafted("hf:acme/coder")[0] > 0
    assert pull("--mtp", "hf:acme/coder") == path and hub.requests == []


def test_a_sidecar_beside_the_model_is_used_unless_it_is_broken(foretype, drafted, tmp_path, trunk, sidecar):
    (tmp_path / "model.gguf").write_bytes(trunk)
    (tmp_path / "mtp-model.gguf").write_bytes(sidecar)
    count, tokens = drafted(tmp_path / "model.gguf")
    (tmp_path / "mtp-model.gguf").write_bytes(sidecar[:100])
    flags = ["--prompt-file=-", "--max-tokens=8", "--json", "--model", tmp_path / "model.gguf"]
    assert count > 0 and json.loads(foretype("generate", *flags, input=b"def main").stdout)["tokens"] == tokens


def test_a_sidecar_that_does_not_fit_is_passed_over(foretype, hub, lm_studio, trunk, sidecar):
    as_nested_file(lm_studio, "acme/coder", "coder-Q8_0.gguf", trunk)
    hub.repositories["acme/coder"] = {}
    assert "foretype pull --mtp hf:acme/coder" in foretype("pull", "hf:acme/coder").stderr
    assert "publishes no `mtp-*.gguf`" in foretype("pull", "--mtp", "hf:acme/coder", code=1).stderr
    hub.repositories["acme/coder"] = {"mtp-coder-Q8_0.gguf": sidecar.replace(b"nextn.enorm", b"nextn.other")}
    assert "does not fit" in foretype("pull", "--mtp", "hf:acme/coder", code=1).stderr
    assert ["MTP", "drafting", "no"] in map(
        str.split, foretype("doctor", "--model", "hf:acme/coder").stdout.splitlines()
    )


@pytest.mark.parametrize(
    ("file", "words"),
    [("qwen35/model.gguf", "has its own MTP layer"), ("llama/model.gguf", "no llama model has an MTP layer")],
)
def test_no_sidecar_is_offered_where_none_would_help(foretype, listing, hub, lm_studio, goldens, file, words):
    as_nested_file(lm_studio, "acme/coder", "coder.gguf", (goldens / file).read_bytes())
    assert listing()["here"][0]["sidecar_command"] is None
    assert words in foretype("pull", "--mtp", "hf:acme/coder", code=1).stderr and hub.requests == []
