"""A training run's settings. This module loads neither torch nor Ray."""

from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidationError,
    model_serializer,
)

from craftworld.errors import UserError, first_fault, short, suggestion
from craftworld.rules.drills import DRILL, DRILLS
from craftworld.settings import MAX_DRILL_LEVEL, Settings
from craftworld.stored import Stored

MAX_COUNT = 2**53  # TensorBoard, JSON readers and the schedule all hold counts as doubles
MAX_BATCH = 2**22  # world steps in one iteration: about 5 GB of experience for three seats
MAX_DRILLS = 256  # names in `drills`, repeats included
DRILL_HAS_TASK = [drill.task != "none" for drill in DRILLS]  # or is about teammates alone
BONUSES = (  # the settings that change the ordinary game's rewards
    *("team_bonus", "task_bonus", "pack_bonus", "closeness_bonus", "tour_bonus", "post_bonus"),
    *("repeat_penalty", "crew_bonus"),
)
# The settings that help a policy to learn in ways that the game itself does not
AIDS = (
    "drill",
    "drills",
    "adaptive_levels",
    "shaping",
    "wrong_answer_penalty",
    "speaker_loss",
    "listener_loss",
    "rally_share",
    "disguise_share",
    *BONUSES,
)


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


def _drill_names(value: Any) -> Any:
    """Check the drills' names, and join them with commas if they come as a list."""
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise ValueError("use all, or drills' names with commas between them")
    names = [name.strip() for name in names if name.strip()]
    if len(names) > MAX_DRILLS:
        raise ValueError(f"name at most {MAX_DRILLS}")
    for name in names:
        if name != "all" and name not in DRILL:
            raise ValueError(suggestion(name, [*DRILL, "all"]))
    return ",".join(names)


Count = Annotated[int, Field(le=MAX_COUNT), BeforeValidator(_whole)]
STRICT = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class RunSettings(BaseModel):
    """What is trained, on which game, and for how long."""

    algorithm: Literal["ippo", "mappo", "hypermarl", "pqn-vdn"]
    settings: Settings
    steps: Count = Field(
        ge=1,
        description="Length of the schedule in world steps, such as 1e9. Needed for a new run.",
    )
    preset: Literal["small", "large"] = Field(
        "small", description="small for CPUs, large for GPUs. The defaults shown are small's."
    )
    seed: Count = Field(
        0,
        ge=0,
        description="Seeds the weights, the worlds and the sampling. 0,1,2 trains three runs.",
    )


class NetworkSettings(BaseModel):
    """The network and its inputs. A run that starts `--from` another cannot change them."""

    view: Literal["near", "full"] = Field(
        "near", description="near: close tiles and the nearest of each kind. full: every tile too."
    )
    cell: Literal["min-gru", "gru"] = Field("min-gru", description="The memory: min-gru or gru.")
    width: Count = Field(64, ge=2, le=2048, description="Units in each layer.")
    per_role: bool = Field(False, description="ippo only: a network for each role.")
    features: Literal["basic", "rich", "notes", "mission"] = Field(
        "basic",
        description="rich adds position, exact offsets and the nearest task's two ends. "
        "notes also adds the way to things seen earlier, and mission what is left to do.",
    )
    layer_norm: bool = Field(
        False, description="PPO: normalise the trunk's layers, which keeps a long run steady."
    )
    network: str = Field(
        "", pattern=r"^\w{0,64}$", description="A network of your own, as FILE.py:CLASS."
    )  # a stored config holds only the class's name
    network_settings: dict[str, bool | int | float | str] = Field({}, max_length=64)
    warm_start: str = Field(
        "",
        pattern=r"^[\w-]{0,64}$",
        description="Begin with the weights of this shipped policy, in the layers that it has.",
    )


class OptimiserSettings(BaseModel):
    """How experience is gathered, and how it becomes gradient steps."""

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
    final_entropy: float | None = Field(
        None, ge=0, description="PPO: the entropy's weight moves to this over the schedule."
    )


