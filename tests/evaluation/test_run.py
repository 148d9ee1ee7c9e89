import asyncio
import json
import os
import threading

import pytest

import craftworld
from craftworld.errors import UserError
from craftworld.evaluation.play.schedule import play_episodes
from craftworld.evaluation.players import Context, FactoryPlayer, Paused, Player
from craftworld.evaluation.results.checking import verified
from craftworld.evaluation.results.folder import ResultFolder
from craftworld.evaluation.results.summary import summarise
from craftworld.evaluation.run import ablate, run
from craftworld.evaluation.teams.team import RandomAgent, Team
from craftworld.rules import ACHIEVEMENTS
from craftworld.settings import PROTOCOL_SEEDS, Settings
from tests.evaluation.agents import AsyncChatty, Chatty, ReportsProcess, always

SHORT = Settings.of(max_steps=20)


class Meter:
    """Stands for a model's client: it counts calls, and pauses when its allowance is spent."""

    def __init__(self, allowance):
        self.allowance = allowance
        self.started = self.finished = self.most_at_once = self.closed = 0

    async def call(self):
        if self.started >= self.allowance:
            raise Paused("the allowance is spent")
        self.started += 1
        self.most_at_once = max(self.most_at_once, self.started - self.finished)
        for _ in range(3):
            await asyncio.sleep(0)
        self.finished += 1

    def usage(self):
        return {"calls": self.finished}

    async def aclose(self):
        self.closed += 1


class Metered(Player):
    concurrent = True
    ablations = ("memory",)

    def __init__(self, meter, memory=True):
        super().__init__("metered")
        self.meter, self.memory = meter, memory

    def details(self):
        return {"memory": self.memory}

    def without(self, part):
        return Metered(self.meter, memory=False)

    def agent(self, seat):
        meter = self.meter

        class Calling(AsyncChatty):
            async def act(self, observation, inbox):
                await meter.call()
                return await super().act(observation, inbox)

        return Calling(seat.index, seat.settings, seat.rng)


def metered_team(out=None, allowance=10**9):
    context = Context(out)
    meter = context.shared("meter", lambda: Meter(allowance))
    return Team([Metered(meter)], context), meter


def test_scores_are_points_earned_over_points_possible():
    summary = craftworld.evaluate("random", episodes=3, max_steps=150)
    assert summary.seeds == list(PROTOCOL_SEEDS[:3])
    possible = sum(row.points for row in ACHIEVEMENTS)
    totals = [
        100 * sum(row.points for row in ACHIEVEMENTS if row.name in episode.achievements) / possible
        for episode in summary.episodes
    ]
    assert summary.values("total") == pytest.approx(totals)
    assert 0 < summary.scores.total.mean == pytest.approx(sum(totals) / 3)
    assert summary.families["base"] == pytest.approx(summary.scores.base.mean)


def test_statistics_add_up_and_an_unknown_stays_unknown():
    class Priced(Chatty):
        def statistics(self):
            return super().statistics() | {"cost": None if self.seat == 2 else 0.25}

    summary = run(Team.parse(Priced), SHORT, [1, 2])
    assert summary.episodes[0].statistics["calls"] == 60
    assert [player.statistics["cost"] for player in summary.players] == [0.5, 0.5, None]
    assert (summary.statistics["cost"], summary.statistics["parse_rate"]) == (None, 0.95)


def test_episodes_of_different_runs_are_not_scored_together():
    (easy,), (hard,) = (
        play_episodes(Team.parse("random"), Settings.of(max_steps=1, difficulty=level), [seed])
        for seed, level in enumerate(["easy", "hard"])
    )
    with pytest.raises(UserError, match="difficulty is 'hard', not 'easy'"):
        summarise([easy, hard])


def test_worker_processes_play_the_same_episodes():
    team = Team.parse(["tests.evaluation.agents:ReportsProcess", Chatty, "random"])
    alone, spread = (play_episodes(team, SHORT, range(4), jobs) for jobs in (1, 2))
    assert [it.header.checkpoints for it in alone] == [it.header.checkpoints for it in spread]
    assert spread[-1].header.players[0].statistics["process"] != os.getpid()


@pytest.mark.slow
def test_a_fault_in_a_worker_reaches_the_caller():
    here = os.getpid()

    def confused(*seat):
        return always("wait" if os.getpid() == here else "fly")(*seat)

    def dying(*seat):
        return RandomAgent(*seat) if os.getpid() == here else os._exit(1)

    for factory, cause in ((confused, "unknown action 'fly'"), (dying, "worker process died")):
        with pytest.raises(UserError, match=cause):
            play_episodes(Team.parse(factory), SHORT, range(3), jobs=2)


