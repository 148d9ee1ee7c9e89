"""Counting the actions that the mask forbade, which the engine played as `wait`."""

import numpy as np

from craftworld.diagnosis.counts import EpisodeCounts
from craftworld.diagnosis.history import History
from craftworld.rules import ACTION, ACTIONS, TASKS
from craftworld.rules.actions import FIRST_MASKED, Outcome
from craftworld.rules.constants import STEPS
from craftworld.rules.observation import Status

NOT_TOLD = "not_told"  # a teammate finished their joint task, and that replaced the reason


def count_illegal_actions(history: History, counts: EpisodeCounts) -> None:
    """Add to `counts` the illegal actions in `history`, by action, reason and the task ahead."""
    before, after = history.before, history.after
    rows, seats = np.nonzero(before["legal"] >> after["action"] & 1 == 0)
    actions = after["action"][rows, seats].astype(int)
    outcomes = np.where(
        before["status"][rows, seats] == Status.UP, after["outcome"][rows, seats], Outcome.UNABLE
    )
    interacting = (actions == ACTION["interact"]) & (outcomes != Outcome.UNABLE)
    tasks = _tasks_ahead(before["tasks"][rows, seats], before["facing"][rows, seats]) * interacting
    groups = (actions * len(Outcome) + outcomes) * len(TASKS) + tasks
    _, firsts, totals = np.unique(groups, return_index=True, return_counts=True)
    for first, total in zip(firsts, totals, strict=True):
        outcome = Outcome(outcomes[first])
        reason = outcome.name.lower() if outcome >= FIRST_MASKED else NOT_TOLD
        task = TASKS[tasks[first]].name if tasks[first] else ""
        key = ACTIONS[actions[first]], reason, task
        counts.add("illegal", *key, count=total, at=(rows[first] + 1, seats[first]))


def _tasks_ahead(seen: np.ndarray, facings: np.ndarray) -> np.ndarray:
    """Return the kind of task that has either end on the cell ahead, or 0, for each agent."""
    south, east = np.array(STEPS)[facings].T[..., None]
    ahead = (seen["south"] == south) & (seen["east"] == east)
    ahead |= (seen["spot_south"] == south) & (seen["spot_east"] == east)
    return (seen["kind"] * ahead).max(axis=1)
