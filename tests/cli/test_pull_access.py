"""`foretype pull` finds the user's token, keeps it secret, and waits out the hub's rate limit."""

import json
import time
from email.utils import formatdate

import pytest
from mock_hub import MockHub

NAME = "hf:acme/coder"
LOGIN_FILE = "cache/huggingface/token"


@pytest.fixture(autouse=True)
def model(hub, goldens):
    data = (goldens / "qwen2/model.gguf").read_bytes()
    hub.repositories["acme/coder"] = {"coder-Q4_K_M.gguf": data}
    return data


@pytest.fixture
def log_in(user_folders):
    """Saves a token as `hf auth login` does."""

    def save(token, file=LOGIN_FILE):
        path = user_folders / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(token)
        return path

    return save


def test_a_refusal_says_how_to_log_in_and_never_shows_the_token(foretype, hub, log_in, monkeypatch):
    hub.token = "hf_secret"
    assert "run `hf auth login` or set HF_TOKEN" in foretype("pull", NAME, code=1).stderr
    path = log_in("hf_wrong")
    from_file = foretype("pull", NAME, code=1)
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    from_variable = foretype("pull", NAME, code=1)
    assert f"the token in {path} is valid" in from_file.stderr and "HF_TOKEN is valid" in from_variable.stderr
    assert "hf_wrong" not in from_file.stdout + from_file.stderr + from_variable.stdout + from_variable.stderr


@pytest.mark.parametrize(
    ("variables", "token"),
    [
        ({"HF_TOKEN": "hf_first\r\n", "HUGGING_FACE_HUB_TOKEN": "hf_second"}, "hf_first"),
        ({"HF_TOKEN": "", "HUGGING_FACE_HUB_TOKEN": "hf_second", "HF_TOKEN_PATH": "~/key"}, "hf_second"),
        ({"HF_TOKEN_PATH": "~/key", "HF_HOME": "~/hf"}, "hf_by_path"),
        ({"HF_HOME": "~/hf"}, "hf_by_home"),
        ({}, "hf_by_default"),
        ({"XDG_CACHE_HOME": ""}, "hf_without_xdg"),
        ({"HF_TOKEN_PATH": "~/absent"}, None),
        ({"HF_TOKEN_PATH": "~/hf"}, None),
        ({"HF_TOKEN_PATH": "~/blank"}, None),
        ({"HF_HUB_DISABLE_IMPLICIT_TOKEN": "True"}, None),
    ],
)
def test_takes_the_token_that_huggingface_hub_would(foretype, hub, log_in, monkeypatch, variables, token):
    log_in("hf_by_path", "home/key")
    log_in(" hf_by_home\r\n", "home/hf/token")
    log_in("hf_by_default\n")
    log_in("hf_without_xdg", "home/.cache/huggingface/token")
    log_in("\n", "home/blank")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    hub.token = token
    foretype("pull", NAME)
    assert {request.authorization for request in hub.requests} == {token and f"Bearer {token}"}


def test_an_expired_login_does_not_bar_a_public_repository(pull, hub, log_in, model):
    hub.expired_token = "hf_expired"
    log_in("hf_expired")
    assert pull(NAME).read_bytes() == model
    assert hub.requests[0].authorization == "Bearer hf_expired"


def test_a_redirect_keeps_the_range_and_drops_the_token(pull, hub, log_in, model):
    hub.token = "hf_secret"
    log_in(hub.token)
    with MockHub() as hub.storage:
        hub.storage.repositories = hub.repositories
        hub.storage.mishaps = [("cut", 5)]
        assert pull(NAME).read_bytes() == model
    assert [(each.range, each.authorization) for each in hub.storage.requests] == [(None, None), ("bytes=5-", None)]


@pytest.mark.parametrize(
    ("rate_limits", "seconds"),
    [
        ([{"RateLimit": '"api";r=0;t=2'}], 2),
        ([None, {"Retry-After": 2}], 2),
        ([{}], 1),
        ([{"RateLimit": '"api";r=7;t=250', "Retry-After": "soon"}], 1),
    ],
    ids=["listing", "download", "no header", "another quota"],
)
def test_waits_as_long_as_the_hub_asks(foretype, hub, stored, rate_limits, seconds):
    hub.rate_limits = list(rate_limits)
    start = time.monotonic()
    said = foretype("pull", NAME).stderr
    assert time.monotonic() - start >= seconds
    assert f"Waiting {seconds} s for the rate limit" in said and "at most 10 minutes" in said
    assert "run `hf auth login`" in said
    assert (len(hub.requests), stored()) == (3, ["coder-Q4_K_M.gguf"])


def test_a_download_goes_on_after_the_wait_and_json_tells_of_it(foretype, hub, log_in):
    log_in("hf_secret")
    hub.mishaps = [("cut", 1000)]
    hub.rate_limits = [None, None, {"Retry-After": 1}]
    done = foretype("pull", "--json", NAME)
    (notice,) = [line["notice"] for line in map(json.loads, done.stdout.splitlines()) if "notice" in line]
    assert notice.startswith("Waiting 1 s") and notice in done.stderr and "hf auth login" not in notice
    assert [request.range for request in hub.downloads()] == [None, "bytes=1000-", "bytes=1000-"]


@pytest.mark.parametrize(
    ("rate_limits", "words"),
    [
        ([{"RateLimit": '"api";r=0;t=601'}], "for another 601 s"),
        ([{"RateLimit": '"burst"; r=0; t=1, "day"; t=9000; r=0', "Retry-After": 1}], "for another 9000 s"),
        ([None, {"Retry-After": formatdate(time.time() + 86400, usegmt=True)}], "for another"),
        ([{"Retry-After": 1}, {"Retry-After": 600}], "for another 600 s"),
    ],
    ids=["seconds", "several policies", "date", "in all"],
)
def test_gives_up_rather_than_wait_over_ten_minutes(foretype, hub, rate_limits, words):
    hub.rate_limits = list(rate_limits)
    refusal = foretype("pull", NAME, code=1).stderr.splitlines()[-1]
    assert f"(HTTP 429) {words}" in refusal and "run `hf auth login`" in refusal
    assert len(hub.requests) == len(rate_limits)
