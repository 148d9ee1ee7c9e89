import csv
import gc
import json
import re
import shlex
import shutil
import uuid
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from craftworld.evaluation.players import Context
from craftworld_baselines.rllib.aids.curriculum import Level
from craftworld_baselines.rllib.policies.player import checkpoint
from craftworld_baselines.rllib.policies.snapshot import load_snapshot, load_state
from craftworld_baselines.rllib.runs import training
from tests.cli.running import craftworld

pytestmark = pytest.mark.usefixtures("local_ray")
ITERATION = 8 * 4  # world steps
TINY = "--worlds 8 --horizon 4 --minibatches 2 --width 32 --max-steps 30 --evaluation-episodes 2"


def train(out, *flags):
    return craftworld("train", "ippo", "--steps", "1e4", *TINY.split(), "--out", out, *flags)


@pytest.fixture(scope="module")
def finished(local_ray, tmp_path_factory):
    out = tmp_path_factory.mktemp("paused")
    assert train(out, "--stop-at", 2 * ITERATION, "--json").json["steps"] == 2 * ITERATION
    return out


@pytest.fixture
def paused(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "paused")


def assert_one_iteration_on(before, after):
    """Adam moves a weight by a few times the learning rate at most, and counts its steps."""
    assert after.header.steps == before.header.steps + ITERATION
    assert after.header.curve[:-1] == before.header.curve
    assert after.optimizer["step/actor.0.bias"] == before.optimizer["step/actor.0.bias"] + 2
    for name, old in before.weights.items():
        assert 0 < np.abs(after.weights[name] - old).max() < 5 * before.header.recipe.learning_rate
    name = "exp_avg_sq/trunk.embedding.table"
    assert (after.optimizer[name] >= 0.997 * before.optimizer[name] - 1e-30).all()


def test_a_run_leaves_a_policy_a_curve_and_tensorboard_logs(finished):
    assert [point.steps for point in load_snapshot(finished).header.curve] == [0, 2 * ITERATION]
    assert (finished / "curve.png").read_bytes().startswith(b"\x89PNG")
    logs = EventAccumulator(str(finished / "tensorboard")).Reload()
    assert [event.step for event in logs.Scalars("evaluation/total")] == [0, 2 * ITERATION]
    assert logs.Scalars("learner/entropy")[0].value > 0


def logged(out):
    return [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]


def test_metrics_jsonl_holds_what_tensorboard_does(finished):
    lines, logs = logged(finished), EventAccumulator(str(finished / "tensorboard")).Reload()
    assert {name for line in lines for name in line} == {
        "steps",
        "seed",
        "aids",
        *logs.Tags()["scalars"],
    }
    for name in ("return", "family/base", "achievement/collect_wood"):
        found = [line[f"evaluation/{name}"] for line in lines if f"evaluation/{name}" in line]
        shown = [event.value for event in logs.Scalars(f"evaluation/{name}")]
        assert found == pytest.approx(shown, rel=1e-5)


def test_resuming_drops_the_lines_that_a_killed_run_wrote_after_its_checkpoint(paused):
    before = logged(paused)
    with (paused / "metrics.jsonl").open("a") as file:
        file.write('{"steps": 9999}\n{"steps": 1')
    train(paused, "--stop-at", 3 * ITERATION)
    assert logged(paused)[: len(before)] == before
    assert {line["steps"] for line in logged(paused)[len(before) :]} == {3 * ITERATION}


def test_a_plain_run_stores_no_field_that_it_does_not_use(finished):
    header = load_state(finished).header.model_dump()
    assert list(header)[-1] == "earlier" and not {"success", "mission_score"} & {
        *header["curve"][0]
    }


def test_training_on_one_drill_reports_its_success(tmp_path):
    flags = ("--drill", "great_tree", "--drill-level", 0, "--evaluation-episodes", 50, "--seed", 4)
    printed = train(tmp_path, *flags, "--stop-at", 1).out
    won = load_snapshot(tmp_path).header.curve[-1].success["great_tree"]
    assert 0 < won < 100
    assert f"{won:.1f}%" in printed
    advised = shlex.split(printed.splitlines()[-1])[1:]
    game = craftworld(*advised, "--episodes", 1, "--jobs", 1, "--json").json["settings"]
    assert (game["drill"], game["drill_level"]) == ("great_tree", 0)


