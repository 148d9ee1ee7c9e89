"""Wording 1 stays as release 1.0 wrote it. Never change these hashes: paid calls rest on them."""

import hashlib

from craftworld.rules import FLOORS
from craftworld.settings import Settings
from craftworld.text import describe
from craftworld.text.rule_book import LEVELS, rule_book
from craftworld.text.version import use_wording
from tests.engine.fuzzing import play, rich_game


def hashed(texts):
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]


def books():
    return hashed(
        rule_book(Settings.of(difficulty=difficulty, max_steps=77), depth, level)
        for difficulty in ("none", "hard")
        for depth in range(len(FLOORS))
        for level in LEVELS
    )


def test_every_rule_book_of_wording_1_is_kept_apart_from_the_latest():
    latest = books()
    with use_wording(1):
        assert books() == "839b6c9f06047d39"
    assert books() == latest != "839b6c9f06047d39"


def test_observations_beside_any_task_keep_wording_1():
    games = (game for seed in range(24) for game in play(rich_game(seed), steps=12))
    with use_wording(1):
        texts = [describe(observation) for game in games for observation in game.observations]
    assert hashed(texts) == "39a61f0e97d087c5"
