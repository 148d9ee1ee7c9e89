"""A server that changes its model, cuts prompts or misreports is never scored in silence."""

import json
import random

import pytest

from craftworld.errors import UserError
from craftworld.evaluation.players import Paused
from craftworld.text.chat import Reply
from craftworld_llm.journal import Call
from craftworld_llm.provider.server_watch import ServerWatch
from tests.cli.running import craftworld
from tests.llm_agents.asking import ask, chat_completion, journal_lines, raw, serving
from tests.llm_agents.models import run, whim
from tests.model_server import Completion, ModelServer, Raw, Refusal


def test_another_model_stops_the_run_until_the_first_is_back_or_the_user_accepts_it(tmp_path):
    loaded = ["/models/first.gguf"]
    with ModelServer(lambda request: Completion(whim(request), model=loaded[0])) as server:
        assert run(server.team, tmp_path, steps=1).status == 0
        loaded[0] = "second"
        stopped = run(server.team, tmp_path, steps=2)
        assert stopped.status == 3 and "'first.gguf'" in stopped.err and "'second'" in stopped.err
        loaded[0] = "/models/first.gguf"
        assert "other_model_calls" not in run(server.team, tmp_path, steps=2).json["statistics"]
        loaded[0] = "second"
        mixed = run(server.team, tmp_path, "--mixed-models", steps=3).json
    assert mixed["statistics"]["other_model_calls"] == 3
    assert "mixed models" in craftworld("compare", tmp_path, tmp_path).out
    usage = json.loads((tmp_path / "usage.json").read_text())["runs"][-1]["llm"]["all_starts"]
    assert (usage["answered_by"], usage["paid_calls"]) == (["first.gguf"], len(server.requests))


def test_a_context_that_is_too_short_stops_the_run_and_its_calls_never_count(tmp_path):
    context = [600]

    def answer(request):
        tokens = len(request.prompt) // 4
        words = (
            f"<notes>{'cut' if tokens > context[0] else 'whole'} {'so ' * (request.number % 40)}"
        )
        return Completion(f"<action>wait</action>{words}</notes>", read=min(tokens, context[0]))

    flags = "--drill", "warden", "--jobs", 1
    with ModelServer(answer) as server:
        stopped = run(server.team, tmp_path, *flags, steps=1, episodes=9)
        assert stopped.status == 3 and "context" in stopped.err
        assert len(list(tmp_path.glob("episodes/*"))) > 1  # some finished on calls that were cut
        context[0] = 10**6
        assert run(server.team, tmp_path, *flags, steps=1, episodes=9).status == 0
    chats = craftworld("transcript", tmp_path, "--json").json["calls"]
    assert len(chats) == 27 and all("whole" in it["messages"][-1]["content"] for it in chats)


def test_a_count_below_the_words_stops_at_once_unless_the_user_doubts_the_counts(tmp_path):
    with ModelServer(lambda request: Completion(whim(request), read=500)) as server:
        assert "context" in run(server.team, tmp_path, "--concurrency", 1).err
        assert len(server.requests) == 1
        assert run(server.team, tmp_path, "--no-context-check").status == 0
    assert len(server.requests) == 12


@pytest.mark.parametrize("spread", [20, 300])
def test_honest_counts_are_never_taken_for_a_cut(spread):
    rng, watch = random.Random(0), ServerWatch()
    blank = Call(key="", model="", conversation="", reply=Reply(""), seconds=0, faults=[])
    for _ in range(20_000):
        tokens = round(rng.gauss(1400, spread))
        length = round(tokens * rng.uniform(2.4, 3.4))
        reply = Reply("", input_tokens=tokens)
        call = blank.model_copy(update={"reply": reply, "prompt_length": length})
        assert not watch.is_cut(call, words=tokens // 2)
        watch.note(call)


def test_an_empty_reply_is_an_outage_only_if_nothing_was_read(tmp_path):
    unread, read = ({"prompt_tokens": count, "completion_tokens": 0} for count in (0, 9))
    with serving(chat_completion("", unread), chat_completion("", read)) as server:
        (reply,), usage = ask(server, tmp_path)
    assert (reply.input_tokens, usage["retries_by_cause"]) == (9, {"broken reply": 1})


def test_a_400_after_a_success_is_sampled_again_but_not_for_ever(tmp_path):
    with serving("one", Refusal(400), "two", Refusal(400)) as server:
        replies, _ = ask(server, tmp_path, "ab", concurrency=1)
        assert [reply.text for reply in replies] == ["one", "two"]
        with pytest.raises(UserError, match="status 400"):
            ask(server, tmp_path, "c")
    assert len(server.requests) == 3 + 3


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (Raw(b"<html>Welcome</html>"), "URL"),
        (Refusal(501), "URL"),
        (Refusal(500, "the request exceeds the available context size"), "larger context"),
        (Refusal(500, "model requires more system memory"), "how the model is served"),
    ],
)
def test_a_mistake_of_the_user_s_is_no_outage(tmp_path, answer, remedy):
    with serving(answer) as server, pytest.raises(UserError, match=remedy):
        ask(server, tmp_path, retries=1)


