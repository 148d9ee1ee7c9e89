import base64
import json
import random
import sys
import unicodedata

import numpy as np
import pytest

from craftworld.printable import printable
from craftworld.replay.frames import CHUNK_FRAMES
from craftworld.rules import FLOORS, TASK
from craftworld.rules.creatures import BOSS
from craftworld.viewer.pixels import views
from craftworld.viewer.story import Story, stops
from craftworld.viewer.trace import trace_assets, trace_html
from tests.browser import browser, page  # noqa: F401
from tests.viewer.episodes import AWKWARD, Talker, played, staged

VIEWS = """() => [...document.querySelectorAll(".view")].map((it) =>
    btoa(Array.from(it.getContext("2d").getImageData(0, 0, it.width, it.height).data,
        (byte) => String.fromCharCode(byte)).join("")))"""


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
    steps = [str(line.step) for line, _ in story.backwards(story.count(last))]
    assert len(steps) < len(story.lines)
    assert tab.locator("#log li > a").all_inner_texts() == steps[::-1]
    tab.keyboard.press("p")
    reach(tab, stops(story.lines, last)[-2])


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


def test_it_plays_to_the_end(visit):
    tab = visit(played())
    before = tab.locator("#map").screenshot()
    tab.click("#whole")
    tab.select_option("#speed", "256")
    tab.click("#play")
    assert reach(tab, 40).locator("#map").screenshot() != before
    assert tab.inner_text("#play") == "Play"


@pytest.mark.parametrize("width", [1360, 360])
def test_others_words_stay_text_and_in_place(visit, page, width):  # noqa: F811
    page.set_viewport_size({"width": width, "height": 800})
    attack = next(it for it in AWKWARD if "script" in it)
    tab = visit(played(Talker), "#step=12", 12, title=attack * 9, back=(attack, '"><img src=x>'))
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
    assert len(trace_html(replay, assets="shared/")) < 1.4 * len(replay.archive.content) + 5000
