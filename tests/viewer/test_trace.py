import base64
import json
import random
import re
import sys
import unicodedata

import numpy as np
import pytest

from craftworld.printable import printable
from craftworld.replay.frames import CHUNK_FRAMES
from craftworld.rules import FLOORS, TASK
from craftworld.rules.creatures import BOSS
from craftworld.viewer.board import Board
from craftworld.viewer.pixels import views
from craftworld.viewer.story import ALL, MAIN, Story
from craftworld.viewer.theme import PAPER
from craftworld.viewer.trace import trace_assets, trace_html
from tests.browser import browser, page  # noqa: F401
from tests.viewer.episodes import AWKWARD, Caller, Chatty, Talker, mission, played, staged
from tests.viewer.placing import check_placing

VIEWS = """() => [...document.querySelectorAll(".view")].map((it) =>
    btoa(Array.from(it.getContext("2d").getImageData(0, 0, it.width, it.height).data,
        (byte) => String.fromCharCode(byte)).join("")))"""
BUBBLE_PIXELS = f"""() => {{
    const map = document.getElementById("map");
    const pixels = map.getContext("2d").getImageData(0, 0, map.width, map.height).data;
    const paper = new Uint32Array(Uint8Array.from({[*PAPER, 255]}).buffer)[0];
    return new Uint32Array(pixels.buffer).filter((it) => it === paper).length;
}}"""
FOCUSED = """() => {
    const it = document.activeElement;
    return it.id || it.ariaLabel || it.textContent;
}"""
NOTE_LABELS = """() => {
    const finish = Labels.prototype.finish;
    Labels.prototype.finish = function () {
        finish.call(this);
        window.placed = this.placed.map(({ rows, rim }) => ({
            seat: T.colours.seats.indexOf(rim),
            text: rows.flat().filter((it) => typeof it === "string").join(" ").trim(),
        }));
    };
}"""


@pytest.fixture
def visit(page, tmp_path):  # noqa: F811
    def open_trace(replay, address="", step=0, **options):
        path = tmp_path / "trace.html"
        path.write_text(trace_html(replay, **options), "utf-8")
        page.goto(path.as_uri() + address)
        return reach(page, step)

    return open_trace


def reach(tab, step):
    tab.wait_for_selector(f'body[data-step="{step}"]')
    return tab


def listed_kinds(tab):
    return tab.locator("#log li").evaluate_all("(rows) => rows.map((it) => it.dataset.kind)")


def assert_views_match(tab, replay, step):
    expected = views(replay.frame(step).agents).astype(int)
    content = b"".join(map(base64.b64decode, tab.evaluate(VIEWS)))
    shown = np.frombuffer(content, np.uint8).reshape(*expected.shape[:-1], 4)[..., :3]
    assert abs(shown - expected).max() <= 2  # shadows round differently


def test_scrubbing_shows_each_agents_own_view_and_the_score(visit):
    last = CHUNK_FRAMES + 10
    replay = played("scripted", last)
    tab = visit(replay)
    for step in (last, 1, CHUNK_FRAMES, CHUNK_FRAMES - 1, last):
        tab.fill("#scrubber", str(step))
        assert_views_match(reach(tab, step), replay, step)
    scores = [f"{value:.1f}%" for value in replay.record.score.values()]
    assert tab.locator("#scores b").all_inner_texts() == scores
    story = Story.of(replay)
    listed = story.filtered(MAIN)
    assert len(listed.lines) < len(story.lines)
    kinds = [line.kind for line, _ in listed.backwards(listed.count(last))]
    assert listed_kinds(tab) == kinds[::-1]
    tab.keyboard.press("p")
    reach(tab, story.stops(MAIN, last)[-2])


@pytest.mark.parametrize("place", [(1, None), (len(FLOORS) - 1, TASK[BOSS])])
def test_other_floors_show_as_python_draws_them(visit, place):
    replay = staged(*place)
    tab = visit(replay, "#step=3", 3)
    assert_views_match(tab, replay, 3)
    assert tab.inner_text("#place") == FLOORS[place[0]].name.title()


def test_links_name_a_step_and_an_agent(visit):
    tab = visit(played(Talker), "#step=7&agent=2", 7)
    assert "Thought 8 of seat 2." in tab.inner_text("#thoughts")
    assert "note 6" in tab.inner_text("#thoughts")
    tab.keyboard.press("ArrowRight")
    tab.wait_for_url("**#step=8&agent=2")
    tab.locator("#log a").first.click()
    reach(tab, 1)
    tab.evaluate("location.hash = 'step=99999&agent=x'")
    reach(tab, 40)


