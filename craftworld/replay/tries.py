"""How each try at a coordination task went, worked out from the team's observations.

An agent's `outcome` byte is not enough. It reports a fumble in place of a lone try at a great tree,
and a defeat in place of finishing a lair. It says nothing when a window closes, an answer comes too
late or a knower leaves, and nothing to an agent that turned a crank and moved on.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from craftworld.rules import ACTION, CREATURE, TASKS
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import PLOT_SIDE, PLOTS_ACROSS, SIDE, STEPS
from craftworld.rules.observation import Bearing, Status
from craftworld.rules.tasks import Method, Stage


class Result(StrEnum):
    """What came of a try."""

    STARTED = "started"  # a crank was turned, or an attempt at a secret opened
    ANSWERED = "answered"  # a right answer, with more to come
    LANDED = "landed"  # a joint strike hurt an elite
    FINISHED = "finished"

    TOO_FEW = "too_few"
    TOO_WEAK = "too_weak"  # enough agents struck an elite, but not every blow pierced its hide
    TOO_EARLY = "too_early"  # the task was still locked
    SHORT_OF_GOODS = "short_of_goods"
    NO_KNOWER = "no_knower"  # nobody waited on the marked spot, so no attempt opened
    KNOWER_LEFT = "knower_left"  # during an attempt it did something other than wait, or went down
    WRONG = "wrong"
    LATE = "late"  # a handover's window or the time for an answer ran out


FAILURES = tuple(Result)[tuple(Result).index(Result.TOO_FEW) :]

Place = tuple[int, int]  # a floor and one of its plots, which holds at most one task


class Try(NamedTuple):
    """What the team did at one task in one step."""

    step: int  # the first frame that shows it
    task: int  # an index in TASKS
    place: Place
    result: Result
    seats: tuple[int, ...]  # who finished it, or whose move or delay decided it
    knower: int | None = None  # for a secret, who stood on the marked spot


_WAIT, _INTERACT = ACTION["wait"], ACTION["interact"]
_SECRETS = (Method.RUNES, Method.CROSSING)
_LAIRS = {CREATURE[task.creature]: kind for kind, task in enumerate(TASKS) if task.creature}
_BY_TASK: dict[int, Result] = {  # the outcomes whose `detail` is a task
    Outcome.STARTED: Result.STARTED,
    Outcome.ANSWERED: Result.ANSWERED,
    Outcome.COMPLETED: Result.FINISHED,
    Outcome.TOO_FEW: Result.TOO_FEW,
    Outcome.TOO_EARLY: Result.TOO_EARLY,
    Outcome.POOL_SHORT: Result.SHORT_OF_GOODS,
    Outcome.NO_KNOWER: Result.NO_KNOWER,
    Outcome.WRONG: Result.WRONG,
}
_BY_CREATURE: dict[int, Result] = {
    Outcome.HIT: Result.LANDED,
    Outcome.DEFEATED: Result.FINISHED,
    Outcome.SHRUGGED_OFF: Result.TOO_FEW,
}
_MARGIN = (SIDE - PLOTS_ACROSS * PLOT_SIDE) // 2
# The row or column of plots that each row or column of cells is in, or nearest to
PLOT_LINES = np.clip((np.arange(SIDE) - _MARGIN) // PLOT_SIDE, 0, PLOTS_ACROSS - 1)
_PLOT_LINES = PLOT_LINES.tolist()


def place_of(floor: int, row: int, column: int) -> Place:
    """Return the floor and the plot of the cell at `row` and `column`."""
    down, across = (_PLOT_LINES[min(max(it, 0), SIDE - 1)] for it in (row, column))
    return floor, down * PLOTS_ACROSS + across


class _SeenTask(NamedTuple):
    """An entry of an observation's `tasks`."""

    kind: int
    stage: int
    agents: int
    timer: int
    progress: int
    goal: int
    tries: int
    south: int
    east: int
    spot_south: int
    spot_east: int


class _Agent(NamedTuple):
    """The fields of an observation that tries depend on, as plain numbers, which are quicker."""

    floor: int
    row: int
    column: int
    facing: int
    status: int
    legal: int
    action: int
    outcome: int
    detail: int
    tasks: dict[Place, _SeenTask]


