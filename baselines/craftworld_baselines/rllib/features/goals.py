"""The tokens that `features="mission"` adds to the notes: what is left to do, and the way there.

A goal is a task that the seat has seen unfinished, or a plot that it has not searched. Like the
notes, these come from its own observations alone. Trained policies depend on what each token means,
so a change here needs a new name for the set.

Seats are in crews of three. The earlier sets' tokens show only a seat's own crew, as a team that
sees all six alike learns to walk as one crowd. The other crew has tokens of its own here.
"""

from typing import Any

import numpy as np

from craftworld.rules import GOOD
from craftworld.rules.constants import PLOTS_ACROSS, VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.missions import MISSION_TASKS
from craftworld.rules.observation import Bearing, Status, record
from craftworld.rules.tasks import Stage
from craftworld.settings import MAX_AGENTS, MAX_SIGNALS
from craftworld_baselines.rllib.features.paths import first_moves, open_cells
from craftworld_baselines.rllib.features.plots import MIDDLES, PLOTS, plot_at
from craftworld_baselines.rllib.features.vocabulary import ACHIEVEMENTS, TASKS, starts
from craftworld_baselines.rllib.jit import called, inlined, scratch

CREW = 3  # seats: 0 to 2 are one crew, and 3 to 5 the next
_GOALS = 3  # the nearest, which get tokens of their own
_ROW, _COLUMN = VIEW_ROWS // 2, VIEW_COLUMNS // 2
_KINDS, _BEARINGS = len(TASKS), len(Bearing)
_SEARCHED = 2**9 - 1  # a bit for each of nine cells around a plot's middle, two apart
_UNCERTAIN = 6  # moves added to a plot's distance, and one more for each of those that was seen
_SHARES = 4  # a site needs one pack like the seat's own, or two, or three, or more
_SPENT = ("wood", "stone", "coal", "iron")
_STOCK = np.array([GOOD[name] for name in _SPENT])
_COST = np.array([[task.cost.get(name, 0) for name in _SPENT] for task in TASKS])


def _proof(task: str) -> int:
    """Return the achievement that tells everyone that the meadow's one such task is done, or -1."""
    deeds = {f"finish:{task}", f"defeat:{task}"}
    found = (at for at, row in enumerate(ACHIEVEMENTS) if row.times == 1 and deeds & {*row.deeds})
    return next(found) if MISSION_TASKS.count(task) == 1 else -1


_PROOFS = np.array([_proof(task.name) for task in TASKS])
_PLOT = record(*((name, "f4") for name in ("seen", "kind", "agents", "row", "column")))
GOALS_SIZE = PLOTS * _PLOT.itemsize // 4

# Each kind of fact, and how many tokens it has. A party is the seat, and its crew in view.
GOAL_BLOCKS = {
    "kind": _GOALS * _KINDS * 2,  # for two agents or for three; a plot to search has no kind
    "distance": _GOALS * 16,  # in twos
    "moves": _GOALS * 16,  # the facings that begin a shortest walk
    "kind_near": _KINDS * 8,  # of the nearest goal, with its distance
    "spot_moves": 16,  # to its other end
    "too_few": 2 * 2,  # for two agents or for three, whether the party is
    "site": _KINDS * _SHARES,  # each that it knows of
    "plot": 25 * 2,  # within two of its own: to search, or with a task that can be done
    "party": CREW**2,  # its size, and how many of it have lower seats
    "party_middle": 7 * 7,
    # Each of these is for its own crew, and then for the others.
    "mate_seat": 2 * CREW * _BEARINGS,
    "mate_signal": 2 * MAX_SIGNALS * _BEARINGS,  # so that a signal can mean "come here"
    "mate_heading": 2 * 4 * 25,  # its facing, and where it is in view
}
_AT, _SIZE = starts(GOAL_BLOCKS), sum(GOAL_BLOCKS.values())
MOST_GOAL_TOKENS = 3 * _GOALS + 5 + 2 * PLOTS + 3 * MAX_AGENTS


