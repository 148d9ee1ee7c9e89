import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from craftworld.evaluation.results.statistics import Interval, runs_difference
from craftworld.rules import FAMILIES
from craftworld.settings import PROTOCOL_SEEDS
from craftworld_leaderboard.downloads import JSON_KEYS
from craftworld_leaderboard.entries import slug
from craftworld_leaderboard.ladder import Ladder
from craftworld_leaderboard.submission import MANIFEST
from craftworld_leaderboard.website.guide import GUIDE, MODEL
from tests.cli.running import craftworld
from tests.leaderboard.conftest import play
from tests.replay.tampering import edit_json

REPOSITORY = "https://example.org/craftworld"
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
def site(results, submitted, seeded, tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaderboard")
    entries = folder / "entries"
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in DESCRIPTION.items())
    (folder / "chatty.toml").write_text("".join(lines))
    (folder / "idle.toml").write_text('name = "Idle"\ntrack = "scripted"')
    for name in ("chatty", "idle"):
        described = ("--description", folder / f"{name}.toml")
        craftworld("submit", results / name, *described, "--out", entries / f"{name}.zip")
    craftworld("submit", results / "drills", "--name", "Drilled", "--out", entries / "drilled.zip")
    shutil.copy(submitted, entries)
    shutil.copy(seeded / "entries/seeded.zip", entries)
    command = ("leaderboard", "build", "--entries", entries, "--out", folder / "site")
    options = ("--traces", 1, "--repository", REPOSITORY, "--json")
    assert craftworld(*command, *options).json["entries"] == 5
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
    assert craftworld("verify", site / "teams" / "random" / "random.zip").status == 0


def test_the_csv_has_the_effect_and_no_formula(site, results):
    with (site / "results.csv").open(newline="", encoding="utf-8") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    row = rows[f"'{NASTY}"]
    assert row["authors"].startswith("'@") and row["model"].startswith("'+")
    effect = json.loads((results / "chatty" / "ablation.json").read_text())["effects"]["none"]
    assert float(row["total_effect_low"]) == effect["total"]["low"]
    assert rows["Random"]["total_effect"] == rows["Random"]["cost"] == ""


def test_the_downloads_keep_release_1_0_s_keys_and_hold_one_budget_each(site):
    def names(file):
        with (site / file).open(newline="", encoding="utf-8") as opened:
            return {row["name"].lstrip("'") for row in csv.DictReader(opened)}

    assert names("results.csv") == names("sprint.csv") == {NASTY, "Idle", "Random"}
    assert names("drills.csv") == {"Drilled"}
    scores = [
        f"{it}{{}}{end}"
        for it in ("base", "coordination", "total")
        for end in ("", "_low", "_high")
    ]
    with (site / "results.csv").open(newline="", encoding="utf-8") as file:
        assert next(csv.reader(file))[:-9] == [
            *("difficulty", "track", "rank", "tied", "name", "authors", "team", "nonstandard"),
            *(it.format(part) for part in ("", "_effect") for it in scores),
            *(f"family_{family}" for family in FAMILIES),
            *("model", "training_steps", "parse_rate", "tokens", "cost"),
        ]
    rows = json.loads((site / "results.json").read_text())["rows"]
    assert len(rows) == 3
    assert rows[0].keys() >= {
        *("name", "difficulty", "track", "rank", "tied_with", "nonstandard", "description"),
        *("team", "scores", "families", "effects", "reported", "episodes"),
    }
    assert rows[0]["episodes"][0].keys() == {"seed", "steps", "base", "coordination", "total"}


def test_every_link_and_picture_leads_to_a_file_of_the_site(site):
    pages = [*site.glob("*.html"), *site.glob("teams/*/*.html")]
    for page in pages:
        for kind, address in re.findall(r'\b(href|src)="([^"#?]+)', page.read_text()):
            is_elsewhere = "example.org" in address or address.endswith("manual/index.html")
            if not (address.startswith("data:") or (kind == "href" and is_elsewhere)):
                assert (page.parent / address).is_file(), (page, address)
    assert len(pages) > 30


@pytest.mark.parametrize("address", ["javascript:x", "https://a.org/$(x)", "https://me:key@a.org"])
def test_a_repository_must_be_a_plain_web_address(address, tmp_path):
    outcome = craftworld("leaderboard", "build", "--repository", address, "--out", tmp_path)
    assert "bad --repository" in outcome.refusal


