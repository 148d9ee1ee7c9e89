"""A diagnosis's counts, against replays' events and against the engine's own state."""

import dataclasses
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from craftworld.diagnosis import Diagnosis, diagnose, history, tally
from craftworld.diagnosis.deaths import find_deaths
from craftworld.documents import Damaged
from craftworld.replay import read_record
from craftworld.replay.recorder import Recorder
from craftworld.replay.simulate import make_replay, resimulate
from craftworld.rules import ACTIONS, TASKS
from craftworld.rules import constants as rule
from craftworld.rules.drills import DRILL, DRILLS, Ending
from craftworld.rules.observation import Status, as_records
from craftworld.settings import Settings
from tests.diagnosis import teams
from tests.diagnosis.teams import played
from tests.engine import fuzzing
from tests.engine.scene import Scene
from tests.engine.test_secrets import line_up, opened, wrong
from tests.replay.test_tries import assert_true_to_the_engine, engine_tries

WITNESSES = sorted((Path(__file__).parents[1] / "witnesses").glob("*.replay"))


def recorded(settings, seed, moves):
    recorder = Recorder(settings, seed)
    while not recorder.game.done and (move := moves(recorder.game)):
        recorder.step(*move)
    return recorder.record(played(teams.Sound, "well")[0].header.players)


def lively(seed, **settings):
    """Random play that often works tasks, trades, and chooses an illegal action."""
    rng = np.random.default_rng(seed)

    def moves(game):
        actions = fuzzing.team_actions(game.observations, game.masks, 3, rng)
        return actions.tolist(), rng.integers(3, size=3).tolist()

    return recorded(Settings.of(**settings), seed, moves)


def first_steps(record, steps):
    def moves(game):
        return game.steps < steps and (
            record.actions[game.steps].tolist(),
            record.signals[game.steps].tolist(),
        )

    return recorded(record.settings, record.seed, moves)


@pytest.fixture(scope="module")
def records():
    drills = "great_tree", "boulder", "well", "shelter", "brute", "rune_lock", "causeway", "rescue"
    return [
        first_steps(read_record(WITNESSES[0]), 1700),
        lively(1, max_steps=500),
        *(lively(seed, drill=it, drill_level=0) for it in drills for seed in range(3)),
        *(lively(seed, drill="swap", drill_level=0) for seed in range(3)),
        *played(teams.Wasteful, "shelter"),
        *played(teams.Sound, "shelter"),
        *played(teams.Dawdling, "well"),
        *played(teams.Silent, "rune_lock"),
    ]


def assert_agrees_with_events(record):
    found, events = diagnose([record]), make_replay(record).events
    kinds = Counter(event.kind for event in events)
    # A joint try is an event for each of its seats.
    joint = {it._replace(seat=None) for it in events if it.kind in ("finished", "failed")}
    if drill := record.settings.drill:
        joint = {it for it in joint if it.detail.partition(":")[0] == DRILLS[DRILL[drill]].task}
    counted = Counter()
    for name, task in found.tasks.items():
        if name not in ("request", "rescue"):
            counted["finished", name] = task.successes.count
            counted["failed", name] = sum(it.count for it in task.failures.values())
    assert +counted == Counter((it.kind, it.detail.partition(":")[0]) for it in joint)
    supplied = kinds["trade"] * (drill in (None, "swap"))
    supplied += kinds["revived"] * (drill in (None, "rescue"))
    assert found.families["supply"].successes.count == supplied
    assert sum(it.count for it in found.deaths.values()) == kinds["downed"]
    marks = {(it.step, it.seat) for it in events}
    for name, task in found.tasks.items():
        for it in task.failures.values():
            assert name == "request" or (it.example.step, it.example.seat) in marks


def assert_agrees_with_the_engine(record):
    recorder = Recorder(record.settings, record.seed)
    game, illegal, seen, posted = recorder.game, Counter(), set(), 0
    agents = game.world.agents[:3]

    def steps():
        nonlocal posted
        asked = agents["request"].copy()
        for step in resimulate(record, recorder):
            masked = agents["doing"] != agents["action"]
            illegal.update(ACTIONS[it] for it in agents["action"][masked])
            fresh = (agents["request_steps"] == rule.REQUEST_STEPS) & (agents["request"] > 0)
            posted += (fresh & ((agents["request"] != asked) | (agents["received"] > 0))).sum()
            asked = agents["request"].copy()
            for agent in agents:
                seen.update(tasks_in_view(game.world.floors[agent.floor], agent))
            yield step

    assert_true_to_the_engine(*engine_tries(game, steps()))
    found, by_action = diagnose([record]), Counter()
    for it in found.illegal_actions:
        by_action[it.action] += it.count
    assert (by_action, found.illegal.count) == (illegal, illegal.total())
    tasks = {name: it for name, it in found.tasks.items() if name != "rescue"}
    requests = tasks.pop("request", None)
    in_view = Counter(it[0] for it in seen)
    own = [DRILLS[DRILL[record.settings.drill]].task] if record.settings.drill else in_view
    for name in {*tasks, *in_view}:
        assert (tasks[name].seen if name in tasks else 0) == in_view[name] * (name in own)
    assert all(it.seen == it.tried + it.untried.count >= it.finished for it in tasks.values())
    assert posted * (record.settings.drill in (None, "swap")) == (requests.seen if requests else 0)
    if requests:
        assert requests.tries == posted - np.count_nonzero(agents["request"])


