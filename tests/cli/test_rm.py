"""`foretype rm`."""

import fcntl
import json

import pytest
from gguf_files import in_shards


@pytest.fixture
def model(goldens):
    return (goldens / "qwen2/model.gguf").read_bytes()


@pytest.fixture
def ours(user_folders):
    return user_folders / "cache/foretype/models"


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def test_it_deletes_one_quant_with_its_shards_and_then_the_folder(foretype, pull, hub, stored, ours, model):
    shards = in_shards(model, "Q8_0/m-Q8_0", 2)
    hub.repositories["Acme/M"] = shards | {"m-Q4_0.gguf": model}
    pull("hf:Acme/M:Q8_0")
    small = pull("hf:Acme/M:Q4_0")
    assert "with one of Q8_0, Q4_0" in foretype("rm", "hf:Acme/M", code=1).stderr
    assert "not on this machine" in foretype("rm", "hf:Acme/M:Q6_K", code=1).stderr

    result = json.loads(foretype("rm", "hf:acme/m:q8_0", "--json").stdout)
    assert (result["freed_bytes"], len(result["removed"])) == (sum(map(len, shards.values())), 2)
    assert stored() == ["m-Q4_0.gguf"]
    assert f"freed {len(model) / 1000:.0f} kB" in foretype("rm", small).stdout
    assert list(ours.iterdir()) == []


def test_it_deletes_what_a_broken_pull_left(foretype, ours, stored):
    write(ours / "acme/m/m-Q8_0-00001-of-00002.gguf", b"whole")
    write(ours / "acme/m/m-Q8_0-00002-of-00002.gguf.0123456789abcdef.part", b"half")
    write(ours / "acme/m/notes.txt", b"mine")
    write(ours / "ibm-granite/granite-4.0-350m/.checkpoint/model.safetensors.new.part", b"half")
    assert "freed 9 B" in foretype("rm", "hf:acme/m").stdout
    assert "freed 4 B" in foretype("rm", "granite-4.0-350m").stdout
    assert stored() == ["notes.txt"] and not (ours / "ibm-granite").exists()


def test_a_sidecar_goes_with_the_last_model_that_drafts_with_it(foretype, pull, hub, stored, trunk, sidecar):
    hub.repositories["acme/m"] = {"m-Q8_0.gguf": trunk, "m-Q4_0.gguf": trunk, "mtp-m-Q4_0.gguf": sidecar}
    pull("hf:acme/m:Q8_0")
    pull("hf:acme/m:Q4_0")
    foretype("rm", "hf:acme/m:Q8_0")
    assert stored() == ["m-Q4_0.gguf", "mtp-m-Q4_0.gguf"]
    foretype("rm", "hf:acme/m")
    assert stored() == []


def test_a_sidecar_stays_for_another_programs_model(foretype, ours, stored, user_folders, trunk, sidecar):
    theirs = write(user_folders / "home/.lmstudio/models/acme/m/m-Q4_0.gguf", trunk)
    write(ours / "acme/m/m-Q8_0.gguf", trunk)
    kept = write(ours / "acme/m/mtp-m.gguf", sidecar)
    foretype("rm", "hf:acme/m:Q8_0")
    assert "belongs to LM Studio" in foretype("rm", "hf:acme/m", code=1).stderr
    assert stored() == [kept.name]
    foretype("rm", kept)
    assert stored() == [] and theirs.exists()


def test_it_deletes_nothing_that_it_did_not_fetch(foretype, ours, user_folders, tmp_path, model):
    theirs = write(user_folders / "home/.lmstudio/models/acme/m/m-Q8_0.gguf", model)
    mine = write(tmp_path / "mine.gguf", model)
    (ours / "acme/linked").mkdir(parents=True)
    (ours / "acme/linked/l-Q8_0.gguf").symlink_to(mine)
    (ours / "acme/moved").symlink_to(theirs.parent)
    refusals = {
        "hf:acme/m": "belongs to LM Studio",
        "hf:acme/moved": "belongs to LM Studio",
        theirs: "belongs to LM Studio",
        "mine.gguf": "not fetched by foretype",
        ours / "acme/../../../../home": "is a folder",
        "hf:../home": "not the name of a model",
        "startr": "did you mean 'starter'?",
    }
    for name, reason in refusals.items():
        assert reason in foretype("rm", "--yes", name, code=1).stderr
    assert "freed 0 B" in foretype("rm", "hf:acme/linked").stdout
    assert theirs.read_bytes() == mine.read_bytes() == model


def test_the_name_of_another_programs_quant_does_not_take_ours(foretype, ours, stored, user_folders, model):
    write(user_folders / "home/.lmstudio/models/acme/m/m-Q4_K_M.gguf", model)
    write(ours / "acme/m/m-UD-Q4_K_M.gguf", model)
    assert "belongs to LM Studio" in foretype("rm", "hf:acme/m:Q4_K_M", code=1).stderr
    assert stored() == ["m-UD-Q4_K_M.gguf"]


def test_a_remote_engines_tokenizer_counts_as_in_use(foretype, ours, config, model):
    path = write(ours / "acme/m/m-Q8_0.gguf", model)
    config.write_text("engine.url = 'http://127.0.0.1:9'\n")
    foretype("use", path.name, cwd=path.parent)
    assert str(path) in config.read_text()
    assert "as `model` in your settings" in foretype("rm", "hf:acme/m", code=1).stderr


def test_a_model_that_the_settings_name_needs_consent_and_leaves_them(foretype, ours, config, stored, model):
    path = write(ours / "acme/m/m-Q8_0.gguf", model)
    write(ours / "acme/other/o-Q8_0.gguf", model)
    config.write_text(f"model = 'hf:acme/m'\nthreads = 1 # mine\nnext_edit.model = '{path}'\n")
    refused = json.loads(foretype("rm", "hf:acme/m:Q8_0", "--json", code=1).stdout)["error"]
    assert refused["kind"] == "needs_consent" and "`model` and `next_edit.model`" in refused["cause"]
    assert path.exists()

    assert "Suggestions use hf:acme/other:Q8_0." in foretype("rm", "--yes", "hf:acme/m").stdout
    assert (stored(), config.read_text()) == (["o-Q8_0.gguf"], "threads = 1 # mine\n")


def test_a_pull_under_way_stops_it(foretype, ours, config, model):
    path = write(ours / "acme/m/m-Q8_0.gguf", model)
    config.write_text("model = 'hf:acme/m'\n")
    with (path.parent / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "is being pulled" in foretype("rm", "--yes", "hf:acme/m", code=1).stderr
    assert path.exists() and config.read_text() == "model = 'hf:acme/m'\n"