def test_show_prints_the_site_s_rows(site):
    show = ("leaderboard", "show", "--entries", site.parent / "entries")
    assert craftworld(*show, "--json").json == json.loads((site / "results.json").read_text())
    printed = craftworld(*show).out
    assert all(f"{it}, hard: Scripted" in printed for it in ("Full game", "Sprint", "Drills"))
    assert all(word in printed for word in ("Idle", "muted", "Drill score"))


def test_show_can_keep_to_the_budgets_of_one_entry(site):
    show = ("leaderboard", "show", "--entries", site.parent / "entries", "--name")
    printed = craftworld(*show, "Idle").out
    assert "Idle" in printed and "Drills" not in printed
    assert "no entry is named 'Idel'" in craftworld(*show, "Idel").refusal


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
    return page.locator(f"#full .standings tbody tr > :nth-child({index})").evaluate_all(
        "cells => cells.map(cell => cell.dataset.value)"
    )


def test_tables_sort_both_ways(site, page):
    page.goto((site / "index.html").as_uri())
    totals = [float(value) for value in column(page, 4)]
    assert totals == sorted(totals, reverse=True) != sorted(totals)
    table = page.locator("#full .standings")
    table.get_by_role("button", name="Total").click()
    assert [float(value) for value in column(page, 4)] == sorted(totals)
    table.get_by_role("button", name="Entry").click()
    assert column(page, 2) == [NASTY, "Idle", "Random"]
    table.get_by_role("button", name="Entry").press("Enter")
    assert column(page, 2) == ["Random", "Idle", NASTY]