def tasks_in_view(floor, agent):
    tasks = floor.tasks

    def near(prefix):
        south, east = tasks[f"{prefix}row"] - agent.row, tasks[f"{prefix}column"] - agent.column
        return (abs(south) <= rule.VIEW_ROWS // 2) & (abs(east) <= rule.VIEW_COLUMNS // 2)

    for plot in np.flatnonzero((near("") | near("spot_")) & (tasks["kind"] > 0)):
        yield TASKS[tasks["kind"][plot]].name, int(floor.depth), plot


def test_counts_agree_with_the_replays_events(records):
    for record in records:
        assert_agrees_with_events(record)
    found = diagnose(records)
    assert all(it.successes.count and it.failures for it in found.families.values())
    assert found.deaths


def test_counts_agree_with_the_engine(records):
    for record in records:
        assert_agrees_with_the_engine(record)
    assert diagnose(records).illegal.count > 20


@pytest.mark.slow
def test_a_whole_game_s_counts_agree_with_both():
    record = read_record(WITNESSES[0])
    assert_agrees_with_events(record)
    assert_agrees_with_the_engine(record)


def test_episodes_add_up_and_survive_a_trip_between_processes(records):
    tallies = [tally(record) for record in records[1:8]]
    whole = Diagnosis.of(pickle.loads(pickle.dumps(tallies)))
    parts = [Diagnosis.of([it]) for it in tallies]
    assert whole.illegal.count == sum(it.illegal.count for it in parts)
    assert whole.families["sync"].tries == sum(it.families["sync"].tries for it in parts) > 0
    assert Diagnosis.model_validate(whole.to_json()) == whole


def test_no_episodes_and_no_steps_are_empty_diagnoses(records):
    assert diagnose([]).findings == []
    found = diagnose([first_steps(records[0], 0)])
    assert (found.episodes, found.unfinished, found.turns, found.illegal_rate) == (1, 1, 0, 0)


def test_a_record_that_plays_out_otherwise_is_refused(records):
    idle = dataclasses.replace(records[0], actions=np.zeros_like(records[0].actions))
    with pytest.raises(Damaged, match="does not play out"):
        tally(idle)


def deaths_in(game, steps):
    frames, attackers = [], {}
    for _ in steps:
        attackers[len(frames)] = history._attackers(game)
        frames.append(game.observations)
    frames = as_records(np.stack(frames))
    return list(find_deaths(history.History(None, frames, {}, attackers, [], Ending.NONE)))


def causes_in(scene, *steps):
    def play():
        yield
        for actions in steps:
            yield scene.step(*actions)

    return [(it.seat, it.cause) for it in deaths_in(scene.game, play())]


@pytest.mark.parametrize(
    ("lacking", "action", "cause"),
    [
        ({"food": 0}, "wait", "hunger"),
        ({"drink": 0, "energy": 0}, "wait", "thirst and exhaustion"),
        ({"drink": 0, "energy": 0}, "sleep", "thirst"),
    ],
)
def test_a_want_is_named(lacking, action, cause):
    scene = Scene("0.1").give(0, health=1, **lacking)
    scene.wait(rule.STARVE_STEPS - 1)
    assert causes_in(scene, [action]) == [(0, cause)]


def test_the_killer_is_the_creature_that_attacked_and_not_one_that_stood_by():
    scene = Scene("m0..x .1...", m="ghoul", x="slinger").give(0, health=1).give(1, health=20)
    scene.floor.creatures["pause"][:3] = 0, 3, 1
    assert causes_in(scene, []) == [(0, "slinger")]


def test_a_wrong_answer_can_kill():
    scene = opened(TASKS[-1]).give(0, health=2)
    assert causes_in(scene, [line_up(scene, wrong(scene))]) == [(0, "wrong answer")]


def test_wounds_and_wants_are_told_apart_as_the_engine_does():
    """The engine lets a step pass only for an agent that its wounds left standing."""
    kinds = Counter()
    for seed in range(120):
        game = fuzzing.rich_game(seed)
        agents, rng = game.world.agents[:3], np.random.default_rng(seed)
        agents["goods"][:, :2] = rng.integers((1, 0), (7, 2), size=(3, 2))
        game.refresh()
        states = []

        def steps(game=game, states=states, agents=agents):
            for _ in fuzzing.play(game, 20):
                states.append(agents[["status", "hunger"]].tolist())
                yield

        for death in deaths_in(game, steps()):
            before, now = states[death.step - 1][death.seat], states[death.step][death.seat]
            assert (now[0], death.of_wounds) == (Status.DOWN, now[1] == before[1])
            assert death.cause
            kinds[death.of_wounds] += 1
    assert min(kinds[True], kinds[False]) >= 20
