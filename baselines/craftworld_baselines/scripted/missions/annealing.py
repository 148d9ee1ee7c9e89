"""The compiled search for a schedule. It uses only integers, so every seat finds the same one.

A draft is an order of chores, and for each the seats that are barred from it. Each chore in turn
goes to the allowed seats that can be there first, and is dropped if they cannot finish it.
"""

import numpy as np

from craftworld.engine.compiler.jit import entry, kernel
from craftworld.engine.rng import below
from craftworld.engine.state import Record
from craftworld.rules import GOOD, GOODS
from craftworld.rules.observation import record
from craftworld.settings import MAX_AGENTS
from craftworld_baselines.scripted.missions.meadow import PLOTS, STOCK
from craftworld_baselines.scripted.search import FAR, Array

# Walks join points: each plot's tile, then each plot's other end, then where each seat is.
SPOTS, SEATS, POINTS = PLOTS, 2 * PLOTS, 2 * PLOTS + MAX_AGENTS
_STOCK, _ROOM = len(STOCK), GOODS[GOOD[STOCK[0]]].most
_ONE_MORE = MAX_AGENTS  # the bit, among the barred seats, that adds a member to the crew

CHORE = record(
    ("hands", "<i4", (2,)),  # without and with _ONE_MORE
    # `haste` is a chore's further worth for each step that is left after it.
    *((name, "<i4") for name in ("two_ends", "work", "worth", "haste")),
    *((name, "<i4", (_STOCK,)) for name in ("cost", "gives")),
)
_HAND = record(*((name, "<i4") for name in ("point", "free")), ("pack", "<i4", (_STOCK,)))
_DRAFT = record(*((name, "<i2", (PLOTS,)) for name in ("order", "barred")))
PROBLEM = record(
    ("random", "<u8"),
    *((name, "<i4") for name in ("seats", "able", "count", "steps", "loyalty")),
    ("chores", CHORE, (PLOTS,)),
    ("walks", "<i2", (POINTS, POINTS)),
    ("packs", "<i4", (MAX_AGENTS, _STOCK)),
    ("bound_for", "<i4", (MAX_AGENTS,)),  # a seat that still goes there first earns `loyalty`
    ("best", _DRAFT),  # to start from, and then the result
    ("crews", "<i4", (PLOTS,)),  # a bit for each seat; 0 if the chore is dropped
    ("spotters", "<i4", (PLOTS,)),  # the seat at the other end, or -1
    ("kept", _DRAFT),
    ("trial", _DRAFT),
    ("hands", _HAND, (MAX_AGENTS,)),
)