def test_a_visitor_finds_a_lock_opened_by_talk_and_the_same_world_muted(visit, tmp_path):
    talking, muted = (
        played("scripted", 100, drill="rune_lock", difficulty="hard", communication=it)
        for it in ("full", "none")
    )
    (tmp_path / "muted.html").write_text(trace_html(muted), "utf-8")
    tab, opened = visit(talking, conditions={"muted": "muted.html"}), talking.record.steps
    assert "at most 40 steps. Open the rune lock." in tab.inner_text("#goal")
    assert tab.inner_text("#outcome") == f"Drill won at step {opened}"
    tab.select_option("#filter", "rune_lock")
    tab.click('#log li[data-kind="finished"]')
    reach(tab, opened)
    tab.fill("#scrubber", "5")
    for key in ("2", "o"):
        tab.keyboard.press(key)
    tab.wait_for_selector('#conditions a[href*="view=own"]').click()
    tab.wait_for_url("**/muted.html#step=5&agent=2&view=own*")
    assert reach(tab, 5).inner_text("#place") == "What agent_2 sees"
    assert tab.inner_text("#outcome").startswith("Drill lost")


@pytest.mark.parametrize(
    ("communication", "row", "heard"),
    [
        ("none", "nobody heard sent: moon", "nothing"),
        ("scrambled", "(garbled) sent: moon", "agent_0: (garbled)"),
        ("noise", "nobody heard sent: moon", "agent_2: signal"),
        ("delay:0", "moon", "agent_0: moon"),
    ],
)
def test_it_shows_what_was_heard(visit, communication, row, heard):
    tab = visit(played(Caller, 6, communication=communication), "#step=3&agent=1", 3)
    assert listed_kinds(tab) == ["message", "stopped"]
    assert " ".join(tab.inner_text("#log li").split()).split("agent_0")[1].strip() == row
    assert heard in tab.inner_text("#thoughts dd")
    assert (tab.evaluate(BUBBLE_PIXELS) > 100) == (communication != "none")


@pytest.mark.slow
def test_a_long_list_can_be_walked_to_its_end(visit):
    replay = played(Caller, 200, communication="noise")
    tab = visit(replay, "#events=all")
    assert len(listed_kinds(tab)) < len(Story.of(replay).filtered(ALL).lines) / 2
    while "stopped" not in listed_kinds(tab):
        step = tab.get_attribute("body", "data-step")
        tab.locator("#log button").last.click()
        tab.wait_for_selector(f'body:not([data-step="{step}"])')
    tab.click('#log li[data-kind="stopped"]')
    reach(tab, replay.record.steps)


def test_the_address_keeps_the_view_and_the_filter(visit):
    tab = visit(played(Talker), seat=2, view="floor")
    for key in ("0", "m", "f", "n"):
        tab.keyboard.press(key)
    tab.wait_for_url("**#step=1&agent=0&view=team&events=all")
    tab.reload()
    reach(tab, 1)
    assert [tab.input_value(it) for it in ("#view", "#filter")] == ["team", "all"]
    assert "agent_0" in tab.inner_text('.card[aria-pressed="true"]')


def test_tab_goes_through_a_whole_trace_and_back(visit):
    tab = visit(played(Chatty, mission="sextet", steps=100), conditions={"muted": "a.html"})
    stops = [
        *("outcome", "muted", "scrubber", "previous", "back", "play", "forward", "next"),
        *("speed", "view", "step", *(f"agent_{it}" for it in range(6))),
        *("filter", "find", "log", "later", "thoughts", "download"),
    ]
    for key, expected in (("Tab", stops), ("Shift+Tab", stops[-2::-1])):
        for stop in expected:
            tab.keyboard.press(key)
            assert tab.evaluate(FOCUSED).endswith(stop)


def test_keys_leave_a_focused_control_alone(visit):
    tab = visit(played(Talker), "#step=5", 5)
    tab.evaluate("addEventListener('keydown', (it) => { window.cancelled = it.defaultPrevented; })")
    own_keys = {
        ".card": ["Space", "Enter", "F5", "Control+r", "Tab"],
        "#log": ["Space", "End"],
        "#speed": ["ArrowRight", "1", "Home"],
        "#find": ["n", "Space", "m", "ArrowLeft"],
    }
    for target, keys in own_keys.items():
        for key in keys:
            tab.focus(target)
            tab.keyboard.press(key)
            assert tab.evaluate("window.cancelled") is False, (target, key)
    tab.locator(".card").nth(2).press("Space")
    tab.press("#forward", "Space")
    tab.wait_for_url("**#step=6&agent=2&find=n+m")
    assert tab.inner_text("#play") == "Play"


