"""The tokens that `features="notes"` adds to the rich ones: the way to things seen earlier.

A small recurrent network does not learn to keep a map, and so walks in circles. Each seat therefore
keeps notes of its own past observations, and of nothing else. Trained policies depend on what each
token means, so a change here needs a new name for the set.
"""

from typing import Any

import numpy as np

from craftworld.rules import GOOD, TASK, TILE
from craftworld.rules.constants import PLOT_SIDE, VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.observation import record
from craftworld.rules.tasks import Stage
from craftworld_baselines.rllib.features.plots import MIDDLES, PLOTS, STALE, plot_at, visited_plot
from craftworld_baselines.rllib.features.vocabulary import PICK_NEEDED, TASKS, starts
from craftworld_baselines.rllib.jit import inlined, scratch

LANDMARKS = ("water", "tree", "bench", "furnace", "iron_ore", "chest", "stairs_down", "stairs_up")
_ROW, _COLUMN = VIEW_ROWS // 2, VIEW_COLUMNS // 2
_WAYS = 25  # a way is none, near or far along each axis, and in which direction
_BEARINGS, _MARKS, _KINDS = 9, len(LANDMARKS), len(TASKS)
_ANY_MARK = _MARKS + 1
_MARK_OF = np.full(256, _MARKS, np.uint8)  # by tile; other tiles share one more index
_MARK_OF[[TILE[name] for name in LANDMARKS]] = range(_MARKS)
_PICK, _GREAT_TREE = GOOD["pick"], TASK["great_tree"]

# All are floats, so that notes can stand in a row beside a network's memory. Zeros are blank.
_PLACE = record(("kind", "f4"), ("row", "f4"), ("column", "f4"))
_PAGE = record(
    ("visited", "f4", (PLOTS,)), ("tasks", _PLACE, (PLOTS,)), ("marks", _PLACE, (_MARKS,))
)
_NOTES = record(("depth", "f4"), ("pages", _PAGE, (2,)))  # the meadow, and the last floor below it
NOTES_SIZE, _PAGE_SIZE = _NOTES.itemsize // 4, _PAGE.itemsize // 4

# Each kind of fact, and how many tokens it has
NOTE_BLOCKS = {
    "next_plot": 2 * _WAYS,  # the nearest that is stale, or failing that the stalest
    "task_way": _WAYS,  # of the nearest unfinished task out of view, for which it has the pick
    "task_bearing": _KINDS * _BEARINGS,  # of that task, and of the next nearest
    "mark_bearing": _MARKS * _BEARINGS * 2,  # where it last saw a landmark: near or far
}
_AT = starts(NOTE_BLOCKS)
MOST_NOTE_TOKENS = 4 + _MARKS


@inlined
def write_note_tokens(seen: Any, floats: Any, tokens: Any) -> int:
    """Note `seen` in a seat's NOTES_SIZE `floats`, write their `tokens`, and return how many.

    An episode's first observation wipes the notes. The tokens are numbered from 0.
    """
    own = floats.view(_NOTES)[0]
    if not seen.step or (seen.floor and seen.floor != own.depth):
        for place in range(NOTES_SIZE - _PAGE_SIZE if seen.step else 0, NOTES_SIZE):
            floats[place] = 0
        own.depth = seen.floor
    page, row, column = own.pages[min(seen.floor, 1)], np.int64(seen.row), np.int64(seen.column)
    plot = visited_plot(row, column)
    if plot >= 0:
        page.visited[plot] = seen.step + 1
    tokens[0] = _next_plot(page, seen.step + 1, row, column)
    return _landmarks(page, seen, tokens, _tasks(page, seen, row, column, tokens))


@inlined
def _sign(offset: float, least: int) -> Any:
    return np.int64(offset > least) - np.int64(offset < -least)


@inlined
def _way(south: float, east: float) -> int:
    down, across = _sign(south, 0) + _sign(south, _ROW), _sign(east, 0) + _sign(east, _ROW)
    return (down + 2) * 5 + across + 2


