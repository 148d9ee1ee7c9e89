"""A mission's board and gauges, against the agents' observations and the engine's score."""

import functools
from collections import Counter

import pytest

import craftworld
from craftworld.rules import TASK, TASKS
from craftworld.rules.missions import MISSION_TASKS
from craftworld.rules.tasks import Stage
from craftworld.settings import Settings
from craftworld.viewer.board import Board
from craftworld.viewer.gauges import own_gauges
from craftworld.viewer.story import Story
from tests.viewer.episodes import mission, played


@functools.cache
def board_of(name):
    return Board.of(mission(name))


@pytest.mark.parametrize("name", ["trio", "sextet"])
def test_seen_by_is_true_to_the_observations_at_every_step(name):
    seen = [set() for _ in MISSION_TASKS]
    for frame in mission(name).frames():
        standings = board_of(name).at(frame.step)
        for seat, agent in enumerate(frame.agents):
            for task in agent["tasks"][agent["tasks"]["kind"] > 0]:
                cell = (
                    int(agent["row"]) + int(task["south"]),
                    int(agent["column"]) + int(task["east"]),
                )
                (index,) = (i for i, it in enumerate(standings) if (it.row, it.column) == cell)
                if TASKS[task["kind"]].name == standings[index].name:  # not a finished site's heir
                    seen[index].add(seat)
        assert [set(it.seen_by) for it in standings] == seen
    assert len(set(map(frozenset, seen))) > 2


@pytest.mark.parametrize("name", ["trio", "sextet"])
def test_tasks_are_ticked_as_the_game_counts_them(name):
    replay, board = mission(name), board_of(name)
    assert Counter(it.name for it in board.entries) == Counter(MISSION_TASKS)
    finished = sorted((it.finished, it.name) for it in board.entries if it.finished)
    assert Counter(name for _, name in finished) == Counter(replay.record.header.finished)
    lines = Story.of(replay).filtered("finished").lines
    assert finished == sorted((it.step, it.task) for it in lines)
    assert board.count(finished[0][0] - 1) == 0 < board.count(finished[0][0])


def test_the_brutes_mark_follows_it():
    cells = set()
    for frame in mission("sextet").frames():
        tasks = frame.floors[0]["tasks"]
        (brute,) = tasks[tasks["kind"] == TASK["brute"]]
        (shown,) = (it for it in board_of("sextet").at(frame.step) if it.name == "brute")
        assert (shown.row, shown.column) == (brute["row"], brute["column"])
        assert shown.finished == (brute["stage"] == Stage.DONE)
        cells.add((shown.row, shown.column))
    assert len(cells) > 1


def test_other_episodes_have_no_board():
    assert Board.of(played()).at(0) == []


def test_drills_and_missions_have_their_own_gauges():
    def texts(ending=None, exact=True, **settings):
        return [it[:2] for it in own_gauges(Settings.of(**settings), 30, ending, 6, exact)]

    assert texts() == []
    assert texts(mission="trio") == [("Mission trio", "6 of 15 · 40.0%"), ("Steps left", "170")]
    assert texts(mission="sextet", exact=False)[0] == ("Mission sextet", "at least 6 of 15")
    results = [texts(it, drill="rune_lock")[0] for it in (None, "won", "agent_down")]
    assert results == [("Drill rune lock", it) for it in ("under way", "won", "lost")]


@pytest.mark.parametrize(
    ("settings", "line"),
    [
        ({}, "step 0  base 0.0%  coordination 0.0%  total 0.0%"),
        ({"drill": "well"}, "step 0  drill well under way  steps left 40"),
        ({"mission": "sextet"}, "step 0  mission sextet 0 of 15 · 0.0%  steps left 100"),
    ],
)
def test_the_terminal_shows_the_score_that_counts(settings, line):
    env = craftworld.parallel_env(render_mode="ansi", **settings)
    env.reset(seed=0)
    assert env.render().splitlines()[0] == line
