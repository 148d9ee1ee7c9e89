"""What the site says of how a policy was trained, and of what a language model used."""

import csv
import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.replay.record import Participant
from craftworld_leaderboard.standings import standings
from craftworld_leaderboard.training import Training, training_of
from craftworld_leaderboard.website import repeating
from craftworld_leaderboard.wording import AID_MEANINGS
from tests.cli.running import craftworld
from tests.leaderboard.conftest import play
from tests.leaderboard.test_standings import entry
from tests.model_server import ModelServer


def build(folder, run):
    """Enter `run` as the only entry, and return the site's folder."""
    assert craftworld("submit", run, "--name", "A", "--out", folder / "entries/a.zip").status == 0
    command = ("leaderboard", "build", "--entries", folder / "entries", "--traces", 0)
    assert craftworld(*command, "--out", folder / "site").status == 0
    return folder / "site"


def facts(page, site):
    page.goto((site / "teams/a/index.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach((it) => (it.open = true))")
    names, values = (
        page.locator(f":is(.result, .repeating) > .facts > {it}").all_inner_texts()
        for it in ("dt", "dd")
    )
    return dict(zip(names, values, strict=True))


@pytest.mark.slow
def test_a_policy_s_page_names_its_training_and_its_commands_repeat_it(tmp_path, page, monkeypatch):
    small = ("--width", 2, "--worlds", 8, "--horizon", 2, "--out", tmp_path / "policy")
    train = ("train", "ippo", "--steps", "1e4", "--seed", 7, "--difficulty", "easy", *small)
    trained = craftworld(*train, "--drills", "boulder", "--shaping", 0.5, "--stop-at", 16)
    assert trained.status == 0, trained.err
    run = play(tmp_path / "run", "drills", f"checkpoint:{tmp_path / 'policy'}", "--batch", 10)
    site = build(tmp_path, run)

    shown = facts(page, site)
    assert (shown["Training steps"], shown["Trained at"]) == ("16", "difficulty easy")
    assert shown["Training seeds"].startswith("One. ")
    aids = ["drills", "shaping"]
    assert shown["Training aids"].splitlines()[1:] == [f"{it}: {AID_MEANINGS[it]}" for it in aids]

    monkeypatch.chdir(tmp_path)
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download it").click()
    saved.value.save_as(saved.value.suggested_filename)
    training, playing = page.locator(".repeating > .copyable pre").all_inner_texts()
    assert craftworld(*shlex.split(training)[1:]).status == 0
    again = play(tmp_path / "again", *shlex.split(playing)[1:])
    first, second = (json.loads((it / "drills.json").read_text()) for it in (run, again))
    assert first["players"][0]["details"] == second["players"][0]["details"]
    assert first["conditions"] == second["conditions"]

    page.goto((site / "index.html").as_uri())
    assert "independent PPO · 16 steps · with aids · 1 training seed" in page.inner_text(
        "#drills .standings"
    )
    (row,) = json.loads((site / "results.json").read_text())["drills"]
    assert row["training"] == {"seeds": [7], "aids": aids, "difficulties": ["easy"]}
    (row,) = csv.DictReader((site / "drills.csv").read_text().splitlines())
    assert (row["training_seed"], row["aids"]) == ("7", "drills, shaping")
    page.goto((site / "compare.html").as_uri())
    assert "A rests on one training seed" in page.inner_text("#seeds")


def test_every_aid_is_explained():
    from craftworld_baselines.rllib.config import AIDS

    assert set(AIDS) <= AID_MEANINGS.keys()


@pytest.mark.parametrize(
    ("details", "training"),
    [
        ({}, None),
        ({"recipe": "mine", "aids": 3, "earlier": [1, {"recipe": None}]}, None),
        ({"recipe": {"seed": "x"}, "aids": [{}, "a\nb"]}, Training([], ["a b"], [])),
        (
            {
                "recipe": {"seed": 2, "difficulty": "hard"},
                "earlier": [{"recipe": {"seed": 1, "settings": {"difficulty": "easy"}}}],
            },
            Training([1, 2], [], ["easy", "hard"]),
        ),
    ],
)
def test_training_covers_every_stage_and_passes_over_odd_details(details, training):
    assert training_of([Participant(name="a", details=details)] * 3) == training


@pytest.mark.slow
def test_a_model_s_page_shows_what_its_run_counted_and_fits_a_phone(tmp_path, page):
    reply = "<action>repeat wait 60 despite hurt enemy goods</action>"
    with ModelServer(lambda request: reply) as server:
        flags = ("--macros", "--temperature", 0.5, "--price", "1,2", "--api-base", server.url)
        run = play(tmp_path / "run", "drills", "llm:openai/test", *flags)
    site = build(tmp_path, run)

    shown = facts(page, site)
    read = sum(len(request.prompt) // 4 for request in server.requests)
    written = len(server.requests) * (len(reply) // 4)
    assert shown["Cost"] == f"${(read + 2 * written) / 1e6:.2f}"
    assert shown["Tokens"] == f"{(read + written) / 1e3:.0f}k"
    assert (shown["Parameters"], shown["Ranked apart"]) == ("temperature=0.5", "macros")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((site / "index.html").as_uri())
    assert shown["Cost"] in page.inner_text("#drills .standings")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


KEYS = st.sampled_from(
    ["recipe", "earlier", "missions", "trio", "seed", "steps", "network", "batch", "parameters"]
)
ODD = st.recursive(
    st.none() | st.integers(0, 9) | st.sampled_from(["trio", "a'; rm x\n", "$(x)"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(KEYS, ODD, max_size=5))
def test_whatever_its_details_say_each_command_is_one_line_of_quoted_words(details):
    player = Participant(name="checkpoint:$(x)", track="marl", details=details)
    ((row,),) = (board.rows for board in standings([entry("A", players=[player] * 3)]))
    assert all(recipe.file.startswith("a") for recipe in repeating.recipes(row))
    for line in (*repeating.training_commands(row), *repeating.playing_commands(row)):
        assert "\n" not in line and shlex.join(shlex.split(line)) == line


@pytest.mark.slow
@pytest.mark.parametrize("price", [("--price", "1,2"), ()])
def test_a_model_s_page_advises_a_cost_cap_only_if_it_has_a_price(tmp_path, page, price):
    with ModelServer(lambda request: "<action>wait</action>") as server:
        flags = ("--drill-level", 0, *price, "--api-base", server.url)
        run = play(tmp_path / "run", "drills", "llm:openai/test", *flags)
    page.goto((build(tmp_path, run) / "teams/a/index.html").as_uri())
    advice = page.inner_text(".repeating")
    assert "--api-base" in advice
    assert ("--max-cost" in advice) == bool(price)
