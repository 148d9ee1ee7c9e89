"""The options of LLM teams, validated in one place."""

import json
import math
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import (
    Field,
    JsonValue,
    field_validator,
)

from craftworld.errors import UserError, short, suggestion
from craftworld.text.style import Options, PromptStyle

CACHE_WRITE_RATE = 1.25  # of the input price, at OpenAI and Anthropic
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
    cache_write: float

    def of(self, read: int, written: int, cached: int = 0, cache_writes: int = 0) -> float:
        """Return the dollars for a call's tokens. The last two counts are parts of those `read`."""
        prompt = (read - cached - cache_writes) * self.input + cached * self.cached
        return (prompt + cache_writes * self.cache_write + written * self.output) / 1e6


class Sampling(Options):
    """Where a model's calls go, what is sent with them, and what they cost."""

    api_base: str | None = None
    api_key_env: str | None = None
    price: Price | None = None
    temperature: Annotated[float, Field(ge=0)] | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    reasoning_effort: str | None = None
    param: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def parameters(self) -> dict[str, Any]:
        """All that the user asked to be sent with each call, by litellm's names."""
        named = self.model_dump(
            include={"temperature", "max_tokens", "reasoning_effort"}, exclude_none=True
        )
        return dict(sorted({**self.param, **named}.items()))

    @field_validator("param", mode="before")
    @classmethod
    def _read_pairs(cls, given: Any) -> Any:
        if isinstance(given, str | list | tuple):
            given = dict(_pair(text) for text in ([given] if isinstance(given, str) else given))
        if isinstance(given, dict) and given.keys() - set(PARAMETERS):
            raise ValueError(f"its name should be one of {', '.join(PARAMETERS)}")
        return given

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():
            raise ValueError("give the name of a variable that holds the key, and not the key")
        return name

    @field_validator("price", mode="before")
    @classmethod
    def _read_price(cls, given: Any) -> Any:
        if given is None:
            return None
        try:
            figures = [float(it) for it in (given.split(",") if isinstance(given, str) else given)]
        except (TypeError, ValueError):
            figures = []
        if len(figures) not in (2, 3, 4) or not all(0 <= it < math.inf for it in figures):
            raise ValueError("write IN,OUT[,CACHED[,WRITE]], in dollars for a million tokens")
        usual = [*figures[:2], figures[0], CACHE_WRITE_RATE * figures[0]]
        return (*figures, *usual[len(figures) :])


class Limits(Options):
    """How fast and how far a run may go. Changing these leaves its results alone."""

    concurrency: int = Field(24, ge=1, le=1024)
    max_cost: Annotated[float, Field(ge=0)] | None = None
    max_tokens_total: Annotated[int, Field(ge=0)] | None = None
    timeout: float = Field(600, gt=0)
    retries: int = Field(8, ge=0, le=1000)
    retry_wait: float = Field(1, ge=0)
    min_parse_rate: float = Field(0.1, ge=0, le=1)
    mixed_models: bool = False
    no_context_check: bool = False


def options_for(model: str, options: Mapping[str, Any], team: Mapping[str, str]) -> dict[str, Any]:
    """Return the `options` of one `model`, with those that `for_model` gives it in place.

    `model` is as typed. `team` has each model of the command as typed, and its name without a URL.
    """
    merged = dict(options)
    for named, own in _by_model(options.get("for_model") or {}).items():
        if named not in {*team, *team.values()}:
            remedy = suggestion(named, dict.fromkeys(team.values()))
            raise UserError(f"--for-model names a model that is not in the team: {remedy}")
        for name, value in own.items() if named in (model, team[model]) else ():
            if name in PARAMETERS and name not in Sampling.model_fields:
                merged["param"] = Sampling.read(merged).param | {name: value}
            elif name in Sampling.model_fields or name in PromptStyle.model_fields:
                merged[name] = value
            else:
                known = [*Sampling.model_fields, *PromptStyle.model_fields, *PARAMETERS]
                raise UserError(f"--for-model cannot set {short(name)}: {suggestion(name, known)}")
    return merged


def _by_model(given: Any) -> Mapping[str, Mapping[str, Any]]:
    """Read `MODEL:NAME=VALUE` texts. From Python it may already be a dict of dicts."""
    if isinstance(given, Mapping):
        return {model.removeprefix("llm:"): own for model, own in given.items()}
    by_model: dict[str, dict[str, Any]] = {}
    for text in [given] if isinstance(given, str) else given:
        target, equals, value = text.partition("=")
        model, colon, name = target.removeprefix("llm:").rpartition(":")
        if not (equals and colon):
            raise UserError("bad --for-model: write it as MODEL:NAME=VALUE")
        name = name.replace("-", "_").lstrip("_")
        try:
            read = _pair(f"{name}={value}")[1] if name in PARAMETERS else value
        except ValueError as error:
            raise UserError(f"bad --for-model for {name}: {error}") from None
        by_model.setdefault(model, {})[name] = read
    return by_model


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
