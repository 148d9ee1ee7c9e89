"""How a run shows its progress: on stderr, and in TensorBoard."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil
from torch.utils.tensorboard import SummaryWriter

from craftworld.cli.output import progress, stderr
from craftworld.files import MB
from craftworld.rules.scoring import SCORES
from craftworld_baselines.rllib.learning.rollout import FIGURES
from craftworld_baselines.rllib.policies.snapshot import Point

LOG_SECONDS = 10
LEARNER_FIGURES = (
    "loss",
    "policy_loss",
    "value_loss",
    "entropy",
    "signal_entropy",
    "kl",
    "team_q",
    "learning_rate",
)


@contextmanager
def reporting(out: Path, steps: int, goal: int) -> Iterator["Report"]:
    # Purging hides what a killed run logged after its last checkpoint.
    writer = SummaryWriter(str(out / "tensorboard"), purge_step=steps + 1, flush_secs=LOG_SECONDS)
    with writer, progress("training", goal) as advance:
        advance(steps)
        yield Report(writer, advance, steps, goal)


class Report:
    def __init__(self, writer: Any, advance: Callable[..., None], steps: int, goal: int) -> None:
        self.writer, self.advance, self.steps, self.goal = writer, advance, steps, goal
        self.logged = -float("inf")
        self.start: tuple[float, int] | None = None  # after the first iteration, which compiles
        self.rate = 0.0

    def iteration(self, result: dict[str, Any]) -> None:
        now, before = time.monotonic(), self.steps
        self.steps = int(result["num_env_steps_sampled_lifetime"])
        if self.start:
            self.rate = (self.steps - self.start[1]) / (now - self.start[0])
        else:
            self.start = now, self.steps
        self.advance(min(self.steps, self.goal) - before, self._pace())
        if now - self.logged >= LOG_SECONDS:
            self.logged = now
            self._log("training", result["env_runners"], FIGURES)
            self._log("learner", result["learners"]["default_policy"], LEARNER_FIGURES)
            memory = psutil.Process().memory_info().rss / MB
            self._log("system", {"steps_per_second": self.rate, "memory_mb": memory})

    def evaluation(self, point: Point) -> None:
        self._log("evaluation", point.model_dump(), FIGURES)
        scores = ", ".join(f"{name.title()} {getattr(point, name):.1f}%" for name in SCORES)
        line = f"{point.steps:>13,} steps: {scores}  {self._pace()}"
        stderr.print(line.rstrip(), soft_wrap=True)

    def _pace(self) -> str:
        if not self.rate:
            return ""
        left = timedelta(seconds=min(round(max(self.goal - self.steps, 0) / self.rate), 10**12))
        return f"{self.rate:,.0f} steps/s, {left} left"

    def _log(self, group: str, figures: dict[str, Any], names: tuple[str, ...] = ()) -> None:
        for name, value in figures.items():
            if not names or name in names:
                self.writer.add_scalar(f"{group}/{name}", value, self.steps)
