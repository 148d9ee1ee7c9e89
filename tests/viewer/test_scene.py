import itertools

import numpy as np

from craftworld.replay import Event
from craftworld.rules import FLOORS, TASKS, TILE
from craftworld.rules.constants import DARK_SIGHT
from craftworld.viewer.heard import delivered, heard_signals
from craftworld.viewer.lines import Line, event_lines
from craftworld.viewer.scene import LIGHTS, KnownMap, whole_scene
from craftworld.viewer.story import ALL, MAIN, Story
from craftworld.viewer.theme import KIND_COLOURS
from tests.viewer.episodes import Talker, played, staged

DARK_FLOOR = next(depth for depth, floor in enumerate(FLOORS) if floor.dark)


def test_the_dark_shows_what_agents_and_torches_light():
    frame = staged(DARK_FLOOR).frame(0)
    light = frame.floors[DARK_FLOOR]["light"]
    light[:] = 0
    light[0, 0] = 1
    scene = whole_scene(frame, 0)
    me = scene.figures[0]
    assert tuple(scene.light[0, 0]) == LIGHTS["torch"]
    assert tuple(scene.light[me.row + DARK_SIGHT, me.column]) == LIGHTS["near"]
    assert tuple(scene.light[-1, -1]) == LIGHTS["unseen"]
    assert (whole_scene(played().frame(0), 0).light == 255).all()


def test_memory_holds_what_was_seen_and_no_more():
    replay, memory = played(), KnownMap()
    for frame in replay.frames():
        scene, truth = memory.scene(frame.agents[1]), whole_scene(frame, 1)
        in_sight = (scene.light != LIGHTS["remembered"]).any(axis=-1)
        assert np.array_equal(scene.tiles[in_sight], truth.tiles[in_sight])
        assert not scene.occupants[~in_sight].any()
        for seat, figure in scene.figures.items():
            assert figure[:9] == truth.figures[seat][:9]
        assert set(scene.tasks.tolist()) <= set(truth.tasks.tolist())
        known = (scene.tiles != TILE["dark"]).sum()
        assert known == 99 or frame.step
    assert 99 < known < scene.tiles.size / 2


def test_a_crew_shares_one_line():
    events = [Event(4, "finished", 0, "great_tree"), Event(4, "finished", 2, "great_tree")]
    assert event_lines([*events, Event(4, "downed", 1)]) == [
        Line(4, "finished", (0, 2), "✓ great tree", "great_tree"),
        Line(4, "downed", (1,), "is down"),
    ]


def test_repeats_fold_and_are_one_stop():
    lines = [Line(step, "failed", (0,), "✗ well") for step in (3, 4, 6, 20)]
    story = Story([*lines, Line(5, "trade", (1,), "⇄ gave wood")])
    assert [(line.step, times) for line, times in story.backwards(5)] == [(20, 2), (5, 1), (4, 2)]
    assert list(story.backwards(1)) == [(lines[0], 1)]
    assert story.stops(MAIN, 30) == [0, 3, 20, 30]
    assert [story.count_ahead(0, rows) for rows in range(4)] == [0, 2, 3, 5]
    far_apart = Story([lines[0], lines[0]._replace(step=500)])
    assert [times for _, times in far_apart.backwards(2)] == [1, 1]


def test_filters_keep_a_kind_or_a_task():
    events = [(2, "failed", 0, "well: too late"), (5, "finished", 0, "rune_lock")]
    events += [(7, "finished", 1, "well"), (8, "downed", 1)]
    story = Story([*event_lines(Event(*it) for it in events), Line(3, "signal", (0,), "signal 1")])
    assert {name: [it.step for it in story.filtered(name).lines] for name in story.filters()} == {
        MAIN: [2, 5, 7, 8],
        ALL: [2, 3, 5, 7, 8],
        "finished": [5, 7],
        "failed": [2],
        "downed": [8],
        "signal": [3],
        "rune_lock": [5],
        "well": [2, 7],
    }
    assert story.stops("rune_lock", 9) == [0, 5, 9]
    assert not {it.name for it in TASKS} & {MAIN, ALL, *KIND_COLOURS}


def test_a_live_story_matches_the_replays():
    replay, live = played(Talker), Story()
    frames = list(replay.frames())
    for before, now in itertools.pairwise(frames):
        heard = delivered(now.inboxes), heard_signals(now.agents)
        live.add(now.step, before.agents, now.agents, *heard)
    assert sorted(live.lines) == sorted(Story.of(replay).lines[:-1])
    assert {line.step for line in live.recent(10, 3)} == {8, 9, 10}
