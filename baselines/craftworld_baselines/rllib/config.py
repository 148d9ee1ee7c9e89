"""A training run's settings. This module loads neither torch nor Ray."""

from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from craftworld.cli.toml_files import read_toml
from craftworld.errors import UserError, first_fault, suggestion
from craftworld.settings import Settings

MAX_COUNT = 2**53  # TensorBoard, JSON readers and the schedule all hold counts as doubles
MAX_BATCH = 2**22  # world steps in one iteration: about 5 GB of experience for three seats


def _whole(value: Any) -> Any:
    """Accept 1e9 for 1000000000, whether it comes as text or as a float."""
    if not isinstance(value, str | float):
        return value
    try:
        number = Decimal(value)
        if number.copy_abs() <= MAX_COUNT and number == int(number):
            return int(number)
    except InvalidOperation:
        pass
    raise ValueError(f"use a whole number up to {MAX_COUNT:.0e}, such as 5000 or 1e9")


Count = Annotated[int, Field(le=MAX_COUNT), BeforeValidator(_whole)]
STRICT = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class TrainConfig(BaseModel):
    """All that shapes what is learned. Make one with `TrainConfig.of`; the defaults are `small`."""

    model_config = STRICT

    algorithm: Literal["ippo", "mappo", "hypermarl", "pqn-vdn"]
    settings: Settings
    steps: Count = Field(
        ge=1,
        description="Length of the schedule in world steps, such as 1e9. Needed for a new run.",
    )
    preset: Literal["small", "large"] = Field(
        "small", description="small for CPUs, large for GPUs. The defaults shown are small's."
    )
    seed: Count = Field(0, ge=0, description="Seeds the weights, the worlds and the sampling.")

    view: Literal["near", "full"] = Field(
        "near", description="near: close tiles and the nearest of each kind. full: every tile too."
    )
    cell: Literal["min-gru", "gru"] = Field("min-gru", description="The memory: min-gru or gru.")
    width: Count = Field(64, ge=2, le=2048, description="Units in each layer.")
    per_role: bool = Field(False, description="ippo only: a network for each role.")

    worlds: Count = Field(512, ge=1, le=2**16, description="Worlds at once, over all runners.")
    horizon: Count = Field(16, ge=1, le=4096, description="Steps of each world in an iteration.")
    minibatches: Count = Field(8, ge=1, description="Gradient steps in an epoch.")
    epochs: Count = Field(1, ge=1, le=100, description="Passes over each iteration's experience.")
    learning_rate: float = Field(
        2e-3, gt=0, le=1, description="Adam's; falls linearly to 0. PQN's default is 0.003."
    )
    max_grad_norm: float = Field(1.0, gt=0, description="Gradients are scaled down to this norm.")
    gamma: float = Field(0.99, ge=0, le=1, description="Discount.")
    td_lambda: float = Field(
        0.8, ge=0, le=1, description="The lambda of GAE and of Q(lambda). PQN's default is 0.5."
    )

    clip: float = Field(0.2, gt=0, le=1, description="PPO: how far a probability ratio may move.")
    entropy: float = Field(0.03, ge=0, description="PPO: weight of the actions' entropy.")
    signal_entropy: float = Field(0.003, ge=0, description="PPO: weight of the signals' entropy.")
    value_weight: float = Field(0.5, ge=0, description="PPO: weight of the value loss.")
    exploration: float = Field(
        0.1, gt=0, le=1, description="PQN: share of the schedule over which epsilon falls from 1."
    )
    final_epsilon: float = Field(
        0.02, ge=0, le=1, description="PQN: epsilon after that, and in play."
    )

    @classmethod
    def of(cls, /, **values: Any) -> Self:
        """Return a recipe from its fields and the game's settings, given side by side."""
        game = {name: values.pop(name) for name in Settings.model_fields if name in values}
        refuse_unknown(values, RECIPE_NAMES)
        preset = LARGE if values.get("preset") == "large" else {}
        tuned = PQN if values.get("algorithm") == "pqn-vdn" and not preset else {}
        recipe = validated(cls, preset | tuned | values | {"settings": Settings.of(**game)})
        if recipe.per_role and recipe.algorithm != "ippo":
            raise UserError(f"per_role is for ippo, not {recipe.algorithm}: leave it out")
        if recipe.minibatches > recipe.worlds:
            raise UserError(
                f"{recipe.minibatches} minibatches need as many worlds, not {recipe.worlds}: "
                "lower minibatches or raise worlds"
            )
        if recipe.worlds * recipe.horizon > MAX_BATCH:
            raise UserError(f"worlds times horizon may be {MAX_BATCH:,} at most: lower one of them")
        return recipe

    def flat(self) -> dict[str, Any]:
        """Return the values that `of` turns into this recipe."""
        return self.model_dump(exclude={"settings"}) | self.settings.model_dump()

    def progress(self, steps: int) -> float:
        return min(steps / self.steps, 1)