def test_an_entry_and_its_trace_open_and_its_words_stay_text(site, page):
    page.goto((site / "index.html").as_uri())
    assert page.evaluate("window.hacked") is None
    page.locator("#full .standings").get_by_role("link", name=NASTY).click()
    page.wait_for_url(f"**/teams/{slug(NASTY)}/index.html#hard")
    assert page.inner_text("h1") == NASTY
    assert page.inner_text(".method") == DESCRIPTION["method"]
    links = page.locator(".links a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
    assert links == ["https://example.org/a", f"{slug(NASTY)}.zip"]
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


def test_filters_choose_a_track_and_the_page_says_that_no_model_has_played(site, page):
    page.goto((site / "index.html").as_uri())
    assert "No language model has played here yet" in page.inner_text("#signals")
    assert page.locator(".standings tbody tr:visible").count() == 1 + 3 + 3 + 1
    page.get_by_label("Track").select_option("llm")
    page.reload()
    assert page.locator(".standings:visible").count() == 0
    assert page.locator(".empty:visible").count() == 4
    page.get_by_label("Track").select_option("scripted")
    assert page.locator("#drills .standings td.rank").inner_text() == "1"


def test_the_ladder_and_the_rows_follow_the_difficulty(submission, tmp_path, page, monkeypatch):
    scores = {
        name: {"mean": mean, "low": 0, "high": 100}
        for name, mean in (("base", 50), ("coordination", 10), ("total", 30))
    }
    rung = {
        "name": "made up",
        "team": "a",
        "communication": "full",
        "meaning": "",
        "scores": scores,
    }
    ladder = Ladder(difficulty="hard", episodes=100, rungs=[rung])
    monkeypatch.setattr("craftworld_leaderboard.website.build.read_ladder", lambda: ladder)
    easy = play(tmp_path / "easy", "eval", "random", "--difficulty", "easy")
    assert (
        craftworld("submit", easy, "--name", "Easy", "--out", submission.with_name("e")).status == 0
    )
    command = ("leaderboard", "build", "--entries", submission.parent, "--traces", 0)
    assert craftworld(*command, "--out", tmp_path / "site").status == 0
    page.goto((tmp_path / "site/index.html").as_uri())
    names = page.locator("#full .standings tbody .name a:visible")
    rungs = page.locator("#full .staircase a:visible")
    assert names.all_inner_texts() == ["Random"]
    assert rungs.all_inner_texts() == ["made up 30"]
    assert page.locator("#sprint .staircase").count() == 0  # it was not measured there
    page.get_by_label("Difficulty").select_option("easy")
    assert (names.all_inner_texts(), rungs.count()) == (["Easy"], 0)


def test_two_entries_are_compared_as_the_compare_command_does(site, results, page):
    page.goto((site / "index.html").as_uri())
    page.locator("#full").get_by_role("link", name="Compare two").click()
    page.get_by_label("First").select_option(label="Idle")
    page.get_by_label("Second").select_option(label=NASTY)
    page.reload()
    wanted = craftworld("compare", results / "idle", results / "chatty/full", "--json").json
    wanted = wanted["families"] | wanted["differences"]
    rows = page.locator("#differences tbody tr").evaluate_all(
        "all => all.map(it => ({...it.dataset}))"
    )
    assert {row["measure"] for row in rows} == wanted.keys()
    for row in rows:
        interval = wanted[row["measure"]]
        for end in ("mean", "low", "high"):
            assert float(row[end]) == pytest.approx(interval[end], abs=1e-9)
        assert row["clear"] == str(Interval(**interval).significant).lower()
    assert {row["clear"] for row in rows} == {"true", "false"}
    assert f"{wanted['total']['mean']:+.1f}*" in page.inner_text("[data-measure=total]")
    assert f"{NASTY} is clearly ahead of Idle" in page.inner_text("#verdict")
    assert "0.0% of turns" in page.inner_text("#first-diagnosis")
    assert page.locator("#second-diagnosis h3").inner_text() == NASTY
    assert page.evaluate("window.hacked") is None


def test_the_page_counts_training_seeds_as_python_does(site, page):
    page.goto((site / "compare.html").as_uri() + "?board=signals-hard")
    assert "Seeded rests on 2 training seeds" in page.inner_text("#seeds")
    rng, stars = np.random.default_rng(0), set()
    for _ in range(60):
        first, second = (
            rng.normal(rng.uniform(45, 55), 2, (rng.integers(1, 4), 1)) + rng.normal(0, 3, (1, 10))
            for _ in range(2)
        )
        wanted = runs_difference(first, second)
        found = page.evaluate("it => difference(...it)", [first.tolist(), second.tolist()])
        assert (found["low"], found["high"]) == pytest.approx((wanted.low, wanted.high), abs=1e-3)
        assert found["clear"] == wanted.significant
        stars.add(found["clear"])
    assert stars == {True, False}


def test_an_entry_is_never_swapped_without_a_word(site, page):
    page.goto((site / "compare.html").as_uri() + "?board=full-hard&first=idle&second=random")
    page.get_by_label("Table").select_option("sprint-hard")
    assert page.locator("#swapped").is_hidden() and page.input_value("[name=first]") == "idle"
    page.get_by_label("Table").select_option("drills-hard")
    told = page.inner_text("#swapped")
    assert "Idle has no result in this table, so Drilled is shown" in told and "Random has" in told
    page.goto((site / "compare.html").as_uri() + "?board=gone&first=<b>gone")
    assert all(it in page.inner_text("#swapped") for it in ("“gone” is not a table", "“<b>gone”"))


def test_a_lead_in_every_world_gets_a_star(site, page):
    page.goto((site / "compare.html").as_uri() + "?board=drills-hard&second=drilled.none")
    lock = page.locator("[data-measure=rune_lock]")
    assert lock.locator("td").all_inner_texts()[:3] == ["100.0", "0.0", "+100.0*\nin every world"]
    assert page.locator("#differences tbody tr").count() == 1 + 6 + 12


def test_the_featured_trace_shows_a_lock_opened_by_talk_and_the_same_world_muted(site, page):
    page.goto((site / "index.html").as_uri())
    assert page.locator(".film img").evaluate("it => it.naturalHeight") > 0
    assert "the lock opens" in page.locator(".film").text_content()
    page.get_by_role("link", name="Watch this episode").click()
    page.wait_for_url(f"**/hard-full-rune_lock-{PROTOCOL_SEEDS[0]}.html*")
    page.wait_for_selector("body[data-step]")  # the trace has loaded
    page.select_option("#filter", "rune_lock")
    page.locator('#log li[data-kind="finished"]').click()
    steps = page.locator("#scrubber").get_attribute("max")
    page.wait_for_selector(f'body[data-step="{steps}"]')
    page.locator("#conditions").get_by_role("link", name="muted").click()
    page.wait_for_url(f"**/hard-none-rune_lock-{PROTOCOL_SEEDS[0]}.html#step={steps}*")
    page.wait_for_selector("body[data-step]")
    assert page.input_value("#filter") == "rune_lock"
    assert page.locator('#log li[data-kind="finished"]').count() == 0


@pytest.mark.parametrize(
    "budget",
    ["sprint", *(pytest.param(it, marks=pytest.mark.slow) for it in ("drills", "full"))],
)
def test_following_the_submission_page_gives_an_entry(site, page, budget, tmp_path, monkeypatch):
    page.goto((site / "index.html").as_uri())
    page.get_by_role("navigation").get_by_role("link", name="Submit").click()
    assert f"git clone {REPOSITORY} " in page.inner_text("#install pre")
    assert page.locator("#send a").get_attribute("href") == REPOSITORY
    monkeypatch.chdir(tmp_path)
    for file in page.locator("pre[data-file]").all():
        Path(file.get_attribute("data-file")).write_text(file.inner_text())
    team = page.locator(".teams dt").last.inner_text()
    blocks = page.locator(f"#{budget} .any-team pre, #pack pre:not([data-file])")
    script = "\n".join(blocks.all_inner_texts()).replace("results/signals", f"results/{budget}")
    for line in script.replace("TEAM", team).splitlines():
        program, *words = shlex.split(line)
        outcome = craftworld(*words, *("--jobs", 1) * (team in words))
        assert (program, outcome.status) == ("craftworld", 0), outcome.err
    shown = craftworld("leaderboard", "show", "--entries", "leaderboard/entries", "--json").json
    (row,) = shown[JSON_KEYS[budget]]
    assert (row["name"], row["track"], list(row["effects"])) == ("My team", "scripted", ["none"])


# The cells and labels that pass the window's edge, or whose text passes their own
CUT_OFF = """() => [...document.querySelectorAll("td, th, pre, svg text")]
    .filter((it) => it.checkVisibility())
    .filter((it) => {
        const { left, right } = it.getBoundingClientRect();
        const spills = it instanceof HTMLElement && it.scrollWidth > it.clientWidth + 1;
        return spills || left < 0 || right > innerWidth;
    })
    .map((it) => it.textContent)"""


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_is_cut_off_and_every_point_has_a_label(site, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    entries = (
        f"teams/{slug(NASTY)}/index.html",
        "teams/drilled/index.html",
        "teams/seeded/index.html",
    )
    for path in (*entries, "compare.html", "submit.html", "index.html"):
        page.goto((site / path).as_uri())
        page.evaluate("document.querySelectorAll('details').forEach((it) => (it.open = true))")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        assert page.evaluate(CUT_OFF) == [], path
    assert page.locator(".plot circle").count() == page.locator(".plot .label:visible").count() > 0
    colours = page.locator("#full .plot .label").evaluate_all(
        "all => all.map(it => getComputedStyle(it).fill)"
    )
    assert len(set(colours)) == 3  # one for each entry


@pytest.mark.parametrize("width", [390, 1280])
def test_the_first_screen_shows_the_missions_top_entry(site, page, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto((site / "index.html").as_uri())
    assert page.locator("h2").first.inner_text() == "Missions with signals alone"
    row = page.locator(".standings tbody tr").first
    assert row.bounding_box()["y"] + row.bounding_box()["height"] <= 700
    assert "fine-tuned · 2 training seeds · 2026-12-24" in row.inner_text()


def test_an_entry_s_page_gives_what_repeats_it(site, page):
    page.goto((site / "teams/seeded/index.html").as_uri())
    told = page.inner_text(".repeating")
    for words in ("the weights of an <older> policy", "2 hours on one core", "2, which scored"):
        assert words in told
    played = "craftworld missions tests.leaderboard.agents:{} --difficulty hard --conditions none"
    assert page.locator(".repeating pre").all_inner_texts() == [
        "python train.py --seeds 2",
        "\n".join(map(played.format, ("Diligent", "MoreDiligent"))),
    ]
    assert page.locator(".curve polyline").count() == 2
    page.locator(".repeats > div").nth(1).get_by_role("link").first.click()
    page.wait_for_selector("body[data-step]")
    with page.expect_download() as saved:
        page.click("#download")
    assert saved.value.suggested_filename == "seeded-hard-repeat1-full-trio-2000000000.replay"


def test_a_command_is_copied_whole(site, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_viewport_size({"width": 390, "height": 800})  # where it is wrapped
    page.goto((site / "submit.html").as_uri())
    page.locator("#signals .model").get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == (
        f"craftworld missions llm:{MODEL} --no-messages --max-cost 20 --out results/signals"
    )


@pytest.mark.slow
@pytest.mark.parametrize("budget", GUIDE)
def test_a_budget_costs_what_its_command_s_dry_run_says(site, page, budget, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page.goto((site / "submit.html").as_uri())
    _, *words = shlex.split(page.inner_text(f"#{budget} .model pre"))
    bill, advice = craftworld(*words, "--dry-run", "--json").json[f"llm:{MODEL}"], GUIDE[budget]
    calls, tokens, dollars = (bill["this_run"][it] for it in ("calls", "tokens", "dollars"))
    assert (advice.tokens, advice.dollars) == pytest.approx((tokens, dollars), rel=0.1)
    assert calls == advice.calls and dollars < float(words[words.index("--max-cost") + 1])