class AidSettings(BaseModel):
    """The aids, and what tunes them. All are off by default."""

    drills: Annotated[str, BeforeValidator(_drill_names)] = Field(
        "", description="Drills to mix in: all, or NAME,NAME. A repeated name gets more worlds."
    )
    drill_share: float = Field(
        0.5, ge=0, le=1, description="The share of worlds that play --drills in the end."
    )
    drills_first: Count = Field(
        0,
        ge=0,
        description="Steps for which every world plays --drills. "
        "Their share then falls to --drill-share over as many again.",
    )
    adaptive_levels: bool = Field(
        False, description="Start each drill at level 0, and move its level with its success."
    )
    top_level: Count | None = Field(
        None,
        ge=0,
        le=MAX_DRILL_LEVEL,
        description="The highest level to train on. Default: --drill-level, which is scored.",
    )
    drill_reward: float = Field(1.0, gt=0, le=100, description="The reward for winning a drill.")
    shaping: float = Field(
        0.0, ge=0, le=100, description="In drills, the team's reward for all of its progress."
    )
    wrong_answer_penalty: float = Field(
        0.0, ge=0, le=100, description="In drills, what a wrong rune or lane costs its agent."
    )
    speaker_loss: float = Field(
        0.0, ge=0, description="PPO: weight of making an agent's signal depend on its secret."
    )
    listener_loss: float = Field(
        0.0, ge=0, description="PPO: weight of predicting a teammate's last secret."
    )
    rally_share: float = Field(
        0.0, ge=0, le=1, description="The share of ordinary worlds whose teams are moved to tasks."
    )
    disguise_share: float = Field(
        0.0, ge=0, le=1, description="The share of drills that borrow an ordinary world's looks."
    )
    repeat_penalty: float = Field(
        0.0,
        ge=0,
        le=1,
        description="The share withheld of an agent's reward for what the team has earned before.",
    )
    team_bonus: float = Field(
        0.0, ge=0, le=100, description="Every agent's bonus for each point that the team earns."
    )
    task_bonus: float = Field(
        0.0, ge=0, le=100, description="The team's bonus for a task; progress pays shares of it."
    )
    pack_bonus: float = Field(
        0.0, ge=0, le=100, description="The bonus for gaining a wood or a stone; spending costs it."
    )
    closeness_bonus: float = Field(
        0.0, ge=0, le=100, description="The bonus for each step spent close to the teammates."
    )
    post_bonus: float = Field(
        0.0, ge=0, le=100, description="The bonus for taking up a post at a task; leaving costs it."
    )
    tour_bonus: float = Field(
        0.0, ge=0, le=100, description="The bonus for visiting a plot, once in 600 steps at most."
    )
    crew_bonus: float = Field(
        0.0, ge=0, le=100, description="A task's bonus for its crew: seats 0 to 2, or 3 to 5."
    )


# The flat order of flags and files. Later settings stand where they were first written.
_LATER = (
    *("final_entropy", "features", *AidSettings.model_fields, "layer_norm"),
    *("network", "network_settings", "warm_start"),
)
_FIRST = RunSettings.model_fields | NetworkSettings.model_fields | OptimiserSettings.model_fields
FIELDS = (*(name for name in _FIRST if name not in _LATER), *_LATER)