@pytest.mark.parametrize("algorithm", ["ippo", "mappo", "hypermarl"])
def test_a_curriculum_resumes_with_its_levels_and_schedule(tmp_path, algorithm):
    command = (
        *("train", algorithm, "--steps", "1e4", *TINY.split(), "--out", tmp_path, "--max-steps", 3),
        *("--drills", "well,rune_lock", "--drills-first", 40, "--adaptive-levels", "--shaping", 1),
        *("--speaker-loss", 0.1, "--listener-loss", 0.1, "--final-entropy", 0),
    )
    assert craftworld(*command, "--stop-at", 1).status == 0
    state = load_state(tmp_path)
    assert state.header.levels["well"].played > 0
    levels = {"well": Level(level=4, played=50), "rune_lock": Level(level=2)}
    replace(state, header=state.header.model_copy(update={"levels": levels})).save(
        tmp_path / "state.safetensors"
    )

    craftworld(*command, "--stop-at", 60)
    after = load_state(tmp_path).header
    assert (after.levels["well"].level, after.levels["rune_lock"].level) == (4, 2)
    assert after.levels["well"].played > 50
    last = [line for line in logged(tmp_path) if "training/drill_share" in line][-1]
    assert (last["training/level/well"], last["steps"]) == (4, after.steps)
    assert last["training/drill_share"] == pytest.approx(1 - 0.5 * (after.steps - 40) / 40)
    assert last["aids"] == ["drills", "adaptive_levels", "shaping", "speaker_loss", "listener_loss"]
    assert checkpoint(str(tmp_path), Context()).details()["aids"] == last["aids"]


def test_the_same_command_resumes(paused):
    before = load_state(paused)
    resumed = train(paused, "--stop-at", 3 * ITERATION)
    assert resumed.status == 0
    assert f"{3 * ITERATION}/{3 * ITERATION}" in resumed.err  # progress counts from the start
    assert_one_iteration_on(before, load_state(paused))


def test_saving_leaves_no_figure_in_memory(paused):
    train(paused, "--stop-at", ITERATION)
    assert Figure not in map(type, gc.get_objects())


def test_from_continues_exactly_as_resuming_does(paused, tmp_path):
    stop = ("--stop-at", 3 * ITERATION, "--evaluation-episodes", 2)
    assert craftworld("train", "--from", paused, "--out", tmp_path / "on", *stop).status == 0
    train(paused, *stop)
    resumed, continued = load_state(paused), load_state(tmp_path / "on")
    assert continued.header == resumed.header
    np.testing.assert_equal(continued.weights, resumed.weights)


def test_from_with_other_settings_keeps_the_earlier_ones_on_record(finished, tmp_path):
    flags = ("--difficulty", "hard", "--stop-at", 3 * ITERATION, "--json")
    result = craftworld("train", "--from", finished, "--out", tmp_path, *flags).json
    assert (result["recipe"]["difficulty"], result["recipe"]["max_steps"]) == ("hard", 30)
    (earlier,) = load_snapshot(tmp_path).header.earlier
    assert (earlier.steps, earlier.recipe.settings.difficulty) == (2 * ITERATION, "medium")
    craftworld("curves", tmp_path, "--out", tmp_path / "curve.svg")
    assert "difficulty=medium" in (tmp_path / "curve.svg").read_text()


def test_a_finished_run_trains_no_more_and_mends_its_policy(paused):
    (paused / "policy.safetensors").unlink()
    before = load_state(paused)
    assert train(paused, "--stop-at", ITERATION).status == 0
    assert load_snapshot(paused).header == load_state(paused).header == before.header
    np.testing.assert_equal(load_snapshot(paused).weights, before.weights)


def test_flags_override_the_config_file_even_with_default_values(tmp_path):
    (tmp_path / "run.toml").write_text('difficulty = "hard"\nsignals = 0\ngamma = 0.5\nseed = 7')
    flags = ("--config", tmp_path / "run.toml", "--difficulty", "medium", "--seed", 0)
    recipe = train(tmp_path / "run", *flags, "--stop-at", 1, "--json").json["recipe"]
    assert [recipe[name] for name in ("difficulty", "signals", "gamma", "seed")] == [
        "medium",
        0,
        0.5,
        0,
    ]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("gamma", 0.99, 0.5),
        ("features", "basic", "rich"),  # run.json leaves these out, at their defaults
        ("team_bonus", 0.0, 0.25),
    ],
)
def test_a_changed_setting_is_refused_with_its_true_old_value(paused, name, old, new):
    refusal = train(paused, f"--{name.replace('_', '-')}", new).refusal
    assert re.search(f"{name}.*{old}.*{new}", refusal)


def test_a_setting_that_returns_to_its_default_is_refused_with_both_values(tmp_path):
    train(tmp_path, "--drill", "well", "--drill-level", 2, "--stop-at", 1)
    assert re.search("drill_level.*2.*5", train(tmp_path, "--drill", "well").refusal)


