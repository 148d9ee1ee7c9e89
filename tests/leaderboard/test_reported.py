"""What the site says of how a policy was trained, and of what a language model used."""

import csv
import json

import pytest

from craftworld.replay.record import Participant
from craftworld_leaderboard.training import Training, training_of
from craftworld_leaderboard.wording import AID_MEANINGS
from tests.cli.running import craftworld
from tests.leaderboard.conftest import play
from tests.model_server import ModelServer


def build(folder, run):
    """Enter `run` as the only entry, and return the site's folder."""
    assert craftworld("submit", run, "--name", "A", "--out", folder / "entries/a.zip").status == 0
    command = ("leaderboard", "build", "--entries", folder / "entries", "--traces", 0)
    assert craftworld(*command, "--out", folder / "site").status == 0
    return folder / "site"


def facts(page, site):
    page.goto((site / "teams/a/index.html").as_uri())
    names, values = (
        page.locator(f".result > .facts {it}").all_inner_texts() for it in ("dt", "dd")
    )
    return dict(zip(names, values, strict=True))


@pytest.mark.slow
def test_a_policy_s_page_names_its_steps_seed_and_aids(tmp_path, page):
    small = ("--width", 2, "--worlds", 8, "--horizon", 2, "--out", tmp_path / "policy")
    train = ("train", "ippo", "--steps", "1e4", "--seed", 7, "--difficulty", "easy", *small)
    trained = craftworld(*train, "--drills", "boulder", "--shaping", 0.5, "--stop-at", 16)
    assert trained.status == 0, trained.err
    run = play(tmp_path / "run", "drills", f"checkpoint:{tmp_path / 'policy'}", "--batch", 10)
    site = build(tmp_path, run)

    shown = facts(page, site)
    assert (shown["Training steps"], shown["Trained at"]) == ("16", "difficulty easy")
    assert shown["Training seed"].startswith("7. ")
    aids = ["drills", "shaping"]
    assert shown["Training aids"].splitlines() == [f"{it}: {AID_MEANINGS[it]}" for it in aids]
    page.goto((site / "index.html").as_uri())
    assert "trained for 16 steps · with aids" in page.inner_text("#drills .standings")
    (row,) = json.loads((site / "results.json").read_text())["drills"]
    assert row["training"] == {"seeds": [7], "aids": aids, "difficulties": ["easy"]}
    (row,) = csv.DictReader((site / "drills.csv").read_text().splitlines())
    assert (row["training_seed"], row["aids"]) == ("7", "drills, shaping")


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
