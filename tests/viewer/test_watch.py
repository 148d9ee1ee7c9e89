import numpy as np
import pytest

pytest.importorskip("pygame")

import pygame

from craftworld.rules import FLOORS, GOODS, TASK
from craftworld.rules.creatures import BOSS
from craftworld.rules.tasks import Stage
from craftworld.viewer import theme
from craftworld.viewer.atlas import seat_colour
from craftworld.viewer.lines import Line
from craftworld.viewer.scene import whole_scene
from craftworld.viewer.screen.watch.controls import Watcher
from craftworld.viewer.screen.watch.layout import ViewOptions
from craftworld.viewer.screen.watch.renderer import ReplayRenderer
from craftworld.viewer.screen.widgets.camera import Camera
from craftworld.viewer.screen.widgets.labels import Labels
from craftworld.viewer.screen.widgets.map_view import MapView, Moment
from craftworld.viewer.screen.widgets.paint import to_array
from craftworld.viewer.screen.window import Window
from craftworld.viewer.story import MAIN, Story
from tests.viewer.episodes import Caller, Talker, mission, played, staged
from tests.viewer.keys import click, press, scroll
from tests.viewer.placing import check_placing


def watcher_of(folder, *replays):
    paths = [folder / f"{index}.replay" for index in range(len(replays))]
    for path, replay in zip(paths, replays, strict=True):
        path.write_bytes(replay.archive.content)
    return Watcher(paths, ViewOptions())


@pytest.fixture
def watcher(tmp_path):
    return watcher_of(tmp_path, played(Talker), played(steps=5, num_agents=1))


def picture(watcher, size=(1280, 800)):
    canvas = pygame.Surface(size)
    watcher.draw(canvas)
    return to_array(canvas)


def test_playing_pausing_and_speed(watcher):
    watcher.advance(1)
    assert watcher.step == theme.SPEED
    press(watcher, "up")
    watcher.advance(1)
    press(watcher, "space")
    watcher.advance(1)
    assert watcher.step == 3 * theme.SPEED
    press(watcher, "space", *["up"] * 20)
    watcher.advance(1)
    assert (watcher.step, watcher.playing) == (watcher.steps, False)
    press(watcher, "space")
    assert (watcher.step, watcher.playing) == (0, True)


def test_stepping_both_ways(watcher):
    press(watcher, "left", "right", "right", "right", "left")
    assert (watcher.step, watcher.playing) == (2, False)
    press(watcher, "right", mod=pygame.KMOD_SHIFT)
    assert watcher.step == 12
    press(watcher, "end", "right")
    assert watcher.step == watcher.steps


def test_jumping_visits_every_stop(tmp_path):
    replay = played(steps=200)
    marks = Story.of(replay).stops(MAIN, replay.record.steps)[1:-1]
    assert set(marks) > {it.step for it in replay.events if it.kind == "achievement"}
    watcher = watcher_of(tmp_path, replay)
    for key, expected in (("n", marks), ("p", [*marks[-2::-1], 0])):
        for step in expected:
            press(watcher, key)
            assert watcher.step == step


def test_a_filter_leads_to_a_task_and_its_rows_can_be_clicked(tmp_path):
    replay = played("scripted", 100, drill="rune_lock")
    watcher = watcher_of(tmp_path, replay)
    press(watcher, "f", mod=pygame.KMOD_SHIFT)
    assert watcher.options.filter == "rune_lock"
    picture(watcher)
    row, step = watcher.renderer.layout.log_rows[-1]
    click(watcher, row.center)
    assert (watcher.step, watcher.playing) == (step, False) == (replay.record.steps, False)
    while watcher.options.filter != "signal":
        press(watcher, "f")
    press(watcher, "home", "n")
    assert watcher.step == 1 + replay.record.signals.any(axis=1).argmax()


def test_c_goes_to_the_same_step_under_the_next_condition(tmp_path):
    paths = []
    for condition in ("full", "none"):
        (tmp_path / condition / "episodes").mkdir(parents=True)
        for seed in (3, 4):
            paths.append(tmp_path / condition / f"episodes/{seed}.replay")
            paths[-1].write_bytes(played(Caller, 6, seed, communication=condition).archive.content)
    watcher = Watcher(paths, ViewOptions(), episode=1)
    watcher.seek(3)
    for condition in ("none", "full"):
        press(watcher, "c")
        record = watcher.renderer.record
        assert (record.settings.communication, record.seed, watcher.step) == (condition, 4, 3)