@called
def add_goal_tokens(seen: Any, floats: Any, first: int, tokens: Any, count: int) -> int:
    """Note `seen` in a seat's GOALS_SIZE `floats`, and write their tokens, numbered from `first`.

    They follow the `count` that are in `tokens`. Return how many there are then.
    """
    if not seen.step:
        for place in range(GOALS_SIZE):
            floats[place] = 0
    plots, start = floats.view(_PLOT), count
    row, column = np.int64(seen.row), np.int64(seen.column)
    count, size, south, east = _teammates(seen, tokens, count)
    if not seen.floor:
        _note(seen, plots, row, column)
        costs = scratch(PLOTS, np.int64)
        # From the party's middle, so that all of it tend to have the same goals.
        count = _plots(
            seen, plots, size, row * size + south, column * size + east, costs, tokens, count
        )
        count = _goals(seen, plots, size, costs, tokens, count)
    for slot in range(start, count):  # the embedding checks no bounds
        tokens[slot] = first + min(max(tokens[slot], 0), _SIZE - 1)
    return count


@inlined
def with_own_crew(seen: Any, room: Any) -> Any:
    """Return a copy of `seen`, in `room` for one record, that has no teammate of another crew."""
    room[0], count = seen, 0
    mates = room[0].teammates
    for index in range(len(mates)):
        if (
            mates[index].bearing != Bearing.ABSENT
            and mates[index].seat // CREW == seen.seat // CREW
        ):
            mates[count], count = mates[index], count + 1
    for index in range(count, len(mates)):
        mates[index].bearing = 0
    return room[0]


@inlined
def _add(tokens: Any, count: int, token: int) -> int:
    tokens[count] = token
    return count + 1


@inlined
def _cut(offset: int, reach: int) -> int:
    return min(max(offset, -reach), reach) + reach