class TrainConfig(Stored, AidSettings, OptimiserSettings, NetworkSettings, RunSettings):
    """All that shapes what is learned. Make one with `TrainConfig.of`; the defaults are `small`.

    Stored files and `with_recipe` call these settings the run's recipe.
    """

    model_config = STRICT
    later_fields: ClassVar = _LATER

    @classmethod
    def of(cls, /, **values: Any) -> Self:
        """Return a checked config. `values` holds its fields and the game's, side by side."""
        game = {name: values.pop(name) for name in Settings.model_fields if name in values}
        refuse_unknown(values, CONFIG_NAMES)
        preset = LARGE if values.get("preset") == "large" else {}
        tuned = PQN if values.get("algorithm") == "pqn-vdn" and not preset else {}
        config = validated(cls, preset | tuned | values | {"settings": Settings.of(**game)})
        if config.per_role and config.algorithm != "ippo":
            raise UserError(f"per_role is for ippo, not {config.algorithm}: leave it out")
        if config.minibatches > config.worlds:
            raise UserError(
                f"{config.minibatches} minibatches need as many worlds, not {config.worlds}: "
                "lower minibatches or raise worlds"
            )
        if config.worlds * config.horizon > MAX_BATCH:
            raise UserError(f"worlds times horizon may be {MAX_BATCH:,} at most: lower one of them")
        config._check_aids()
        return config

    def flat(self) -> dict[str, Any]:
        """Return the values that `of` turns into this config, as files and results hold them."""
        return self.model_dump(exclude={"settings"}) | self.settings.model_dump()

    def every_setting(self) -> dict[str, Any]:
        """Return `flat`, and also the settings that it leaves out for being unused."""
        own = {name: getattr(self, name) for name in FIELDS if name != "settings"}
        return own | dict(self.settings)

    def aids(self) -> list[str]:
        """Return the names of the AIDS that this config uses."""
        values = self.every_setting()
        return [name for name in AIDS if values[name]]

    def unaided(self, **game: Any) -> Self:
        """Return it with no aids, and with these settings of the `game` changed."""
        off = {name: field.default for name, field in AidSettings.model_fields.items()}
        return self.model_copy(update=off | {"settings": self.settings.model_copy(update=game)})

    def drill_names(self) -> list[str]:
        """Return the drills to train on. One that is listed twice gets twice the worlds."""
        listed = (self.settings.drill or self.drills).split(",")
        return [name for it in listed if it for name in (DRILL if it == "all" else [it])]

    def highest_level(self) -> int:
        """Return the highest level at which drills are trained."""
        return self.settings.drill_level if self.top_level is None else self.top_level

    def rallied_worlds(self) -> int:
        """Return how many worlds have rallies, once the drills' share has settled."""
        return round(self.rally_share * (1 - self.drill_share * bool(self.drills)) * self.worlds)

    def progress(self, steps: int) -> float:
        """Return how far `steps` world steps are through the schedule, from 0 to 1."""
        return min(steps / self.steps, 1)

    @model_serializer(mode="wrap")
    def _canonical(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        values = super()._canonical(dump)
        return {name: values[name] for name in FIELDS if name in values}

    def _check_aids(self) -> None:
        """Refuse settings that clash, or that would silently do nothing."""
        game = self.settings
        if self.drills and game.drill:
            raise UserError("drill trains on one drill, and drills on a mix: leave one out")
        if self.drills:
            Settings.of(num_agents=game.num_agents, drill=self.drill_names()[0])
        if self.repeat_penalty and game.shared_reward:
            raise UserError("repeat_penalty needs each agent's own reward: drop shared_reward")
        needs = [
            (self.drills, "drills", ("drill_share", "drills_first", "disguise_share")),
            (
                not game.drill and not (self.drills and self.drill_share == 1),
                "ordinary worlds",
                ("disguise_share", "rally_share", *BONUSES),
            ),
            (
                self.drill_names(),
                "drill or drills",
                ("adaptive_levels", "top_level", "drill_reward", "shaping", "wrong_answer_penalty"),
            ),
            (
                self.algorithm != "pqn-vdn",
                "a PPO algorithm",
                ("final_entropy", "speaker_loss", "listener_loss", "layer_norm"),
            ),
            (self.drill_share, "a drill_share above 0", ("disguise_share",)),
            (self.drill_share or self.drills_first, "drill_share or drills_first", ("drills",)),
            (
                any(DRILL_HAS_TASK[DRILL[name]] for name in self.drill_names()),
                "a drill that has a task",
                ("disguise_share",),
            ),
            (
                game.num_agents > 1,
                "teammates",
                ("closeness_bonus", "post_bonus", "task_bonus", "crew_bonus"),
            ),
            (not game.mission, "the ordinary game", ("rally_share", "repeat_penalty")),
            (self.network, "network", ("network_settings",)),
            (not self.network, "craftworld's own network", ("per_role",)),
            (self.rallied_worlds(), "more worlds", ("rally_share",)),
            (game.signals > 1, "at least 2 signals", ("speaker_loss", "listener_loss")),
        ]
        for is_met, need, names in needs:
            for name in names:
                if not is_met and getattr(self, name) != type(self).model_fields[name].default:
                    raise UserError(f"{name} does nothing without {need}: leave it out")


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
CONFIG_NAMES = [name for name in (*FIELDS, *Settings.model_fields) if name != "settings"]
Model = TypeVar("Model", bound=BaseModel)


def refuse_unknown(values: Mapping[str, Any], known: list[str]) -> None:
    """Raise for the first key of `values` that is not among the `known` settings."""
    for name in values:
        if name not in known:
            raise UserError(f"unknown setting {name!r}: {suggestion(name, known)}")


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """Return `model(**values)`, or raise a UserError that names the first bad value."""
    try:
        return model(**values)
    except ValidationError as error:
        fault = first_fault(error)
    name = fault.field
    if fault.kind == "missing":
        raise UserError(f"the setting {name} is missing: give it as a flag or in the config file")
    raise UserError(f"bad {name} {short(values[name])}: {fault.cause}")
