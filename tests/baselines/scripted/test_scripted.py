import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from craftworld import ACTIONS, Turn, evaluate, unpack
from craftworld.errors import UserError
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.players import ExternalPlayer
from craftworld.evaluation.results.statistics import paired_interval
from craftworld.evaluation.teams.team import Team
from craftworld.rules import FAMILIES, ROLES
from craftworld.settings import DRILL_NAMES, Settings
from craftworld.simulation.game import Game
from craftworld_baselines.scripted import code
from craftworld_baselines.scripted.grid import gap
from craftworld_baselines.scripted.percept import Percept
from craftworld_baselines.scripted.player import Scripted


def play(seed=0, **settings):
    return Episode(Team.parse("scripted"), Settings.of(**settings), seed).play()


@given(st.integers(1, 4), st.integers(0, 5))
def test_a_signal_means_its_answer_only_for_its_own_progress(answer, progress):
    signal = code.encode(answer, progress)
    assert 0 < signal < code.FOLLOW_ME
    assert code.decode(signal, progress) == answer
    assert code.decode(signal, progress + 1) == 0
    assert code.decode(code.FOLLOW_ME, progress) == code.decode(0, progress) == 0


def test_it_earns_every_family_on_the_surface():
    result = evaluate("scripted", difficulty="hard", episodes=2, seed=0, max_steps=1500, jobs=1)
    assert all(result.families[family] > 0 for family in FAMILIES)


def test_muted_it_sends_nothing_and_still_coordinates():
    record = play(difficulty="hard", communication="none", max_steps=1200)
    assert not record.signals.any()
    assert "split_boulder" in record.achievements
    assert "open_rune_lock" not in record.achievements


def test_a_seat_depends_on_its_own_observations_alone():
    """Replayed with no teammates' agents in existence, a seat makes the same moves."""
    episode = Episode(Team.parse("scripted"), Settings.of(max_steps=600), 1)
    rng = copy.deepcopy(episode.seats[1].rng)
    seen = []
    while not episode.done:
        turns = episode.decide()
        seen.append((episode.game.observations[1], turns[1]))
        episode.step(turns)
    hermit = Scripted(1, episode.settings, rng)
    assert [hermit.act(observation, ()) for observation, _ in seen] == [turn for _, turn in seen]


def test_the_percept_agrees_with_unpack():
    game, rng = Game(Settings.of(), 3), np.random.default_rng(0)
    for _ in range(100):
        game.step([int(rng.choice(mask.nonzero()[0])) for mask in game.masks], [1, 2, 3])
        now, parts = Percept(game.observations[0], 3), unpack(game.observations[0])
        assert [now.can(action) for action in ACTIONS] == parts["legal"].tolist()
        assert list(now.goods) == parts["goods"].tolist()
        assert [mate.signal for mate in now.mates] == parts["teammates"]["signal"][:2].tolist()
        assert len(now.jobs) == np.count_nonzero(parts["tasks"]["kind"])
        assert sorted(now.creatures.values()) == sorted(parts["occupants"][parts["occupants"] > 2])


def test_it_follows_a_partner_that_calls():
    settings = Settings.of(max_steps=200)
    roles = unpack(Game(settings, 0).observations)["role"].tolist()
    caller = roles.index(ROLES.index("miner"))
    members = [ExternalPlayer("partner") if seat == caller else "scripted" for seat in range(3)]
    episode = Episode(Team.parse(members), settings, 0)
    for _ in range(60):
        episode.step(episode.decide({caller: Turn("wait", code.FOLLOW_ME)}))
    for seat in {0, 1, 2} - {caller}:
        mind = episode.agents[seat].mind
        assert mind.leader.seat == caller
        assert gap(mind.now.cell, mind.leader.cell) <= 7


@pytest.mark.parametrize(
    "settings",
    [
        {"num_agents": 1},
        {"num_agents": 2},
        {"num_agents": 8},
        {"signals": 0},
        {"signals": 4},
        {"communication": "scrambled"},
        {"communication": "delay:3"},
        {"communication": "drop:0.5"},
    ],
    ids=str,
)
def test_it_makes_tools_under_any_settings(settings):
    assert "craft_stone_pick" in play(max_steps=1000, **settings).achievements


def test_it_takes_the_lead_from_a_smith_that_does_nothing():
    settings = Settings.of(max_steps=260)
    smith = unpack(Game(settings, 0).observations)["role"].tolist().index(ROLES.index("smith"))
    members = [ExternalPlayer("idler") if seat == smith else "scripted" for seat in range(3)]
    episode = Episode(Team.parse(members), settings, 0)
    while not episode.done:
        episode.step(episode.decide({smith: Turn("wait")}))
    first, second = (episode.agents[seat].mind for seat in range(3) if seat != smith)
    assert first.leader is None
    assert second.leader.seat == first.now.seat


@pytest.mark.parametrize("name", ["scripted:fast", "probe:hudle", "probe"])
def test_a_bad_name_is_refused(name):
    with pytest.raises(UserError, match=r"unknown team|unknown probe"):
        Team.parse(name)


@pytest.mark.slow
def test_early_coordination_falls_with_difficulty():
    easy, medium, hard = (
        evaluate("scripted", difficulty=level, episodes=600, seed=10_000, max_steps=500).values(
            "coordination"
        )
        for level in ("easy", "medium", "hard")
    )
    assert np.mean(easy) > np.mean(medium) > np.mean(hard)
    assert paired_interval(easy, hard).low > 0
    assert paired_interval(medium, hard).low > 0


@pytest.mark.parametrize(
    ("team", "settings", "skips"),
    [
        ("scripted", {"communication": "none", "difficulty": "hard"}, True),
        ("scripted", {"communication": "none", "difficulty": "easy"}, False),
        ("scripted", {"difficulty": "hard"}, False),
        ("scripted,scripted,random", {"communication": "none", "difficulty": "hard"}, False),
    ],
)
def test_only_a_muted_team_of_its_own_kind_walks_past_hard_secrets(team, settings, skips):
    assert Episode(Team.parse(team), Settings.of(**settings), 0).agents[0].skips_secrets == skips


@pytest.mark.parametrize("drill", DRILL_NAMES)
def test_it_wins_each_drill_and_does_not_tell_partners_that_it_follows(drill):
    for level in (0, 5):
        settings = Settings.of(difficulty="hard", drill=drill, drill_level=level)
        episode = Episode(Team.parse("scripted"), settings, 0)
        assert episode.play().success
    assert "follow" not in episode.seats[0].briefings[1]
