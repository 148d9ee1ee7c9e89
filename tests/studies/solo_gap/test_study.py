import pytest

from craftworld.replay import episode_path, read_record
from craftworld.rules import ACTIONS
from tests.cli.running import craftworld
from tests.model_server import ModelServer

SHORT = "--episodes", 2, "--seed", 0, "--max-steps", 6
AGENTS = """
import craftworld
from craftworld.evaluation.players import FactoryPlayer

class North:
    def __init__(self, seat, settings, rng): pass
    def act(self, observation, inbox): return "north"

class South(North):
    watched = 0
    def watch(self, observation, inbox, turn): self.watched += turn.action == "north"
    async def act(self, observation, inbox):
        return craftworld.Turn("south", notes=str(self.watched))

class Mind:
    def __init__(self, seats): self.seats, self.calls = seats, 0
    def statistics(self): return {"calls": self.calls}
    async def act(self, observations, inboxes):
        self.calls += 1
        views = len({observation.tobytes() for observation in observations})
        return [craftworld.Turn(seat.index, notes=str(views)) for seat in self.seats]

central = FactoryPlayer("central", North)
central.controller = Mind
"""


@pytest.fixture
def agents(tmp_path):
    (tmp_path / "agents.py").write_text(AGENTS)
    return tmp_path / "agents.py"


def solo_gap(team, out, *flags):
    return craftworld("study", "solo-gap", team, *SHORT, "--out", out, "--json", *flags)


def test_a_controller_decides_once_a_step_from_every_seats_view(agents, tmp_path):
    findings = solo_gap(f"{agents}:central", tmp_path / "out").json
    assert findings["statistics"]["calls"] == 2 * 6
    assert list(findings["effects"]) == ["solo - team"]
    for seed in (0, 1):
        turns = read_record(episode_path(tmp_path / "out" / "solo", seed)).turns(5)
        assert [(turn.action, turn.notes) for turn in turns] == [(0, "3"), (1, "3"), (2, "3")]


def test_a_relay_hands_over_after_its_steps_to_one_that_watched(agents, tmp_path):
    flags = "--relay", 2, "--conditions", "relay"
    findings = solo_gap(f"{agents}:North,{agents}:South", tmp_path / "out", *flags).json
    assert list(findings["effects"]) == ["relay-2 - team-B"]
    record = read_record(episode_path(tmp_path / "out" / "relay-2", 0))
    moves = [ACTIONS[record.turns(step)[1].action] for step in range(6)]
    assert moves == ["north"] * 2 + ["south"] * 4
    assert record.turns(2)[0].notes == "2"
    assert "2: south, south, south" in (tmp_path / "out/transcripts/relay-2/0.txt").read_text()


def test_conditions_are_ordinary_results_that_verify_and_resume(agents, tmp_path):
    team, out = f"{agents}:central,random", tmp_path / "out"
    findings = solo_gap(team, out, "--relay", 2).json
    assert all(craftworld("verify", out / name).status == 0 for name in findings["conditions"])
    for name in ("solo-A", "relay-2"):
        assert "nonstandard" in (out / name / "summary.json").read_text()
    episode_path(out / "solo-A", 1).unlink()
    assert solo_gap(team, out, "--relay", 2).json == findings
    assert "difficulty" in solo_gap(team, out, "--relay", 2, "--difficulty", "hard").refusal


@pytest.mark.slow
def test_a_controller_cannot_be_submitted(agents, tmp_path):
    out = tmp_path / "out"
    assert craftworld("study", "solo-gap", f"{agents}:central", "--out", out).status == 0

    def submit(*folders):
        return craftworld("submit", *folders, "--name", "Mind", "--out", tmp_path / "entry.zip")

    assert "is a study" in submit(out).err
    for folders in ([out / "solo"], [out / "solo", out / "team"]):
        assert "breaks the protocol" in submit(*folders).err
    assert not (tmp_path / "entry.zip").exists()
    assert submit(out / "team").status == 0


def test_a_team_condition_is_what_eval_plays(tmp_path):
    findings = solo_gap("random", tmp_path).json
    assert (
        findings["trials"]["team"]
        == craftworld("eval", "random", *SHORT, "--json").json["episodes"]
    )
    assert "has no controller" in " ".join(findings["notes"])


def test_a_model_controls_plays_and_takes_over_through_litellm(tmp_path):
    def answer(request):
        if "You play every agent" not in request.prompt:
            return "<action>west</action>"
        return "".join(
            f"<agent_{n}><action>{ACTIONS[n + 1]}</action></agent_{n}>" for n in range(3)
        )

    with ModelServer(answer) as server:
        flags = "--relay", 2, "--temperature", 0.5, "--episodes", 1
        findings = solo_gap(f"random,{server.team}", tmp_path, *flags).json
    calls = {
        name: trials[0]["statistics"].get("calls") for name, trials in findings["trials"].items()
    }
    assert (calls["team-A"], calls["solo-B"], calls["team-B"]) == (None, 6, 3 * 6)
    assert 0 < calls["relay-2"] <= 3 * 4
    assert findings["conditions"]["solo-B"]["parse_rate"] == 1
    turns = read_record(episode_path(tmp_path / "solo-B", 0)).turns(0)
    assert [turn.action for turn in turns] == [1, 2, 3]


def test_the_channel_hinders_only_the_scripted_team(tmp_path):
    findings = solo_gap("scripted", tmp_path, "--communication", "none").json
    for condition, channel in (("solo", "full"), ("team", "none")):
        played = craftworld("eval", "scripted", *SHORT, "--communication", channel, "--json").json
        assert findings["trials"][condition] == played["episodes"]
        assert read_record(episode_path(tmp_path / condition, 0)).settings.communication == channel


@pytest.mark.parametrize("task", [("--drill", "boulder"), ("--mission", "trio")])
def test_a_drill_or_a_mission_is_refused(task):
    assert task[0] in craftworld("study", "solo-gap", "scripted", *task).refusal
