import numba
import numpy as np
import pytest
import torch

from craftworld.errors import UserError
from craftworld.rules import ACHIEVEMENTS, ACTION, CREATURE, GOOD, TASK
from craftworld.rules.actions import Outcome
from craftworld.rules.observation import OBSERVATION, as_records
from craftworld.rules.table import ids
from craftworld.simulation.game import Game
from craftworld_baselines.rllib.aids.bonuses import BONUS_STATE, add_bonuses, bonus_weights
from craftworld_baselines.rllib.aids.curriculum import ORDINARY, assign, rallied
from craftworld_baselines.rllib.aids.posts import off_lane
from craftworld_baselines.rllib.config import BONUSES
from craftworld_baselines.rllib.learning.episodes import most_recent, summarise
from craftworld_baselines.rllib.learning.training_env import RALLY_STEPS
from craftworld_baselines.scripted.drill_player import scripted_agent
from tests.baselines.rllib.lanes import lane_of
from tests.baselines.rllib.test_curriculum import config_of, played


def paying(**weights):
    """Return a team's records to edit, and a function that gives their next bonuses."""
    team, state = np.zeros(3, OBSERVATION), np.zeros(3, BONUS_STATE)

    def step(first=False, rewards=(0, 0, 0)):
        paid = np.float32(rewards)
        add_bonuses(paid, team, first, state, bonus_weights(config_of(**weights)))
        return pytest.approx(paid.tolist(), abs=1e-5)

    assert step(first=True) == [0, 0, 0]
    return team, step