def test_space_plays_after_a_click(visit):
    tab = visit(played(Talker))
    tab.select_option("#speed", "1")
    for target in ("#forward", ".card", "#log li", "#scrubber"):
        tab.locator(target).first.click()
        for label in ("Pause", "Play"):
            tab.keyboard.press("Space")
            tab.wait_for_selector(f'#play:text-is("{label}")')


def shown_step(tab):
    return int(tab.wait_for_selector("body[data-step]").get_attribute("data-step"))


@pytest.mark.parametrize("way", ["reload", "back"])
def test_the_address_keeps_up_with_playback(visit, tmp_path, way):
    (tmp_path / "other.html").write_text("<link rel=icon href=data:,>")
    tab = visit(mission("trio"), "#agent=1", back=("Back", "other.html"))
    tab.click("#play")
    tab.wait_for_url(re.compile(r"#step=([3-9]|\d\d+)&agent=1"))
    assert tab.inner_text("#play") == "Pause"
    addressed = int(re.search(r"step=(\d+)", tab.url)[1])
    if way == "reload":
        tab.reload()
    else:
        tab.click("h1 a")
        tab.wait_for_url("**/other.html")
        tab.go_back()
    assert addressed <= shown_step(tab) < 200
    assert "agent_1" in tab.inner_text('.card[aria-pressed="true"]')


@pytest.mark.parametrize("width", [1280, 390])
def test_a_visitor_finds_a_message_among_six_talkers(visit, page, width):  # noqa: F811
    page.set_viewport_size({"width": width, "height": 720})
    tab = visit(played(Chatty, mission="sextet", steps=100))
    assert "a hoist" not in tab.inner_text("#log")  # it lies beyond the rows that are listed
    tab.evaluate(NOTE_LABELS)
    tab.fill("#find", "agent_4 HOIST")
    tab.wait_for_function("document.querySelectorAll('#log li').length === 1")
    tab.click("#log li")
    assert "agent_4" in reach(tab, 77).inner_text('.card[aria-pressed="true"]')
    box = tab.locator("#map").bounding_box()
    assert -1 < box["y"] < box["y"] + box["height"] <= 720
    bubbles = {it["seat"]: it["text"] for it in tab.evaluate("window.placed")}
    assert bubbles[4] == "I found a hoist at row 5, column 35."
    tab.wait_for_url("**#step=77*find=agent_4+HOIST")
    tab.reload()
    assert reach(tab, 77).locator("#log li").count() == 1


def test_another_condition_keeps_a_filter_that_matches_nothing(visit, tmp_path):
    (tmp_path / "quiet.html").write_text(trace_html(played()), "utf-8")
    tab = visit(played(Talker), "#step=4&events=message", 4, conditions={"quiet": "quiet.html"})
    assert tab.inner_text("#no-events") == ""
    tab.click("#conditions a")
    tab.wait_for_url("**/quiet.html*")
    assert reach(tab, 4).inner_text("#filter :checked") == "Messages (0)"
    assert tab.inner_text("#no-events") == "No event in this episode matches."
    assert tab.inner_text("#outcome").endswith(f"Total {played().record.score['total']:.1f}%")


@pytest.mark.parametrize("view", ["floor", "team"])  # the team's view may leave the knower out
def test_a_phone_pairs_each_secret_with_what_is_sent_for_it(visit, page, view):  # noqa: F811
    page.set_viewport_size({"width": 390, "height": 720})
    replay = played("scripted", 100, drill="rune_lock", difficulty="hard")
    tab, lines = visit(replay, f"#view={view}"), Story.of(replay).filtered("secret").lines
    tab.evaluate(NOTE_LABELS)
    assert len(lines) >= 5
    for line in lines:
        tab.fill("#scrubber", str(line.step))
        placed = reach(tab, line.step).evaluate("window.placed")
        assert [it["text"] for it in placed if it["seat"] == line.seats[0]][:1] == [line.text]
        assert not [it for it in placed if it["seat"] == line.seats[0] and "signal" in it["text"]]
        assert line.text in tab.inner_text("#log")


