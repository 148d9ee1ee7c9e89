"""The settings that every environment, command and file shares, validated in one place."""

import numbers
import re
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import (
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from craftworld.errors import UserError, first_fault, short, suggestion
from craftworld.stored import Stored

RULES_VERSION = 1
PROTOCOL_SEEDS = tuple(range(2_000_000_000, 2_000_000_020))
SUITE_SEEDS = PROTOCOL_SEEDS[:10]  # the worlds of the drills and the missions
MAX_SEED = 2**63 - 1
MAX_AGENTS = 8
MAX_STEPS = 65_535
MAX_SIGNALS = 64
MAX_DELAY = 31
MAX_RANGE = 96
MAX_MESSAGE = 400
MAX_LABEL = 80  # characters of a team's name in tables
MAX_DRILL_LEVEL = 9
DEFAULT_DRILL_LEVEL = 5
DRILL_AGENTS = 3
DRILL_NAMES = (  # of the rows in rules/drills.py, which imports this module
    *("great_tree", "boulder", "well", "hoist", "shelter", "forge"),
    *("swap", "rescue", "brute", "rune_lock", "causeway", "warden"),
)
MISSION_AGENTS = {"trio": 3, "sextet": 6}  # likewise, of those in rules/missions.py
MISSION_NAMES = tuple(MISSION_AGENTS)
DIFFICULTIES = {"none": 0.0, "easy": 0.3, "medium": 0.6, "hard": 0.9}
SHUFFLED = "shuffled"  # the runner sends what another world's team sent, on a full channel
PER_MILLE = 1000  # the engine holds chances as whole thousandths


class Channel(NamedTuple):
    """A communication setting, parsed."""

    mode: str  # full, none, scrambled, noise, shuffled, delay, drop or range
    amount: int = 0  # steps of delay, thousandths dropped, or tiles of range

    @classmethod
    def parse(cls, text: str) -> Self:
        """Return the setting that `text` spells, such as "delay:3", or raise a ValueError."""
        mode, _, amount = text.partition(":")
        if text in ("full", "none", "scrambled", "noise", SHUFFLED):
            return cls(text)
        if mode in ("delay", "range"):
            most = MAX_DELAY if mode == "delay" else MAX_RANGE
            if not re.fullmatch(r"[0-9]{1,3}", amount) or int(amount) > most:
                raise ValueError(f"{mode}:N needs a whole number from 0 to {most}")
            return cls(mode, int(amount))
        if mode == "drop":
            return cls(mode, _thousandths(amount, "drop:P needs"))
        raise ValueError("use full, none, scrambled, noise, shuffled, delay:N, drop:P or range:N")

    def __str__(self) -> str:
        if self.mode == "drop":
            return f"drop:{self.amount / PER_MILLE:g}"
        return f"{self.mode}:{self.amount}" if self.mode in ("delay", "range") else self.mode


class Settings(Stored):
    """All that shapes an episode besides its seed and actions. Make one with `Settings.of`.

    Values are stored in one spelling (0.9 becomes "hard"), so equal settings compare equal.
    Every dump is in one canonical form, which hashes, journal keys and files depend on: a field
    that came after release 1.0 appears only when it is not at its default. Add new fields last,
    and to `later_fields`.

    Unless they are given, a drill or a mission is on `hard`, and a mission sets `num_agents`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)
    later_fields: ClassVar = ("drill", "drill_level", "mission")

    rules: Literal[1] = 1
    difficulty: str | float = "medium"
    num_agents: int = Field(3, ge=1, le=MAX_AGENTS)
    max_steps: int = Field(10_000, ge=1, le=MAX_STEPS)
    communication: str = "full"
    signals: int = Field(16, ge=0, le=MAX_SIGNALS)
    shared_reward: bool = False
    drill: str | None = None
    drill_level: int = Field(DEFAULT_DRILL_LEVEL, ge=0, le=MAX_DRILL_LEVEL)
    mission: str | None = None

    @classmethod
    def of(cls, /, **values: Any) -> Self:
        """Return validated settings, or raise a UserError that names the first bad one."""
        try:
            return cls(**values)
        except ValidationError as error:
            fault = first_fault(error)
        name = fault.field
        if fault.kind == "extra_forbidden":
            raise UserError(f"unknown setting {name!r}: {suggestion(name, cls.model_fields)}")
        raise UserError(f"bad {name} {short(values[name])}: {fault.cause}")

    @property
    def alpha(self) -> float:
        """How tight coordination must be, from 0 to 1."""
        return (
            DIFFICULTIES[self.difficulty] if isinstance(self.difficulty, str) else self.difficulty
        )

    @property
    def task(self) -> str | None:
        """The name of its drill or its mission, or None in the ordinary game."""
        return self.drill or self.mission

    @property
    def channel(self) -> Channel:
        """The `communication` setting, parsed."""
        return Channel.parse(self.communication)

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        drill, mission = given.get("drill"), given.get("mission")
        implied: dict[str, Any] = (
            {} if drill is None and mission is None else {"difficulty": "hard"}
        )
        if drill is None and isinstance(mission, str) and mission in MISSION_AGENTS:
            implied["num_agents"] = MISSION_AGENTS[mission]
        return implied | given

    @field_validator("rules", "num_agents", "max_steps", "signals", "drill_level", mode="before")
    @classmethod
    def _accept_numpy_integers(cls, value: Any) -> int:
        if not is_integer(value):
            raise ValueError("it should be a whole number")
        return int(value)

    @field_validator("difficulty", mode="before")
    @classmethod
    def _name_difficulty(cls, value: Any) -> str | float:
        if isinstance(value, str) and value in DIFFICULTIES:
            return value
        alpha = _thousandths(value, f"use {', '.join(DIFFICULTIES)} or") / PER_MILLE
        return next((name for name, level in DIFFICULTIES.items() if level == alpha), alpha)

    @field_validator("communication")
    @classmethod
    def _respell_communication(cls, value: str) -> str:
        return str(Channel.parse(value))

    @field_validator("drill")
    @classmethod
    def _know_drill(cls, name: str | None, earlier: ValidationInfo) -> str | None:
        if name is None:
            return None
        if name not in DRILL_NAMES:
            raise ValueError(suggestion(name, DRILL_NAMES))
        if earlier.data.get("num_agents", DRILL_AGENTS) != DRILL_AGENTS:
            raise ValueError(f"drills are for {DRILL_AGENTS} agents, so leave num_agents out")
        return str(name)

    @field_validator("drill_level")
    @classmethod
    def _require_drill(cls, level: int, earlier: ValidationInfo) -> int:
        if level != DEFAULT_DRILL_LEVEL and earlier.data.get("drill") is None:
            raise ValueError("only a drill has a level, so name a drill too")
        return level

    @field_validator("mission")
    @classmethod
    def _know_mission(cls, name: str | None, earlier: ValidationInfo) -> str | None:
        if name is None:
            return None
        if name not in MISSION_NAMES:
            raise ValueError(suggestion(name, MISSION_NAMES))
        if earlier.data.get("drill") is not None:
            raise ValueError("an episode is a drill or a mission, so leave one of them out")
        if earlier.data.get("num_agents", agents := MISSION_AGENTS[name]) != agents:
            raise ValueError(
                f"it is for {agents} agents, so leave num_agents out or make it {agents}"
            )
        return str(name)


def refuse_shuffled(settings: Settings) -> None:
    """Refuse `settings` whose channel needs another world's episode, where there is none."""
    if settings.communication == SHUFFLED:
        raise UserError(
            "shuffled takes its signals from a run with full communication, so it is only a "
            "condition: use --conditions shuffled"
        )


def is_integer(value: object) -> bool:
    """Return whether `value` is a Python or numpy integer, and no bool."""
    # The first test is much the quicker, and every step makes it.
    return type(value) is int or (
        isinstance(value, numbers.Integral) and not isinstance(value, bool)
    )


def checked_seed(seed: Any, count: int = 1) -> int:
    """Return `seed` as an int, if it and the `count - 1` after it all name worlds."""
    if not is_integer(seed) or not 0 <= int(seed) <= MAX_SEED - count + 1:
        raise UserError(
            f"bad seed {short(seed)}: use a whole number from 0 to {MAX_SEED - count + 1}"
        )
    return int(seed)


def _thousandths(value: Any, remedy: str) -> int:
    try:
        scaled = float(str(value)) * PER_MILLE
    except ValueError:
        scaled = -1
    if not 0 <= scaled <= PER_MILLE or abs(scaled - round(scaled)) > 1e-6:
        raise ValueError(f"{remedy} a number from 0 to 1 with at most three decimals")
    return round(scaled)
