"""The rewards that training gives in drills: for the win, for progress and for wrong answers."""

import numpy as np

from craftworld.rules import ACTION, GOOD, TASK
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import CODE_LENGTH, RUNES
from craftworld.rules.drills import DRILL, DRILLS
from craftworld.rules.tasks import Stage
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.bonuses import lanes_off
from craftworld_baselines.rllib.learning.episodes import ORDINARY

OPENING_SHARE = 0.2  # of `shaping`, for the first attempt, window or offer that can be accepted
LANE_SHARE = 0.05  # of `shaping`, for a move towards a causeway's safe step; one away costs as much
_TASK_OF = np.array([TASK[drill.task] for drill in DRILLS], np.uint8)
_SWAP = DRILL["swap"]
_WANTED = np.array([GOOD["stone"], GOOD["wood"], -1])  # from a swap, by forager, miner and smith


class DrillRewards:
    """Reshapes the rewards of `count` worlds under `config`, and leaves ordinary worlds alone.

    Progress is the share of the runes answered, of the causeway crossed, of the elite's health
    taken, or of the swaps made. Only an episode's new best is paid, so failing and starting again
    earns nothing.
    """

    def __init__(self, config: TrainConfig, count: int) -> None:
        self.config = config
        self.best = np.zeros(count, np.float32)
        self.opened = np.zeros(count, bool)
        self.off = np.full((count, config.settings.num_agents), -1)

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
            shaped += config.shaping * self._progress(seen, drills, first)[:, None]
            before, self.off = self.off, lanes_off(seen)
            moved = (seen["outcome"] == Outcome.MOVED.value) & (before >= 0) & (self.off >= 0)
            shaped += config.shaping * LANE_SHARE * moved * (before - self.off)
        return np.where((drills != ORDINARY)[:, None], shaped, rewards)

    def _progress(self, seen: np.ndarray, drills: np.ndarray, first: np.ndarray) -> np.ndarray:
        """Return the share of `shaping` that each world has just earned."""
        self.best[first], self.opened[first] = 0, False
        task, is_swap = _TASK_OF[drills], drills == _SWAP
        outcome, detail = seen["outcome"], seen["detail"]
        started = (outcome == Outcome.STARTED.value) & (detail == task[:, None])
        started[is_swap] = seen["legal"][is_swap] >> ACTION["accept"] & 1
        opening = started.any(1) & ~self.opened
        self.opened |= opening

        before = self.best.copy()
        found = np.nonzero(
            (seen["tasks"]["kind"] == task[:, None, None]) & (task > 0)[:, None, None]
        )
        np.maximum.at(self.best, found[0], _share_done(seen["tasks"], found))
        swapped = (outcome == Outcome.SWAPPED.value) & (detail == _WANTED[seen["role"]])
        swaps = (swapped.any(1) & is_swap) / np.float32(DRILLS[_SWAP].times)
        self.best = np.minimum(self.best + swaps, 1)
        gained = (self.best - before) * ~first  # a low level's elite starts out wounded
        return OPENING_SHARE * opening + (1 - OPENING_SHARE) * gained


def _share_done(tasks: np.ndarray, found: tuple[np.ndarray, ...]) -> np.ndarray:
    """Return how far on each of `tasks[found]` is, as the agent who sees it knows."""
    kind, stage, progress, goal, south, east = (
        tasks[name][found] for name in ("kind", "stage", "progress", "goal", "south", "east")
    )
    # A causeway's lanes run east, below its bell. Steps along them count even where the ground is
    # firm, as at a low level the only answer is at the far end.
    on_lane = (stage == Stage.ACTIVE.value) & (south < 0) & (south >= -len(RUNES))
    along = np.where(on_lane & (east > -CODE_LENGTH.tight), (2 - east).clip(0), 0)
    crossed = along / (CODE_LENGTH.tight + 1)
    return np.where(kind == TASK["crossing"], crossed, progress / goal.clip(1)).astype(np.float32)