def test_the_page_places_labels_by_rank_and_by_their_own_agent(visit):
    place = """([width, height, cells, ranks]) => {
        const labels = new Labels(newCanvas(width, height).getContext("2d"), width, height, cells);
        const made = ranks.map((rank, index) => {
            const label = { ...labels.make([[""]], "red"), w: 80, h: 24 };
            labels.add(rank, label, cells[index % cells.length], "red");
            return label;
        });
        labels.finish();
        return made.map(({ x, y, w, h }) => (x === undefined ? null : [x, y, w, h]));
    }"""
    tab = visit(played())

    def placed(size, cells, ranks):
        boxes = [dict(zip("xywh", it, strict=True)) for it in cells]
        return tab.evaluate(place, [*size, boxes, ranks])

    check_placing(placed)


@pytest.mark.parametrize(("width", "height"), [(390, 664), (360, 640), (844, 390)])
def test_a_phone_shows_the_map_and_the_chosen_agent_at_once(visit, page, width, height):  # noqa: F811
    page.set_viewport_size({"width": width, "height": height})
    replay = played(Caller, 4, drill="causeway")
    tab = visit(replay, "#agent=2", conditions={"muted": "a.html", "scrambled": "b.html"})
    for part in ("#map", "#play", "#view", '.card[aria-pressed="true"]'):
        box = tab.locator(part).bounding_box()
        assert 0 <= box["y"] < box["y"] + box["height"] <= height, part
        assert 0 <= box["x"] < box["x"] + box["width"] <= width, part
    assert tab.locator("#map").bounding_box()["height"] > 200


def test_a_mission_shows_its_count_and_who_has_seen_each_task(visit):
    replay = mission("sextet")
    tab, board = visit(replay), Board.of(replay)
    assert (tab.input_value("#view"), tab.locator(".card").count()) == ("floor", 6)
    for step in (45, 100, 1):
        tab.fill("#scrubber", str(step))
        count = board.count(step)
        scores = reach(tab, step).locator("#scores b").all_inner_texts()
        assert scores == [f"{count} of 15 · {count / 0.15:.1f}%", str(100 - step)]
        rows = tab.locator("#board li").evaluate_all(
            "(rows) => rows.map((it) => [it.className === 'finished', it.title, it.textContent])"
        )
        for (finished, title, text), task in zip(rows, board.at(step), strict=True):
            assert finished == task.finished
            assert title.endswith(f"row {task.row}, column {task.column}")
            assert tuple(int(it) for it in text if it.isdigit()) == task.seen_by
    assert "achievement" not in tab.inner_text("#legend")


def test_it_plays_to_the_end(visit):
    tab = visit(played())
    before = tab.locator("#map").screenshot()
    tab.select_option("#view", "floor")
    tab.select_option("#speed", "256")
    tab.click("#play")
    assert reach(tab, 40).locator("#map").screenshot() != before
    assert tab.inner_text("#play") == "Play"


@pytest.mark.parametrize("width", [1360, 360])
def test_others_words_stay_text_and_in_place(visit, page, width):  # noqa: F811
    page.set_viewport_size({"width": width, "height": 800})
    attack = next(it for it in AWKWARD if "script" in it)
    tab = visit(
        played(Talker),
        "#step=12",
        12,
        title=attack * 9,
        back=(attack, '"><img src=x>'),
        conditions={attack: '"><img src=x>'},
    )
    assert attack in tab.inner_text("#log")
    assert attack in tab.inner_text("h1")
    assert tab.locator("img").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") == width


def test_the_page_cleans_text_as_python_does(visit):
    kinds = {"Cc", "Cf", "Cs", "Zl", "Zp", "Zs", "Mn", "Mc", "Me"}
    special = [it for it in map(chr, range(sys.maxunicode)) if unicodedata.category(it) in kinds]
    pieces = [*"a \t\n\r\0\x1c\x85é🙂\u0301\u200b\u202e\u2028\ud800", "\r\n", "\u0489" * 3]
    rng = random.Random(0)
    texts = [
        *AWKWARD,
        *(f"a\u0301\u0301\u0301{char}\u0301" for char in special),
        *("".join(rng.choices(pieces, k=rng.randrange(8))) for _ in range(2000)),
    ]
    clean = "(texts) => JSON.stringify(JSON.parse(texts).map(printable))"
    cleaned = json.loads(visit(played()).evaluate(clean, json.dumps(texts)))
    assert cleaned == [printable(text) for text in texts]


def test_pages_can_share_their_assets(visit, tmp_path):
    (tmp_path / "shared").mkdir()
    for name, content in trace_assets().items():
        (tmp_path / "shared" / name).write_text(content, "utf-8")
    replay = played()
    assert visit(replay, assets="shared").inner_text("#step") == "step 0 of 40"
    assert len(trace_html(replay, assets="shared/")) < 1.4 * len(replay.archive.content) + 7000