class _Window(NamedTuple):
    """An open handover."""

    task: int
    starter: int
    last_step: int


class TryFinder:
    """Follows one episode, remembering the windows and attempts that are open.

    Given only some of the team's observations, it leaves out the tries that they do not show.
    """

    def __init__(self) -> None:
        self._windows: dict[Place, _Window] = {}
        self._actors: dict[Place, tuple[int, ...]] = {}  # who last opened or answered a secret
        self._whole_team = True

    def add(self, before: np.ndarray, now: np.ndarray, start: int) -> list[Try]:
        """Return the tries in the next frames, in order.

        `now` holds OBSERVATION records, [frames, agents], of which the first is frame `start`.
        `before` holds the frame before each of them.
        """
        teammates = np.count_nonzero(now["teammates"]["bearing"][0, 0] != Bearing.ABSENT)
        self._whole_team = now.shape[1] > teammates
        tries: list[Try] = []
        for index in np.flatnonzero(_may_hold_tries(before, now)).tolist():
            step = start + index
            tries += self._close_windows(step - 1)
            tries += self._judge(step, _agents(before[index]), _agents(now[index]))
        return tries + list(self._close_windows(start + len(now) - 1))

    def _judge(self, step: int, before: list[_Agent], now: list[_Agent]) -> list[Try]:
        was = {place: task for agent in before for place, task in agent.tasks.items()}
        shown = {place: task for agent in now for place, task in agent.tasks.items()}
        tries = []
        for (place, kind, result), seats in self._reports(before, now).items():
            method = TASKS[kind].method
            knower = _knower(before, place) if method in _SECRETS else None
            if method == Method.STRIKE and result == Result.TOO_FEW:
                if place in was and len(seats) >= was[place].agents:
                    result = Result.TOO_WEAK
            elif result == Result.FINISHED:
                window = self._windows.pop(place, None)
                partner = window.starter if window else knower
                seats = sorted({*seats, *([] if partner is None else [partner])})
            elif method == Method.HANDOVER and result == Result.STARTED and place in shown:
                self._windows[place] = _Window(kind, seats[0], step + shown[place].timer)
            elif result in (Result.STARTED, Result.ANSWERED):
                self._actors[place] = tuple(seats)
            tries.append(Try(step, kind, place, result, tuple(seats), knower))

        for place, task in was.items():
            if place not in shown:
                continue
            results = {it.result for it in tries if it.place == place}
            if task.stage == Stage.ACTIVE and shown[place].stage == Stage.LOCKED:
                window = self._windows.pop(place, None)
                starters = (window.starter,) if window else ()
                tries.append(Try(step, task.kind, place, Result.LATE, starters))
            elif shown[place].tries < task.tries and Result.WRONG not in results:
                tries += self._lost_attempt(step, place, task, before, now)
        return tries

    def _reports(
        self, before: list[_Agent], now: list[_Agent]
    ) -> dict[tuple[Place, int, Result], list[int]]:
        """Return who reported each result, by place and kind of task."""
        reports: dict[tuple[Place, int, Result], list[int]] = {}
        # Those who waited come last, as a teammate's report says where they helped.
        for seat in sorted(range(len(now)), key=lambda it: _waited(before[it], now[it])):
            if key := _report(before[seat], now[seat]):
                _, kind, result = key
                if result == Result.FINISHED and _waited(before[seat], now[seat]):
                    key = self._place_helped(seat, key[0], kind, reports), kind, result
                reports.setdefault(key, []).append(seat)
        for place, kind, result in list(reports):
            if TASKS[kind].method == Method.STRIKE and result != Result.TOO_FEW:
                # One blow that was too weak does not spoil a joint strike that landed.
                reports.pop((place, kind, Result.TOO_FEW), None)
        return reports

    def _place_helped(
        self, seat: int, own: Place, kind: int, reports: dict[tuple[Place, int, Result], list[int]]
    ) -> Place:
        """Return where a waiting agent's task was finished. A starter may be far from it."""
        if TASKS[kind].method != Method.HANDOVER:
            return own
        finished = [it[0] for it in reports if it[1:] == (kind, Result.FINISHED)]
        started = [at for at, window in self._windows.items() if window[:2] == (kind, seat)]
        return [*(it for it in started if it in finished), *finished, *started, own][0]

    def _lost_attempt(
        self, step: int, place: Place, task: _SeenTask, before: list[_Agent], now: list[_Agent]
    ) -> Iterator[Try]:
        """Explain an attempt that ended with no wrong answer. `task` is as it was before."""
        knower = _knower(before, place)
        worked = any(
            new.outcome in (Outcome.STARTED, Outcome.ANSWERED, Outcome.NO_KNOWER)
            and _place_ahead(old, new) == place
            for old, new in zip(before, now, strict=True)
        )
        stayed = knower is None or (
            now[knower].status == Status.UP and _waited(before[knower], now[knower])
        )
        if task.timer == 1 and not worked:
            if self._whole_team or place in self._actors:
                yield Try(step, task.kind, place, Result.LATE, self._actors.get(place, ()), knower)
        elif self._whole_team or worked or not stayed:
            seats = () if knower is None else (knower,)
            yield Try(step, task.kind, place, Result.KNOWER_LEFT, seats, knower)

    def _close_windows(self, step: int) -> Iterator[Try]:
        """End the windows that ran out by `step` with nobody in sight of them."""
        for place, window in sorted(self._windows.items(), key=lambda it: it[1].last_step):
            if window.last_step <= step:
                del self._windows[place]
                if self._whole_team:
                    yield Try(window.last_step, window.task, place, Result.LATE, (window.starter,))


