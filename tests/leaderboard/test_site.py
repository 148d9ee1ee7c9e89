import csv
import json
import shutil

import pytest

from craftworld.settings import PROTOCOL_SEEDS
from craftworld_leaderboard.entries import slug
from craftworld_leaderboard.submission import MANIFEST
from tests.cli.running import craftworld
from tests.replay.tampering import edit_json

SCRIPT = "<script>window.hacked=1</script><img src=x onerror='window.hacked=1'>"
NASTY = f"=1+1 {SCRIPT}"
DESCRIPTION = {
    "name": NASTY,
    "authors": ["@SUM(A1)", SCRIPT],
    "links": [
        "javascript:window.hacked=1",
        'https://example.org/"onclick="x',
        "https://example.org/a",
    ],
    "method": "{{ 7 * 7 }} " + SCRIPT,
    "model": f"+{SCRIPT}",
    "track": "scripted",
}


@pytest.fixture(scope="module")
def site(results, submitted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaderboard")
    entries = folder / "entries"
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in DESCRIPTION.items())
    (folder / "chatty.toml").write_text("".join(lines))
    (folder / "idle.toml").write_text('name = "Idle"\ntrack = "scripted"')
    for name in ("chatty", "idle"):
        described = ("--description", folder / f"{name}.toml")
        craftworld("submit", results / name, *described, "--out", entries / f"{name}.zip")
    shutil.copy(submitted, entries)
    command = ("leaderboard", "build", "--entries", entries, "--out", folder / "site")
    assert craftworld(*command, "--traces", 1, "--json").json["entries"] == 3
    return folder / "site"


def test_the_site_shows_what_eval_scored(site, results):
    summary = json.loads((results / "random" / "summary.json").read_text())
    rows = json.loads((site / "results.json").read_text())["rows"]
    (row,) = (row for row in rows if row["name"] == "Random")
    assert (row["difficulty"], row["track"]) == ("hard", "scripted")
    assert (row["scores"], row["families"]) == (summary["scores"], summary["families"])
    total = f"<b>{summary['scores']['total']['mean']:.1f}</b>"
    assert total in (site / "index.html").read_text()
    assert total in (site / "teams" / "random" / "index.html").read_text()
    assert craftworld("verify", site / "teams" / "random" / "submission.zip").status == 0


def test_the_csv_has_the_effect_and_no_formula(site, results):
    with (site / "results.csv").open(newline="", encoding="utf-8") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    row = rows[f"'{NASTY}"]
    assert row["authors"].startswith("'@") and row["model"].startswith("'+")
    effect = json.loads((results / "chatty" / "ablation.json").read_text())["effects"]["none"]
    assert float(row["total_effect_low"]) == effect["total"]["low"]
    assert rows["Random"]["total_effect"] == rows["Random"]["cost"] == ""


def test_show_prints_the_site_s_rows(site):
    show = ("leaderboard", "show", "--entries", site.parent / "entries")
    assert craftworld(*show, "--json").json == json.loads((site / "results.json").read_text())
    assert all(word in craftworld(*show).out for word in ("hard: Scripted", "Idle", "muted"))


def test_a_false_entry_stops_the_build(submission, tmp_path):
    edit_json(submission, MANIFEST, lambda it: it["runs"][0]["scores"]["base"].update(mean=99))
    outcome = craftworld(
        "leaderboard", "build", "--entries", submission.parent, "--out", tmp_path / "site"
    )
    assert (outcome.status, (tmp_path / "site").exists()) == (1, False)
    assert "scores.base.mean is 99" in outcome.err


def test_a_build_replaces_its_own_site_and_nothing_else(submission, tmp_path):
    build = ("leaderboard", "build", "--entries", submission.parent, "--traces", 0, "--out")
    assert "not a built site" in craftworld(*build, tmp_path).refusal
    assert craftworld(*build, tmp_path / "site").status == 0
    twin = shutil.copy(submission, submission.with_name("twin.zip"))
    assert "both named 'Random'" in craftworld(*build, tmp_path / "site").refusal
    twin.unlink()
    submission.unlink()
    assert craftworld(*build, tmp_path / "site").status == 0
    assert not (tmp_path / "site" / "teams" / "random").exists()
    assert "no entries yet" in (tmp_path / "site" / "index.html").read_text()


def column(page, index):
    return page.locator(f".standings tbody tr > :nth-child({index})").evaluate_all(
        "cells => cells.map(cell => cell.dataset.value)"
    )


def test_tables_sort_both_ways(site, page):
    page.goto((site / "index.html").as_uri())
    totals = [float(value) for value in column(page, 3)]
    assert totals == sorted(totals, reverse=True) != sorted(totals)
    table = page.locator(".standings")
    table.get_by_role("button", name="Total").click()
    assert [float(value) for value in column(page, 3)] == sorted(totals)
    table.get_by_role("button", name="Entry").click()
    assert column(page, 2) == [NASTY, "Idle", "Random"]
    table.get_by_role("button", name="Entry").press("Enter")
    assert column(page, 2) == ["Random", "Idle", NASTY]


def test_an_entry_and_its_trace_open_and_its_words_stay_text(site, page):
    page.goto((site / "index.html").as_uri())
    assert page.evaluate("window.hacked") is None
    page.locator(".standings").get_by_role("link", name=NASTY).click()
    page.wait_for_url(f"**/teams/{slug(NASTY)}/index.html")
    assert page.inner_text("h1") == NASTY
    assert page.inner_text(".method") == DESCRIPTION["method"]
    links = page.locator(".links a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
    assert links == ["https://example.org/a", "submission.zip"]
    assert page.evaluate("window.hacked") is None

    page.get_by_role("link", name=str(PROTOCOL_SEEDS[0])).first.click()
    page.wait_for_selector('body[data-step="0"]')
    picture = "document.querySelector('#map').toDataURL()"
    start = page.evaluate(picture)
    page.locator("#scrubber").fill("30")
    page.wait_for_selector('body[data-step="30"]')
    assert page.evaluate(picture) != start
    assert "é 1" in page.inner_text("body")
    assert page.evaluate("window.hacked") is None


def test_pages_fit_a_phone(site, page):
    page.set_viewport_size({"width": 360, "height": 700})
    for path in ("index.html", f"teams/{slug(NASTY)}/index.html"):
        page.goto((site / path).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
