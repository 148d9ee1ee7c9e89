"""How a run shows its progress: on stderr, in TensorBoard and in metrics.jsonl."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil
from torch.utils.tensorboard import SummaryWriter

from craftworld.cli.output import progress, stderr
from craftworld.files import MB
from craftworld.rules.scoring import SCORES
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.policies.snapshot import Header, Point
from craftworld_baselines.rllib.runs.metrics import METRICS_FILE, MetricsFile

LOG_SECONDS = 10


@contextmanager
def reporting(out: Path, header: Header, goal: int) -> Iterator["Report"]:
    """Open the logs in the folder `out`, for a run that goes from `header` to `goal` steps."""
    # Both logs drop what a killed run wrote after its last checkpoint.
    kept_steps = header.steps if header.steps else -1
    metrics = MetricsFile(out / METRICS_FILE, kept_steps, header.recipe.seed, header.aids())
    writer = SummaryWriter(
        str(out / "tensorboard"), purge_step=header.steps + 1, flush_secs=LOG_SECONDS
    )
    with writer, progress("training", goal) as advance:
        advance(header.steps)
        yield Report(writer, metrics, advance, header, goal)


def scores_text(point: Point, config: TrainConfig) -> str:
    """Return an evaluation `point` in words. `config` says which game it played."""
    level = f"at level {config.settings.drill_level}"
    if config.settings.drill in point.success:
        return f"{config.settings.drill} success {point.drill_score:.1f}% {level}"
    scores = ", ".join(f"{name.title()} {getattr(point, name):.1f}%" for name in SCORES)
    if point.mission_score is not None:
        scores = f"mission score {point.mission_score:.1f}%"
    return scores + (f", drill success {point.drill_score:.1f}% {level}" if point.success else "")


class Report:
    """Logs to TensorBoard's `writer` and to `metrics`, and moves the bar with `advance`."""

    def __init__(
        self,
        writer: Any,
        metrics: MetricsFile,
        advance: Callable[..., None],
        header: Header,
        goal: int,
    ) -> None:
        self.writer, self.metrics, self.advance = writer, metrics, advance
        self.config, self.steps, self.goal = header.recipe, header.steps, goal
        self.logged = -float("inf")
        self.start: tuple[float, int] | None = None  # after the first iteration, which compiles
        self.rate = 0.0

    def iteration(
        self, result: dict[str, Any], training_figures: Callable[[int], Mapping[str, float]]
    ) -> None:
        """Note RLlib's `result` of an iteration. Now and then, log it and `training_figures`."""
        now, before = time.monotonic(), self.steps
        self.steps = int(result["num_env_steps_sampled_lifetime"])
        if self.start:
            self.rate = (self.steps - self.start[1]) / (now - self.start[0])
        else:
            self.start = now, self.steps
        self.advance(min(self.steps, self.goal) - before, self._pace())
        if now - self.logged >= LOG_SECONDS or self.steps >= self.goal:
            self.logged = now
            self._log(
                training=training_figures(self.steps),
                learner=result["learners"]["default_policy"],
                system={
                    "steps_per_second": self.rate,
                    "memory_mb": psutil.Process().memory_info().rss / MB,
                    "cpu_seconds": time.process_time(),
                },
            )

    def evaluation(self, point: Point, figures: Mapping[str, float]) -> None:
        """Print an evaluation's `point`, and log all of its `figures`."""
        self._log(evaluation=figures)
        line = f"{point.steps:>13,} steps: {scores_text(point, self.config)}  {self._pace()}"
        stderr.print(line.rstrip(), soft_wrap=True)

    def _pace(self) -> str:
        if not self.rate:
            return ""
        left = timedelta(seconds=min(round(max(self.goal - self.steps, 0) / self.rate), 10**12))
        return f"{self.rate:,.0f} steps/s, {left} left"

    def _log(self, **groups: Mapping[str, float]) -> None:
        named = {f"{group}/{name}": it[name] for group, it in groups.items() for name in it}
        for name, value in named.items():
            self.writer.add_scalar(name, value, self.steps)
        self.metrics.append(self.steps, named)
