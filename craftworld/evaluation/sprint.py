"""The sprint: the protocol's first 1,000 steps, scored from the records of longer episodes."""

from collections.abc import Iterable

from craftworld.evaluation.results.summary import Summary, summarise
from craftworld.replay.record import Record
from craftworld.replay.simulate import first_steps

SPRINT_STEPS = 1000


def sprint_summary(records: Iterable[Record], steps: int = SPRINT_STEPS) -> Summary:
    """Score the first `steps` steps of one run's `records`, by playing their inputs again.

    It is the summary of the same run with `--max-steps 1000`, if the team's play does not depend
    on the limit. Agents' statistics are unknown for an episode that went on longer.
    """
    return summarise(first_steps(record, steps) for record in records)
