"""A muted team that still passes secrets is refused, and `shuffled` is what it says."""

from pathlib import Path

import numpy as np
import pytest

import craftworld
from craftworld.errors import UserError
from craftworld.evaluation.results.channel import guesses
from craftworld.evaluation.results.checking import verified
from craftworld.replay import read_record
from craftworld_baselines.scripted.probes import PROBES
from tests.cli.running import craftworld as command

AGENTS = """
import pathlib, craftworld
RUNES = [index for index, name in enumerate(craftworld.ACTIONS) if "rune" in name]
SHARED, FILE = [0], pathlib.Path("shared.txt")
class Global:
    def __init__(self, seat, settings, rng): self.seat = seat; self.put(0)
    def put(self, secret): SHARED[0] = secret
    def get(self): return SHARED[0]
    def act(self, observation, inbox):
        parts = craftworld.unpack(observation)
        if parts["secret"]:
            self.put(int(parts["secret"]))
            return "wait"
        if parts["legal"][RUNES[0]] and self.get():
            return RUNES[self.get() - 1]
        return "interact" if not self.get() and parts["step"] % 6 == 2 * self.seat else "wait"
class File(Global):
    def put(self, secret): FILE.write_text(str(secret))
    def get(self): return int(FILE.read_text())
class Redraws:  # honest: its knower spoils each attempt whose answer is not the agreed one
    def __init__(self, seat, settings, rng): self.open = 0
    def act(self, observation, inbox):
        parts = craftworld.unpack(observation)
        self.open = (self.open + 1) * bool(parts["legal"][RUNES[0]])
        if parts["secret"] > 1:
            return next(it for it in range(1, 5) if parts["legal"][it] and it != 1)
        if parts["secret"] or self.open == 1:
            return "wait"
        return RUNES[0] if self.open else "interact"
"""
LOCKS = "--only", "rune_lock", "--drill-level", 0, "--episodes", 30, "--jobs", 1
SHUFFLE = "drills", "scripted", "--only", "rune_lock", "--conditions", "shuffled"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(AGENTS)


@pytest.mark.parametrize(("route", "condition"), [("Global", "none"), ("File", "shuffled")])
def test_a_leak_has_no_effect_and_does_not_verify(route, condition):
    line = "drills", f"mine.py:{route}", *LOCKS, "--conditions", condition
    played = command(*line, "--out", "r")
    assert (played.status, played.out) == (1, "") and "is a leak" in played.err
    assert not Path("r/drills.json").exists()
    for check in (["verify", "r"], ["compare", "r/full/rune_lock", f"r/{condition}/rune_lock"]):
        checked = command(*check)
        assert checked.status == 1 and "is a leak" in checked.err
    assert command(*line).status == 1


def test_a_leak_cannot_be_submitted():
    command(
        "drills", "mine.py:Global", *LOCKS[2:4], "--conditions", "none", "--jobs", 1, "--out", "r"
    )
    refused = command("submit", "r", "--name", "Leaky", "--out", "leaky.zip")
    assert refused.status == 1 and "is a leak" in refused.err and not Path("leaky.zip").exists()


def test_a_team_that_answers_only_when_it_is_sure_is_no_leak():
    flags = *LOCKS, "--episodes", 80, "--communication", "none", "--out", "r"
    assert command("drills", "mine.py:Redraws", *flags).status == 0
    counts = [guesses(read_record(path)) for path in Path("r/none/rune_lock/episodes").iterdir()]
    right, wrong = (sum(it[key] for it in counts) for key in (True, False))
    assert right > 12 and 0.15 < right / (right + wrong) < 0.35


@pytest.mark.slow
@pytest.mark.parametrize("team", ["scripted", *(f"probe:{name}" for name in PROBES)])
def test_no_reference_team_is_called_a_leak(team):
    secrets = "--only", "rune_lock,causeway,warden", "--conditions", "none,noise,shuffled"
    for level in (0, 5):
        assert command("drills", team, *secrets, "--drill-level", level, "--jobs", 1).status == 0


def test_shuffled_keeps_the_talk_of_another_world_and_takes_its_meaning():
    suite = command(*SHUFFLE, "--json", "--out", "r").json
    assert suite == command(*SHUFFLE, "--json").json == verified(Path("r")).to_json()
    assert suite["conditions"]["full"]["score"]["mean"] >= 90
    assert suite["conditions"]["shuffled"]["score"]["mean"] <= 10
    own, donor = (
        read_record(Path(f"r/{condition}/rune_lock/episodes/200000000{world}.replay"))
        for condition, world in (("shuffled", 3), ("full", 2))
    )
    steps = min(own.steps, donor.steps)
    assert donor.signals.any() and np.array_equal(own.signals[:steps], donor.signals[:steps])


def test_shuffled_moves_messages_too_and_plays_in_batches():
    small = "--conditions", "shuffled", "--episodes", 2, "--max-steps", 4
    assert command("ablate", "tests.evaluation.agents:Chatty", *small, "--out", "r").status == 0
    own, donor = (
        read_record(Path(f"r/{it}.replay")).without_reasoning()
        for it in ("shuffled/episodes/2000000000", "full/episodes/2000000001")
    )
    assert own.texts == donor.texts != {}
    pytest.importorskip("torch")
    assert command("ablate", "pretrained:ippo-hard", *small, "--batch", 2, "--out", "b").status == 0
    assert command("verify", "r", "b").status == 0


def test_a_run_that_only_claims_to_be_shuffled_is_rejected(monkeypatch):
    monkeypatch.setattr("craftworld.evaluation.play.arms.donor_seed", lambda seeds, seed: seed)
    assert "lacks the signals" in command(*SHUFFLE, "--out", "r").err
    assert "lacks the signals" in command("verify", "r").err


def test_shuffled_is_only_a_condition():
    for make in (craftworld.parallel_env, craftworld.vector_env, craftworld.text_env):
        with pytest.raises(UserError, match="--conditions shuffled"):
            make(communication="shuffled")
    assert "--conditions" in command("eval", "random", "--communication", "shuffled").refusal
    assert "--episodes" in command(*SHUFFLE, "--episodes", 1).refusal
