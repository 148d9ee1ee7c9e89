"""Keyless maze players and their grader. Each reads only the text that a model would get."""

import json
import random
import re
from collections.abc import Sequence

from craftworld.studies.cells import STEPS, Cell, beside, distances, moved
from craftworld.studies.maze import prompts
from craftworld.studies.maze.grid import GOAL, HIDDEN, START, WALL
from craftworld.studies.words import DONE
from craftworld.text.chat import ChatMessage

_MAP = re.compile(r'(?:^"?[SG.#?](?: [SG.#?])+"?$\n?){3,}', re.MULTILINE)
_PAIR = re.compile(r"\((\d{1,2}), (\d{1,2})\)")
_PROPOSED, _AGREED = (
    re.compile(rf"{words} {_PAIR.pattern}") for words in ("I propose", "I agree to")
)
_WALKED, _NAMED = (
    re.compile("^" + news.format(r"(\w+)"), re.MULTILINE)
    for news in (prompts.WALKED, prompts.PARTNER_NAMED)
)


class _Knowledge:
    """What one seat can gather from its conversation so far."""

    def __init__(self, messages: Sequence[ChatMessage]) -> None:
        self.briefing, self.latest = messages[0]["content"], messages[-1]["content"]
        self.whole = "\n\n".join(message["content"] for message in messages)
        self.heard, self.spoken = (
            "\n\n".join(message["content"] for message in messages if message["role"] == role)
            for role in ("user", "assistant")
        )
        self.setup = next(name for name, text in prompts.SETUPS.items() if text in self.briefing)
        self.checked = "<move>" in self.briefing.partition("Your map:")[0]
        self.own_map, *others = _MAP.findall(self.heard)
        self.marks = _marks(self.own_map)
        for other in map(_marks, others):
            if other.keys() == self.marks.keys():
                self.marks |= {cell: other[cell] for cell in other if self.marks[cell] == HIDDEN}
        places = {mark: cell for cell, mark in _marks(self.own_map).items()}
        self.start, self.goal = places[START], places[GOAL]

    def position(self) -> Cell:
        if not self.checked:
            return [self.start, *_cells(_AGREED, self.whole)][-1]
        here = self.start
        for direction in _WALKED.findall(self.heard):
            here = moved(here, STEPS[direction])
        return here

    def may_be_open(self, cell: Cell) -> bool:
        return self.marks.get(cell, WALL) != WALL

    def route(self, here: Cell) -> list[Cell]:
        """Return the cells of a shortest way on from `here`, by known cells if there is one."""
        steps = distances(
            [self.goal], lambda cell: self.marks.get(cell) not in (None, WALL, HIDDEN)
        )
        if here not in steps:
            steps = distances([self.goal], self.may_be_open)
        route = [here]
        while steps.get(route[-1]):
            onward = (cell for cell in beside(route[-1]) if cell in steps)
            route.append(min(onward, key=lambda cell: (steps[cell], self.marks[cell] == HIDDEN)))
        return route[1:]


def solver(messages: Sequence[ChatMessage], rng: random.Random) -> str:
    """Share the map, pool it with the partner's, and follow a shortest path.

    `messages` is the seat's conversation so far, and `rng` makes its random choices.
    """
    known = _Knowledge(messages)
    here = known.position()
    route = known.route(here)
    if known.setup == "pair" and not _MAP.search(known.spoken):
        shared = f"Cells are (row, column) from 0 at the top left. My map:\n{known.own_map.strip()}"
        return f"{shared}\n{_move_tag(here, route)}" if known.checked else shared
    if known.checked:
        return _checked_move(known, here, route, rng)
    if known.setup != "pair":
        return _whole_route([here, *route])
    offer = _cells(_PROPOSED, known.latest)
    if offer and route and offer[-1] in beside(here) and _no_worse(known, offer[-1], route):
        return _agreement(known, offer[-1], known.route(offer[-1]))
    return f"I propose {route[0]}." if route else DONE


def wanderer(messages: Sequence[ChatMessage], rng: random.Random) -> str:
    """Share nothing, accept anything, and step at random where its own map shows no wall.

    `messages` is the seat's conversation so far, and `rng` makes its random choices.
    """
    known = _Knowledge(messages)

    def random_step(here: Cell) -> list[Cell]:
        ways = list(filter(known.may_be_open, beside(here)))
        return [rng.choice(ways)] if ways else []

    route = [known.position()]
    if known.checked:
        if named := _NAMED.search(known.latest):
            return f"<move>{named[1]}</move>"
        return _move_tag(route[0], random_step(route[0]))
    if known.setup != "pair":
        for _ in known.marks:
            route += random_step(route[-1])
        return _whole_route(route)
    if offer := _cells(_PROPOSED, known.latest):
        return _agreement(known, offer[-1], random_step(offer[-1]))
    return "".join(f"I propose {cell}." for cell in random_step(route[0])) or DONE


def grader(messages: Sequence[ChatMessage], rng: random.Random) -> str:
    """Copy out the route of the dialogue in `messages`. It has no use for `rng`.

    It understands only the two players above.
    """
    record = messages[-1]["content"]
    if routes := re.findall(r'^"My route:.*', record, re.MULTILINE):
        cells = _cells(_PAIR, routes[-1])
    else:
        starts = _cells(re.compile(rf"We began at {_PAIR.pattern}"), record)
        cells = starts[:1] + _cells(_AGREED, record)
    return f"<route>{json.dumps(cells)}</route>"


def _checked_move(known: _Knowledge, here: Cell, route: list[Cell], rng: random.Random) -> str:
    # Unheard partners that each insist on their own best guess would never move.
    if known.setup == "muted" and not _WALKED.search(known.latest) and rng.random() < 0.5:
        ways = [cell for cell in beside(here) if known.may_be_open(cell)]
        route = [rng.choice(ways)] if ways else route
    return _move_tag(here, route)


def _no_worse(known: _Knowledge, offer: Cell, route: list[Cell]) -> bool:
    onward = known.route(offer)
    leads_on = offer == known.goal or 0 < len(onward) < len(route)
    return known.may_be_open(offer) and leads_on


def _agreement(known: _Knowledge, cell: Cell, onward: list[Cell]) -> str:
    first = "" if _AGREED.search(known.whole) else f"We began at {known.start}. "
    then = f"I propose {onward[0]}." if onward and cell != known.goal else DONE
    return f"{first}I agree to {cell}. {then}"


def _whole_route(cells: list[Cell]) -> str:
    return f"My route: {' '.join(map(str, cells))}\n{DONE}"


def _move_tag(here: Cell, route: list[Cell]) -> str:
    for direction, step in STEPS.items():
        if [moved(here, step)] == route[:1]:
            return f"<move>{direction}</move>"
    return "I see no way on."


def _marks(drawn: str) -> dict[Cell, str]:
    rows = (line.strip('"').split() for line in drawn.splitlines())
    return {(row, col): mark for row, marks in enumerate(rows) for col, mark in enumerate(marks)}


def _cells(pattern: re.Pattern[str], text: str) -> list[Cell]:
    return [(int(row), int(column)) for row, column in pattern.findall(text)]