@inlined
def _bearing(south: float, east: float) -> int:
    return (_sign(south, 1) + 1) * 3 + _sign(east, 1) + 1


@inlined
def _in_view(south: float, east: float) -> bool:
    return abs(south) <= _ROW and abs(east) <= _COLUMN


@inlined
def _next_plot(page: Any, now: int, row: int, column: int) -> int:
    best, least = 0, np.inf
    for plot in range(PLOTS):
        distance = abs(MIDDLES[plot, 0] - row) + abs(MIDDLES[plot, 1] - column)
        recent = PLOT_SIDE + max(STALE - (now - page.visited[plot]), 0) / 4
        cost = distance + (page.visited[plot] != 0) * recent
        best, least = plot if cost < least else best, min(cost, least)
    is_stale = not page.visited[best] or now - page.visited[best] >= STALE
    way = _way(MIDDLES[best, 0] - row, MIDDLES[best, 1] - column)
    return _AT.next_plot + is_stale * _WAYS + way


@inlined
def _tasks(page: Any, seen: Any, row: int, column: int, tokens: Any) -> int:
    """Note the tasks in view and add the tokens for others. Return how many tokens there are."""
    first = second = -1
    least = next_least = np.inf
    for plot in range(PLOTS):
        task = page.tasks[plot]
        if not task.kind:
            continue
        distance = abs(task.row - row) + abs(task.column - column)
        if _in_view(task.row - row, task.column - column):
            task.kind = 0  # it is noted again below, unless it is finished
        elif distance < next_least and seen.goods[_PICK] >= PICK_NEEDED[_kind(task)]:
            second, next_least = (first, least) if distance < least else (plot, distance)
            first, least = (plot, distance) if distance < least else (first, least)
    count = 1
    for plot in (first, second):
        if plot >= 0:
            task = page.tasks[plot]
            south, east = task.row - row, task.column - column
            if plot == first:
                tokens[count], count = _AT.task_way + _way(south, east), count + 1
            tokens[count] = _AT.task_bearing + _kind(task) * _BEARINGS + _bearing(south, east)
            count += 1
    for index in range(len(seen.tasks)):
        shown = seen.tasks[index]
        if not shown.kind:
            break
        task = page.tasks[plot_at(row + shown.south, column + shown.east)]
        task.kind = shown.kind * (shown.stage != Stage.SEALED and shown.kind != _GREAT_TREE)
        task.row, task.column = row + shown.south, column + shown.east
    return count


@inlined
def _kind(task: Any) -> Any:
    return min(max(np.int64(task.kind), 0), _KINDS - 1)  # the embedding checks no bounds


@inlined
def _landmarks(page: Any, seen: Any, tokens: Any, count: int) -> int:
    row, column = np.int64(seen.row), np.int64(seen.column)
    cells = scratch(_ANY_MARK, np.int64)  # by landmark, the last cell that shows it, from 1
    cells.fill(0)
    for down in range(VIEW_ROWS):
        for across in range(VIEW_COLUMNS):
            cells[_MARK_OF[seen.tiles[down, across]]] = down * VIEW_COLUMNS + across + 1
    for index in range(_MARKS):
        mark = page.marks[index]
        if cells[index]:
            down, across = divmod(cells[index] - 1, VIEW_COLUMNS)
            mark.kind, mark.row, mark.column = 1, row + down - _ROW, column + across - _COLUMN
        if cells[index] or not mark.kind:
            continue
        south, east = mark.row - row, mark.column - column
        if max(abs(south), abs(east)) <= 2:  # so it would show even in the dark
            mark.kind = 0
        else:
            place = index * _BEARINGS + _bearing(south, east)
            tokens[count] = _AT.mark_bearing + 2 * place + (abs(south) + abs(east) > 2 * PLOT_SIDE)
            count += 1
    return count