def test_a_damaged_state_is_named_and_left_as_it_is(paused):
    state = paused / "state.safetensors"
    state.write_bytes(cut := state.read_bytes()[:-1])
    assert "state.safetensors" in train(paused).refusal
    assert state.read_bytes() == cut


def test_a_policy_whose_state_is_gone_is_not_overwritten(paused):
    (paused / "state.safetensors").unlink()
    before = (paused / "policy.safetensors").read_bytes()
    assert "state.safetensors" in train(paused).refusal
    assert (paused / "policy.safetensors").read_bytes() == before


def test_a_run_does_not_resume_under_changed_rules(paused, monkeypatch):
    monkeypatch.setattr(training, "rules_fingerprint", lambda: "changed")
    assert "--from" in train(paused).refusal


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--width 8", "width"),
        ("--preset large", "preset"),
        ("--steps 64 --difficulty hard", "--steps"),
        ("--stop-at 64", "--stop-at"),
    ],
)
def test_from_refuses_a_change_that_would_not_be_trained(finished, tmp_path, flags, cause):
    command = ("train", "--from", finished, "--out", tmp_path, *flags.split())
    assert cause in craftworld(*command).refusal
    assert not list(tmp_path.glob("*.safetensors"))


def test_only_our_own_drafts_are_swept_away(paused):
    ours, theirs = paused / f".{uuid.uuid4().hex}.tmp", paused / ".notes.tmp"
    ours.touch()
    theirs.touch()
    train(paused, "--stop-at", ITERATION)
    assert (ours.exists(), theirs.exists()) == (False, True)


def test_a_policy_that_heard_nothing_is_scored_so_or_with_a_warning(tmp_path):
    printed = train(tmp_path, "--communication", "none", "--stop-at", 1).out
    command = shlex.split(printed.splitlines()[-1])[1:]
    short = ("--episodes", 2, "--max-steps", 2, "--jobs", 1, "--json")
    advised = craftworld(*command, *short)
    assert advised.json["settings"]["communication"] == "none"
    assert "warning" not in advised.err
    assert craftworld(*command[:2], *short).err.count("warning") == 1


def test_a_seed_decides_a_run_of_several_epochs(tmp_path):
    for name in "ab":
        train(tmp_path / name, "--epochs", 3, "--stop-at", 1)
    np.testing.assert_equal(*(load_snapshot(tmp_path / name).weights for name in "ab"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("ippo", "steps"),
        ("--steps 5", "algorithm"),
        ("ippo --steps lots", "lots"),
        ("ippo --steps 5 --config nowhere.toml", "nowhere.toml"),
        ("ippo --steps 5 --from nowhere", "nowhere"),
        ("ippo --steps 5 --gpus-per-learner 1 --learners 30", "30"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, flags, cause):
    assert cause in craftworld("train", *flags.split(), "--out", tmp_path).refusal


@pytest.mark.parametrize("settings", ["", "--signals 0", "--signals 3 --num-agents 5"])
def test_a_checkpoint_plays_as_a_team(finished, settings):
    command = ("eval", f"checkpoint:{finished}", "--episodes", 2, "--max-steps", 20, "--json")
    summary = craftworld(*command, *settings.split()).json
    assert summary["players"][0]["details"]["training_steps"] == 2 * ITERATION
    assert craftworld(*command, *settings.split()).json == summary


def test_curves_draws_several_runs(finished, tmp_path):
    assert craftworld("curves", finished, finished, "--out", tmp_path / "both.svg").status == 0
    assert all(word in (tmp_path / "both.svg").read_text() for word in ("ippo", "medium"))
    assert craftworld("curves", finished, "--out", tmp_path / "table.csv").status == 0
    rows = csv.DictReader((tmp_path / "table.csv").read_text().splitlines())
    curve = load_snapshot(finished).header.curve
    assert [(int(row["steps"]), float(row["total"])) for row in rows] == [
        (point.steps, point.total) for point in curve
    ]
    assert ".png" in craftworld("curves", finished, "--out", tmp_path / "both.doc").refusal


def test_a_level_can_be_given_for_a_drill_that_the_config_names(tmp_path):
    (tmp_path / "drill.toml").write_text('drill = "well"')
    flags = "--config", tmp_path / "drill.toml", "--drill-level", 0, "--stop-at", ITERATION
    recipe = train(tmp_path / "run", *flags, "--json").json["recipe"]
    assert (recipe["drill"], recipe["drill_level"]) == ("well", 0)
