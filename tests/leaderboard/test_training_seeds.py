"""One entry for a trained method: a policy for each mission, several training seeds, and curves."""

import csv
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.errors import UserError
from craftworld.evaluation.play.episode import participant
from craftworld.evaluation.teams.team import Team
from craftworld_leaderboard.curves import MAX_POINTS, Curve, read_curves
from craftworld_leaderboard.downloads import standings_csv
from craftworld_leaderboard.standings import standings
from craftworld_leaderboard.submission import MANIFEST, Submission
from craftworld_leaderboard.website.plot import CurvePlot
from craftworld_leaderboard.website.repeating import training_commands
from tests.cli.running import craftworld
from tests.leaderboard.conftest import play
from tests.leaderboard.test_standings import entry
from tests.replay.tampering import edit_json, members_of, set_byte


def submit(tmp_path, *words):
    return craftworld("submit", *words, "--name", "A", "--out", tmp_path / "entries/a.zip")


def listed(folder):
    shown = craftworld("leaderboard", "show", "--entries", folder / "entries", "--json").json
    return shown["signals"]


def test_an_entry_s_figures_are_those_that_compare_gives_for_its_seeds(seeded):
    (row,) = listed(seeded)
    talking, muted = craftworld("compare", *sorted(seeded.glob("seed-*")), "--json").json["rows"]
    assert (row["training_seeds"], talking["runs"], len(row["episodes"])) == (2, 2, 40)
    assert row["scores"]["mission_score"] == pytest.approx(
        {it: talking[it] for it in ("mean", "low", "high")}
    )
    effect = row["effects"]["none"]["mission_score"]
    wanted = -muted["difference_high"], muted["difference_p"]
    assert (effect["low"], effect["p"]) == pytest.approx(wanted)


def test_a_fine_tuned_entry_is_marked_in_the_terminal_and_the_downloads(seeded):
    assert "fine-tuned" in craftworld("leaderboard", "show", "--entries", seeded / "entries").out
    boards = standings([Submission.read(seeded / "entries/seeded.zip")])
    (row,) = csv.DictReader(standings_csv(boards, "signals").splitlines())
    assert (row["fine_tuned"], row["starts_from"]) == ("1", "an <older> policy")


def test_a_changed_action_of_a_later_seed_is_caught(seeded, tmp_path):
    path = shutil.copy(seeded / "entries/seeded.zip", tmp_path / "it.zip")
    set_byte(path, "hard-repeat1/full/trio/2000000000/actions", 0, lambda a: int(not a))
    assert "do not give the recorded hash" in craftworld("verify", path).err


def test_a_seed_cannot_be_dropped_from_one_condition(seeded, tmp_path):
    def drop(manifest):
        muted = [it for it in manifest["runs"] if it["settings"]["communication"] == "none"]
        manifest["runs"] = [it for it in manifest["runs"] if it not in muted or "repeat" not in it]

    edit_json(path := shutil.copy(seeded / "entries/seeded.zip", tmp_path / "a"), MANIFEST, drop)
    assert "only 1 of its 2 training seeds played hard/none" in craftworld("verify", path).err


def test_runs_that_are_not_training_seeds_are_refused(seeded, results, tmp_path):
    first = seeded / "seed-0"
    assert "give --training-seeds" in submit(tmp_path, first, seeded / "seed-1").refusal
    assert "episodes are the same" in submit(tmp_path, first, first, "--training-seeds").refusal
    mixed = (results / "random", results / "idle", "--training-seeds")
    assert "only trained policies" in submit(tmp_path, *mixed).refusal


def test_an_entry_keeps_its_seeds_curves_and_date_when_it_is_submitted_again(seeded, tmp_path):
    assert submit(tmp_path, seeded / "entries/seeded.zip").status == 0
    old, new = map(Submission.read, (seeded / "entries/seeded.zip", tmp_path / "entries/a.zip"))
    assert (new.runs, new.curves) == (old.runs, old.curves) and new.curves
    assert str(new.description.date) == "2026-12-24"


def test_a_team_may_play_its_missions_muted_alone(seeded, tmp_path):
    muted = seeded / "seed-0/none"
    assert submit(tmp_path, muted / "trio", muted / "sextet").status == 0
    (row,) = listed(tmp_path)
    assert (row["condition"], row["effects"], row["rank"]) == ("none", {}, 1)


