"""metrics.jsonl: the figures that TensorBoard gets, as one JSON object on each line."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from craftworld.errors import UserError

METRICS_FILE = "metrics.jsonl"


class MetricsFile:
    """Appends to the file at `path`. Every line names the run's training `seed` and its `aids`.

    Lines past `kept_steps` are dropped first, as is a last line that a kill cut short.
    """

    def __init__(self, path: Path, kept_steps: int, seed: int, aids: list[str]) -> None:
        self.path, self.run = path, {"seed": seed, "aids": aids}
        if path.exists():
            with self._opened("r+b") as file:
                read = kept = 0
                for line in file:
                    read += len(line)
                    if line.endswith(b"\n") and _steps_of(line) <= kept_steps:
                        kept = read
                file.truncate(kept)

    def append(self, steps: int, figures: Mapping[str, float]) -> None:
        """Add a line of `figures` measured after `steps` world steps, to six significant digits."""
        short = {name: float(f"{it:.6g}") for name, it in figures.items() if math.isfinite(it)}
        with self._opened("ab") as file:
            file.write(json.dumps({"steps": steps, **self.run, **short}).encode() + b"\n")

    @contextmanager
    def _opened(self, mode: str) -> Iterator[BinaryIO]:
        try:
            with self.path.open(mode) as file:
                yield file  # type: ignore[misc]
        except OSError as error:
            raise UserError(f"cannot write {self.path}: {error.strerror}") from None


def _steps_of(line: bytes) -> float:
    try:
        return float(json.loads(line)["steps"])
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return math.inf
