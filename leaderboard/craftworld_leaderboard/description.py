"""What an entry says about itself, and the TOML file that people write it in."""

import datetime
import unicodedata
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, ValidationError, field_validator

from craftworld.documents import Part
from craftworld.errors import UserError, first_fault, short, suggestion
from craftworld.replay.record import MAX_COUNT
from craftworld.toml_files import read_toml

_DIRECTION_OVERRIDES = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def _clean_text(value: Any) -> Any:
    """Spell accents one way, and refuse characters that could garble a table."""
    if not isinstance(value, str):
        return value
    for char in value:
        control = unicodedata.category(char) in ("Cc", "Cs") and char not in "\t\r\n"
        if control or char in _DIRECTION_OVERRIDES:
            raise ValueError(f"it holds the unprintable character {char!a}")
    lines = unicodedata.normalize("NFC", value).strip().splitlines()
    return "\n".join(line.rstrip() for line in lines)


def _clean_line(value: Any) -> Any:
    return " ".join(_clean_text(value).split()) if isinstance(value, str) else value


Line = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_clean_line)]
Text = Annotated[str, Field(max_length=2000), BeforeValidator(_clean_text)]


class Description(Part):
    """What an entry says about itself. None of it can be verified, and none changes a score."""

    later_fields: ClassVar = ("date", "starts_from", "commands", "compute")

    name: Annotated[str, Field(min_length=1, max_length=80), BeforeValidator(_clean_line)]
    authors: list[Line] = Field([], max_length=30)
    links: list[Line] = Field([], max_length=10)
    method: Text = ""
    model: Line | None = None
    training_steps: int | None = Field(None, ge=0, le=MAX_COUNT)
    track: Literal["llm", "marl", "scripted"] | None = None  # needed only for one's own agent
    nonstandard: list[Line] = Field([], max_length=10)  # reasons to list the entry apart
    date: datetime.date | None = None  # when it was submitted
    starts_from: Line | None = None  # the weights that its training began with, if not random ones
    commands: Text = ""  # that repeat it, one on each line
    compute: Line | None = None  # the hardware and time that it took

    @field_validator("authors", "links", "nonstandard", mode="before")
    @classmethod
    def _accept_one(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("track", mode="before")
    @classmethod
    def _accept_capitals(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value


def describe(
    path: Path | None, name: str | None = None, earlier: Description | None = None
) -> Description:
    """Return the description in the TOML file at `path`, or without one the `earlier` one.

    `name` replaces that of either.
    """
    values = _read_values(path) if path else earlier.to_json() if earlier else {}
    if name is not None:
        values["name"] = name
    if "name" not in values:
        raise UserError("the entry needs a name: give --name")
    try:
        return Description(**values)
    except ValidationError as error:
        raise UserError(f"the description has a {first_fault(error)}") from None


def _read_values(path: Path) -> dict[str, Any]:
    values = read_toml(path)
    for key in values:
        if key not in Description.model_fields:
            remedy = suggestion(key.lower(), Description.model_fields)
            raise UserError(f"{path} has the unknown key {short(key)}: {remedy}")
    return {key: value for key, value in values.items() if value != ""}
