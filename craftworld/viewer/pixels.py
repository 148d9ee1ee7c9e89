"""Pixel observations: the agent's window, above rows of counters. They show only its own bytes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from craftworld.rules import GOOD, GOODS, TILE
from craftworld.rules.actions import FIRST_FAILURE, Outcome
from craftworld.rules.constants import VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.observation import Bearing, as_records
from craftworld.settings import MAX_AGENTS
from craftworld.viewer.art import CELL, Image
from craftworld.viewer.atlas import MOST_CREW, MOST_NUMBER, Ids, atlas
from craftworld.viewer.terrain import compose, terrain_layers

_UP, _LEFT = VIEW_ROWS // 2, VIEW_COLUMNS // 2
_OCCUPANT, _BADGE, _COUNTER, _LAYERS = 3, 4, 5, 6
_OWN_CELLS, _TEAMMATE_CELLS = 9, 5
_PANEL_CELLS = len(GOODS) + _OWN_CELLS + (MAX_AGENTS - 1) * _TEAMMATE_CELLS
_PANEL_ROWS = math.ceil(_PANEL_CELLS / VIEW_COLUMNS)


def pixels_shape() -> tuple[int, int, int]:
    """Return the height, width and channels of a pixel observation."""
    return (VIEW_ROWS + _PANEL_ROWS) * CELL, VIEW_COLUMNS * CELL, 3


def to_pixels(observations: NDArray[np.uint8]) -> Image:
    """Return an RGB picture for each row of byte `observations`."""
    agents = as_records(observations)
    return compose(np.concatenate([_window(agents), _panel(agents)], axis=1))


def views(agents: NDArray[Any]) -> Image:
    """Return an RGB picture of the view alone for each OBSERVATION record in `agents`."""
    return compose(_window(agents))


def _window(agents: NDArray[Any]) -> Ids:
    sprites = atlas()
    layers = np.zeros((len(agents), VIEW_ROWS, VIEW_COLUMNS, _LAYERS), np.int16)
    top, left = agents["row"].astype(int) - _UP, agents["column"].astype(int) - _LEFT
    layers[..., :_OCCUPANT] = terrain_layers(agents["tiles"], agents["floor"], top, left)
    layers[..., _OCCUPANT] = sprites.creatures[agents["occupants"]]
    layers[:, _UP, _LEFT, _OCCUPANT] = _figures(agents)

    seen = agents["teammates"]["bearing"] == Bearing.IN_VIEW
    mates = agents["teammates"][seen]
    layers[seen.nonzero()[0], _UP + mates["south"], _LEFT + mates["east"], _OCCUPANT] = _figures(
        mates
    )

    tasks = agents["tasks"]
    for south, east in (("spot_south", "spot_east"), ("south", "east")):
        shown = (tasks["kind"] > 0) & (abs(tasks[south]) <= _UP) & (abs(tasks[east]) <= _LEFT)
        task = tasks[shown]
        cells = shown.nonzero()[0], _UP + task[south], _LEFT + task[east]
        layers[*cells, _BADGE] = sprites.pips[task["stage"], np.minimum(task["agents"], MOST_CREW)]
        layers[*cells, _COUNTER] = _count(np.where(task["timer"], task["timer"], task["progress"]))
    return layers


def _panel(agents: NDArray[Any]) -> Ids:
    """Goods in the order of GOODS, cells about the agent itself, then each teammate's cells."""
    sprites, goods, mates = atlas(), agents["goods"], agents["teammates"]
    outcome, floors = agents["outcome"], agents["floor"]
    verdict = np.where(outcome >= FIRST_FAILURE, sprites.marks["bad"], sprites.marks["good"])
    amounts = np.minimum(goods, sprites.goods.shape[1] - 1)
    food_icon = sprites.goods[GOOD["food"], 0] * (mates["bearing"] == Bearing.IN_VIEW)

    own = [
        (_figures(agents), 0),
        (sprites.runes[np.minimum(agents["secret"], len(sprites.runes) - 1)], agents["secret"]),
        (verdict * (outcome != Outcome.NONE), outcome),
        *((_good(agents[name]), 0) for name in ("request", "offer", "received")),
        (sprites.things[0, TILE["stairs_up"], 0], floors),
        (sprites.things[0, TILE["stairs_down"], 0], agents["kills_needed"]),
        (sprites.runes[1 + (agents["dark"] > 0)], agents["hour"]),
    ]
    teammate = [
        (_figures(mates) * (mates["bearing"] != Bearing.ABSENT), mates["health"]),
        (sprites.bearings[mates["bearing"]] + food_icon, mates["food"]),
        (sprites.things[0, TILE["bell"], 0] * (mates["signal"] > 0), mates["signal"]),
        (_good(mates["request"]), 0),
        (_good(mates["offer"]), 0),
    ]
    parts = [
        _cells([(sprites.goods[np.arange(len(GOODS)), amounts] * (goods > 0), goods)], goods.shape),
        _cells(own, agents.shape),
        _cells(teammate, mates.shape),
    ]
    layers = np.zeros((len(agents), _PANEL_ROWS * VIEW_COLUMNS, _LAYERS), np.int16)
    layers[..., 0] = sprites.surfaces[0, TILE["dark"], 0]
    layers[:, :_PANEL_CELLS, 1:3] = np.concatenate(parts, axis=1)
    return layers.reshape(len(agents), _PANEL_ROWS, VIEW_COLUMNS, _LAYERS)


def _cells(entries: list[tuple[Any, Any]], shape: tuple[int, ...]) -> Ids:
    """Return [agents, cells, 2] for icons with counts, each of which broadcasts to `shape`."""
    cells = np.zeros((*shape, len(entries), 2), np.int16)
    for index, (icon, count) in enumerate(entries):
        cells[..., index, 0], cells[..., index, 1] = icon, _count(count)
    return cells.reshape(shape[0], -1, 2)


def _figures(agents: NDArray[Any]) -> Ids:
    return atlas().agents[agents["seat"], agents["role"], agents["status"], agents["facing"]]


def _good(ids: np.ndarray) -> Ids:
    return atlas().goods[ids, 0] * (ids > 0)


def _count(values: Any) -> Ids:
    return atlas().numbers[np.minimum(values, MOST_NUMBER)] * (values > 0)
