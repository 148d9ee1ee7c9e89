"""`drills`, `crossplay`, and the other commands with `--drill`."""

import json
import shutil
import zipfile

import pytest

from craftworld.evaluation.drills import run_drills
from craftworld.evaluation.results.statistics import mean_interval
from craftworld.evaluation.teams.team import Team
from craftworld.replay import find_replays, read_record
from craftworld.replay.archive import pack
from craftworld.settings import DRILL_NAMES, PROTOCOL_SEEDS, Settings
from tests.cli.running import craftworld

SUITE = ("--only", "rune_lock,boulder,great_tree", "--conditions", "none", "--episodes", 2)
POLICY = "tests.evaluation.agents:RandomPolicy"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    return folder, craftworld("drills", "scripted", *SUITE, "--out", folder, "--json").json


@pytest.fixture
def suite(made, tmp_path):
    return shutil.copytree(made[0], tmp_path / "suite")


def test_the_suite_is_twelve_hard_drills_on_ten_protocol_seeds():
    suite = craftworld("drills", "random", "--max-steps", 1, "--jobs", 1, "--json").json
    assert (suite["settings"]["difficulty"], suite["level"]) == ("hard", 5)
    assert suite["seeds"] == list(PROTOCOL_SEEDS[:10])
    assert (tuple(suite["conditions"]["full"]["drills"]), suite["effects"]) == (DRILL_NAMES, {})


def test_muting_costs_the_information_drill_alone(made):
    folder, suite = made
    assert suite == json.loads((folder / "drills.json").read_text())
    effect = suite["effects"]["none"]
    assert suite["conditions"]["full"]["score"] == {"mean": 100, "low": 100, "high": 100}
    assert effect["score"]["mean"] == pytest.approx(100 / 3)
    assert {name: it["mean"] for name, it in effect["families"].items()} == {
        "sync": 0,
        "information": 100,
    }
    table = craftworld("drills", "scripted", *SUITE, "--out", folder).out
    assert all(it in table for it in ("Drill score", "+33.3", "rune_lock", "3 of the 12 drills"))
    assert "*  " not in table and "Total" not in table


def test_the_score_s_interval_is_over_seeds_and_not_episodes():
    team, settings = Team.parse("random"), Settings.of(difficulty="easy")
    scores = run_drills(team, settings, range(12), ["great_tree", "well"], jobs=1, level=0).scores
    by_seed = [50 * (a + b) for a, b in zip(*scores.won.values(), strict=True)]
    assert len(set(by_seed)) > 1
    assert (scores.by_world()["score"], scores.score) == (by_seed, mean_interval(by_seed, (0, 100)))


def test_a_suite_verifies_and_resumes(made, suite):
    assert craftworld("verify", suite, "--json").json["episodes"] == len(find_replays(suite)) == 12
    (suite / "none/boulder/episodes/2000000001.replay").unlink()
    assert craftworld("verify", suite).status == 1
    assert craftworld("drills", "scripted", *SUITE, "--out", suite, "--json").json == made[1]
    assert craftworld("verify", suite / "drills.json").status == 0
    changed = craftworld("drills", "scripted", "--only", "well", "--drill-level", 4, "--out", suite)
    assert "drill_level is 5, not 4" in changed.refusal


def claim_a_win(folder):
    path = folder / "none/rune_lock/episodes/2000000000.replay"
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(members["header.json"]) | {"ending": "won"}
    path.write_bytes(pack(members | {"header.json": json.dumps(header).encode()}))


def raise_the_score(folder):
    suite = json.loads((folder / "drills.json").read_text())
    suite["conditions"]["none"]["score"]["mean"] = 99
    (folder / "drills.json").write_text(json.dumps(suite))


def swap_conditions(folder):
    shutil.copytree(folder / "full/rune_lock", folder / "none/rune_lock", dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (claim_a_win, "ending is 'won'"),
        (raise_the_score, "score.mean is 99"),
        (swap_conditions, "communication is 'full', not 'none'"),
        (lambda it: shutil.rmtree(it / "none/boulder"), "none/boulder is missing"),
        (lambda it: (it / "drills.json").unlink(), "unfinished"),
    ],
)
def test_verify_rejects_an_altered_suite(suite, alter, cause):
    alter(suite)
    outcome = craftworld("verify", suite)
    assert outcome.status == 1 and cause in outcome.err


