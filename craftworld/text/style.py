"""The options of a prompt."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from craftworld.errors import UserError, first_fault

MAX_HISTORY = 64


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
    history: int = Field(default=8, ge=0, le=MAX_HISTORY)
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
