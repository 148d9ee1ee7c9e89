"""Who does which task, and in what order."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from craftworld.rules.constants import CODE_LENGTH
from craftworld.rules.tasks import Method, Task
from craftworld_baselines.scripted.grid import WIDTH
from craftworld_baselines.scripted.missions.annealing import PROBLEM, SEATS, SPOTS, anneal
from craftworld_baselines.scripted.missions.meadow import RINGS, STOCK, TO_SPOT
from craftworld_baselines.scripted.search import Array

CREW = 3  # the most agents that a task needs
_WORTH = 10_000  # of a finished task


class Goal(NamedTuple):
    """A task and about where its tile is. With no `kind`, it is a plot to look into."""

    kind: Task | None
    cell: int
    agents: int = 1  # that it needs

    @property
    def spot(self) -> int:
        """The cell of its other end."""
        return self.cell + (TO_SPOT[self.kind.name] if self.kind else 0)


class Errand(NamedTuple):
    """A goal, and those who go to it."""

    plot: int
    goal: Goal
    crew: tuple[int, ...]
    spotter: int = -1  # the seat that takes the other end

    def post(self, seat: int) -> int:
        """Return the cell of the end that `seat` goes to."""
        return self.goal.spot if seat == self.spotter else self.goal.cell


class Style(NamedTuple):
    """How a team weighs its choices, against a task's _WORTH, and how hard it searches."""

    haste: int = 180  # for finishing a task one step sooner
    curiosity: int = 30  # for looking one step sooner into a plot that is sure to hold a task
    loyalty: int = 800  # for each seat that keeps its course
    pace: int = 117  # the steps that a hundred moves take
    answer_steps: int = 2  # from one answer at a secret to the next
    rounds: int = 3000  # of annealing, at each revision
    heat: int = 2000  # the largest loss that its first round accepts


def straight_walks(cells: Array) -> Array:
    """Return the moves between each two of the `cells`, were nothing in the way."""
    rows, columns = divmod(cells, WIDTH)
    return abs(rows - rows[:, None]) + abs(columns - columns[:, None])


class Schedule:
    """A team's errands. A revision starts from the last, and depends only on what it is given."""

    def __init__(self, seats: int, alpha: float, style: Style) -> None:
        self.errands: list[Errand] = []
        self.style, self._answers = style, CODE_LENGTH.at(alpha)
        self._state = bytes(PROBLEM.itemsize)
        self._seats = seats
        self._order: list[int] = []
        self._found: set[int] = set()  # plots that have held a task

    def errands_of(self, seat: int) -> list[Errand]:
        """Return the errands of one `seat`, in order."""
        return [errand for errand in self.errands if seat in errand.crew]

    def revise(
        self,
        goals: Mapping[int, Goal],
        cells: Mapping[int, int],
        packs: Mapping[int, Sequence[int]],
        steps: int,
        walks: Callable[[Array], Array] = straight_walks,
    ) -> None:
        """Share out `goals`, by plot, among the seats in `cells`, for the `steps` that are left."""
        state, style = bytearray(self._state), self.style
        problem = np.frombuffer(state, PROBLEM)[0]
        problem.random, problem.seats, problem.steps = steps, self._seats, steps
        problem.able, problem.loyalty = sum(1 << seat for seat in cells), style.loyalty
        points = np.zeros(len(problem.walks), np.int16)
        chances, chores = self._chances(goals), problem.chores
        for plot, goal in goals.items():
            points[plot], points[SPOTS + plot] = goal.cell, goal.spot
            chores[plot] = self._chore(goal, chances[plot])
        problem.bound_for[:] = -1
        for seat, cell in cells.items():
            points[SEATS + seat], problem.packs[seat] = cell, packs[seat]
            for errand in [it for it in self.errands_of(seat) if it.plot in goals][:1]:
                problem.bound_for[seat] = errand.plot + SPOTS * (seat == errand.spotter)
        problem.walks[:] = walks(points) * style.pace // 100
        order = [plot for plot in dict.fromkeys([*self._order, *sorted(goals)]) if plot in goals]
        problem.count, problem.best.order[: len(order)] = len(order), order

        self._state = _solved(bytes(state), style.rounds, style.heat)
        problem = np.frombuffer(self._state, PROBLEM)[0]
        self._order = problem.best.order[: len(order)].tolist()
        crews, spotters = problem.crews.tolist(), problem.spotters.tolist()
        self.errands = [
            Errand(plot, goals[plot], crew, spotters[plot])
            for plot in self._order
            if (crew := tuple(seat for seat in cells if crews[plot] >> seat & 1))
        ]

    def _chances(self, goals: Mapping[int, Goal]) -> dict[int, int]:
        """Return the percent chance that each plot holds a task, were nobody to have looked."""
        self._found |= {plot for plot, goal in goals.items() if goal.kind}
        chances = dict.fromkeys(goals, 100)
        for ring, tasks in RINGS.items():
            unseen = (ring & goals.keys()) - self._found
            missing = min(max(tasks - len(ring & self._found), 0), len(unseen))
            chances |= {plot: 100 * missing // len(unseen) for plot in unseen}
        return chances

    def _chore(self, goal: Goal, chance: int) -> tuple[object, ...]:
        """Return a row of CHORE."""
        kind, style = goal.kind, self.style
        if kind is None:
            return goal.agents, False, 1, 0, style.curiosity * chance // 100, 0, 0
        work = {  # in steps, from when the whole crew is there
            Method.SYNC: 2,
            Method.HANDOVER: 1,
            Method.STRIKE: 8,
            Method.RUNES: 1 + self._answers * style.answer_steps,
            Method.CROSSING: 5 + self._answers * (style.answer_steps + 1),
        }[kind.method]
        cost, gives = ([goods.get(good, 0) for good in STOCK] for goods in (kind.cost, kind.gives))
        hands = goal.agents, CREW  # a third agent takes a share of the goods too
        return hands, bool(kind.spot), work, _WORTH, style.haste, cost, gives


@functools.lru_cache(maxsize=8)  # seats that heard the same reports would repeat one search
def _solved(problem: bytes, rounds: int, heat: int) -> bytes:
    state = bytearray(problem)
    anneal(np.frombuffer(state, PROBLEM), rounds, heat)
    return bytes(state)
