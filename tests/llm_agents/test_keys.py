"""A key goes only where it belongs, and no result holds a key, an address or a path."""

import asyncio
import json
import re
import zipfile
from pathlib import Path

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.errors import UserError
from craftworld.evaluation.play.episode import participant
from craftworld.evaluation.players import Context
from craftworld.evaluation.teams.team import Team
from craftworld.private import public_player
from craftworld_llm.provider.library import load_litellm
from craftworld_llm.provider.model import Model
from tests.cli.running import craftworld
from tests.llm_agents.asking import QUESTION
from tests.llm_agents.models import run, whim
from tests.model_server import ModelServer

pytestmark = pytest.mark.usefixtures("loopback_only")
COMMON = ["openai", "anthropic", "openrouter", "deepseek", "gemini", "azure", "azure_ai", "bedrock"]
COMMON += ["zai", "sambanova", "litellm_proxy", "hosted_vllm", "ai21", "xinference", "vertex_ai"]
# These sign in through a browser, which a test must not begin.
INTERACTIVE = ("github_copilot", "chatgpt")


@pytest.fixture
def sent(monkeypatch):
    """Return a function that calls a model, and gives the hosts asked with the keys they got.

    No request leaves the process.
    """
    requests = []

    def refuse(client, request, **_):
        text = f"{request.headers.raw} {request.url} {request.content}"
        requests.append((request.url.host, set(re.findall(r"canary-(\w+)", text))))
        return httpx.Response(401, request=request, json={})

    async def refuse_later(client, request, **_):
        return refuse(client, request)

    monkeypatch.setattr(httpx.Client, "send", refuse)
    monkeypatch.setattr(httpx.AsyncClient, "send", refuse_later)

    def call(name, keys):
        requests.clear()
        with monkeypatch.context() as patch, pytest.raises(Exception):  # noqa: B017
            for key in keys:
                patch.setenv(key, f"canary-{key}")
            asyncio.run(Model.named(name).complete(QUESTION, None, 10))
        return list(requests)

    return call


