"""Every sprite that the rules call for, in one array, with tables from the rules' ids to it."""

import functools
import itertools
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from craftworld.rules import CREATURES, FLOORS, GOODS, ROLES, TASKS, TILES
from craftworld.rules.constants import FACINGS, RUNES
from craftworld.rules.creatures import BOSS, Temper
from craftworld.rules.floors import Floor
from craftworld.rules.goods import Good
from craftworld.rules.observation import Bearing, Status
from craftworld.rules.tasks import Stage
from craftworld.settings import MAX_AGENTS
from craftworld.viewer import art
from craftworld.viewer.art import CELL, VARIANTS, Image, Inks, Sprite, sheet

Ids = NDArray[np.int16]  # places in the atlas, where 0 is a clear cell

SEAT_RAMPS = ("red", "blue", "gold", "violet", "teal", "pink", "amber", "white")
MOST_NUMBER = 99  # that a counter shows
MOST_CREW = max(task.most_agents for task in TASKS)
_STAGE_INKS = {Stage.READY: "Y", Stage.LOCKED: "p", Stage.ACTIVE: "l", Stage.SEALED: "S"}
_MARKS = ("good", "bad", "padlock", "facing")
_HEADINGS = {  # a drawing, and its quarter turns anticlockwise
    Bearing.NORTH: ("heading", 0),
    Bearing.WEST: ("heading", 1),
    Bearing.SOUTH: ("heading", 2),
    Bearing.EAST: ("heading", 3),
    Bearing.NORTH_WEST: ("slant", 0),
    Bearing.SOUTH_WEST: ("slant", 1),
    Bearing.SOUTH_EAST: ("slant", 2),
    Bearing.NORTH_EAST: ("slant", 3),
}


@functools.cache
def atlas() -> "Atlas":
    """Return the one atlas, which is drawn when it is first asked for."""
    return Atlas()


def seat_colour(seat: int) -> tuple[int, int, int]:
    """Return the RGB colour that marks the agent in `seat` everywhere."""
    return art.inks(SEAT_RAMPS[seat])["4"][:3]


class Atlas:
    """`sprites` holds the pictures, and the other attributes are tables of indexes into it.

    Making it raises a KeyError that names anything in the rules that has no drawing.
    """

    def __init__(self) -> None:
        self._ids = {art.blank().tobytes(): 0}
        self._add_all = functools.cache(self._make_and_add)  # floors share most of their tiles
        icons = sheet("icons")

        # By floor, tile and then variant or, for edges, the mask of exposed sides
        self.surfaces, self.edges, self.things = map(
            _table, zip(*(self._floor(floor) for floor in FLOORS), strict=True)
        )
        borders = [_border(tile.name) for tile in TILES]
        joins = {"": borders, **{name: edge.joins for name, edge in art.edges().items()}}
        self.joins = np.array([[other in joins[own] for other in borders] for own in borders])
        self.moving = np.array([_sprite(tile.name).moving for tile in TILES])

        self.creatures = _table(
            self._draw(sheet("creatures")[it.name]) if it.temper != Temper.NONE else 0
            for it in CREATURES
        )
        boss = sheet("creatures")[f"{BOSS}_large"]
        quarters = art.draw(boss, art.inks(boss.ramp)).reshape(2, CELL, 2, CELL, 4).swapaxes(1, 2)
        self.boss = _table([self._add(quarter) for quarter in half] for half in quarters)

        poses = itertools.product(SEAT_RAMPS, ROLES, Status, FACINGS)
        self.agents = _table(self._add(_agent(*pose)) for pose in poses).reshape(
            MAX_AGENTS, len(ROLES), len(Status), len(FACINGS)
        )

        most = max(good.most for good in GOODS)
        self.goods = _table(self._good(good, most) for good in GOODS)  # by good and amount
        self.runes = _table([0, *(self._draw(icons[rune]) for rune in RUNES)])
        self.marks = {name: self._draw(icons[name]) for name in _MARKS}
        self.bearings = _table(self._bearing(bearing) for bearing in Bearing)
        self.numbers = _table(self._add(_number(n)) for n in range(MOST_NUMBER + 1))
        self.crews, self.pips = self._badges(_crew), self._badges(_pips)
        self.sprites = np.frombuffer(b"".join(self._ids), np.uint8).reshape(-1, CELL, CELL, 4)

    def _add(self, image: Image) -> int:
        return self._ids.setdefault(image.tobytes(), len(self._ids))

    def _make_and_add(self, make: Callable[..., list[Image]], *names: str) -> list[int]:
        return [self._add(image) for image in make(*names)]

    def _draw(self, sprite: Sprite, ramp: str = "") -> int:
        return self._add(art.draw(sprite, art.inks(ramp or sprite.ramp)))

    def _floor(self, floor: Floor) -> tuple[list[list[int]], ...]:
        surfaces, edges, things = [], [], []
        for tile in TILES:
            name = _surface(tile.name, floor.ground)
            ramp = _ramp(floor, sheet("terrain")[name].ramp)
            surfaces.append(self._add_all(_surfaces, name, ramp))
            border = _border(tile.name)
            edges.append(self._add_all(_borders, border, ramp, floor.name, floor.ground))
            variants = self._add_all(_things, tile.name, _ramp(floor, _sprite(tile.name).ramp))
            things.append([variants[it % len(variants)] for it in range(VARIANTS)])
        return surfaces, edges, things

    def _good(self, good: Good, most: int) -> list[int]:
        sprite = sheet("icons")[good.name]
        ramps = [ramp for _, ramp in zip(good.levels, sprite.levels, strict=True)]
        ids = [self._draw(sprite, ramp) for ramp in (sprite.ramp, *ramps)]
        return ids + ids[-1:] * (most + 1 - len(ids))

    def _badges(self, badge: Callable[[str, int], Image]) -> Ids:
        """Return a table by a task's stage and the number of agents that it needs."""
        table = np.zeros((len(Stage), MOST_CREW + 1), np.int16)
        for (stage, ink), count in itertools.product(_STAGE_INKS.items(), range(1, MOST_CREW + 1)):
            table[stage, count] = self._add(badge(ink, count))
        return table

    def _bearing(self, bearing: Bearing) -> int:
        if bearing in (Bearing.ABOVE, Bearing.BELOW):
            stairs = "stairs_up" if bearing == Bearing.ABOVE else "stairs_down"
            return self._draw(sheet("things")[stairs])
        if bearing not in _HEADINGS:
            return 0
        name, turns = _HEADINGS[bearing]
        return self._add(np.rot90(art.draw(sheet("icons")[name], art.inks()), turns))


