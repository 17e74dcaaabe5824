"""`foretype pull`, against a mock hub."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from gguf_files import in_shards, small_gguf, with_keys
from mock_hub import checkpoint

WEIGHTS = (Path(__file__).parent.parent / "goldens/qwen2/model.gguf").read_bytes()
NAME = "hf:acme/coder"


@pytest.fixture
def files(hub):
    hub.repositories["acme/coder"] = {"README.md": b"# Coder", "coder-Q4_K_M.gguf": WEIGHTS}
    return hub.repositories["acme/coder"]


def test_fetches_into_the_cache_and_shows_progress(foretype, files, user_folders):
    done = foretype("pull", NAME)
    model = user_folders / "cache/foretype/models/acme/coder/coder-Q4_K_M.gguf"
    assert done.stdout == f"{model}\n"
    assert model.read_bytes() == WEIGHTS
    assert "fetching coder-Q4_K_M.gguf: 100% of 766 kB" in done.stderr
    assert "hf:acme/coder:Q4_K_M" in foretype("models").stdout


def test_json_gives_each_step_and_then_the_path(foretype, pull, files):
    *steps, last = map(json.loads, foretype("pull", "--json", NAME).stdout.splitlines())
    assert {"stage": "fetching coder-Q4_K_M.gguf", "done": len(WEIGHTS), "total": len(WEIGHTS)} in steps
    assert last == {"path": str(pull(NAME))}


def test_a_second_pull_fetches_nothing_but_repairs_damage(pull, files, hub):
    model = pull(NAME)
    pull(NAME)
    assert len(hub.downloads()) == 1
    model.write_bytes(b"x" + WEIGHTS[1:])
    assert pull(NAME).read_bytes() == WEIGHTS


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_goes_on_after_a_cut_connection(pull, files, hub, honours_ranges):
    hub.honours_ranges = honours_ranges
    hub.mishaps = [("cut", 100_000)]
    assert pull(NAME).read_bytes() == WEIGHTS
    assert [request.range for request in hub.downloads()] == [None, "bytes=100000-"]


def test_tries_again_when_the_hub_is_busy(pull, files, hub):
    hub.mishaps = [("status", 503)]
    assert pull(NAME).read_bytes() == WEIGHTS


def test_gives_up_on_a_hub_that_stays_busy(foretype, files, hub):
    hub.mishaps = [("status", 503)] * 10
    assert "HTTP 503" in foretype("pull", NAME, code=1).stderr
    assert len(hub.downloads()) == 3


def test_a_later_run_resumes_and_half_a_file_is_no_model(foretype, pull, files, hub, stored):
    hub.mishaps = [("cut", 100_000), ("status", 403)]
    foretype("pull", NAME, code=1)
    assert f"run `foretype pull {NAME}`" in foretype("doctor", "--model", NAME, code=1).stderr
    assert pull(NAME).read_bytes() == WEIGHTS
    assert hub.downloads()[-1].range == "bytes=100000-"
    assert stored() == ["coder-Q4_K_M.gguf"]


def test_does_not_join_two_uploads_of_one_name(foretype, pull, files, hub, stored):
    hub.mishaps = [("cut", 100_000), ("status", 403)]
    foretype("pull", NAME, code=1)
    later = files["coder-Q4_K_M.gguf"] = with_keys(WEIGHTS, {"general.version": "2"})
    assert pull(NAME).read_bytes() == later
    assert stored() == ["coder-Q4_K_M.gguf"]


@pytest.mark.parametrize(
    ("listed", "message"), [({"lfs": {"oid": "0" * 64}}, "SHA-256"), ({"size": 1000}, "longer than the 1000 bytes")]
)
def test_keeps_nothing_that_differs_from_the_listing(foretype, files, hub, stored, listed, message):
    hub.listed["coder-Q4_K_M.gguf"] = listed
    assert message in foretype("pull", NAME, code=1).stderr
    assert stored() == []


def test_finds_shards_across_pages_and_skips_the_rest(pull, hub):
    shards = in_shards(WEIGHTS, "Q8_0/my coder #1-Q8_0", 3)
    hub.repositories["acme/coder"] = {"mmproj-Q8_0.gguf": b"eyes", "coder-Q4_K_M.gguf": WEIGHTS, **shards}
    hub.page_size = 2
    first = pull(NAME + ":q8_0")
    assert first.name.endswith("00001-of-00003.gguf")
    assert {f"Q8_0/{path.name}": path.read_bytes() for path in first.parent.iterdir()} == shards
    assert hub.downloaded_files() == list(shards)


UNUSABLE = {
    "the unsupported type IQ1_S": small_gguf({"general.architecture": "llama"}, weight_type=19),
    "the architecture 'mamba'": small_gguf({"general.architecture": "mamba"}),
    "'linear' RoPE scaling": with_keys(WEIGHTS, {"qwen2.rope.scaling.type": "linear"}),
    "a web page": b"<html>Sign in</html>",
}


@pytest.mark.parametrize("problem", UNUSABLE)
def test_a_large_file_that_cannot_run_is_refused_by_its_header(foretype, files, hub, stored, problem):
    files["coder-Q4_K_M.gguf"] = UNUSABLE[problem].ljust(40_000_000, b"\0")
    hub.mishaps = [("stall", 4_000_000)]  # The rest never comes.
    assert problem in foretype("pull", NAME, code=1).stderr
    assert stored() == []


def test_a_small_file_that_cannot_run_is_no_success(foretype, files):
    files["coder-Q4_K_M.gguf"] = UNUSABLE["the unsupported type IQ1_S"]
    done = foretype("pull", NAME, code=1)
    assert "IQ1_S" in done.stderr and f"{NAME}:QUANT" in done.stderr and done.stdout == ""


def test_the_header_of_every_shard_counts(foretype, hub, stored):
    shards = hub.repositories["acme/coder"] = in_shards(WEIGHTS + bytes(40_000_000), "m-Q8_0", 2)
    shards["m-Q8_0-00002-of-00002.gguf"] = small_gguf({"split.no": 1, "split.count": 2}, weight_type=19)
    assert "IQ1_S" in foretype("pull", NAME, code=1).stderr
    assert stored() == []


def test_a_long_header_is_read_across_a_cut_connection(pull, files, hub):
    large = files["coder-Q4_K_M.gguf"] = with_keys(WEIGHTS, {"general.description": "x" * 3_000_000}) + bytes(
        40_000_000
    )
    hub.mishaps = [("cut", 2_000_000)]
    assert pull(NAME).read_bytes() == large
    assert [request.range for request in hub.downloads()] == [None, "bytes=2000000-", None]


def test_a_missing_quant_lists_those_that_exist(foretype, files):
    files["coder-Q8_0.gguf"] = WEIGHTS
    assert "one of Q4_K_M, Q8_0" in foretype("pull", NAME + ":Q4_K", code=1).stderr


def test_a_listed_path_cannot_leave_the_folder(foretype, hub, stored, tmp_path):
    hub.repositories["acme/coder"] = {"../up.gguf": WEIGHTS, "a/../../up.gguf": WEIGHTS, f"{tmp_path}/x.gguf": WEIGHTS}
    assert "neither a whole GGUF model nor safetensors" in foretype("pull", NAME, code=1).stderr
    assert hub.downloads() == [] and stored() == []


@pytest.mark.parametrize(
    ("model", "wants_sidecar"),
    [("qwen35moe/trunk-without-mtp.gguf", True), ("qwen35moe/model.gguf", False), ("qwen2/model.gguf", False)],
)
def test_fetches_a_sidecar_only_for_a_model_that_needs_one(pull, files, goldens, model, wants_sidecar):
    files["coder-Q4_K_M.gguf"] = (goldens / model).read_bytes()
    files["MTP/mtp-coder-Q4_0.gguf"] = b"draft"
    assert (pull(NAME).parent / "mtp-coder-Q4_0.gguf").exists() == wants_sidecar


def test_json_ends_with_the_kind_of_error(foretype, files, hub):
    hub.listed["coder-Q4_K_M.gguf"] = {"size": 2_000_000_001}
    done = foretype("pull", "--json", NAME, code=1)
    error = json.loads(done.stdout.splitlines()[-1])["error"]
    assert error["kind"] == "needs_consent" and error["message"].startswith(error["cause"] + "; ")
    assert error["message"] in done.stderr


def test_over_2_gb_needs_consent(foretype, files, hub):
    hub.listed["coder-Q4_K_M.gguf"] = {"size": 2_000_000_001}
    assert f"`foretype pull --yes {NAME}`" in foretype("pull", NAME, code=1, input=b"y\n").stderr
    assert hub.downloads() == []
    hub.mishaps = [("status", 403)]
    foretype("pull", "--yes", NAME, code=1)
    assert len(hub.downloads()) == 1


@pytest.mark.parametrize(("answer", "downloads"), [(b"y\n", 1), (b"n\n", 0), (b"\n", 0)])
def test_asks_on_a_terminal(foretype, files, hub, answer, downloads):
    hub.listed["coder-Q4_K_M.gguf"] = {"size": 2_100_000_000}
    hub.mishaps = [("status", 403)]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    assert f"Fetch 2.1 GB for {NAME}? [y/N]" in foretype("pull", NAME, code=1, stdin=terminal).stderr
    os.close(keyboard)
    os.close(terminal)
    assert len(hub.downloads()) == downloads


def test_refuses_what_the_disk_cannot_hold(foretype, files, hub):
    hub.listed["coder-Q4_K_M.gguf"] = {"size": 10**18}
    assert "XDG_CACHE_HOME" in foretype("pull", "--yes", NAME, code=1).stderr
    assert hub.downloads() == []


def test_two_pulls_at_once_fetch_once(foretype_binary, files, hub):
    def start():
        return subprocess.Popen([foretype_binary, "pull", NAME], stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    hub.may_answer.clear()
    first = start()
    assert hub.download_began.wait(60)
    second = start()
    assert b"Waiting for another pull" in second.stderr.readline()
    hub.may_answer.set()
    assert first.communicate()[0] == second.communicate()[0]
    assert (first.returncode, second.returncode, len(hub.downloads())) == (0, 0, 1)


@pytest.mark.parametrize("architecture", ["llama", "qwen35moe"])
def test_converts_safetensors_to_a_model_that_runs(foretype, pull, hub, goldens, stored, architecture):
    hub.repositories["acme/coder"] = checkpoint(goldens, architecture) | {"onnx/model.onnx": WEIGHTS}
    pull(NAME)
    assert stored() == ["coder-Q8_0.gguf"]
    assert "onnx/model.onnx" not in hub.downloaded_files()
    downloads = len(hub.downloads())
    pull(NAME)
    assert len(hub.downloads()) == downloads

    requests = len(hub.requests)
    arguments = ["generate", "--prompt-file", "-", "--max-tokens", 1, "--json"]
    ours = json.loads(foretype(*arguments, input=b"def main").stdout)
    reference = goldens / architecture / "model.gguf"
    theirs = json.loads(foretype(*arguments, "--model", reference, input=b"def main").stdout)
    best, logprob = theirs["top_logprobs"][0][0]
    assert dict(ours["top_logprobs"][0])[best] == pytest.approx(logprob, abs=0.3)
    assert len(hub.requests) == requests


def test_refuses_another_architecture_before_its_weights(foretype, hub, goldens):
    files = hub.repositories["acme/coder"] = checkpoint(goldens, "llama")
    config = json.loads(files["config.json"]) | {"model_type": "mamba", "architectures": ["MambaForCausalLM"]}
    files["config.json"] = json.dumps(config).encode()
    assert "mamba" in foretype("pull", NAME, code=1).stderr.lower()
    assert hub.downloaded_files() == ["config.json"]


def test_the_starter_serves_until_the_default_arrives(foretype, pull, hub, goldens):
    assert "HTTP 404" in foretype("pull", code=1).stderr
    default = hub.requests[0].path.removeprefix("/api/models/").removesuffix("/tree/main")
    assert "Qwen2.5-Coder" in default

    hub.repositories["HuggingFaceTB/SmolLM2-135M-Instruct"] = checkpoint(goldens, "llama")
    starter = pull("starter")
    assert str(starter) in foretype("doctor").stdout
    hub.repositories[default] = {"coder-q8_0.gguf": (goldens / "qwen2/model.gguf").read_bytes()}
    best = pull()
    assert str(best) in foretype("doctor").stdout
    assert str(starter) in foretype("doctor", "--model", "starter").stdout


def test_without_a_name_it_fetches_the_model_that_is_set(pull, files):
    assert pull("--model", NAME).read_bytes() == WEIGHTS


@pytest.mark.parametrize("page", [b"<html>Sign in</html>", b'{"error": "no"}', b'[{"type": "file"}]'])
def test_an_answer_that_is_no_listing(foretype, hub, page):
    hub.repositories["acme/coder"] = page
    assert "check HF_ENDPOINT" in foretype("pull", NAME, code=1).stderr


@pytest.mark.parametrize("name", ["hf:coder", "hf:../coder", "hf:a/b/c", "hf:a/b:", "hf:a/b?c", "acme/coder", "gpt"])
def test_a_malformed_name_is_not_sent_to_the_hub(foretype, hub, name):
    assert "hf:owner/repo" in foretype("pull", name, code=1).stderr
    assert hub.requests == []
