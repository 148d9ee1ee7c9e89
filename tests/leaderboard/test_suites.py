"""Missions on two channels, and drills at two levels, each have a table of their own."""

from pathlib import Path

import pytest

from craftworld_leaderboard.results import results_of
from craftworld_leaderboard.submission import Submission
from tests.cli.running import craftworld
from tests.model_server import ModelServer

TALKER = """
import craftworld
class Talker:
    def __init__(self, *seat): pass
    def act(self, observation, inbox): return craftworld.Turn("wait", message="hello")
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def enter(name, *lines):
    for place, line in enumerate(lines):
        played = craftworld(*line.split(), "--jobs", 1, "--out", f"{name}{place}")
        assert played.status == 0, played.err
    folders = (f"{name}{place}" for place in range(len(lines)))
    return craftworld("submit", *folders, "--name", name, "--out", f"entries/{name}.zip")


def tables():
    shown = craftworld("leaderboard", "show", "--entries", "entries", "--json").json
    return {key: rows for key, rows in shown.items() if isinstance(rows, list) and rows}


def test_drills_stand_in_a_table_for_their_level():
    assert (
        enter("both", "drills random --drill-level 0 --conditions none", "drills random").status
        == 0
    )
    (easy,), (real,) = (tables()[key] for key in ("drills-0", "drills"))
    assert easy["scores"]["score"]["mean"] > real["scores"]["score"]["mean"]
    assert (list(easy["effects"]), list(real["effects"])) == (["none"], [])
    assert "not 5, or 0" in enter("odd", "drills random --drill-level 3").err


def test_a_page_shows_every_lost_drill_at_level_0():
    assert enter("idle", "drills random --drill-level 0").status == 0
    build = "leaderboard build --entries entries --traces 0 --out site"
    assert craftworld(*build.split()).status == 0
    page = Path("site/teams/idle/index.html").read_text("utf-8")
    assert page.count("The team lost") == 12 and "7 more findings" in page
    assert "each lost drill has one reason" in page


def test_a_team_s_missions_stand_in_the_table_of_the_channel_that_it_used():
    Path("mine.py").write_text(TALKER)
    assert enter("silent", "missions random --conditions shuffled").status == 0
    assert enter("wordy", "missions mine.py:Talker").status == 0
    assert {key: [row["name"] for row in rows] for key, rows in tables().items()} == {
        "signals": ["silent"],
        "missions": ["wordy"],
    }
    assert "lack sextet" in enter("half", "missions random --only trio").err


@pytest.fixture(scope="module")
def modelled(tmp_path_factory):
    """A folder with a model's missions on both channels, in `entries/model.zip`.

    Its seats make no call after the first, as that macro waits to the end.
    """

    def reply(request):
        words = "a hoist is here" if "You are agent_4" in request.prompt else "hello"
        return f"<action>repeat wait despite hurt enemy</action><message>{words}</message>"

    with pytest.MonkeyPatch.context() as patch, ModelServer(reply) as server:
        patch.chdir(folder := tmp_path_factory.mktemp("modelled"))
        patch.setattr("craftworld_llm.options.PromptStyle.departures", without_macros())
        patch.setattr("craftworld.text.macros.LONGEST", 200)
        line = f"missions {server.team} --macros --conditions no-messages"
        assert enter("model", line).status == 0
    return folder


def test_a_visitor_finds_a_model_s_message_in_a_mission(modelled, page):
    build = ("leaderboard", "build", "--entries", modelled / "entries", "--traces", 1)
    assert craftworld(*build, "--out", "site").status == 0
    page.goto(Path("site/index.html").absolute().as_uri())
    page.locator("#missions .standings").get_by_role("link", name="model").click()
    page.locator("#missions-hard .episodes").first.get_by_role("link").last.click()
    page.wait_for_selector("body[data-step]")
    page.fill("#find", "a hoist is")
    page.wait_for_function("document.querySelectorAll('#log li').length === 1")
    page.click("#log li")
    page.wait_for_url("**/hard-full-sextet-2000000000.html#step=1&agent=4*")
    page.reload()
    page.wait_for_selector('body[data-step="1"]')
    assert "a hoist is here" in page.inner_text("#log")
    assert "agent_4" in page.inner_text('.card[aria-pressed="true"]')


def test_a_model_is_standard_on_both_channels(modelled, monkeypatch):
    monkeypatch.chdir(modelled)
    (signals,), (text,) = tables().values()
    assert signals["track"] == text["track"] == "llm"
    assert list(text["effects"]) == ["no-messages"]

    entry = Submission.read(Path("entries/model.zip"))
    entry.runs += [
        run.model_copy(update={"settings": run.settings.model_copy(update={"communication": it})})
        for it in ("none", "delay:3")
        for run in entry.runs
        if not run.signals_alone
    ]
    assert [set(table) for table in results_of(entry)] == [
        {"full", "no-messages", "none", "delay:3"},
        {"no-messages", "none"},  # the delayed run had text
    ]


def without_macros():
    from craftworld_llm.options import PromptStyle

    departures = PromptStyle.departures
    return lambda style: [it for it in departures(style) if it != "macros"]