def test_every_agent_is_paid_once_for_the_teams_points():
    team, step = paying(team_bonus=0.5)
    for name, expected in (("collect_iron", 1), ("open_rune_lock", 3), ("open_rune_lock", 0)):
        index = ids(ACHIEVEMENTS)[name]
        team["achievements"][:, index // 8] |= 1 << index % 8
        assert step() == [expected] * 3
    team["achievements"] = 0
    assert step(first=True) == [0, 0, 0]


@pytest.mark.parametrize(
    ("outcomes", "detail", "expected"),
    [
        ((Outcome.COMPLETED, Outcome.COMPLETED), 0, [2, 2, 2]),
        ((Outcome.WRONG, Outcome.NONE), 0, [-1, 0, 0]),
        ((Outcome.HIT, Outcome.HIT), CREATURE["brute"], [0.4, 0.4, 0.4]),
        ((Outcome.HIT, Outcome.HIT), CREATURE["deer"], [0, 0, 0]),
        ((Outcome.DEFEATED, Outcome.DEFEATED), CREATURE["brute"], [2, 2, 2]),
        ((Outcome.DEFEATED, Outcome.NONE), CREATURE["deer"], [0, 0, 0]),
        ((Outcome.STARTED, Outcome.TOO_FEW), 0, [0, 0, 0]),  # these could be repeated for ever
    ],
)
def test_progress_on_a_task_pays_its_share(outcomes, detail, expected):
    team, step = paying(task_bonus=2.0)
    team["outcome"][:2], team["detail"] = outcomes, detail
    assert step() == expected


def test_answers_given_again_after_a_failed_try_pay_nothing():
    team, step = paying(task_bonus=1.0)
    task, paid = team["tasks"][1, :1], []
    team["outcome"][1], team["detail"][1] = Outcome.ANSWERED, TASK["warden"]
    for floor, progress in [(0, 1), (0, 2), (0, 1), (0, 2), (0, 3), (1, 1)]:
        team["floor"], task["kind"], task["progress"] = floor, TASK["warden"], progress
        paid.append(step())
    assert paid == [[0.4 * is_new] * 3 for is_new in (1, 1, 0, 0, 1, 1)]


@pytest.mark.parametrize(
    "values",
    [
        {"drills": "all", "drill_share": 0.0},
        {"drills": "all", "drill_share": 0.0, "drills_first": 9, "disguise_share": 0.5},
        {"drills": "swap,rescue", "disguise_share": 0.5},
        {"drills": "all", "drill_share": 1.0, "tour_bonus": 1.0},
        {"drill": "well", "rally_share": 0.5},
        {"num_agents": 1, "closeness_bonus": 1.0},
        {"rally_share": 1e-4},
    ],
)
def test_an_aid_that_would_do_nothing_is_refused(values):
    with pytest.raises(UserError, match="does nothing without"):
        config_of(**values)


def test_swapping_back_and_forth_stops_paying():
    team, step = paying(task_bonus=2.0)
    team["outcome"], team["role"] = Outcome.SWAPPED, (0, 1, 2)
    team["detail"] = GOOD["stone"], GOOD["wood"], GOOD["wood"]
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


def test_a_plot_pays_when_it_is_new_or_stale():
    team, step = paying(tour_bonus=1.0)
    paid = []
    for now, floor, row in [(1, 0, 5), (2, 0, 9), (3, 0, 14), (4, 0, 5), (5, 1, 5), (603, 0, 5)]:
        team["step"], team["floor"], team["row"], team["column"] = now, floor, row, 5
        paid.append(step().expected[0])
    team["row"] = 14
    assert [*paid, step().expected[0]] == [1, 0, 1, 0, 1, 0, 1]


def test_what_the_team_already_had_is_withheld_but_not_a_change_in_health():
    team, step = paying(repeat_penalty=0.75)
    index = ids(ACHIEVEMENTS)["craft_stone_pick"]
    team["achievements"][:, index // 8] |= 1 << index % 8
    assert step(rewards=(2, 0, 0)) == [2, 0, 0]
    team["goods"][1:, GOOD["health"]] = 12
    assert step(rewards=(0, 2.6, 0.6)) == [0, 1.1, 0.6]


def test_a_post_pays_only_when_the_team_could_do_its_task_and_finishing_costs_nothing():
    team, step = paying(post_bonus=3.0)
    task = team["tasks"][:, 0]
    task["kind"], task["agents"] = TASK["boulder"], 3
    task["south"] = task["spot_south"] = -1, 1, -4  # all face north
    team["goods"][:2, GOOD["pick"]] = 1
    assert step() == [0, 0, 0]
    team["goods"][2, GOOD["pick"]] = 1
    assert step() == [3, 2 * 8 / 9, 2 * 6 / 9]
    task["kind"], team["outcome"][0] = 0, Outcome.COMPLETED
    assert step() == [0, 0, 0]


@numba.njit
def lanes_off(team):
    return np.array([off_lane(team, seat) for seat in range(3)])


@pytest.mark.parametrize("level", [0, 5])
def test_a_right_step_onto_the_causeway_is_taken_from_no_moves_off(level):
    config = config_of(drill="causeway", drill_level=level, difficulty="hard")
    game, taken = Game(config.settings, 0), []
    agents = [scripted_agent(seat, config.settings, np.random.default_rng(0)) for seat in range(3)]
    while not game.done:
        before = lanes_off(as_records(game.observations))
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
        _, lane = lane_of(config, [0, 511], steps=3)  # a drill, and an ordinary world
        rewards = lane.play(0)["rewards"].numpy()
        found.append((rewards, lane.env.take_episodes()))
    (plain, plain_log), (paid, paid_log) = found
    assert (plain == paid).all((1, 2)).tolist() == [True, False]
    assert len(plain_log) == 2 and plain_log.tobytes() == paid_log.tobytes()


def test_rallied_worlds_are_their_share_of_those_that_play_no_drill():
    config, ranks = config_of(drills="all", drill_share=0.2, rally_share=0.25), np.arange(512)
    drills, _ = assign(config, {}, 0, ranks, np.random.default_rng(0))
    assert rallied(config, ranks).sum() == 102 == (rallied(config, ranks) & (drills < 0)).sum()
    assert rallied(config_of(rally_share=0.25), ranks).sum() == 128


def test_a_rally_comes_once_a_period_is_unpaid_and_marks_its_episode():
    config = config_of(rally_share=0.5, pack_bonus=1.0, max_steps=2 * RALLY_STEPS, horizon=16)
    env = lane_of(config, [511, 0])[1].env
    steps = [
        {n: it.copy() for n, it in env.step(np.zeros((2, 3, 2), int)).items()} for _ in range(96)
    ]
    cut, real, rewards = (
        np.array([it[n] for it in steps]) for n in ("truncated", "real", "rewards")
    )
    assert np.argwhere(cut[:-1]).tolist() == [[31, 0], [79, 0]]
    assert np.argwhere(~real).tolist() == [[32, 0], [80, 0]]
    assert (steps[32]["tokens"][0] != steps[31]["tokens"][0]).any() and rewards.max() < 1
    assert env.figures().keys() >= {"total", "rallied/total"}


def test_rallied_episodes_do_not_count_towards_the_games_scores():
    episodes = played(ORDINARY, 5, 0, 1000)
    episodes["rallied"][2:], episodes["total"] = True, [10, 20] + [90] * 998
    figures = summarise(config_of(rally_share=0.5), most_recent(episodes))
    assert (figures["total"], figures["rallied/total"]) == (15, 90)


def test_the_crew_s_bonus_goes_to_the_three_seats_of_which_one_finished_a_task():
    team, paid = np.zeros(6, OBSERVATION), np.zeros(6, np.float32)
    team["outcome"][4], weights = Outcome.COMPLETED, bonus_weights(config_of(crew_bonus=2.0))
    add_bonuses(paid, team, False, np.zeros(6, BONUS_STATE), weights)
    assert paid.tolist() == [0, 0, 0, 2, 2, 2]
