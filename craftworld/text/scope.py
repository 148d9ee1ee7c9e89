"""How much of the game a team can meet on the floors that it has reached."""

import functools
from collections import Counter
from dataclasses import dataclass

from craftworld.rules import ACHIEVEMENTS, ACTION_ROWS, CREATURES, FLOORS, GOODS, TASK, TASKS, TILES
from craftworld.rules.achievements import Achievement, Deed
from craftworld.rules.actions import Action, Effect
from craftworld.rules.creatures import Creature
from craftworld.rules.features import FEATURE, FEATURES
from craftworld.rules.floors import Floor
from craftworld.rules.goods import POTIONS
from craftworld.rules.table import Amounts
from craftworld.rules.tasks import Task
from craftworld.rules.tiles import Tile

_BY_GLYPH = {tile.glyph: tile.name for tile in TILES if tile.group != "ground"}


@dataclass(frozen=True)
class Scope:
    """The rows of each rules table that the rule book should mention."""

    floors: tuple[Floor, ...]
    tiles: tuple[Tile, ...]
    creatures: tuple[Creature, ...]
    tasks: tuple[Task, ...]
    actions: tuple[Action, ...]
    achievements: tuple[Achievement, ...]


@functools.cache
def scope(depth: int) -> Scope:
    """Return all that a team can find, make or earn from the surface down to floor `depth`."""
    floors = FLOORS[: depth + 1]
    plots = [name for it in floors for name in f"{it.arrival} {it.near} {it.far}".split()]
    features = [FEATURES[FEATURE[name]] for name in plots]
    tasks = Counter(feature.task for feature in features if feature.task != "none")
    tiles = {name for floor in floors for _, mix in floor.terrain for name in mix}
    tiles |= {floor.tree for floor in floors} | {floor.ground for floor in floors}
    tiles |= {_BY_GLYPH[c] for feature in features for c in feature.drawing if c in _BY_GLYPH}
    reach = _Reach(tiles, tasks)
    reach.gain({good.name: good.start for good in GOODS} | dict.fromkeys(POTIONS, 1))
    reach.gain({"points": depth})
    for floor in floors:
        reach.gain(floor.chest)
    while reach.widen():
        pass

    creatures = {name for floor in floors for name in floor.creatures} | set(tasks)
    deeds = Counter({f"finish:{task.name}": tasks[task.name] for task in reach.tasks})
    deeds["use:chest"] = sum(feature.drawing.count("$") for feature in features)
    repeatable = [
        *(f"do:{action.name}" for action in reach.actions),
        *(f"use:{tile.name}" for tile in reach.tiles if tile.name != "chest"),
        *(f"defeat:{name}" for name in creatures),
        *(f"reach:{floor.name}" for floor in FLOORS[: depth + 2]),
        *(deed.name for deed in Deed if reach.allows(deed, floors)),
    ]
    earnable = (
        row
        for row in ACHIEVEMENTS
        if set(row.deeds) & set(repeatable) or sum(deeds[deed] for deed in row.deeds) >= row.times
    )
    return Scope(
        floors,
        reach.tiles,
        tuple(row for row in CREATURES if row.name in creatures),
        reach.tasks,
        reach.actions,
        tuple(earnable),
    )


class _Reach:
    """Follows the tables from tiles to goods, to actions, and on to more tiles and goods."""

    def __init__(self, tiles: set[str], tasks: Counter[str]) -> None:
        self._tiles = tiles
        self._tasks = tasks
        self._goods: Counter[str] = Counter()  # the most that one gain brings; for gear, a level

    def gain(self, goods: Amounts) -> None:
        self._goods |= Counter(goods)

    def widen(self) -> bool:
        """Add all that is one step further, and return whether there was any."""
        before = len(self._tiles), len(self._tasks), self._goods.total()
        for tile in self.tiles:
            self.gain(tile.gives)
            self._tiles |= {tile.becomes, tile.grows_into}
        for task in self.tasks:
            self.gain(task.gives)
            self._tiles |= {task.tile, task.spot, task.becomes}
            self._tasks |= Counter([task.then] if task.then else [])
        for action in self.actions:
            if action.effect == Effect.MAKE:
                self.gain({action.subject: action.amount})
            elif action.effect == Effect.PLACE:
                self._tiles.add(action.subject)
        return before != (len(self._tiles), len(self._tasks), self._goods.total())

    def allows(self, deed: Deed, floors: tuple[Floor, ...]) -> bool:
        if deed == Deed.CLEAR_FLOOR:
            return any(floor.kills for floor in floors)
        return deed != Deed.FINE_TOOL_GIFT or self._goods["diamond"] > 0

    @property
    def tiles(self) -> tuple[Tile, ...]:
        return tuple(tile for tile in TILES if tile.name in self._tiles)

    @property
    def tasks(self) -> tuple[Task, ...]:
        found = (TASKS[index] for name, index in TASK.items() if name in self._tasks)
        return tuple(task for task in found if self._can_pay(task.cost, task.needs))

    @property
    def actions(self) -> tuple[Action, ...]:
        stations = {station for tile in self.tiles for station in tile.stations}
        return tuple(
            action
            for action in ACTION_ROWS
            if self._can_pay(action.cost, action.needs) and stations.issuperset(action.stations)
        )

    def _can_pay(self, cost: Amounts, needs: Amounts) -> bool:
        found = all(self._goods[name] for name in cost)
        return found and all(self._goods[name] >= level for name, level in needs.items())