def check_keys(sent, provider):
    own = f"{provider.upper().replace('-', '_')}_API_KEY"
    others = ["OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AZURE_AD_TOKEN", "GIGACHAT_ACCESS_TOKEN"]
    others += ["AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
    at_url = sent(f"{provider}/m@http://127.0.0.1:1/v1", [own, *others])
    assert not any(keys for _, keys in at_url), provider
    if "openai" not in provider:
        assert not any(keys for _, keys in sent(f"{provider}/m", ["OPENAI_API_KEY"])), provider
        assert "api.openai.com" not in dict(sent(f"{provider}/m", [own])), provider


@pytest.mark.parametrize("provider", COMMON)
def test_no_key_goes_to_a_url_or_to_another_provider(sent, provider):
    check_keys(sent, provider)


@pytest.mark.slow
def test_the_same_holds_of_every_provider_that_litellm_knows(sent):
    for provider in {str(getattr(it, "value", it)) for it in load_litellm().provider_list}:
        if provider not in INTERACTIVE:
            check_keys(sent, provider)


@pytest.mark.parametrize(
    ("provider", "host"),
    [("openai", "api.openai.com"), ("anthropic", "api.anthropic.com"), ("zai", "api.z.ai")],
)
def test_a_provider_gets_its_own_key(sent, provider, host):
    own = f"{provider.upper()}_API_KEY"
    assert sent(f"{provider}/m", {own, "OPENAI_API_KEY"}) == [(host, {own})]


def test_a_server_gets_the_key_that_is_named_for_it_and_no_other_does(tmp_path, monkeypatch):
    monkeypatch.setenv("MINE", "made-up-for-this-test\n")
    with ModelServer(whim) as first, ModelServer(whim) as second:
        team = f"llm:openai/a@{first.url},llm:openai/b@{second.url},random"
        assert "--for-model" in run(team, tmp_path, "--api-key-env", "MINE").refusal
        assert run(team, tmp_path, "--for-model", "openai/a:api-key-env=MINE", steps=1).status == 0
    assert [it.requests[0].key for it in (first, second)] == ["made-up-for-this-test", "none"]


@pytest.mark.parametrize("typed", ["sk-made-up", "made_up_key"])
def test_a_key_that_is_typed_in_place_of_its_name_is_not_echoed(tmp_path, typed):
    refusal = run("llm:openai/m@http://127.0.0.1:1/v1", tmp_path, "--api-key-env", typed).refusal
    assert "variable" in refusal and typed not in refusal


def test_a_key_that_no_header_can_hold_is_the_user_s_mistake(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "“made-up”")
    with pytest.raises(UserError, match="character"):
        assert Model.named("openai/m").key


def test_results_and_submissions_hold_no_secret_address_or_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    home = tmp_path / "home-of-someone"
    home.mkdir()
    (home / "mine.py").write_text(
        "class Mine:\n    def __init__(self, *_): pass\n    def act(self, *_): return 'wait'"
    )
    body = 'extra_body={"top_k": 20, "a": {"b": "sk-0123456789"}, "password": "opensesame"}'
    with ModelServer(whim) as server:
        team = (
            f"llm:hosted_vllm/{home}/weights@{server.url}/tok3n-in-path,{home}/mine.py:Mine,random"
        )
        summary = run(team, "played", "--param", body, "--label", "My  team", steps=1).json
        assert run(team, "played", "--param", body.replace("sk-0", "sk-1"), steps=1).status == 2
    assert (summary["team"], summary["label"]) == (
        "llm:hosted_vllm/weights,mine.py:Mine,random",
        "My team",
    )
    assert summary["players"][0]["details"]["parameters"]["extra_body"]["top_k"] == 20
    craftworld("transcript", "played", "--export", "played/chats.jsonl")
    craftworld("drills", f"{home}/mine.py:Mine", "--jobs", 1, "--out", "suite")
    assert craftworld("submit", "suite", "--name", "x", "--out", "played/x.zip").status == 0
    for path in Path("played").rglob("*.*"):
        content = path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        private = ["127.0.0.1", "tok3n", "sk-0123", "opensesame"]
        private += ["home-of-someone"] * (path.name != "journal.jsonl")  # it is never published
        assert not [it for it in private if it.encode() in content], path


@pytest.mark.parametrize(
    "model",
    ["anthropic/claude-sonnet-4-5", "gemini/gemini-2.5-flash", "bedrock/anthropic.claude-v2"],
)
def test_a_body_that_litellm_merges_into_the_parameters_is_hidden_too(model, tmp_path):
    options = {"param": {"extra_body": {"note": "sk-0123456789"}, "stop": ["</action>"]}}
    (player,) = Team.parse(f"llm:{model}", Context(tmp_path, options)).players
    stored = json.dumps(participant(player).to_json())
    assert "sk-0123" not in stored and "hidden:" in stored and "</action>" in stored


def test_a_result_that_was_stored_with_an_address_reads_without_it_and_resumes(tmp_path):
    with ModelServer(whim) as server:
        clean = run(server.team, tmp_path, steps=1).json
        for name in ("run.json", "summary.json"):
            stored = (tmp_path / name).read_text().replace("llm:openai/test", server.team)
            (tmp_path / name).write_text(re.sub(r',\s*"server": "\w+"', "", stored))
        assert craftworld("verify", tmp_path).status == 0
        assert server.url not in craftworld("compare", tmp_path, tmp_path, "--json").out
        assert run(server.team, tmp_path, steps=1).json == clean
    assert len(server.requests) == 3


WORDS = st.text("ab/\\:@.~ 1", max_size=12)
VALUES = st.recursive(WORDS | st.integers(), lambda it: st.lists(it) | st.dictionaries(WORDS, it))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(["llm:", "checkpoint:", "x.py:", ""]), WORDS, VALUES)
def test_cleaning_twice_changes_nothing(kind, name, body):
    once = public_player({"name": kind + name, "details": {"model": name, "extra_body": body}})
    assert public_player(json.loads(json.dumps(once))) == once