@inlined
def _teammates(seen: Any, tokens: Any, count: int) -> tuple[int, int, int, int]:
    """Add their tokens. Return the count, the party's size, and the sums of its offsets."""
    size, lower, south, east = 1, 0, 0, 0
    for index in range(len(seen.teammates)):
        mate = seen.teammates[index]
        if mate.bearing == Bearing.ABSENT:
            break
        if mate.status == Status.DOWN:
            continue
        other = np.int64(mate.seat // CREW != seen.seat // CREW)
        seat, signal = other * CREW + mate.seat % CREW, other * MAX_SIGNALS + mate.signal
        count = _add(tokens, count, _AT.mate_seat + seat * _BEARINGS + mate.bearing)
        if mate.signal:
            count = _add(tokens, count, _AT.mate_signal + signal * _BEARINGS + mate.bearing)
        if mate.bearing == Bearing.IN_VIEW:
            place = _cut(int(mate.south / 1.5), 2) * 5 + _cut(int(mate.east / 1.5), 2)
            count = _add(tokens, count, _AT.mate_heading + (other * 4 + mate.facing) * 25 + place)
            if not other:
                size, lower = size + 1, lower + (mate.seat < seen.seat)
                south, east = south + mate.south, east + mate.east
    count = _add(tokens, count, _AT.party + (size - 1) * CREW + lower)
    middle = _cut(int(south / size), 3) * 7 + _cut(int(east / size), 3)
    return _add(tokens, count, _AT.party_middle + middle), size, south, east


@inlined
def _note(seen: Any, plots: Any, row: int, column: int) -> None:
    for index in range(PLOTS):
        plot = plots[index]
        south, east = MIDDLES[index, 0] - row, MIDDLES[index, 1] - column
        if abs(south) <= _ROW + 2 and abs(east) <= _COLUMN + 2:
            bits = np.int64(plot.seen)
            for cell in range(9):
                down, across = south + 2 * (cell // 3 - 1), east + 2 * (cell % 3 - 1)
                bits |= np.int64(abs(down) <= _ROW and abs(across) <= _COLUMN) << cell
            plot.seen = bits
        if plot.kind:
            proof = _PROOFS[_kind(plot)]
            is_done = proof >= 0 and seen.achievements[proof // 8] >> proof % 8 & 1
            if is_done or (abs(plot.row - row) <= _ROW and abs(plot.column - column) <= _COLUMN):
                plot.kind = 0  # it is noted again below, unless it is finished
    for index in range(len(seen.tasks)):
        task = seen.tasks[index]
        if not task.kind:
            break
        plot = plots[plot_at(row + task.south, column + task.east)]
        plot.kind = task.kind * (task.stage != Stage.SEALED)
        plot.seen, plot.agents = _SEARCHED, task.agents
        plot.row, plot.column = row + task.south, column + task.east


@inlined
def _kind(plot: Any) -> Any:
    return min(max(np.int64(plot.kind), 0), _KINDS - 1)


@inlined
def _plots(
    seen: Any, plots: Any, size: int, rows: int, columns: int, costs: Any, tokens: Any, count: int
) -> int:
    """Add the tokens of sites and plots, and set each goal's cost. Other plots' costs are -1."""
    own = plot_at(np.int64(seen.row), np.int64(seen.column))
    for index in range(PLOTS):
        plot, costs[index] = plots[index], -1
        if plot.kind:
            packs = 0
            for good in range(len(_STOCK)):
                cost, held = _COST[_kind(plot), good], np.int64(seen.goods[_STOCK[good]])
                packs = max(
                    packs, (cost > 0) + (cost > held) + (cost > 2 * held) + (cost > 3 * held)
                )
            if packs:
                count = _add(tokens, count, _AT.site + _kind(plot) * _SHARES + packs - 1)
            if packs == _SHARES:
                continue
            row, column, extra = np.int64(plot.row), np.int64(plot.column), 0
        elif plot.seen != _SEARCHED:
            row, column, extra = MIDDLES[index, 0], MIDDLES[index, 1], _UNCERTAIN
            for cell in range(9):
                extra += int(plot.seen) >> cell & 1
        else:
            continue
        costs[index] = abs(row * size - rows) + abs(column * size - columns) + extra * size
        down = index // PLOTS_ACROSS - own // PLOTS_ACROSS
        across = index % PLOTS_ACROSS - own % PLOTS_ACROSS
        if max(abs(down), abs(across)) <= 1 + (plot.kind != 0):
            place = (down + 2) * 5 + across + 2
            count = _add(tokens, count, _AT.plot + 2 * place + (plot.kind != 0))
    return count


@inlined
def _goals(seen: Any, plots: Any, size: int, costs: Any, tokens: Any, count: int) -> int:
    ground = open_cells(seen)
    for rank in range(_GOALS):
        best = -1
        for index in range(PLOTS):
            if costs[index] >= 0 and (best < 0 or costs[index] < costs[best]):
                best = index
        if best < 0:
            break
        plot, costs[best] = plots[best], -1
        south = (np.int64(plot.row) if plot.kind else MIDDLES[best, 0]) - np.int64(seen.row)
        east = (np.int64(plot.column) if plot.kind else MIDDLES[best, 1]) - np.int64(seen.column)
        kind, distance = _kind(plot), abs(south) + abs(east)
        of_three = kind > 0 and plot.agents > 2
        count = _add(tokens, count, _AT.kind + (rank * _KINDS + kind) * 2 + of_three)
        count = _add(tokens, count, _AT.distance + rank * 16 + min(distance // 2, 15))
        count = _add(tokens, count, _AT.moves + rank * 16 + first_moves(ground, south, east))
        if rank or not kind:
            continue
        count = _add(tokens, count, _AT.kind_near + kind * 8 + min(distance // 2, 7))
        count = _add(tokens, count, _AT.too_few + 2 * of_three + (size < 2 + of_three))
        for index in range(len(seen.tasks)):
            task = seen.tasks[index]
            is_it = task.kind == kind and task.south == south and task.east == east
            if is_it and (task.spot_south != south or task.spot_east != east):
                moves = first_moves(ground, np.int64(task.spot_south), np.int64(task.spot_east))
                count = _add(tokens, count, _AT.spot_moves + moves)
                break
    return count