LARGE: dict[str, Any] = {
    "view": "full",
    "cell": "gru",
    "width": 512,
    "worlds": 1024,
    "horizon": 64,
    "epochs": 4,
    "learning_rate": 2e-4,
    "entropy": 0.01,
}
PQN: dict[str, Any] = {"learning_rate": 3e-3, "td_lambda": 0.5}
NETWORK_FIELDS = ("algorithm", "preset", "view", "cell", "width", "per_role", "signals")


class Resources(BaseModel):
    """Where and how a run is carried out. Any of this may change when it resumes."""

    model_config = STRICT

    stop_at: Count | None = Field(None, ge=1, description="Pause the schedule at this step count.")
    address: str | None = Field(None, description="Join this Ray cluster (HOST:PORT or auto).")
    env_runners: Count = Field(0, ge=0, le=4096, description="Processes that play; 0 is this one.")
    learners: Count = Field(0, ge=0, le=256, description="Processes that learn; 0 is this one.")
    gpus_per_learner: float = Field(0, ge=0, le=1, description="1 to learn on GPUs.")
    threads: Count = Field(1, ge=1, le=256, description="Torch threads in each process.")
    checkpoint_seconds: float = Field(60, ge=0, description="Time between checkpoints.")
    evaluate_every: Count | None = Field(
        None,
        ge=1,
        description="World steps between evaluations. Default: a tenth of steps, 1e7 at most.",
    )
    evaluation_episodes: Count = Field(32, ge=1, le=4096, description="Episodes in each.")


RECIPE_NAMES = [name for name in TrainConfig.model_fields if name != "settings"] + [
    *Settings.model_fields
]
Model = TypeVar("Model", bound=BaseModel)


def plan(values: Mapping[str, Any]) -> tuple[TrainConfig, Resources]:
    """Validate a run's settings, each alone and all together."""
    refuse_unknown(values, [*RECIPE_NAMES, *Resources.model_fields])
    recipe = TrainConfig.of(**{name: values[name] for name in RECIPE_NAMES if name in values})
    resources = validated(Resources, {k: v for k, v in values.items() if k not in RECIPE_NAMES})
    needed = max(resources.env_runners, resources.learners * recipe.minibatches)
    if recipe.worlds < needed:
        raise UserError(
            f"{recipe.worlds} worlds are too few to share among the runners, or among the "
            f"learners' minibatches: raise worlds to {needed}"
        )
    return recipe, resources


def read_config(path: Path) -> dict[str, Any]:
    """Return the settings in a TOML file, whose keys are the flags' names."""
    table = read_toml(path)
    values = {name.replace("-", "_"): value for name, value in table.items()}
    if len(values) < len(table):
        raise UserError(f"{path} gives one setting twice, with - and with _: remove one")
    return values


def refuse_unknown(values: Mapping[str, Any], known: list[str]) -> None:
    for name in values:
        if name not in known:
            raise UserError(f"unknown setting {name!r}: {suggestion(name, known)}")


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    try:
        return model(**values)
    except ValidationError as error:
        fault = first_fault(error)
    name = fault.field
    if fault.kind == "missing":
        raise UserError(f"the setting {name} is missing: give it as a flag or in the config file")
    raise UserError(f"bad {name} {values[name]!r}: {fault.cause}")
