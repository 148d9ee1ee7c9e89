"""Which part of a floor the map shows, and where a cell lands on the screen."""

import numpy as np
from pygame import Rect

from craftworld.rules.constants import SIDE, VIEW_COLUMNS, VIEW_ROWS
from craftworld.viewer.art import CELL
from craftworld.viewer.scene import Figure, Scene

WHOLE_FLOOR, OWN_VIEW = 0, -1  # as zooms
MOST_ZOOM = 6
_MARGIN = 2.5  # tiles kept between the agents and the frame
_CATCH_UP = 0.6  # the share of the way to its aim that it covers in a step


class Camera:
    """Unless `centred` on one agent, it keeps still while the team stays well inside its frame."""

    def __init__(self, centred: bool = False) -> None:
        self._centred = centred
        self.box = Rect(0, 0, CELL, CELL)  # on the screen
        self.scale = 1.0  # screen pixels to a pixel of art
        self.source = Rect(0, 0, CELL, CELL)  # the part of the floor, in pixels of art
        self._centre = self._aim = np.zeros(2)  # as (column, row)
        self._subject: object = None
        self._time = 0.0

    def follow(self, box: Rect, zoom: int, scene: Scene, seat: int, time: float) -> None:
        """Choose the part of `scene` to show in `box`: `seat`, and those teammates that fit.

        `zoom` is screen pixels to a pixel of art, WHOLE_FLOOR or OWN_VIEW. `time` is in steps.
        """
        side = SIDE * CELL
        if zoom == WHOLE_FLOOR:
            self.scale = min(box.size) / side
            self.box = Rect(0, 0, min(box.size), min(box.size)).move_to(center=box.center)
            self.source, self._subject = Rect(0, 0, side, side), None
            return
        if zoom == OWN_VIEW:
            self._frame_view(box, scene.figures[seat])
            return
        size = np.minimum(-(-np.array(box.size) // zoom), side)
        half = size / CELL / 2
        reach = np.maximum(half - _MARGIN - 0.5, 0) * (not self._centred)
        low, high = _group(scene, seat, 2 * reach)

        subject, elapsed = (scene.floor, seat, zoom, box.size), abs(time - self._time)
        if subject != self._subject or elapsed > 3:
            self._centre = self._aim = (low + high) / 2
        elif ((high - self._aim > reach) | (self._aim - low > reach)).any():
            self._aim = (low + high) / 2
        lag = max(scene.step - time, 0) if self._centred else (1 - _CATCH_UP) ** elapsed
        self._centre = self._aim + (self._centre - self._aim) * lag
        self._centre = self._centre.clip(high - half + 0.5, low + half - 0.5)
        if (abs(self._centre - self._aim) < 0.2).all():
            self._centre = self._aim
        self._subject, self._time, self.scale = subject, time, zoom

        corner = ((self._centre - half) * CELL).round().clip(0, side - size)
        self.source = Rect(*corner.tolist(), *size.tolist())
        self.box = Rect(0, 0, *(size * zoom).tolist()).move_to(center=box.center)

    def cell(self, row: float, column: float) -> Rect:
        """Return where on the screen the cell at `row` and `column` lies."""
        left = self.box.left + (round(column * CELL) - self.source.left) * self.scale
        top = self.box.top + (round(row * CELL) - self.source.top) * self.scale
        return Rect(round(left), round(top), round(CELL * self.scale), round(CELL * self.scale))

    def _frame_view(self, box: Rect, figure: Figure) -> None:
        """Fill `box` with an agent's view, less any part that lies beyond the floor."""
        view = Rect(figure.column * CELL, figure.row * CELL, CELL, CELL)
        view.inflate_ip((VIEW_COLUMNS - 1) * CELL, (VIEW_ROWS - 1) * CELL)
        tile = min(box.width // VIEW_COLUMNS, box.height // VIEW_ROWS)
        self.source, self._subject = view.clip(0, 0, SIDE * CELL, SIDE * CELL), None
        self.scale = tile / CELL
        self.box = Rect(
            box.centerx + (self.source.left - view.centerx) * self.scale,
            box.centery + (self.source.top - view.centery) * self.scale,
            self.source.width * self.scale,
            self.source.height * self.scale,
        )


def _group(scene: Scene, seat: int, most: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the corners of a box around `seat` and the nearest teammates that fit in `most`."""
    places = {it.seat: np.array([it.column, it.row]) + 0.5 for it in scene.figures.values()}
    low = high = places[seat]
    for place in sorted(places.values(), key=lambda it: abs(it - places[seat]).sum()):
        if (np.maximum(high, place) - np.minimum(low, place) <= most).all():
            low, high = np.minimum(low, place), np.maximum(high, place)
    return low, high