def test_https_to_a_plain_server_is_a_mistake_and_a_server_that_went_away_is_not(tmp_path):
    with serving("hello") as server:
        ask(server, tmp_path)
        url, server.url = server.url, server.url.replace("http", "https")
        with pytest.raises(UserError, match="http or https"):
            ask(server, tmp_path)
    server.url = url
    with pytest.raises(Paused, match="nothing listens"):
        ask(server, tmp_path, "b", retries=0)


COUNTS = {"prompt_tokens": 1000, "completion_tokens": 100}
LISTED = (1000 * 2 + 100 * 10) / 1e6


@pytest.mark.parametrize(
    ("more", "options", "cost"),
    [
        ({"cost": 0.5, "cost_details": {"upstream_inference_cost": 0.5}}, {}, 0.5),
        ({"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, {}, 2.1),
        ({"cost": 0.1, "is_byok": True}, {}, 0.1 + LISTED),
        ({"prompt_tokens_details": {"cache_write_tokens": 800}}, {}, LISTED + 800 * 0.5e-6),
        ({"prompt_tokens_details": {"cache_write_tokens": 800}}, {"price": "1,0"}, 1200e-6),
        ({"cache_creation_input_tokens": 800}, {"price": "1,0,0,2"}, 1800e-6),
    ],
)
def test_a_call_costs_its_whole_bill(tmp_path, more, options, cost):
    with serving(chat_completion("hello", COUNTS | more)) as server:
        for _ in range(2):  # and the same from the journal
            (reply,), usage = ask(
                server, tmp_path, model="openrouter/openai/gpt-6.2-sol", **options
            )
            assert [reply.cost, usage["cost"]] == pytest.approx([cost, cost])
    assert len(journal_lines(tmp_path)) == 1


def test_each_model_of_a_mixed_team_has_its_own_price_and_parameters(tmp_path):
    with ModelServer(whim) as server:
        team = f"llm:openai/gpt-5.4-mini@{server.url},llm:hosted_vllm/m:8b@{server.url},random"
        assert "--for-model" in run(team, tmp_path, "--price", "0,0").refusal
        assert "not in the team" in run(team, tmp_path, "--for-model", "m:price=0,0").refusal
        own = ["price=0,0", "temperature=0.5", "top_p=0.9", "no-reasoning=true"]
        flags = [word for it in own for word in ("--for-model", f"hosted_vllm/m:8b:{it}")]
        paid, free, _ = run(team, tmp_path, "--max-cost", 1, *flags, steps=1).json["players"]
    assert paid["statistics"]["cost"] > 0 == free["statistics"]["cost"]
    assert (paid["details"]["nonstandard"], free["details"]["nonstandard"]) == (
        [],
        ["no reasoning"],
    )
    sent = {
        it.body["model"]: (it.body.get("temperature"), it.body.get("top_p"))
        for it in server.requests
    }
    assert sent == {"gpt-5.4-mini": (None, None), "m:8b": (0.5, 0.9)}


def dry_run(*line):
    (preview,) = craftworld(*line, "--dry-run", "--json").json.values()
    return preview


def test_a_dry_run_prices_reasoning_by_its_effort():
    line = "drills", "llm:openai/gpt-6-luna", "--reasoning-effort"
    none, medium = (dry_run(*line, effort) for effort in ("none", "medium"))
    assert (none["reasoning_tokens_per_call"], medium["reasoning_tokens_per_call"]) == (0, 2000)
    more = medium["this_run"]["dollars"] - none["this_run"]["dollars"]
    assert more == pytest.approx(14_400 * 2000 * 0.5e-6)
    assert dry_run(*line[:2])["this_run"] == medium["this_run"]  # it reasons unasked


def test_a_dry_run_says_when_a_model_is_retired():
    retired = craftworld("drills", "llm:openai/gpt-5-mini", "--dry-run")
    assert "retired since" in retired.err and "Retired on" in retired.out


def test_a_dry_run_goes_by_the_calls_in_its_folder(tmp_path):
    def thinker(request):
        usage = {"prompt_tokens": len(request.prompt) // 2, "completion_tokens": 3050}
        usage["completion_tokens_details"] = {"reasoning_tokens": 3000}
        message = {"role": "assistant", "content": whim(request)}
        return raw(model="m", choices=[{"message": message, "finish_reason": "stop"}], usage=usage)

    with ModelServer(thinker) as server:
        counts = run(server.team, tmp_path, steps=2).json["statistics"]
    assert (counts["output_tokens"], counts["reasoning_tokens"]) == (6 * 3050, 6 * 3000)
    guessed, measured = (
        dry_run("eval", server.team),
        dry_run("eval", server.team, "--out", tmp_path),
    )
    assert (measured["measured_calls"], measured["reasoning_tokens_per_call"]) == (6, 3000)
    assert measured["output_tokens_per_call_without_hidden_reasoning"] == 50
    ratio = measured["input_tokens_per_call"] / guessed["input_tokens_per_call"]
    assert ratio == pytest.approx(3.2 / 2, rel=0.01)


def test_crossplay_has_a_dry_run(tmp_path):
    line = "crossplay", "llm:openai/gpt-6-luna", "scripted", "--only", "well", "--out", tmp_path
    assert dry_run(*line)["this_run"]["calls"] == (3 + 1 + 2) * 10 * 40
    assert not list(tmp_path.iterdir())
