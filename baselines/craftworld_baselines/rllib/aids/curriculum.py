"""Which worlds play which drill, and at what level.

One process keeps the levels, from the episodes of every runner, and sends them with the weights.
"""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, Field

from craftworld.rules.drills import DRILL
from craftworld.settings import MAX_DRILL_LEVEL
from craftworld_baselines.rllib.config import MAX_COUNT, STRICT, TrainConfig

ORDINARY = -1  # in place of a drill's index: the ordinary game, or the settings' mission
JUDGED_EPISODES = 200  # at a level, before it may move
RISE_AT, FALL_BELOW = 0.5, 0.1  # shares of those that were won
REVIEW_SHARE = 0.3  # of starts, which come from the levels below


class Level(BaseModel):
    """A drill's level, and its episodes there since the level was last judged."""

    model_config = STRICT

    level: int = Field(default=0, ge=0, le=MAX_DRILL_LEVEL)
    played: int = Field(default=0, ge=0, le=MAX_COUNT)
    won: int = Field(default=0, ge=0, le=MAX_COUNT)


Levels = Mapping[str, Level]  # by drill; empty unless the levels are adaptive


def starting_levels(config: TrainConfig, earlier: Levels) -> dict[str, Level]:
    """Return a level for each of `config`'s drills: the `earlier` one if there is one, or 0."""
    if not config.adaptive_levels:
        return {}
    top = config.highest_level()
    found = {name: earlier.get(name, Level()) for name in config.drill_names()}
    return {name: it if it.level <= top else Level(level=top) for name, it in found.items()}


def next_levels(config: TrainConfig, levels: Levels, episodes: np.ndarray) -> dict[str, Level]:
    """Return `levels` after counting `episodes`, which are EPISODE records."""
    after = {}
    for name, now in levels.items():
        counted = (episodes["drill"] == DRILL[name]) & (episodes["level"] == now.level)
        played = now.played + int(counted.sum())
        won = now.won + int(episodes["success"][counted].sum())
        if played < JUDGED_EPISODES:
            after[name] = Level(level=now.level, played=played, won=won)
        else:
            level = now.level + (won >= RISE_AT * played) - (won < FALL_BELOW * played)
            after[name] = Level(level=min(max(level, 0), config.highest_level()))
    return after


def drill_share(config: TrainConfig, steps: int) -> float:
    """Return the share of worlds that play drills once `steps` world steps are trained."""
    if not config.drills:
        return float(config.settings.drill is not None)
    if not config.drills_first:
        return config.drill_share
    first = config.drills_first
    return float(np.interp(steps, [first, 2 * first], [1, config.drill_share]))


def disguised(config: TrainConfig, ranks: np.ndarray) -> np.ndarray:
    """Return which of the worlds with these `ranks` wear disguises, when they play a drill."""
    return ranks < config.disguise_share * config.drill_share * config.worlds


def rallied(config: TrainConfig, ranks: np.ndarray) -> np.ndarray:
    """Return which of the worlds with these `ranks` have rallies, when they play no drill."""
    return ranks >= config.worlds - config.rallied_worlds()


def assign(
    config: TrainConfig, levels: Levels, steps: int, ranks: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the drill (an index, or ORDINARY) and level for some worlds' next episodes.

    `ranks` numbers those worlds among all `config.worlds`. The lowest ranks play drills, each
    always the same one, so a drill's share of the steps does not depend on its episodes' length.
    `rng` picks the starts that come from lower levels.
    """
    names = config.drill_names()
    place = ranks % len(names)
    is_drill = ranks < round(drill_share(config, steps) * config.worlds)
    drills = np.where(is_drill, np.array([DRILL[name] for name in names])[place], ORDINARY)
    if not config.adaptive_levels:
        return drills, np.full(len(ranks), config.highest_level())
    current = np.array([levels[name].level for name in names])[place]
    lower = (rng.random(len(ranks)) * current).astype(int)
    return drills, np.where(rng.random(len(ranks)) < REVIEW_SHARE, lower, current)
