"""The options of LLM teams, validated in one place."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from craftworld.errors import UserError, first_fault

MAX_HISTORY = 64
ABLATIONS: dict[str, dict[str, Any]] = {
    "messages": {"no_messages": True},
    "scratchpad": {"no_scratchpad": True},
    "reasoning": {"no_reasoning": True},
    "history": {"history": 0},
}
# What litellm may pass on. Its other arguments would carry keys, stream, or drop things silently.
PARAMETERS = (
    "extra_body",
    "frequency_penalty",
    "max_completion_tokens",
    "max_tokens",
    "min_p",
    "presence_penalty",
    "reasoning_effort",
    "repetition_penalty",
    "seed",
    "service_tier",
    "stop",
    "temperature",
    "thinking",
    "top_k",
    "top_p",
    "verbosity",
)


class Price(NamedTuple):
    """US dollars for a million tokens of each kind."""

    input: float
    output: float
    cached: float

    def of(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float:
        """Return the dollars for a call. Its `cached_tokens` are a part of its `input_tokens`."""
        read = (input_tokens - cached_tokens) * self.input + cached_tokens * self.cached
        return (read + output_tokens * self.output) / 1e6


class Options(BaseModel):
    """A group of options, named as their flags are."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @classmethod
    def read(cls, options: Mapping[str, Any]) -> Self:
        """Pick this class's options out of `options`, or name the first bad one."""
        try:
            return cls(**options)
        except ValidationError as error:
            fault = first_fault(error)
        raise UserError(f"bad --{fault.field.replace('_', '-')}: {fault.cause}")


class PromptStyle(Options):
    """What an agent is shown and asked for. Changing any of it changes the results."""

    prompt_level: Literal["goals", "rules", "coordination"] = "coordination"
    prompt_file: Path | None = None
    history: int = Field(8, ge=0, le=MAX_HISTORY)
    no_messages: bool = False
    no_scratchpad: bool = False
    no_reasoning: bool = False
    structured: bool = False
    macros: bool = False
    agent: str | None = None

    def departures(self) -> list[str]:
        """Name each way in which this is not the standard harness. Paths stay private."""
        changed = self.model_dump(exclude_defaults=True)
        return [
            name.replace("_", " ") + (f" {value}" if name in ("history", "prompt_level") else "")
            for name, value in changed.items()
        ]

    @field_validator("agent")
    @classmethod
    def _stands_alone(cls, agent: str | None, info: ValidationInfo) -> str | None:
        if agent and any(value != cls.model_fields[it].default for it, value in info.data.items()):
            raise ValueError("it writes its own prompts, so leave out the other prompt options")
        return agent


class Sampling(Options):
    """Where calls go, and what is sent with them."""

    api_base: str | None = None
    temperature: Annotated[float, Field(ge=0)] | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    reasoning_effort: str | None = None
    param: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def parameters(self) -> dict[str, Any]:
        """All that the user asked to be sent with each call, by litellm's names."""
        named = self.model_dump(exclude={"api_base", "param"}, exclude_none=True)
        return dict(sorted({**self.param, **named}.items()))

    @field_validator("param", mode="before")
    @classmethod
    def _read_pairs(cls, given: Any) -> Any:
        if isinstance(given, str | list | tuple):
            given = dict(_pair(text) for text in ([given] if isinstance(given, str) else given))
        if isinstance(given, dict) and given.keys() - set(PARAMETERS):
            raise ValueError(f"its name should be one of {', '.join(PARAMETERS)}")
        return given


class Limits(Options):
    """How fast and how far a run may go. Changing these leaves its results alone."""

    concurrency: int = Field(24, ge=1, le=1024)
    max_cost: Annotated[float, Field(ge=0)] | None = None
    max_tokens_total: Annotated[int, Field(ge=0)] | None = None
    timeout: float = Field(600, gt=0)
    retries: int = Field(8, ge=0, le=1000)
    retry_wait: float = Field(1, ge=0)
    min_parse_rate: float = Field(0.1, ge=0, le=1)
    price: Price | None = None

    @field_validator("price", mode="before")
    @classmethod
    def _read_price(cls, given: Any) -> Any:
        if given is None:
            return None
        try:
            figures = [float(it) for it in (given.split(",") if isinstance(given, str) else given)]
        except (TypeError, ValueError):
            figures = []
        if len(figures) not in (2, 3) or not all(0 <= it < math.inf for it in figures):
            raise ValueError("write IN,OUT or IN,OUT,CACHED, in dollars for a million tokens")
        return (*figures, figures[0])[:3]


def _pair(text: str) -> tuple[str, Any]:
    name, equals, value = str(text).partition("=")
    if not equals:
        raise ValueError("write it as NAME=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        if value.lstrip().startswith(("{", "[")):
            raise ValueError("its value is not valid JSON") from None
        return name, value
