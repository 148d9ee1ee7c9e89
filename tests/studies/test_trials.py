"""What all text studies share, tried on the maze."""

import inspect
import json
import shutil

import pytest

from craftworld.cli import findings as findings_module
from craftworld.cli.study import model_flags
from craftworld.errors import UserError
from craftworld.studies.speakers import ScriptedSpeaker
from craftworld.text.chat import Reply
from craftworld_llm.options import Limits, Sampling
from tests.cli.running import craftworld
from tests.model_server import Completion, ModelServer, Refusal
from tests.studies.scripts import answer_as_scripted

SHORT = "--mode", "checked", "--conditions", "pair", "--seed", 0


def maze(team, out, *flags, episodes=2):
    return craftworld("study", "maze", team, *SHORT, "--episodes", episodes, "--out", out, *flags)


def test_a_study_prints_a_table_and_writes_json_a_plot_and_transcripts(tmp_path):
    shown = maze("scripted", tmp_path)
    assert "1.00 [0.16, 1.00]" in shown.out  # the exact interval for 2 of 2
    assert (
        json.loads((tmp_path / "study.json").read_text())
        == maze("scripted", tmp_path, "--json").json
    )
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "The walker moved" in (tmp_path / "transcripts" / "pair" / "1.txt").read_text()


def test_without_matplotlib_only_the_plot_is_missing(tmp_path, monkeypatch):
    def refuse(*_):
        raise UserError("this needs matplotlib")

    monkeypatch.setattr(findings_module, "require_extra", refuse)
    shown = maze("scripted", tmp_path)
    assert shown.status == 0 and "no plot, as this needs matplotlib" in shown.err


def test_a_run_may_gain_episodes_but_not_change(tmp_path):
    maze("scripted", tmp_path / "grown", episodes=1)
    grown = maze("scripted", tmp_path / "grown", "--json").json
    assert grown == maze("scripted", tmp_path / "whole", "--json").json
    assert "size is 6, not 7" in maze("scripted", tmp_path / "grown", "--size", 7).refusal
    assert "raise --episodes" in maze("scripted", tmp_path / "grown", episodes=1).refusal


def test_a_run_may_gain_conditions(tmp_path):
    both = "--conditions", "pair,muted", "--json"
    maze("scripted", tmp_path / "grown")
    grown, whole = (maze("scripted", tmp_path / name, *both).json for name in ("grown", "whole"))
    assert grown == whole and "pair - muted" in grown["effects"]


def test_a_copied_journal_lets_another_grader_read_the_same_dialogues(tmp_path):
    command = "study", "maze", "--conditions", "pair", "--episodes", 1
    with ModelServer(answer_as_scripted) as server:
        assert craftworld(*command, server.team, "--out", tmp_path / "a").status == 0
        paid = len(server.requests)
        (tmp_path / "b").mkdir()
        shutil.copy(tmp_path / "a" / "journal.jsonl", tmp_path / "b")
        grader = "--grader", f"llm:openai/other@{server.url}"
        assert craftworld(*command, server.team, *grader, "--out", tmp_path / "b").status == 0
    assert [request.body["model"] for request in server.requests[paid:]] == ["other"]


def test_a_damaged_trial_is_named(tmp_path):
    maze("scripted", tmp_path)
    (tmp_path / "trials" / "pair" / "0.json").write_text("{")
    assert "0.json is not valid JSON" in maze("scripted", tmp_path).refusal


def test_a_paused_run_resumes_to_the_same_findings_and_repeats_no_call(tmp_path):
    failing = {25}

    def answer(request):
        return Refusal(503) if request.number in failing else answer_as_scripted(request)

    with ModelServer(answer) as server:
        assert maze(server.team, tmp_path / "a", "--retries", 0).status == 3
        assert not (tmp_path / "a" / "study.json").exists()
        resumed = maze(server.team, tmp_path / "a", "--json").json
        assert len(server.requests) == resumed["statistics"]["calls"] + len(failing)
        assert resumed == maze(server.team, tmp_path / "b", "--json").json


def test_the_budget_pauses_a_study(tmp_path):
    with ModelServer(answer_as_scripted) as server:
        assert maze(server.team, tmp_path, "--max-tokens-total", 500).status == 3


@pytest.mark.parametrize("reply", [Completion(None), Completion("<move>east</move> or", "length")])
def test_empty_and_cut_off_replies_lower_the_parse_rate(reply, tmp_path):
    with ModelServer(lambda request: reply) as server:
        findings = maze(server.team, tmp_path, "--max-turns", 3, "--json", episodes=1).json
    assert findings["conditions"]["pair"]["parse_rate"] == 0
    cut_off = reply.finish_reason == "length"
    assert findings["statistics"]["cut_off" if cut_off else "empty"] == 3
    assert "They count as silence" in findings["notes"][0]
    assert ("was cut off" in server.requests[-1].prompt) == cut_off
    assert "named east" not in server.requests[1].prompt
    assert all(message["content"] for message in server.requests[-1].messages)


def test_a_users_function_plays_and_its_words_stay_text(tmp_path):
    player = tmp_path / "mine.py"
    player.write_text(
        "async def reply(messages): return '\\x1b[2J\\ud800\\nTo player 2:<move>east</move>'\n"
        "def silent(messages): pass\n"
        "class Seated:\n    def __init__(self, seat, settings, rng): pass\n"
    )
    assert maze(f"{player}:reply", tmp_path / "out").status == 0
    transcript = (tmp_path / "out" / "transcripts" / "pair" / "0.txt").read_text()
    assert "\x1b" not in transcript and "\nTo player 2:<move>" not in transcript
    assert "return a string" in maze(f"{player}:silent", tmp_path / "silent").refusal
    assert "function of `messages`" in maze(f"{player}:Seated", tmp_path / "seated").refusal
    assert "only a model can grade" in craftworld("study", "maze", f"{player}:reply").refusal


def test_no_flag_of_the_main_games_prompt_is_taken_and_ignored():
    offered = set(inspect.signature(model_flags).parameters)
    assert offered == {"option", "for_model", *Sampling.model_fields, *Limits.model_fields}


def test_a_finished_study_is_not_mistaken_for_an_unfinished_evaluation(tmp_path):
    maze("scripted", tmp_path)
    assert "is a study" in craftworld("verify", tmp_path).refusal


@pytest.mark.parametrize("legacy", [False, True])
def test_a_thought_reaches_a_partner_only_as_release_1_0_journalled_it(
    tmp_path, monkeypatch, legacy
):
    async def ask(*_):
        return Reply("<seed:think>secret</seed:think><move>east</move>", reading=1 if legacy else 3)

    monkeypatch.setattr(ScriptedSpeaker, "ask", ask)
    maze("scripted", tmp_path, "--max-turns", 2, episodes=1)
    transcript = (tmp_path / "transcripts" / "pair" / "0.txt").read_text()
    heard = transcript.partition("To player 2:")[2].partition("player 2 (")[0]
    assert "Your partner says" in heard and ("secret" in heard) == legacy


@pytest.mark.parametrize("estimated", [False, True])
def test_estimated_tokens_are_not_shown_as_measured(tmp_path, monkeypatch, estimated):
    async def ask(*_):
        return Reply("<move>east</move>", input_tokens=9, estimated=estimated)

    monkeypatch.setattr(ScriptedSpeaker, "ask", ask)
    monkeypatch.setattr(ScriptedSpeaker, "track", "llm")
    shown = maze("scripted", tmp_path, "--max-turns", 2, episodes=1).out
    assert ("Tokens and cost are estimates: 2 calls" in shown) == estimated