def test_one_drill_shows_its_success_and_no_total(made, tmp_path):
    drill = "scripted", "--drill", "rune_lock", "--difficulty", "hard", "--episodes", 2
    pair = made[0] / "full/rune_lock", made[0] / "none/rune_lock"
    for command in (("eval", *drill), ("ablate", *drill), ("compare", *pair)):
        table = craftworld(*command).out
        assert "Success" in table and "100.0" in table and "Total" not in table
    assert craftworld("ablate", *drill, "--json").json["success_effects"]["none"]["mean"] == 100
    assert craftworld("compare", *pair, "--json").json["differences"]["success"]["mean"] == 100
    assert [read_record(find_replays(it)[0]).success for it in pair] == [True, False]
    craftworld("eval", "random", "--episodes", 2, "--max-steps", 1, "--out", tmp_path)
    assert "ordinary game" in craftworld("compare", pair[0], tmp_path).refusal
    rows = craftworld("compare", made[0], tmp_path, "--json").json["rows"]
    assert (rows[-1]["measure"], rows[-1]["difference_mean"]) == ("total", None)


def test_compare_pairs_two_suites(made, tmp_path):
    muted = "--communication", "none", "--out", tmp_path
    craftworld("drills", "scripted", *SUITE[:2], "--episodes", 2, *muted)
    compared = craftworld("compare", made[0], tmp_path, "--json").json
    assert compared["differences"] == made[1]["effects"]["none"]
    assert "A - B" in craftworld("compare", made[0], tmp_path).out


def test_crossplay_seats_the_row_s_team_once_and_batches_policies(tmp_path):
    command = "crossplay", "scripted", POLICY, "--only", "boulder", "--episodes", 2
    result = craftworld(*command, "--out", tmp_path, "--json").json
    matrix = result["measures"]["score"]
    assert [[cell["mean"] for cell in row] for row in matrix["cells"]] == [[100, 0], [0, 0]]
    assert (matrix["gap"]["mean"], result["settings"]["difficulty"]) == (50, "hard")
    players = read_record(find_replays(tmp_path / "1-with-2")[0]).header.players
    seated = [(player.name, player.details.get("batch")) for player in players]
    assert seated == [("scripted", None), (POLICY, 250), (POLICY, 250)]
    assert craftworld("verify", tmp_path, "--json").json["episodes"] == len(find_replays(tmp_path))
    assert "with team 2" in craftworld(*command, "--out", tmp_path).out
    shutil.copytree(tmp_path / "1-with-1", tmp_path / "2-with-1", dirs_exist_ok=True)
    assert "2-with-1 is not that pairing" in craftworld("verify", tmp_path).err


@pytest.mark.parametrize(("game", "measure"), [((), "total"), (("--drill", "well"), "success")])
def test_a_cell_of_crossplay_is_the_eval_of_that_team(game, measure):
    small = *game, "--episodes", 2, "--max-steps", 25, "--json"
    matrix = craftworld("crossplay", "random", "scripted", *small).json["measures"][measure]
    summary = craftworld("eval", "random,scripted,scripted", *small).json
    assert matrix["cells"][0][1] == (summary.get("success") or summary["scores"]["total"])
    assert matrix["cells"][0][1]["mean"] > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("drills random --only bolder", "did you mean 'boulder'"),
        ("drills random --only ,", "unknown drill ''"),
        ("drills random --drill well", "use --only well"),
        ("drills random --drill-level 10", "bad drill_level"),
        ("drills random --num-agents 2", "3 agents"),
        ("drills random --conditions silent", "bad communication"),
        ("crossplay random", "2 to 16 teams"),
        ("crossplay random random", "a name of its own"),
        ("crossplay random,scripted", "spaces between"),
        ("crossplay random scripted --num-agents 1", "--num-agents"),
        ("crossplay random scripted --drills --drill well", "use --only well"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause):
    assert cause in craftworld(*arguments.split()).refusal
