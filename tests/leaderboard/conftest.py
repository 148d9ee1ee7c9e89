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


@pytest.fixture
def submission(submitted, tmp_path):
    (tmp_path / "entries").mkdir()
    return shutil.copy(submitted, tmp_path / "entries" / "random.zip")
