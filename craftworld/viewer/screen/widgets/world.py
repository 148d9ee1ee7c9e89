"""The map's picture: terrain, creatures, agents and light, at the art's own resolution."""

import math

import numpy as np
import pygame
from pygame import Rect, Surface

from craftworld.rules import ACTION, CREATURE
from craftworld.rules.constants import SIDE, STEPS
from craftworld.rules.creatures import BOSS
from craftworld.viewer.art import CELL
from craftworld.viewer.atlas import atlas
from craftworld.viewer.scene import Figure, Scene
from craftworld.viewer.screen.widgets.paint import from_array, sprite
from craftworld.viewer.terrain import terrain_layers
from craftworld.viewer.theme import PHASE_STEPS

Place = tuple[float, float]  # row and column

_LUNGE = 0.3  # tiles towards whatever an agent works on


class WorldPainter:
    """Paints floors, and keeps the terrain from one picture to the next."""

    def __init__(self) -> None:
        self._terrain = Surface((SIDE * CELL, SIDE * CELL), depth=32)
        self._picture = self._terrain.copy()  # reused, since a new one each frame is slow
        self._layers = np.zeros((SIDE, SIDE, 3), np.int16)
        self._drawn: object = None

    def paint(self, scene: Scene, before: Scene, tween: float, source: Rect) -> Surface:
        """Return the `source` part of the floor, `tween` of the way from `before` to `scene`."""
        self._update_terrain(scene)
        picture = self._picture.subsurface(source)
        picture.blit(self._terrain, area=source)

        def put(index: int, row: float, column: float) -> None:
            left, top = round(column * CELL) - source.left, round(row * CELL) - source.top
            picture.blit(sprite(index), (left, top))

        for row, column in np.argwhere(atlas().creatures[scene.occupants]).tolist():
            kind = scene.occupants[row, column]
            down, across = _between(_came_from(scene, before, row, column), (row, column), tween)
            if kind == CREATURE[BOSS]:
                for (south, east), index in np.ndenumerate(atlas().boss):
                    put(int(index), down + south - 1, across + east - 0.5)
            else:
                put(atlas().creatures[kind], down, across)
        _light(picture, scene.light, source)
        for figure in scene.figures.values():
            index = atlas().agents[figure.seat, figure.role, figure.status, figure.facing]
            put(index, *_animated(figure, before, tween))
        return picture

    def _update_terrain(self, scene: Scene) -> None:
        """Draw again only the cells that have changed."""
        phase = scene.step // PHASE_STEPS
        wanted = (scene.floor, phase, scene.tiles.tobytes())
        if wanted == self._drawn:
            return
        layers = terrain_layers(scene.tiles, scene.floor, phase=phase)
        rows, columns = (layers != self._layers).any(axis=-1).nonzero()
        corners = zip((columns * CELL).tolist(), (rows * CELL).tolist(), strict=True)
        stacks = zip(layers[rows, columns].tolist(), corners, strict=True)
        self._terrain.fblits(
            [(sprite(it), corner) for stack, corner in stacks for it in stack if it]
        )
        self._layers, self._drawn = layers, wanted


def position(figure: Figure, before: Scene, tween: float) -> Place:
    """Return where `figure` is, `tween` of the way from its place in the scene `before`."""
    earlier = before.figures.get(figure.seat, figure)
    return _between((earlier.row, earlier.column), (figure.row, figure.column), tween)


def _animated(figure: Figure, before: Scene, tween: float) -> Place:
    row, column = position(figure, before, tween)
    swing = math.sin(math.pi * tween)
    if figure.action == ACTION["interact"]:
        south, east = STEPS[figure.facing]
        return row + south * swing * _LUNGE, column + east * swing * _LUNGE
    walking = (row, column) != (figure.row, figure.column)
    return row - walking * swing / CELL, column


def _between(start: Place, end: Place, tween: float) -> Place:
    if math.dist(start, end) > 1:
        return end
    return start[0] + (end[0] - start[0]) * tween, start[1] + (end[1] - start[1]) * tween


def _came_from(scene: Scene, before: Scene, row: int, column: int) -> Place:
    """Frames do not name creatures, so look for a cell nearby that one of its kind has left."""
    kind = scene.occupants[row, column]
    if before.occupants[row, column] != kind:
        for south, east in STEPS:
            cell = (row + south) % SIDE, (column + east) % SIDE
            if before.occupants[cell] == kind != scene.occupants[cell]:
                return cell
    return row, column


def _light(picture: Surface, light: np.ndarray, source: Rect) -> None:
    if (light == 255).all():
        return
    # A sample in the middle of each cell, with a ring more than is shown to blend towards
    rows = np.arange(source.top // CELL - 1, source.bottom // CELL + 2)
    columns = np.arange(source.left // CELL - 1, source.right // CELL + 2)
    samples = light[np.ix_(rows.clip(0, SIDE - 1), columns.clip(0, SIDE - 1))]
    size = (len(columns) - 1) * CELL, (len(rows) - 1) * CELL
    glow = pygame.transform.smoothscale(from_array(samples), size)
    corner = (columns[0] + 0.5) * CELL - source.left, (rows[0] + 0.5) * CELL - source.top
    picture.blit(glow, corner, special_flags=pygame.BLEND_RGB_MULT)
