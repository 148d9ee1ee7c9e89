"""The rewards that training gives in drills: for the win, for progress and for wrong answers."""

import numpy as np

from craftworld.rules import TASK
from craftworld.rules.actions import Outcome
from craftworld.rules.drills import DRILLS
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.episodes import ORDINARY

OPENING_SHARE = 0.2  # of `shaping`, for the first attempt or window; progress earns the rest
_TASK_OF = np.array([TASK[drill.task] for drill in DRILLS], np.uint8)


class DrillRewards:
    """Reshapes the rewards of `count` worlds under `config`, and leaves ordinary worlds alone.

    Progress is the share of a task's answers given, or of its elite's health taken. Only an
    episode's new best is paid, so failing and starting again earns nothing.
    """

    def __init__(self, config: TrainConfig, count: int) -> None:
        self.config = config
        self.best = np.zeros(count, np.float32)
        self.opened = np.zeros(count, bool)

    def __call__(
        self, rewards: np.ndarray, seen: np.ndarray, drills: np.ndarray, first: np.ndarray
    ) -> np.ndarray:
        """Return the rewards to learn from, given the game's `rewards` [worlds, seats].

        `seen` holds the observation records after the step, `drills` each world's drill, and
        `first` whether the step only began an episode.
        """
        config = self.config
        shaped = rewards * np.float32(config.drill_reward)
        if config.wrong_answer_penalty:
            shaped -= config.wrong_answer_penalty * (seen["outcome"] == Outcome.WRONG.value)
        if config.shaping:
            shaped += config.shaping * self._progress(seen, _TASK_OF[drills], first)[:, None]
        return np.where((drills != ORDINARY)[:, None], shaped, rewards)

    def _progress(self, seen: np.ndarray, task: np.ndarray, first: np.ndarray) -> np.ndarray:
        self.best[first], self.opened[first] = 0, False
        started = (seen["outcome"] == Outcome.STARTED.value) & (seen["detail"] == task[:, None])
        opening = started.any(1) & ~self.opened
        self.opened |= opening

        tasks = seen["tasks"]
        under_way = np.nonzero((tasks["kind"] == task[:, None, None]) & (tasks["progress"] > 0))
        before = self.best.copy()
        shares = tasks["progress"][under_way] / tasks["goal"][under_way].astype(np.float32)
        np.maximum.at(self.best, under_way[0], shares)
        gained = (self.best - before) * ~first  # a low level's elite starts out wounded
        return OPENING_SHARE * opening + (1 - OPENING_SHARE) * gained
