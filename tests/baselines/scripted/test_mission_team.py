import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from craftworld import Turn
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.results.channel import guesses
from craftworld.evaluation.teams.team import Team
from craftworld.rules import ACTION
from craftworld.rules.constants import SIDE
from craftworld.rules.observation import action_mask
from craftworld.settings import MISSION_AGENTS, MISSION_NAMES, Settings
from craftworld_baselines.scripted.grid import cell_at, gap, offset
from craftworld_baselines.scripted.missions import code, schedule
from craftworld_baselines.scripted.missions.meadow import plot_of
from craftworld_baselines.scripted.missions.player import MissionPlayer

each_mission = pytest.mark.parametrize("mission", MISSION_NAMES)
SECRETS = {"rune_lock", "warden", "crossing"}


def episode(seed=0, team="scripted", **settings):
    return Episode(Team.parse(team), Settings.of(**settings), seed)


@given(st.integers(1, SIDE - 3), st.integers(1, SIDE - 3), st.integers(0, 3))
def test_a_place_is_heard_to_within_a_cell_and_in_its_own_plot(row, column, pause):
    cell, listener = cell_at(row, column), code.Listener()
    signals = [code.HERE, *[0] * pause, *code.place(cell)]
    *unfinished, report = map(listener.hear, signals)
    assert not any(unfinished) and report.topic == code.HERE
    assert max(map(abs, offset(cell, report.cell))) <= 1
    assert plot_of(report.cell) == plot_of(cell)


@each_mission
def test_talk_opens_secrets_and_silence_tries_none(mission):
    talking, muted = (episode(mission=mission, communication=it).play() for it in ("full", "none"))
    assert SECRETS.intersection(talking.header.finished)
    assert len(talking.header.finished) > len(muted.header.finished) >= 3
    assert not muted.signals.any()
    assert guesses(muted) == {True: 0, False: 0}  # which is all that the leak check reads


@each_mission
@pytest.mark.parametrize("communication", ["full", "none"])
def test_a_seat_depends_on_its_own_observations_alone(mission, communication):
    played, seen = episode(1, mission=mission, communication=communication, max_steps=60), []
    while not played.done:
        turns = played.decide()
        seen.append((played.game.observations[0], turns[0]))
        played.step(turns)
    schedule._solved.cache_clear()
    hermit = MissionPlayer(0, played.settings, np.random.default_rng(1))
    assert [hermit.act(observation, ()) for observation, _ in seen] == [turn for _, turn in seen]


@pytest.mark.parametrize("communication", ["full", "delay:2"])
def test_every_seat_works_out_the_same_schedule(communication):
    played = episode(2, mission="sextet", communication=communication)
    while not played.done:
        played.step(played.decide())
        first, *others = (agent.board.schedule.errands for agent in played.agents)
        assert all(errands == first for errands in others)
    assert len(played.game.finished) >= 5


def test_the_board_keeps_up_with_where_seats_are():
    """A report is three steps old when it arrives, and stale places make seats trade errands."""
    played, errors = episode(4, mission="trio"), []
    while not played.done:
        turns = played.decide()
        cells = played.agents[0].board.cells
        errors += [gap(cells[seat], played.agents[seat].mind.now.cell) for seat in cells]
        played.step(turns)
    assert np.mean(errors) < 3.5


@pytest.mark.parametrize(
    "settings",
    [
        *({"communication": it} for it in ("delay:3", "delay:20", "drop:0.2", "range:8", "noise")),
        *({"signals": it} for it in (0, 2, 15, 32)),
        *({"difficulty": it} for it in ("none", "easy", 1.0)),
    ],
    ids=str,
)
def test_it_finishes_tasks_under_any_settings(settings):
    assert len(episode(3, mission="trio", max_steps=100, **settings).play().header.finished) >= 2


class Babbler:
    """Its signals make reports that are false, and answers that are wrong."""

    def __init__(self, seat, settings, rng):
        self.rng, self.signals = rng, settings.signals

    def act(self, observation, inbox):
        action = self.rng.choice(action_mask(observation).nonzero()[0])
        return Turn(int(action), int(self.rng.integers(self.signals)))


@pytest.mark.parametrize("seed", [0, *(pytest.param(it, marks=pytest.mark.slow) for it in (1, 2))])
@pytest.mark.parametrize("partner", ["random", Babbler])
@each_mission
def test_its_moves_are_legal_beside_any_partner(mission, partner, seed):
    team = [partner if seat % 3 == seed else "scripted" for seat in range(MISSION_AGENTS[mission])]
    played = episode(seed, team, mission=mission)
    while not played.done:
        turns = played.decide()
        for turn, mask in zip(turns, played.game.masks, strict=True):
            assert mask[ACTION.get(turn.action, turn.action)]
        played.step(turns)
