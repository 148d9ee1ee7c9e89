"""From flags or a file to a run's plan: what is learned, and the resources that it gets."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from craftworld.errors import UserError, suggestion
from craftworld.evaluation.players import checked_label
from craftworld.toml_files import read_toml
from craftworld_baselines.rllib.config import (
    CONFIG_NAMES,
    MAX_COUNT,
    STRICT,
    Count,
    TrainConfig,
    refuse_unknown,
    validated,
)

# A wheel carries a copy of the recipes. In a clone they lie beside this package.
_SHIPPED = Path(__file__).parents[1] / "shipped_recipes"
RECIPES = _SHIPPED if _SHIPPED.is_dir() else Path(__file__).parents[2] / "recipes"


class Resources(BaseModel):
    """Where and how a run is carried out. Any of this may change when it resumes."""

    model_config = STRICT

    stop_at: Count | None = Field(None, ge=1, description="Pause the schedule at this step count.")
    address: str | None = Field(None, description="Join this Ray cluster (HOST:PORT or auto).")
    env_runners: Count = Field(0, ge=0, le=4096, description="Processes that play; 0 is this one.")
    learners: Count = Field(0, ge=0, le=256, description="Processes that learn; 0 is this one.")
    gpus_per_learner: float | None = Field(
        None, ge=0, le=1, description="1 to learn on GPUs. Default: 1 if a lone process finds one."
    )
    gpus_per_runner: float | None = Field(
        None, ge=0, le=1, description="1, or a share of one, to play on GPUs. Default: likewise."
    )
    threads: Count | None = Field(
        None,
        ge=1,
        le=256,
        description="Threads in each process. Default: every core in a lone process, and else 1.",
    )
    label: str | None = Field(None, description="The run's name in curves.")
    checkpoint_seconds: float = Field(60, ge=0, description="Time between checkpoints.")
    evaluate_every: Count | None = Field(
        None,
        ge=1,
        description="World steps between evaluations. Default: a tenth of steps, 1e7 at most.",
    )
    evaluation_episodes: Count = Field(32, ge=1, le=4096, description="Episodes in each.")

    @property
    def is_lone(self) -> bool:
        """Whether one process plays and learns."""
        return not (self.env_runners or self.learners or self.address)


def plan(values: Mapping[str, Any]) -> tuple[TrainConfig, Resources]:
    """Check `values`, each alone and all together, and split them into config and resources."""
    refuse_unknown(values, [*CONFIG_NAMES, *Resources.model_fields])
    config = TrainConfig.of(**{name: values[name] for name in CONFIG_NAMES if name in values})
    resources = validated(Resources, {k: v for k, v in values.items() if k not in CONFIG_NAMES})
    needed = max(resources.env_runners, resources.learners * config.minibatches)
    if config.worlds < needed:
        raise UserError(
            f"{config.worlds} worlds are too few to share among the runners, or among the "
            f"learners' minibatches: raise worlds to {needed}"
        )
    if config.drills and config.drill_share:
        fewest = math.ceil(min(len(config.drill_names()) / config.drill_share, MAX_COUNT))
        if config.worlds < fewest:
            raise UserError(
                f"{config.worlds} worlds are too few for each drill to have one: "
                f"raise worlds to {fewest}, or raise drill_share"
            )
    refuse_shared_gpu(resources.learners, resources.gpus_per_learner or 0)
    if resources.label is not None:
        resources = resources.model_copy(update={"label": checked_label(resources.label)})
    return config, resources


def refuse_shared_gpu(learners: int, gpus_per_learner: float) -> None:
    """Raise if Ray could put two learners on one GPU, where NCCL would refuse to link them."""
    if learners > 1 and 0 < gpus_per_learner <= 0.5:
        raise UserError(
            f"{learners} learners cannot share a GPU: set gpus_per_learner to 1, or use 1 learner"
        )


def read_recipe(recipe: Any) -> dict[str, Any]:
    """Return the settings of a `recipe`: a file, a shipped recipe's name, a mapping, or None."""
    if recipe is None or isinstance(recipe, Mapping):
        return dict(recipe or {})
    path, shipped = Path(recipe), {it.stem: it for it in sorted(RECIPES.glob("*.toml"))}
    if str(recipe) == path.stem and not path.is_file():
        if path.stem not in shipped:
            remedy = suggestion(path.stem, shipped)
            raise UserError(f"{path.stem!r} is neither a file nor a shipped recipe: {remedy}")
        path = shipped[path.stem]
    return read_config(path)


def read_config(path: Path) -> dict[str, Any]:
    """Return the settings in the TOML file at `path`, whose keys are the flags' names."""
    table = read_toml(path)
    values = {name.replace("-", "_"): value for name, value in table.items()}
    if len(values) < len(table):
        raise UserError(f"{path} gives one setting twice, with - and with _: remove one")
    return values