def test_the_filter_is_kept_in_an_episode_with_no_such_line(tmp_path):
    watcher = watcher_of(tmp_path, played(Caller, 6), played(steps=5, num_agents=1))
    watcher.options.filter = "message"
    press(watcher, "]")
    picture(watcher)
    assert watcher.renderer.filters[watcher.options.filter] == "Messages (0)"
    assert watcher.renderer.layout.log_rows == []
    press(watcher, "[")
    assert watcher.renderer.filters[watcher.options.filter] == "Messages (1)"


def test_a_knower_s_map_shows_no_bubble_for_the_secret_before():
    replay = played("scripted", 100, drill="rune_lock")
    step = Story.of(replay).filtered("secret").lines[1].step
    (knower,) = np.flatnonzero(replay.frame(step).agents["secret"])
    assert np.flatnonzero(replay.record.signals[step - 1]).tolist() == [knower]
    pixels, _ = map_at(replay, step)
    assert count(pixels, theme.PAPER) == 0 < count(pixels, theme.VIOLET)


def map_at(replay, step, **options):
    renderer, canvas = ReplayRenderer(replay, ViewOptions(**options)), pygame.Surface((1280, 800))
    renderer.draw(canvas, canvas.get_rect(), step)
    return to_array(canvas.subsurface(renderer.layout.map_box)), renderer.layout


def count(pixels, colour):
    return (pixels == colour).all(axis=-1).sum()


def test_only_what_was_heard_gets_a_bubble():
    clear, muted = (played(Caller, 6, communication=it) for it in ("full", "none"))
    assert count(map_at(clear, 3)[0], theme.PAPER) > 300
    assert count(map_at(clear, 3, seat=1, own_view=True)[0], theme.PAPER) > 300
    assert count(map_at(clear, 3, seat=0, own_view=True)[0], theme.PAPER) == 0
    assert count(map_at(muted, 3)[0], theme.PAPER) == 0


def test_the_window_places_labels_by_rank_and_by_their_own_agent():
    def placed(size, cells, ranks):
        canvas, cells = pygame.Surface(size), [pygame.Rect(it) for it in cells]
        labels = Labels(canvas, canvas.get_rect(), cells)
        pictures = [pygame.Surface((80, 24)) for _ in ranks]
        for index, rank in enumerate(ranks):
            labels.add(rank, pictures[index], cells[index % len(cells)], theme.RED)
        labels.finish()
        return list(map(dict(labels.placed).get, pictures))

    check_placing(placed)


def test_the_own_view_fills_the_map_and_shows_no_more():
    _, layout = map_at(played(), 5, own_view=True)
    camera = layout.map.camera
    assert camera.source.size == (11 * 16, 9 * 16)
    assert layout.map_box.contains(camera.box)
    assert camera.box.width > layout.map_box.width - 11


def test_the_last_step_of_a_drill_shows_its_ending():
    replay = played(Caller, 20, drill="well")
    (before, layout), (last, _) = map_at(replay, 19), map_at(replay, 20)
    assert count(before, theme.RED) < 1000 < count(last, theme.RED)
    assert layout.map_box.top > map_at(played(), 0)[1].map_box.top  # room for the goal


@pytest.mark.parametrize("size", [(1280, 800), (800, 600)])
def test_a_mission_shows_all_six_agents_and_its_board(tmp_path, size):
    watcher = watcher_of(tmp_path, mission("sextet"))
    watcher.options.zoom = 0
    watcher.seek(60)
    pixels, layout = picture(watcher, size), watcher.renderer.layout
    assert sum(map(layout.map_box.contains, layout.map.cells.values())) == 6
    board = pixels[layout.map_box.top : layout.log_box.top, layout.log_box.left :]
    assert all(count(board, seat_colour(seat)) > 50 for seat in range(6))


