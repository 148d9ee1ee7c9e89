"""What is noted of each finished episode, and the figures that logs and curves take from it."""

import numpy as np

from craftworld.rules import ACHIEVEMENTS
from craftworld.rules.achievements import FAMILIES
from craftworld.rules.drills import DRILL, DRILLS
from craftworld.rules.scoring import SCORES
from craftworld_baselines.rllib.aids.curriculum import (
    ORDINARY,
    Levels,
    drill_share,
    next_levels,
    starting_levels,
)
from craftworld_baselines.rllib.config import TrainConfig

RECENT_EPISODES = 256
FIGURES = (*SCORES, "episode_steps")  # what a point of the learning curve holds
EPISODE = np.dtype(
    [
        *((name, float) for name in FIGURES),
        ("return", float),  # the game's own rewards with no shaping, as a mean over the seats
        ("drill", int),
        ("level", int),
        ("success", bool),
        ("mission_score", float),
        ("world", int),  # its place in the batch
        ("rallied", bool),  # its team was moved, so its scores are not the policy's own
        ("achievements", bool, (len(ACHIEVEMENTS),)),
    ]
)
_POINTS = np.array([[row.points * (row.family == it) for it in FAMILIES] for row in ACHIEVEMENTS])


class History:
    """What a run under `config` keeps of its episodes: the latest ones, and the drills' `levels`.

    The levels start from the `earlier` ones, where those apply.
    """

    def __init__(self, config: TrainConfig, earlier: Levels) -> None:
        self.config, self.levels = config, starting_levels(config, earlier)
        self.recent = np.empty(0, EPISODE)

    def add(self, ended: np.ndarray) -> None:
        """Count the EPISODE records `ended`, which may move the levels."""
        self.levels = next_levels(self.config, self.levels, ended)
        self.recent = most_recent(np.concatenate([self.recent, ended]))

    def figures(self, steps: int) -> dict[str, float]:
        """Return `summarise` of the latest episodes, and the curriculum's state after `steps`.

        Success here is over every level that was played, unlike that of an evaluation.
        """
        figures = summarise(self.config, self.recent)
        if self.config.drills:
            figures["drill_share"] = drill_share(self.config, steps)
        for name in self.config.drill_names():
            level = self.levels[name].level if self.levels else self.config.highest_level()
            figures[f"level/{name}"] = level
        return figures


def summarise(config: TrainConfig, episodes: np.ndarray) -> dict[str, float]:
    """Return means over `episodes`, which are EPISODE records of a run under `config`.

    Scores, `return`, `family/NAME` and `achievement/NAME` are for the game that the settings name,
    so drills that are mixed in do not count. Nor do episodes with a rally, whose scores stand under
    `rallied/`. Each drill that was played has `success/NAME`, and `drill_score` is their mean. All
    but `return` and `episode_steps` are percent.
    """
    figures = {}
    own = episodes[episodes["drill"] == DRILL.get(config.settings.drill or "", ORDINARY)]
    moved, own = own[own["rallied"]], own[~own["rallied"]]
    if len(own):
        figures = {name: own[name].mean() for name in (*FIGURES, "return")}
        if config.settings.mission:
            figures["mission_score"] = own["mission_score"].mean()
        earned = 100 * own["achievements"].mean(0)
        families = zip(FAMILIES, earned @ _POINTS / _POINTS.sum(0), strict=True)
        figures |= {f"family/{name}": percent for name, percent in families}
        rates = zip(ACHIEVEMENTS, earned, strict=True)
        figures |= {f"achievement/{row.name}": percent for row, percent in rates}
    if len(moved):
        figures |= {f"rallied/{name}": moved[name].mean() for name in SCORES}
    for drill in np.unique(episodes["drill"][episodes["drill"] != ORDINARY]):
        won = episodes["success"][episodes["drill"] == drill]
        figures[f"success/{DRILLS[drill].name}"] = 100 * won.mean()
    if won_by_drill := successes(figures):
        figures["drill_score"] = sum(won_by_drill.values()) / len(won_by_drill)
    return {name: float(value) for name, value in figures.items()}


def errors(config: TrainConfig, episodes: np.ndarray) -> dict[str, float]:
    """Return the standard error over worlds of each score, for an evaluation's `episodes`."""
    count, drills = episodes["world"].max() + 1, episodes[episodes["drill"] != ORDINARY]
    own = episodes[episodes["drill"] == DRILL.get(config.settings.drill or "", ORDINARY)]
    scores = (*SCORES, *["mission_score"] * bool(config.settings.mission))
    by_world = {name: own[name] for name in scores}
    if len(drills):
        by_world["drill_score"] = 100 * drills["success"].reshape(-1, count).mean(0)
    return {name: float(it.std(ddof=1) / count**0.5) for name, it in by_world.items() if count > 1}


def successes(figures: dict[str, float]) -> dict[str, float]:
    """Return the percent won of each drill in `figures`, which `summarise` made."""
    return {name: figures[f"success/{name}"] for name in DRILL if f"success/{name}" in figures}


def most_recent(episodes: np.ndarray) -> np.ndarray:
    """Return the last RECENT_EPISODES of `episodes` for each drill, and for the ordinary game."""
    drills = episodes["drill"] - episodes["rallied"]  # rallied ones count apart
    kept = [np.flatnonzero(drills == drill)[-RECENT_EPISODES:] for drill in np.unique(drills)]
    return episodes[np.concatenate(kept)] if kept else episodes
