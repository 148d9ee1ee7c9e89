"""One floor at one moment, as the map shows it: whole, or as far as one agent knows it."""

from typing import Any, NamedTuple

import numpy as np

from craftworld.replay import Frame
from craftworld.replay.layout import TASK
from craftworld.rules import FLOORS, GOOD, TILE
from craftworld.rules.constants import (
    DARK_SIGHT,
    DAY_LENGTH,
    NIGHTFALL,
    SIDE,
    VIEW_COLUMNS,
    VIEW_ROWS,
)
from craftworld.rules.observation import Bearing
from craftworld.rules.tasks import Stage

# Light, as colours that multiply the picture
LIGHTS = {
    "day": (255, 255, 255),
    "dusk": (240, 185, 170),
    "unseen": (72, 78, 132),
    "near": (190, 195, 230),
    "torch": (255, 226, 178),
    "remembered": (112, 114, 140),
}
DUSK_STEPS = 30


class Figure(NamedTuple):
    """An agent on the map. What the watcher cannot know is 0."""

    seat: int
    role: int
    status: int
    facing: int
    row: int
    column: int
    request: int
    offer: int
    health: int
    action: int = 0
    hurt: int = 0
    secret: int = 0


class Scene(NamedTuple):
    """What the map shows of one floor at one step."""

    step: int
    floor: int
    tiles: np.ndarray
    occupants: np.ndarray
    light: np.ndarray  # uint8 [SIDE, SIDE, 3]
    tasks: np.ndarray  # the unfinished ones, as TASK records
    figures: dict[int, Figure]  # by seat


def whole_scene(frame: Frame, seat: int) -> Scene:
    """Return all of the floor that `seat` is on in `frame`."""
    agents = frame.agents
    number = int(agents["floor"][seat])
    floor = frame.floors[number]
    figures = {int(it["seat"]): _figure(it) for it in agents[agents["floor"] == number]}
    if agents["dark"][seat]:
        light = np.full((SIDE, SIDE, 3), LIGHTS["unseen"], np.uint8)
        for figure in figures.values():
            light[_around(figure, DARK_SIGHT, DARK_SIGHT)] = LIGHTS["near"]
        light[floor["light"] > 0] = LIGHTS["torch"]
    else:
        light = _daylight(number, frame.step)
    tasks = floor["tasks"]
    tasks = tasks[(tasks["kind"] > 0) & (tasks["stage"] != Stage.DONE)]
    return Scene(frame.step, number, floor["tiles"], floor["occupants"], light, tasks, figures)


class KnownMap:
    """The tiles that one agent has seen. A person who plays gets no more than this."""

    def __init__(self) -> None:
        self._tiles = np.full((len(FLOORS), SIDE, SIDE), TILE["dark"], np.uint8)

    def scene(self, agent: Any) -> Scene:
        """Remember what the OBSERVATION record `agent` sees, and return its floor as now known."""
        me, number = _figure(agent), int(agent["floor"])
        rows, columns = (agent["tiles"] != TILE["dark"]).nonzero()
        down, across = rows + me.row - VIEW_ROWS // 2, columns + me.column - VIEW_COLUMNS // 2
        inside = (down >= 0) & (down < SIDE) & (across >= 0) & (across < SIDE)
        seen, cells = (rows[inside], columns[inside]), (down[inside], across[inside])

        self._tiles[number][cells] = agent["tiles"][seen]
        occupants = np.zeros((SIDE, SIDE), np.uint8)
        occupants[cells] = agent["occupants"][seen]
        light = np.full((SIDE, SIDE, 3), LIGHTS["remembered"], np.uint8)
        light[cells] = LIGHTS["near" if agent["dark"] else "day"]

        figures = {me.seat: me}
        for mate in agent["teammates"][agent["teammates"]["bearing"] == Bearing.IN_VIEW]:
            known = {name: int(mate[name]) for name in Figure._fields if name in mate.dtype.names}
            row, column = me.row + int(mate["south"]), me.column + int(mate["east"])
            figures[known["seat"]] = Figure(row=row, column=column, **known)
        tiles = self._tiles[number].copy()
        return Scene(int(agent["step"]), number, tiles, occupants, light, _tasks(agent), figures)


def own_scene(agent: Any) -> Scene:
    """Return only what is in view in the OBSERVATION record `agent`."""
    return KnownMap().scene(agent)


def time_of_day(floor: int, step: int) -> str:
    """Return words such as "night 2" for `step`, or nothing if `floor` has no nights."""
    if not FLOORS[floor].night_danger:
        return ""
    return f"{'night' if step % DAY_LENGTH >= NIGHTFALL else 'day'} {step // DAY_LENGTH + 1}"


def _daylight(floor: int, step: int) -> np.ndarray:
    until_night = NIGHTFALL - step % DAY_LENGTH if FLOORS[floor].night_danger else DUSK_STEPS
    share = min(max(until_night / DUSK_STEPS, 0), 1)
    colour = np.multiply(LIGHTS["day"], share) + np.multiply(LIGHTS["dusk"], 1 - share)
    return np.full((SIDE, SIDE, 3), colour.round(), np.uint8)


def _figure(agent: Any) -> Figure:
    known = {name: int(agent[name]) for name in Figure._fields if name != "health"}
    return Figure(health=int(agent["goods"][GOOD["health"]]), **known)


def _around(figure: Figure, rows: int, columns: int) -> tuple[slice, slice]:
    return (
        slice(max(figure.row - rows, 0), figure.row + rows + 1),
        slice(max(figure.column - columns, 0), figure.column + columns + 1),
    )


def _tasks(agent: Any) -> np.ndarray:
    in_view = agent["tasks"][agent["tasks"]["kind"] > 0]
    tasks = np.zeros(len(in_view), TASK)
    for name in set(TASK.names or ()) & set(in_view.dtype.names):
        tasks[name] = in_view[name]
    for end in ("", "spot_"):
        tasks[f"{end}row"] = in_view[f"{end}south"] + int(agent["row"])
        tasks[f"{end}column"] = in_view[f"{end}east"] + int(agent["column"])
    return tasks