def test_a_slow_frame_does_not_repeat_a_key(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    def presses(strokes):
        for stroke in strokes:
            kind = pygame.KEYDOWN if stroke == "v" else pygame.KEYUP
            pygame.event.post(pygame.Event(kind, key=pygame.K_RIGHT))
        return sum(event.type == pygame.KEYDOWN for event in window.events())

    with Window("", (800, 600)) as window:
        assert [presses(it) for it in ("v", "vvv^", "v^v^", "v", "vvv", "v")] == [1, 0, 2, 1, 1, 1]


def test_the_mouse_seeks_chooses_and_scrolls(watcher):
    picture(watcher)
    layout = watcher.renderer.layout
    click(watcher, watcher.timeline.track.center)
    click(watcher, watcher.timeline.buttons["forward"].center)
    click(watcher, layout.card_boxes[2].center)
    assert (watcher.step, watcher.options.seat) == (watcher.steps // 2 + 1, 2)
    for box, up in ((layout.log_box, 10**6), (layout.thoughts_box, -(10**6))):
        before = picture(watcher)
        scroll(watcher, box, up)
        assert not np.array_equal(picture(watcher), before)
    assert (
        watcher.options.log_scroll == watcher.renderer.story.filtered(MAIN).count(watcher.step) - 1
    )
    assert 0 < watcher.options.thoughts_scroll < 1000


@pytest.mark.parametrize("key", ["m", "v", "b", "h", "1", "-", "page down", "]", "o", "f"])
def test_each_view_key_changes_the_picture(watcher, key):
    before = picture(watcher)
    press(watcher, key)
    assert not np.array_equal(picture(watcher), before)


def test_help_leaves_no_trace_and_escape_quits(watcher):
    canvas = pygame.Surface((1280, 800))
    for key in ("h", "escape"):
        press(watcher, key)
        watcher.draw(canvas)
    assert np.array_equal(to_array(canvas), picture(watcher))
    assert watcher.running
    press(watcher, "escape")
    assert not watcher.running


def test_the_next_episode_may_have_fewer_seats(watcher):
    press(watcher, "2", "]")
    assert (watcher.steps, watcher.options.seat) == (5, 0)


@pytest.mark.parametrize("size", [(1280, 800), (800, 600)])
def test_words_stay_inside_their_panels(size):
    talkative, silent = (
        ReplayRenderer(played(Talker), ViewOptions()),
        ReplayRenderer(played(Talker), ViewOptions()),
    )
    silent.story.lines.clear()
    silent._thoughts = lambda frame, seat: [("", "")]
    for step in range(1, 11):
        canvases = [pygame.Surface(size), pygame.Surface(size)]
        for renderer, canvas in zip((talkative, silent), canvases, strict=True):
            renderer.draw(canvas, canvas.get_rect(), step)
        assert not np.array_equal(*map(to_array, canvases))
        layout = talkative.layout
        for canvas in canvases:
            for box in (layout.map_box, layout.log_box, layout.thoughts_box):
                canvas.fill("black", box)
        assert np.array_equal(*map(to_array, canvases))


@pytest.mark.parametrize("size", [(800, 600), (1100, 600), (2400, 1300)])
@pytest.mark.parametrize("seats", [1, 8])
def test_every_team_fits_every_window(tmp_path, size, seats):
    watcher = watcher_of(tmp_path, played(Talker, 5, num_agents=seats))
    watcher.options.seat = seats - 1
    for watcher.options.zoom in (0, 1, 6):
        picture(watcher, size)
        layout = watcher.renderer.layout
        assert layout.map_box.contains(layout.map.cells[seats - 1])
        assert all(box.bottom <= layout.map_box.bottom for box in layout.card_boxes.values())


def test_the_last_floor_draws_with_full_packs():
    replay = staged(len(FLOORS) - 1, TASK[BOSS], **{good.name: good.most for good in GOODS})
    renderer, canvas = ReplayRenderer(replay, ViewOptions()), pygame.Surface((1280, 800))
    pictures = set()
    for position in (0, 0.5, 1):
        renderer.draw(canvas, canvas.get_rect(), position)
        pictures.add(to_array(canvas).tobytes())
    assert len(pictures) == 3


def test_the_map_shows_crews_timers_and_results():
    scene = whole_scene(staged(0, TASK["well"]).frame(0), 0)

    def drawn(lines=(), **task):
        tasks, canvas = scene.tasks.copy(), pygame.Surface((700, 700))
        for name, value in task.items():
            tasks[name] = value
        shown = scene._replace(tasks=tasks)
        moment = Moment(shown, shown, 1, Story(lines), {})
        MapView(Camera()).draw(canvas, canvas.get_rect(), moment, 0, 3)
        return to_array(canvas).tobytes()

    pictures = [
        *(drawn(agents=count) for count in (2, 3)),
        *(drawn(stage=it, timer=n) for it in (Stage.ACTIVE, Stage.LOCKED) for n in (4, 5)),
        *(drawn([Line(0, kind, (0,), "it")]) for kind in ("finished", "failed", "trade")),
    ]
    assert len(set(pictures)) == len(pictures)

    missed, won = Line(-1, "failed", (1,), "it", "brute"), Line(0, "finished", (0,), "it", "brute")
    assert drawn([missed, won]) == drawn([won]) != drawn([missed._replace(task="well"), won])

    me, stale = scene.figures[0], [Line(-1, "failed", (0,), "it")]
    beside = {"row": me.row + 1, "column": me.column}
    assert drawn(stale, **beside) != drawn(**beside)
    assert drawn(stale, stage=Stage.ACTIVE, **beside) == drawn(stage=Stage.ACTIVE, **beside)
