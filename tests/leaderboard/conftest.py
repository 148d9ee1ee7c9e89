import shutil

import pytest

from tests.browser import browser, page  # noqa: F401
from tests.cli.running import craftworld


def play(folder, *command):
    outcome = craftworld(*command, "--jobs", 1, "--out", folder)
    assert outcome.status == 0, outcome.err
    return folder


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """Full runs of `random` and `idle`, an ablation in `chatty`, and the scripted `drills`."""
    folder = tmp_path_factory.mktemp("results")
    (folder / "idle.py").write_text("from tests.evaluation.agents import always\nIdle = always(0)")
    runs = {
        "random": ("eval", "random"),
        "chatty": ("ablate", "tests.evaluation.agents:Chatty"),
        "idle": ("eval", f"{folder}/idle.py:Idle"),
        "drills": ("drills", "scripted", "--conditions", "none"),
    }
    for name, command in runs.items():
        play(folder / name, *command, "--difficulty", "hard")
    return folder


@pytest.fixture(scope="session")
def submitted(results):
    path = results / "random.zip"
    assert craftworld("submit", results / "random", "--name", "Random", "--out", path).status == 0
    return path


SEEDED = """
name = "Seeded"
track = "marl"
date = 2026-12-24
starts_from = "an <older> policy"
compute = "2 hours on one core"
commands = "python train.py --seeds 2"
"""


@pytest.fixture(scope="session")
def seeded(tmp_path_factory):
    """Missions of two agents that stand for training seeds, and their `entries/seeded.zip`."""
    folder = tmp_path_factory.mktemp("seeded")
    for seed, name in enumerate(("Diligent", "MoreDiligent")):
        team = f"tests.leaderboard.agents:{name}"
        play(folder / f"seed-{seed}", "missions", team, "--conditions", "none", "--label", "A")
    (folder / "entry.toml").write_text(SEEDED)
    (folder / "both.csv").write_text("seed,steps,mission_score\n0,0,0\n0,9,8\n1,0,0\n1,9,12")
    outcome = craftworld(
        *("submit", folder / "seed-0", folder / "seed-1", "--training-seeds"),
        *("--description", folder / "entry.toml", "--curve", folder / "both.csv"),
        *("--out", folder / "entries/seeded.zip"),
    )
    assert outcome.status == 0, outcome.err
    return folder


@pytest.fixture
def submission(submitted, tmp_path):
    (tmp_path / "entries").mkdir()
    return shutil.copy(submitted, tmp_path / "entries" / "random.zip")