def save_policy(path, seed, **recipe):
    from craftworld_baselines.rllib.config import TrainConfig
    from craftworld_baselines.rllib.networks.catalogue import new_network
    from craftworld_baselines.rllib.policies.snapshot import Header, Snapshot, Stage

    config = TrainConfig.of(algorithm="ippo", steps=100, width=2, seed=seed, **recipe)
    network = new_network(config)
    for weights in network.parameters():  # new ones choose almost evenly, whatever their seed
        weights.data *= 5
    begun = Stage(steps=900, recipe=config, rules_fingerprint="")
    header = Header(recipe=config, steps=100, inherited=(begun,) * bool(config.warm_start))
    Snapshot(header, network).save(Path(path))


def test_each_mission_is_played_by_its_own_policy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, mission in enumerate(("trio", "sextet")):
        save_policy(mission, seed, mission=mission)

    def played(team, mission):
        out = tmp_path / f"{team}-{mission}"
        play(out, "eval", f"checkpoint:{team}", "--mission", mission, "--episodes", 1)
        return members_of(out / "episodes/2000000000.replay")["actions"]

    assert played("{mission}", "trio") == played("trio", "trio")
    assert played("{mission}", "sextet") == played("sextet", "sextet") != played("trio", "sextet")
    assert "plays only missions" in craftworld("eval", "checkpoint:{mission}", "--jobs", 1).err


@pytest.mark.slow
def test_policies_must_differ_in_their_seed_and_in_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, seed, gamma in (("a", 0, 0.9), ("b", 1, 0.9), ("c", 2, 0.5)):
        for mission in ("trio", "sextet"):
            save_policy(f"{name}-{mission}.safetensors", seed, mission=mission, gamma=gamma)
        play(name, "missions", f"checkpoint:{name}-{{mission}}.safetensors", "--batch", 10)
    assert "the training seed 0" in submit(tmp_path, "a", "a", "--training-seeds").refusal
    assert "gamma is 0.5, not 0.9" in submit(tmp_path, "a", "c", "--training-seeds").refusal
    assert "{mission} in PATH" in submit(tmp_path, "a/full/trio", "b/full/sextet").refusal
    assert "over 2 training seeds" in submit(tmp_path, "a", "b", "--training-seeds").out
    (row,) = listed(tmp_path)
    assert (row["training"]["seeds"], row["reported"]["training_steps"]) == ([0, 1], 100)


def test_a_warm_start_is_named_and_its_steps_are_counted(tmp_path):
    save_policy(tmp_path / "policy", 0, warm_start="older")
    players = [participant(*Team.parse(f"checkpoint:{tmp_path / 'policy'}").players)] * 3
    ((row,),) = (board.rows for board in standings([entry("A", players=players)]))
    assert (row.starts_from, row.earlier_steps) == ("pretrained:older", 900)
    assert row.reported["training_steps"] == 1000
    assert training_commands(row) == ["craftworld train --config a.toml --out runs/a"]


def curves_in(text, folder):
    (folder / "mine.csv").write_text(text, "utf-8")
    return [(it.measure, it.lines) for it in read_curves([folder / "mine.csv"])]


def test_a_curve_has_a_line_for_each_run_and_keeps_its_ends(tmp_path):
    text = "seed,steps,total,mission_score\n0,1,9,\n0,2,9,3\n0,4,9,5\n0,2,9,1\n1,3,9,7\n"
    lines = [[(2, 3), (4, 5)], [(2, 1)], [(3, 7)]]
    assert curves_in(text, tmp_path) == [("mission_score", lines)]
    drills = "steps,total,success_a,success_b\n1e3,,10,20"
    assert curves_in(drills, tmp_path) == [("score", [[(1000, 15)]])]
    ((_, (line,)),) = curves_in("steps,total\n" + "".join(f"{n},1\n" for n in range(999)), tmp_path)
    assert (len(line), line[0][0], line[-1][0]) == (MAX_POINTS, 0, 998)


def test_an_entry_s_curves_share_one_scale():
    low, high = (Curve(title="a", measure="total", lines=[[(0, top)]]) for top in (44, 53))
    assert [CurvePlot(low, it).ticks[-1] for it in ([low], [low, high])] == [50, 100]


CELLS = st.sampled_from(["", "1", "50.5", "101", "-1", "nan", "inf", "x", '"', "\0", "\n"])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(CELLS, max_size=4).map(",".join), max_size=3))
def test_any_table_gives_percents_or_a_refusal_that_names_it(tmp_path_factory, rows):
    try:
        found = curves_in(
            "\n".join(["steps,total,success_a", *rows]), tmp_path_factory.getbasetemp()
        )
    except UserError as error:
        assert "mine.csv" in str(error)
    else:
        assert all(0 <= y <= 100 for _, lines in found for line in lines for _, y in line)
