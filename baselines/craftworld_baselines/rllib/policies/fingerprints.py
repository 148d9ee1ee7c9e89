"""Short hashes that tell whether a policy was trained on the game that is installed."""

import functools
import hashlib

import numpy as np

from craftworld.rules import ACTIONS
from craftworld.rules.observation import action_mask
from craftworld.settings import Settings
from craftworld.simulation.game import Game
from craftworld_baselines.rllib.features.basic import BLOCKS
from craftworld_baselines.rllib.features.vocabulary import (
    ACHIEVEMENTS,
    CREATURES,
    GOODS,
    TASKS,
    TILES,
)

PROBE_STEPS = 400


@functools.cache
def inputs_fingerprint() -> str:
    """Hash what tokens and actions mean. Appending a row to a table leaves it alone."""
    names = [
        [row.name for row in table] for table in (ACHIEVEMENTS, CREATURES, GOODS, TASKS, TILES)
    ]
    return hashlib.sha256(repr((BLOCKS, ACTIONS, names)).encode()).hexdigest()[:16]


@functools.cache
def rules_fingerprint() -> str:
    """Hash the points, and all that agents see in a few episodes of fixed, aimless play.

    Rewriting the engine leaves it alone, and changing how the surface plays does not. A rule that
    such play never meets is covered by the rules version only.
    """
    digest = hashlib.sha256(repr([(row.family, row.points) for row in ACHIEVEMENTS]).encode())
    for seed, difficulty in enumerate(("easy", "hard") * 2):
        game = Game(Settings.of(difficulty=difficulty, max_steps=PROBE_STEPS), seed)
        while not game.done:
            digest.update(game.observations.tobytes())
            legal = [np.flatnonzero(mask) for mask in action_mask(game.observations)]
            picks = digest.digest()
            game.step([int(own[picks[seat] % len(own)]) for seat, own in enumerate(legal)])
            digest.update(np.asarray(game.rewards, "<f4").tobytes())
    return digest.hexdigest()[:16]
