"""Keeps what a user's agent does by mistake from spoiling a run."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from craftworld.errors import UserError, short
from craftworld.files import KB
from craftworld.printable import escaped
from craftworld.replay.record import MAX_COUNT, Statistics

MAX_STATISTICS_BYTES = 40 * KB  # for one seat, so that eight fit in a replay's header

# The statistics that tables show as counts. With "cost", they cannot be negative.
_COUNTS = (
    *("calls", "estimated_calls", "parsed", "illegal_actions"),
    *("input_tokens", "cached_tokens", "output_tokens"),
)

_log = logging.getLogger(__name__)


@contextmanager
def refusing_exit(name: str) -> Iterator[None]:
    """Turn `sys.exit()` in the code of the agent called `name` into an error."""
    try:
        yield
    except SystemExit as stop:
        raise exit_error(name, stop) from stop


def exit_error(name: str, stop: SystemExit) -> UserError:
    """Return the error for an agent that called `sys.exit()`, which would look like success."""
    code = "" if stop.code is None else short(stop.code)
    return UserError(f"{name} called sys.exit({code}), so there is no result: remove that call")


def plain_number(value: Any) -> Any:
    """Return the Python number in a numpy scalar or a 0-d array or tensor. Pass on all else."""
    is_scalar = hasattr(value, "item") and getattr(value, "shape", None) == ()
    return value.item() if is_scalar else value


def read_statistics(
    agent: object, name: str, warned: set[str], measured: Statistics | None = None
) -> Statistics:
    """Return those of an agent's `statistics` that a replay can hold.

    A fault in them is no reason to lose an episode that has been played. So it gets a warning
    that calls the agent `name`, unless the same one is in `warned` already. What was `measured`
    on the agent's behalf is always kept, and it cannot replace that.
    """
    measured = measured or {}

    def warn(fault: str) -> None:
        if (line := escaped(f"warning: {name}: {fault}")) not in warned:
            warned.add(line)
            _log.warning(line)

    try:
        given = getattr(agent, "statistics", {})
        given = given() if callable(given) else given
    except (Exception, SystemExit) as error:
        warn(f"statistics() raised {type(error).__name__} ({error!s:.80}), so none are kept")
        return measured
    if not isinstance(given, Mapping):
        warn("statistics() should return a dict of numbers, so none are kept")
        return measured
    counts = dict(measured)
    for key, given_value in given.items():
        label, value = str(key).encode(errors="replace").decode(), plain_number(given_value)
        if label in measured:
            warn(f"the statistic {short(key)} is measured by craftworld, so yours is left out")
            continue
        if value is not None and not (isinstance(value, int | float) and abs(value) <= MAX_COUNT):
            warn(f"the statistic {short(key)} is not a number within ±1e18, so it is unknown")
            value = None
        if value and label in (*_COUNTS, "cost") and (value < 0 or (label != "cost" and value % 1)):
            warn(f"the statistic {short(key)} has an impossible value, so it is unknown")
            value = None
        counts[label] = int(value) if isinstance(value, int) else value
    parsed, calls = counts.get("parsed"), counts.get("calls", 0)
    if parsed is not None and calls is not None and not 0 <= parsed <= calls:
        warn("the statistic 'parsed' should count some of the 'calls', so it is unknown")
        counts["parsed"] = None
    if len(json.dumps(counts)) > MAX_STATISTICS_BYTES:
        warn(f"its statistics take more than {MAX_STATISTICS_BYTES:,} bytes, so none are kept")
        return measured
    return counts
