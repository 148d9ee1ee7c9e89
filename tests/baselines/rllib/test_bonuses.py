import numpy as np
import pytest
import torch

import craftworld
from craftworld.rules import ACHIEVEMENTS, ACTION, CREATURE, GOOD
from craftworld.rules.actions import Outcome
from craftworld.rules.drills import DRILL
from craftworld.rules.observation import OBSERVATION, as_records
from craftworld.rules.table import ids
from craftworld.simulation.game import Game
from craftworld_baselines.rllib.config import BONUSES
from craftworld_baselines.rllib.learning.bonuses import Bonuses, lanes_off
from craftworld_baselines.rllib.learning.curriculum import assign, rallied
from craftworld_baselines.rllib.learning.episodes import ORDINARY, most_recent, summarise
from craftworld_baselines.rllib.learning.rollout import RALLY_STEPS, Worlds, collect
from craftworld_baselines.rllib.networks.catalogue import new_network
from craftworld_baselines.scripted.drill_player import scripted_agent
from tests.baselines.rllib.test_curriculum import config_of, played


def paying(**weights):
    """Return a team's records to edit, and a function that gives their next bonuses."""
    seen, bonuses = np.zeros((1, 3), OBSERVATION), Bonuses(config_of(**weights), 1)

    def step(first=False):
        return pytest.approx(bonuses(seen, np.array([first]))[0].tolist(), abs=1e-5)

    assert step(first=True) == [0, 0, 0]
    return seen[0], step