def _table(rows: Iterable[object]) -> Ids:
    return np.array(list(rows), np.int16)


def _sprite(tile: str) -> Sprite:
    return sheet("things").get(tile) or sheet("terrain")[tile]


def _surface(tile: str, ground: str = "grass") -> str:
    """Return the name of the surface that fills a tile's cell."""
    beneath = _sprite(tile).on or tile
    return ground if beneath == "ground" else beneath


def _border(tile: str) -> str:
    own = _sprite(tile).edge
    return (sheet("terrain")[_surface(tile)].edge or "") if own is None else own


def _ramp(floor: Floor, ramp: str) -> str:
    return art.floor_ramps(floor.name).get(ramp, ramp)


def _surfaces(name: str, ramp: str) -> list[Image]:
    return [art.draw_surface(sheet("terrain")[name], art.inks(ramp), it) for it in range(VARIANTS)]


def _things(name: str, ramp: str) -> list[Image]:
    if not (sprite := sheet("things").get(name)):
        return [art.blank()]
    return [art.draw(sprite, art.inks(ramp), it) for it in range(len(sprite.drawings()))]


def _borders(edge: str, ramp: str, floor: str, ground: str) -> list[Image]:
    masks = range(2 * art.BEACH)
    if not edge:
        return [art.blank() for _ in masks]
    shore = art.inks(art.floor_ramps(floor).get("shore", ground))
    colours: Inks = {**art.inks(ramp), "_": art.inks(ground)["3"], ":": shore["3"], ";": shore["1"]}
    return [art.colour_in(art.edge_drawing(edge, mask), colours) for mask in masks]


@functools.cache
def _agent(ramp: str, role: str, status: Status, facing: str) -> Image:
    parts, colours = sheet("agents"), art.inks(ramp)
    if status != Status.UP:
        return art.draw(parts["body_lying" if status == Status.DOWN else "body_asleep"], colours)
    if facing == "west":
        return _agent(ramp, role, status, "east")[:, ::-1]
    return art.draw(parts[f"body_{facing}"], colours, hat=parts[role])


def _number(value: int) -> Image:
    """A count, in the bottom right corner"""
    digits = sheet("icons")["digits"].drawings()
    text = art.side_by_side(art.colour_in(digits[int(it)], art.inks()) for it in str(value))
    return _plate(text, left=CELL - text.shape[1] - 2, top=CELL - len(text) - 2)


def _pips(ink: str, count: int) -> Image:
    """A dot for each agent that a task needs, small enough to leave its tile in sight"""
    dots = art.side_by_side([np.full((2, 3, 4), art.inks()[ink], np.uint8)] * count)
    return _plate(dots, left=0, top=0)


def _crew(ink: str, count: int) -> Image:
    """How many agents a task needs, along the top"""
    colours, icons = {"W": art.inks()[ink]}, sheet("icons")
    digit = np.pad(icons["digits"].drawings()[count], ((1, 1), (0, 0)), constant_values=".")
    parts = icons["agents_times"].drawings()[0], digit
    return _plate(art.side_by_side(art.colour_in(it, colours) for it in parts), left=0, top=0)


def _plate(content: Image, left: int, top: int) -> Image:
    image = art.blank()
    image[top : top + content.shape[0] + 2, left : left + content.shape[1] + 2] = art.inks()["k"]
    return art.place(image, content, left + 1, top + 1)
