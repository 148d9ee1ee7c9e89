"""The one reason for which a drill was lost."""

from collections.abc import Mapping, Sequence

import numpy as np

from craftworld.diagnosis.counts import EpisodeCounts
from craftworld.diagnosis.deaths import WRONG_ANSWER, Death
from craftworld.diagnosis.faults import Blame, blame_death, blame_failures, blame_idleness
from craftworld.diagnosis.history import History
from craftworld.diagnosis.tasks import REQUEST, RESCUE, UNANSWERED, tasks_that_matter
from craftworld.replay.tries import FAILURES, Result, Try
from craftworld.rules import ACTION
from craftworld.rules.constants import STEPS
from craftworld.rules.drills import Ending
from craftworld.rules.observation import Status


def blame_loss(
    history: History, speech: Mapping[Try, str], deaths: Sequence[Death], counts: EpisodeCounts
) -> Blame:
    """Return why the drill in `history` was lost. `counts` holds its tasks and illegal actions."""
    (task,) = tasks_that_matter(history)
    failures = _failures_that_cost(history)
    # A death that the task itself dealt is explained by the tries that led to it.
    if history.ending == Ending.AGENT_DOWN and not (
        failures and deaths[-1].cause in (WRONG_ANSWER, task)
    ):
        return blame_death(deaths[-1])
    if failures:
        return blame_failures(history, failures, speech)
    end = history.record.steps, 0
    if not counts.counts["seen", task] and task != REQUEST:
        return Blame("unseen", end)
    if task == RESCUE and (reached := _first_reach_for_patient(history)):
        return Blame("no_ration", reached)
    if not counts.counts["tried", task]:
        idle = blame_idleness(history, [task], counts)
        if idle.fault == "untried" and history.stray_tries:
            stray = history.stray_tries[0]
            return Blame("other_task", (stray.step, stray.seats[0]))
        return idle
    if task == REQUEST:
        if not (filled := counts.examples.get(("succeeded", REQUEST))):
            asked = counts.examples["tried", REQUEST]
            return Blame(UNANSWERED, (asked.step, asked.seat))
        if counts.counts["succeeded", REQUEST] > history.deeds:
            return Blame("wrong_trades", (filled.step, filled.seat))
    return Blame("out_of_time", end)


def _failures_that_cost(history: History) -> list[Try]:
    failures = [it for it in history.tries if it.result in FAILURES]
    if history.ending == Ending.FAILED_TRY:
        return failures[-1:]
    # A knower that came in the end is not why the drill was lost.
    opened = max((it.step for it in history.tries if it.result == Result.STARTED), default=0)
    return [it for it in failures if it.result != Result.NO_KNOWER or it.step > opened]


def _first_reach_for_patient(history: History) -> tuple[int, int] | None:
    """Return the step and seat at which an agent first faced the downed one and interacted."""
    before = history.before
    cells = np.stack([before["row"], before["column"]], axis=-1).astype(int)
    patient = cells[0, np.argmax(before["status"][0] == Status.DOWN)]
    facing = (cells + np.array(STEPS)[before["facing"]] == patient).all(axis=-1)
    reaching = (history.after["action"] == ACTION["interact"]) & (before["status"] == Status.UP)
    return next(((row + 1, seat) for row, seat in np.argwhere(facing & reaching).tolist()), None)