def _may_hold_tries(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    """Mark the few frames that need a closer look."""
    outcome, seen = now["outcome"], before["tasks"]
    marked = np.isin(outcome, list(_BY_TASK))
    marked |= np.isin(outcome, list(_BY_CREATURE)) & np.isin(now["detail"], list(_LAIRS))
    beside = (np.abs(seen["south"]) + np.abs(seen["east"]) == 1) & (seen["kind"] != 0)
    marked |= (outcome == Outcome.FUMBLED) & beside.any(axis=-1)
    marked |= (seen["stage"] == Stage.ACTIVE).any(axis=-1)
    return np.asarray(marked.any(axis=1))


def _agents(frame: np.ndarray) -> list[_Agent]:
    agents = []
    columns = (frame[name].tolist() for name in _Agent._fields)
    for floor, row, column, *rest, entries in zip(*columns, strict=True):
        tasks = [_SeenTask(*entry) for entry in entries if entry[0]]
        by_place = {place_of(floor, row + it.south, column + it.east): it for it in tasks}
        agents.append(_Agent._make((floor, row, column, *rest, by_place)))
    return agents


def _report(before: _Agent, now: _Agent) -> tuple[Place, int, Result] | None:
    """Return the place, the kind of task and the result that an agent's outcome stands for."""
    if now.outcome in _BY_TASK and 0 < now.detail < len(TASKS):
        if now.outcome == Outcome.NO_KNOWER and now.action != _INTERACT:
            return None  # an answer after the knower left, which is found from the lost try
        return _place_ahead(before, now), now.detail, _BY_TASK[now.outcome]
    if now.outcome in _BY_CREATURE and now.detail in _LAIRS:
        kind = _LAIRS[now.detail]
        lairs = (place for place, task in before.tasks.items() if task.kind == kind)
        return next(lairs, _place_ahead(before, now)), kind, _BY_CREATURE[now.outcome]
    if now.outcome == Outcome.FUMBLED and now.action == _INTERACT:
        for place, task in before.tasks.items():
            if TASKS[task.kind].alone and (task.south, task.east) == STEPS[before.facing]:
                return place, task.kind, Result.TOO_FEW
    return None


def _place_ahead(before: _Agent, now: _Agent) -> Place:
    south, east = STEPS[now.facing]
    return place_of(before.floor, before.row + south, before.column + east)


def _waited(before: _Agent, now: _Agent) -> bool:
    """The engine treats an illegal action as `wait`."""
    return now.action == _WAIT or not before.legal >> now.action & 1


def _knower(agents: list[_Agent], place: Place) -> int | None:
    for seat, agent in enumerate(agents):
        if (task := agent.tasks.get(place)) and task.spot_south == task.spot_east == 0:
            return seat
    return None