def test_every_agent_is_paid_once_for_coordination_points_and_never_for_base():
    team, step = paying(team_bonus=0.5)
    for name, expected in (("collect_iron", 0), ("open_rune_lock", 3), ("open_rune_lock", 0)):
        index = ids(ACHIEVEMENTS)[name]
        team["achievements"][:, index // 8] |= 1 << index % 8
        assert step() == [expected] * 3
    team["achievements"] = 0
    assert step(first=True) == [0, 0, 0]


@pytest.mark.parametrize(
    ("outcomes", "detail", "expected"),
    [
        ((Outcome.COMPLETED, Outcome.COMPLETED), 0, [2, 2, 2]),
        ((Outcome.ANSWERED, Outcome.NONE), 0, [0.8, 0.8, 0.8]),
        ((Outcome.WRONG, Outcome.NONE), 0, [-1, 0, 0]),
        ((Outcome.HIT, Outcome.HIT), CREATURE["brute"], [0.4, 0.4, 0.4]),
        ((Outcome.HIT, Outcome.HIT), CREATURE["deer"], [0, 0, 0]),
        ((Outcome.STARTED, Outcome.TOO_FEW), 0, [0, 0, 0]),  # these could be repeated for ever
    ],
)
def test_progress_on_a_task_pays_its_share(outcomes, detail, expected):
    team, step = paying(task_bonus=2.0)
    team["outcome"][:2], team["detail"] = outcomes, detail
    assert step() == expected


def test_swapping_back_and_forth_stops_paying():
    team, step = paying(task_bonus=2.0)
    team["outcome"][:2] = Outcome.SWAPPED
    assert [step() for _ in range(12)] == [[1, 1, 0]] * 10 + [[0, 0, 0]] * 2


def test_spending_goods_costs_what_gaining_them_paid():
    team, step = paying(pack_bonus=0.1)
    team["goods"][0, [GOOD["wood"], GOOD["pick"], GOOD["health"]]] = 3, 1, 20
    assert step() == [1.3, 0, 0]
    team["goods"] = 0
    assert step() == [-1.3, 0, 0]


def test_closeness_is_paid_each_step_and_its_change_at_once():
    team, step = paying(closeness_bonus=1.0)
    assert step() == [1, 1, 1]
    team["row"][0] = 11  # halfway from together to apart
    assert step() == [0.5 - 15, 0.75 - 7.5, 0.75 - 7.5]
    assert step() == [0.5, 0.75, 0.75]
    team["floor"][0] = 1
    step()
    assert step() == [0, 0.5, 0.5]


def test_a_plot_pays_once_until_most_have_been_entered():
    team, step = paying(tour_bonus=1.0)
    paid = []
    for plot in [1, 0, 1, *range(2, 20), 19, 0]:
        team["row"][0], team["column"][0] = 5 + 9 * np.array(divmod(plot, 5))
        paid.append(step().expected[0])
    assert paid == [1, 0, 0, *[1] * 18, 0, 1]


@pytest.mark.parametrize("level", [0, 5])
def test_a_right_step_onto_the_causeway_is_taken_from_no_moves_off(level):
    config = config_of(drill="causeway", drill_level=level, difficulty="hard")
    game, taken = Game(config.settings, 0), []
    agents = [scripted_agent(seat, config.settings, np.random.default_rng(0)) for seat in range(3)]
    while not game.done:
        before = lanes_off(as_records(game.observations)[None])[0]
        turns = [agent.act(seen, ()) for agent, seen in zip(agents, game.observations, strict=True)]
        moves = [ACTION.get(turn.action, turn.action) for turn in turns]
        game.step([(move, turn.signal) for move, turn in zip(moves, turns, strict=True)])
        outcomes = as_records(game.observations)["outcome"]
        answered = np.isin(outcomes, [Outcome.ANSWERED, Outcome.COMPLETED])
        taken += before[answered & np.equal(moves, ACTION["east"])].tolist()
    assert taken == [0] * min(level + 1, 5)


@torch.inference_mode()
def test_bonuses_reach_the_learner_in_ordinary_worlds_and_never_the_logs():
    found = []
    for weights in ({}, dict.fromkeys(BONUSES, 1.0)):
        config = config_of(drills="well", max_steps=3, **weights)
        assignment = np.array([DRILL["well"], ORDINARY]), np.array([5, 5])
        worlds, network = (
            Worlds(craftworld.vector_env, config, 2, 0, assignment),
            new_network(config),
        )
        rewards = sum(worlds.step(network, 0)["rewards"] for _ in range(3))
        found.append((rewards, worlds.results()))
    (plain, plain_log), (paid, paid_log) = found
    assert (plain == paid).all((1, 2)).tolist() == [True, False]
    assert len(plain_log) == 2 and plain_log.tobytes() == paid_log.tobytes()


def test_rallied_worlds_are_their_share_of_those_that_play_no_drill():
    config, ranks = config_of(drills="all", drill_share=0.2, rally_share=0.25), np.arange(512)
    drills, _ = assign(config, {}, 0, ranks, np.random.default_rng(0))
    assert rallied(config, ranks).sum() == 102 == (rallied(config, ranks) & (drills < 0)).sum()
    assert rallied(config_of(rally_share=0.25), ranks).sum() == 128


def test_a_rally_comes_once_a_period_is_unpaid_and_marks_its_episode():
    config = config_of(rally_share=0.5, pack_bonus=1.0, max_steps=2 * RALLY_STEPS, horizon=20)
    worlds, network = Worlds(craftworld.vector_env, config, 2, 0), new_network(config)
    rally, ages = worlds.env.rally, []
    worlds.env.rally = lambda *arguments: ages.append(worlds.ages[0]) or rally(*arguments)
    episodes = []
    for _ in range(10):
        worlds.rally(np.array([True, False]))
        assert not worlds.bonuses(worlds._records(), worlds.first).any()
        episodes += collect(worlds, network, 0).episodes["rallied"].tolist()
    assert ages == [60, 160]
    assert episodes == [True, False] and not worlds.rallied.any()


def test_rallied_episodes_do_not_count_towards_the_games_scores():
    episodes = played(ORDINARY, 5, 0, 1000)
    episodes["rallied"][2:], episodes["total"] = True, [10, 20] + [90] * 998
    figures = summarise(config_of(rally_share=0.5), most_recent(episodes))
    assert (figures["total"], figures["rallied/total"]) == (15, 90)