@entry()
def anneal(problems: Array, rounds: int, heat: int) -> None:
    """Improve `best` of the one problem, and fill in its crews. `heat` is the most it may slip."""
    problem = problems[0]
    _copy(problem.best, problem.kept)
    most = kept = _worth(problem, problem.best)
    for left in range(rounds if problem.count else 0, 0, -1):
        _copy(problem.kept, problem.trial)
        for _ in range(1 + below(problem, 2)):
            _vary(problem, problem.trial)
        worth = _worth(problem, problem.trial)
        if worth >= kept - below(problem, heat * left // rounds + 1):
            _copy(problem.trial, problem.kept)
            kept = worth
            if worth > most:
                _copy(problem.trial, problem.best)
                most = worth
    _worth(problem, problem.best)


@kernel
def _copy(source: Record, target: Record) -> None:
    for plot in range(PLOTS):
        target.order[plot], target.barred[plot] = source.order[plot], source.barred[plot]


@kernel
def _vary(problem: Record, draft: Record) -> None:
    order, way = draft.order, below(problem, 8)
    one, other = below(problem, problem.count), below(problem, problem.count)
    plot = order[one]
    if way < 4:  # move a chore, and perhaps open it to all
        step = 1 if other > one else -1
        for index in range(one, other, step):
            order[index] = order[index + step]
        order[other] = plot
        draft.barred[plot] *= way & 1
    elif way == 4:  # reverse a run
        first, last = min(one, other), max(one, other)
        for index in range((last - first + 1) // 2):
            order[first + index], order[last - index] = order[last - index], order[first + index]
    elif way == 5:
        draft.barred[plot] = below(problem, 2 << _ONE_MORE)
    else:
        seat = below(problem, problem.seats + 1)
        draft.barred[plot] ^= 1 << (seat if seat < problem.seats else _ONE_MORE)


@kernel
def _worth(problem: Record, draft: Record) -> int:
    for seat in range(problem.seats):
        hand = problem.hands[seat]
        hand.point, hand.free = SEATS + seat, 0
        for good in range(_STOCK):
            hand.pack[good] = problem.packs[seat, good]
    total = 0
    for index in range(problem.count):
        plot = draft.order[index]
        chore, allowed = problem.chores[plot], problem.able & ~draft.barred[plot]
        hands = chore.hands[draft.barred[plot] >> _ONE_MORE]
        if chore.two_ends:
            crew, spotter, start = _pair(problem, plot, allowed)
        else:
            (crew, start), spotter = _crew(problem, plot, allowed, hands), -1
        end = start + chore.work
        if end > problem.steps or not _pay(problem, chore, crew):
            crew = 0
        else:
            total += chore.worth + chore.haste * (problem.steps - end)
            total += problem.loyalty * _send(problem, plot, crew, spotter, end)
        problem.crews[plot], problem.spotters[plot] = crew, spotter
    return total


@kernel
def _arrival(problem: Record, seat: int, point: int) -> int:
    hand = problem.hands[np.uint64(seat)]
    return hand.free + problem.walks[np.uint64(point), np.uint64(hand.point)]


@kernel
def _crew(problem: Record, plot: int, allowed: int, size: int) -> tuple[int, int]:
    """Return the first `size` seats to arrive, and when the last does."""
    crew, start = 0, 0
    for _ in range(size):
        first, start = 0, FAR
        for seat in range(problem.seats):
            arrival = _arrival(problem, seat, plot)
            if (allowed & ~crew) >> seat & 1 and arrival < start:
                first, start = seat, arrival
        crew |= 1 << first
    return crew, start


@kernel
def _pair(problem: Record, plot: int, allowed: int) -> tuple[int, int, int]:
    """Return the two seats that can first be at both ends, the one at the other end, and when."""
    crew, spotter, start = 0, -1, FAR
    for one in range(problem.seats):
        at_tile = _arrival(problem, one, plot)
        if allowed >> one & 1 and at_tile < start:
            for other in range(problem.seats):
                both = max(at_tile, _arrival(problem, other, SPOTS + plot))
                if other != one and allowed >> other & 1 and both < start:
                    crew, spotter, start = 1 << one | 1 << other, other, both
    return crew, spotter, start


@kernel
def _pay(problem: Record, chore: Record, crew: int) -> bool:
    """Take the chore's cost from the crew's packs, if together they hold it."""
    for good in range(_STOCK):
        owed = chore.cost[good]
        for seat in range(problem.seats if owed else 0):
            owed -= problem.hands[seat].pack[good] * (crew >> seat & 1)
        if owed > 0:
            return False
    for good in range(_STOCK):
        owed, seat = chore.cost[good], 0
        while owed:
            pack = problem.hands[seat].pack
            if crew >> seat & 1 and pack[good]:
                pack[good], owed = pack[good] - 1, owed - 1
            seat = seat + 1 if seat + 1 < problem.seats else 0
    return True


@kernel
def _send(problem: Record, plot: int, crew: int, spotter: int, end: int) -> int:
    """Have the crew finish the chore at `end`, and count those who were bound for it."""
    loyal = 0
    for seat in range(problem.seats):
        if crew >> seat & 1:
            hand, point = problem.hands[seat], plot + SPOTS * (seat == spotter)
            loyal += hand.point >= SEATS and problem.bound_for[seat] == point
            hand.point, hand.free = point, end
            for good in range(_STOCK):
                hand.pack[good] = min(hand.pack[good] + problem.chores[plot].gives[good], _ROOM)
    return loyal
