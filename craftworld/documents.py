"""JSON documents that carry a format and a rules version: reading and comparing them."""

import math
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import from_json

from craftworld.errors import UserError, first_fault, short
from craftworld.settings import RULES_VERSION
from craftworld.stored import Stored

FORMAT = 1
Model = TypeVar("Model", bound=BaseModel)


class Damaged(UserError):
    """A file of ours that is cut off, corrupt, past a limit or at odds with itself."""


class Part(Stored):
    """A piece of a stored document."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def to_json(self) -> dict[str, Any]:
        """Return the part as JSON values, as it is stored."""
        return self.model_dump(mode="json")


class Document(Part):
    """The whole of a stored JSON file, which names its versions."""

    format: int = FORMAT
    rules: int = RULES_VERSION


def parse_document(model: type[Model], content: bytes, name: object) -> Model:
    """Return the document in `content`, or refuse in one line that starts with `name`."""
    try:
        value = from_json(content.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        raise Damaged(f"{name} is not valid JSON: {error}") from None
    if isinstance(value, dict) and issubclass(model, Document):
        for key, known in (("format", FORMAT), ("rules", RULES_VERSION)):
            if key not in value:
                raise Damaged(f"{name} names no {key} version")
            if value[key] != known:
                raise UserError(
                    f"{name} has {key} version {short(value[key])}, and this craftworld knows "
                    f"only version {known}: upgrade craftworld"
                )
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise Damaged(f"{name}: {first_fault(error)}") from None


def first_difference(found: Any, wanted: Any, place: str = "") -> str | None:
    """Compare JSON values, and say where they first differ: `scores.base is 9, not 3`."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        for key in {**wanted, **found}:
            inner = f"{place}.{key}".lstrip(".")
            if difference := first_difference(found.get(key), wanted.get(key), inner):
                return difference
        return None
    if isinstance(found, list) and isinstance(wanted, list):
        for index, pair in enumerate(zip(found, wanted, strict=False)):
            if difference := first_difference(pair[0], pair[1], f"{place}[{index}]"):
                return difference
        if len(found) != len(wanted):
            return f"{place} has {len(found)} items, not {len(wanted)}"
        return None
    if isinstance(found, float) and isinstance(wanted, float):
        # Sums and quantiles may round differently on another processor, or in another scipy.
        same = math.isclose(found, wanted, rel_tol=1e-9, abs_tol=1e-9)
    else:
        same = found == wanted
    return None if same else f"{place} is {short(found)}, not {short(wanted)}"