def test_a_team_that_cannot_be_sent_to_workers_plays_here():
    lock = threading.Lock()
    team = Team.parse(lambda seat, settings, rng: lock and ReportsProcess(seat, settings, rng))
    records = play_episodes(team, SHORT, range(4), jobs=2)
    assert {it.header.players[0].statistics["process"] for it in records} == {os.getpid()}


def test_seats_and_episodes_of_a_waiting_team_run_together():
    team, meter = metered_team()
    records = play_episodes(team, SHORT, range(5), jobs=2)
    assert [record.seed for record in records] == list(range(5))
    assert (meter.most_at_once, meter.closed) == (6, 1)


def test_a_pause_loses_no_call_and_resumes_to_the_same_summary(tmp_path):
    team, meter = metered_team(tmp_path, allowance=2 * 60 + 7)
    with pytest.raises(Paused, match="allowance"):
        run(team, SHORT, range(4), tmp_path, jobs=2)
    assert meter.finished == meter.started == 127
    assert not (tmp_path / "summary.json").exists()

    team, meter = metered_team(tmp_path)
    team.context.resume = True
    assert run(team, SHORT, range(4), tmp_path) == run(metered_team()[0], SHORT, range(4))
    starts = json.loads((tmp_path / "usage.json").read_text())["runs"]
    assert [start["meter"]["calls"] for start in starts] == [127, 2 * 60]


def test_a_run_may_gain_episodes_but_not_lose_them(tmp_path):
    team = Team.parse("random")
    run(team, SHORT, range(2), tmp_path)
    assert run(team, SHORT, range(3), tmp_path) == run(team, SHORT, range(3))
    with pytest.raises(UserError, match="raise --episodes"):
        run(team, SHORT, range(2), tmp_path)


def test_a_changed_player_cannot_resume(tmp_path):
    def team(version):
        return Team([FactoryPlayer("mine", RandomAgent, details={"version": version})])

    run(team(1), SHORT, range(1), tmp_path)
    with pytest.raises(UserError, match=r"players\[0\].details.version is 1, not 2"):
        run(team(2), SHORT, range(2), tmp_path)


def test_a_run_that_kept_nothing_does_not_hold_its_folder(tmp_path):
    with pytest.raises(Paused):
        run(metered_team(allowance=0)[0], SHORT, range(2), tmp_path)
    assert run(Team.parse("random"), SHORT, range(2), tmp_path).team == "random"


def test_two_runs_cannot_share_a_folder(tmp_path):
    with ResultFolder(tmp_path, {}), pytest.raises(UserError, match="another run is using"):
        run(Team.parse("random"), SHORT, range(1), tmp_path)


def test_a_damaged_replay_is_not_resumed_over(tmp_path):
    run(Team.parse("random"), SHORT, range(2), tmp_path)
    (tmp_path / "episodes" / "1.replay").write_bytes(b"PK")
    with pytest.raises(UserError, match=r"1\.replay is cut off.*delete it"):
        run(Team.parse("random"), SHORT, range(2), tmp_path)


def test_an_ablation_changes_the_channel_or_the_player(tmp_path):
    team, _ = metered_team(tmp_path)
    ablation = ablate(team, SHORT, range(2), ["none", "drop:0.50", "no-memory"], tmp_path)
    full, none, dropped, forgetful = ablation.conditions.values()
    assert list(ablation.effects) == ["none", "drop:0.5", "no-memory"]
    assert 0 == none.statistics["heard"] < dropped.statistics["heard"] < full.statistics["heard"]
    assert forgetful.players[0].details == {"memory": False}
    assert len(verified(tmp_path).conditions) == 4
    with pytest.raises(UserError, match="did you mean 'no-memory'"):
        ablate(team, SHORT, range(2), ["no-memmory"])


def test_an_effect_is_full_minus_the_condition():
    class IdleUnlessSpokenTo(Chatty):
        def act(self, observation, inbox):
            turn = super().act(observation, inbox)
            return turn if self.heard else turn._replace(action="wait")

    ablation = ablate(Team.parse(IdleUnlessSpokenTo), Settings.of(max_steps=100), range(5))
    full, none = (it.scores.base.mean for it in ablation.conditions.values())
    assert ablation.effects["none"].base.mean == pytest.approx(full - none)
    assert ablation.effects["none"].base.low > 0
