"""`craftworld missions`, and missions in the other commands that score."""

import numpy as np
import pytest

from craftworld.replay import find_replays, read_record
from tests.cli.running import craftworld
from tests.llm_agents.models import whim
from tests.model_server import ModelServer

SMALL = "--episodes", 2, "--jobs", 1


def test_the_score_is_the_mean_of_both_missions_and_the_folder_resumes_and_verifies(tmp_path):
    line = "missions", "scripted", "--conditions", "none", *SMALL, "--out", tmp_path
    suite = craftworld(*line, "--json").json
    full, muted = (suite["conditions"][name] for name in ("full", "none"))
    for name, agents in (("trio", 3), ("sextet", 6)):
        records = [read_record(path) for path in find_replays(tmp_path / "full" / name)]
        assert {(it.settings.num_agents, it.settings.difficulty) for it in records} == {
            (agents, "hard")
        }
        assert full["missions"][name]["mean"] == pytest.approx(
            np.mean([it.mission_score for it in records])
        )
    assert (
        0
        < full["score"]["mean"]
        == pytest.approx(np.mean([it["mean"] for it in full["missions"].values()]))
    )
    lost = full["score"]["mean"] - muted["score"]["mean"]
    assert suite["effects"]["none"]["score"]["mean"] == pytest.approx(lost)
    assert craftworld("verify", tmp_path, "--json").json["episodes"] == 8
    assert f"Mission score {full['score']['mean']:.1f}" in " ".join(craftworld(*line).out.split())


def test_a_model_s_missions_pause_and_go_on_and_signals_alone_are_standard(tmp_path):
    with ModelServer(whim) as server:
        line = "missions", server.team, "--no-messages", "--max-steps", 2, *SMALL, "--out", tmp_path
        assert "PARTIAL" in craftworld(*line, "--max-tokens-total", 30_000).out
        shown = craftworld(*line)
    assert shown.status == 0 and "Non-standard" not in shown.out and "signals alone" in shown.out
    assert len(server.requests) == 2 * 2 * (3 + 6)


def test_a_team_in_which_one_model_keeps_its_text_has_no_standard_channel():
    with ModelServer(whim) as server:
        team = f"{server.team},llm:openai/other@{server.url},{server.team}"
        flags = "--for-model", "openai/other:no-messages=true", "--only", "trio", "--max-steps", 1
        shown = craftworld("missions", team, *flags, *SMALL).out
    assert "Non-standard run: no messages" in shown and "signals alone" not in shown


def test_policies_play_missions_in_batches():
    line = "missions", "pretrained:ippo-hard", "--batch", 2, "--max-steps", 5, *SMALL, "--json"
    assert list(craftworld(*line).json["conditions"]["full"]["missions"]) == ["trio", "sextet"]


def test_a_dry_run_prices_the_suite_under_10_dollars_without_hidden_reasoning():
    line = "missions", "llm:openai/gpt-6-luna", "--reasoning-effort", "none", "--dry-run", "--json"
    (preview,) = craftworld(*line).json.values()
    assert preview["this_run"] == preview["budgets"]["missions"]
    assert preview["this_run"]["calls"] == 12_000 and 0 < preview["this_run"]["dollars"] < 10


@pytest.mark.parametrize("line", ["ablate scripted", "crossplay scripted random", "eval random"])
def test_other_commands_show_a_mission_s_own_score(line):
    shown = craftworld(*line.split(), "--mission", "sextet", "--max-steps", 20, *SMALL).out
    assert "Mission score" in shown and "Total" not in shown and "do not compare" not in shown


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("random --only duo", "unknown mission"),
        ("random --mission trio", "--only trio"),
        ("random --num-agents 2", "its own agents"),
        ("random,random,scripted", "6 seats"),
    ],
)
def test_mistakes_are_named(flags, cause):
    assert cause in craftworld("missions", *flags.split()).refusal
