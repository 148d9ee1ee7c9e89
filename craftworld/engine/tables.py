"""The rule tables as arrays of ids, which numba compiles into the kernels."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from craftworld import rules
from craftworld.rules import ACTION, CREATURE, GOOD, ROLES, TASK, TILE
from craftworld.rules import constants as rule
from craftworld.rules.achievements import Deed
from craftworld.rules.actions import Action, Effect
from craftworld.rules.creatures import BOSS as BOSS_NAME
from craftworld.rules.goods import ELEMENTS, POTION_EFFECTS, POTIONS
from craftworld.rules.observation import record
from craftworld.rules.table import Amounts
from craftworld.rules.tiles import FLOOR_GROUND, STATIONS

ANYONE = -1  # as a role
STAYS, GROUND = -1, -2  # as what a tile becomes
BUNDLE = 3  # the most kinds of goods in one cost or yield


def table(rows: Iterable[Any], /, **columns: Callable[[Any], Any]) -> NDArray[Any]:
    """Return a record for each row, whose fields are computed by `columns`."""
    values = [tuple(np.asarray(read(row)) for read in columns.values()) for row in rows]
    shapes = [value.shape for value in values[0]]
    return np.array(values, record(*((n, "<i4", s) for n, s in zip(columns, shapes, strict=True))))


def bundle(amounts: Amounts) -> list[tuple[int, int]]:
    """Return (good, amount) pairs, padded with amounts of 0."""
    pairs = [(GOOD[name], amount) for name, amount in amounts.items()]
    return pairs + [(0, 0)] * (BUNDLE - len(pairs))


def bit_set(names: Iterable[str], among: Sequence[str]) -> int:
    """Return a number with a bit set for each of `names`, at its place `among` all the names."""
    return sum(1 << among.index(name) for name in names)


def _role(row: Any) -> int:
    return ROLES.index(row.role) if row.role else ANYONE


def _becomes(name: str) -> int:
    return {"": STAYS, FLOOR_GROUND: GROUND, **TILE}[name]


def _subject(action: Action) -> int:
    names: Sequence[str] = {
        Effect.MOVE: rule.FACINGS,
        Effect.PLACE: tuple(TILE),
        Effect.SHOOT: ELEMENTS,
        Effect.QUAFF: POTIONS,
        Effect.ANSWER: rule.RUNES,
    }.get(action.effect, tuple(GOOD))
    return names.index(action.subject) if action.subject else 0


DEEDS = [
    *Deed.__members__,
    *(f"do:{name}" for name in ACTION),
    *(f"use:{name}" for name in TILE),
    *(f"defeat:{name}" for name in CREATURE),
    *(f"reach:{floor.name}" for floor in rules.FLOORS),
    *(f"finish:{name}" for name in TASK),
]


def _deed(verb: str) -> Callable[[Any], int]:
    return lambda row: DEEDS.index(f"{verb}:{row.name}")


def _counted_by() -> NDArray[np.int32]:
    """For each deed, the achievements that count it, and then -1."""
    counted: list[list[int]] = [[] for _ in DEEDS]
    for index, achievement in enumerate(rules.ACHIEVEMENTS):
        for deed in achievement.deeds:
            counted[DEEDS.index(deed)].append(index)
    width = max(map(len, counted))
    return np.array([row + [-1] * (width - len(row)) for row in counted], np.int32)


GOODS = table(
    rules.GOODS,
    most=lambda good: good.most,
    start=lambda good: good.start,
    role=_role,
    levelled=lambda good: bool(good.levels),
    fine=lambda good: good.levels.index("diamond") + 1 if "diamond" in good.levels else 0,
)
TILES = table(
    rules.TILES,
    walkable=lambda tile: tile.walkable,
    ground=lambda tile: tile.group == "ground",
    stops_shots=lambda tile: tile.stops_shots,
    use=lambda tile: tile.use,
    gives=lambda tile: bundle(tile.gives),
    pick=lambda tile: tile.pick,
    role=_role,
    becomes=lambda tile: _becomes(tile.becomes),
    grows_into=lambda tile: _becomes(tile.grows_into),
    stations=lambda tile: bit_set(tile.stations, STATIONS),
    deed=_deed("use"),
)
ACTIONS = table(
    rules.ACTION_ROWS,
    effect=lambda action: action.effect,
    subject=_subject,
    amount=lambda action: action.amount,
    cost=lambda action: bundle(action.cost),
    role=_role,
    deed=_deed("do"),
)
CREATURES = table(
    rules.CREATURES,
    temper=lambda creature: creature.temper,
    health=lambda creature: creature.health,
    damage=lambda creature: creature.damage,
    element=lambda creature: ELEMENTS.index(creature.element),
    resists=lambda creature: [creature.resists.get(element, 0) for element in ELEMENTS],
    hide=lambda creature: creature.hide,
    pause=lambda creature: creature.pause,
    gives=lambda creature: bundle(creature.gives),
    waves=lambda creature: creature.waves,
    deed=_deed("defeat"),
)
TASKS = table(
    rules.TASKS,
    method=lambda task: task.method,
    tile=lambda task: TILE.get(task.tile, 0),
    spot=lambda task: TILE.get(task.spot, 0),
    most_agents=lambda task: task.most_agents,
    needs=lambda task: bundle(task.needs),
    cost=lambda task: bundle(task.cost),
    gives=lambda task: bundle(task.gives),
    alone=lambda task: bundle(task.alone),
    soft=lambda task: bool(task.alone),
    counts_trio=lambda task: task.family == "sync" and not task.alone,
    becomes=lambda task: _becomes(task.becomes) if task.tile else STAYS,
    then=lambda task: TASK.get(task.then, 0),
    creature=lambda task: CREATURE.get(task.creature, 0),
    backlash=lambda task: task.backlash,
    lights_floor=lambda task: task.lights_floor,
    deed=_deed("finish"),
)
FLOORS = table(
    rules.FLOORS,
    ground=lambda floor: TILE[floor.ground],
    tree=lambda floor: TILE[floor.tree],
    passive=lambda floor: CREATURE[floor.creatures[0]],
    melee=lambda floor: CREATURE[floor.creatures[1]],
    ranged=lambda floor: CREATURE[floor.creatures[2]],
    rooms=lambda floor: floor.rooms,
    dark=lambda floor: floor.dark,
    kills=lambda floor: floor.kills,
    danger=lambda floor: floor.danger,
    night_danger=lambda floor: floor.night_danger,
    chest=lambda floor: bundle(floor.chest),
    deed=_deed("reach"),
)
ACHIEVEMENTS = table(rules.ACHIEVEMENTS, points=lambda row: row.points, times=lambda row: row.times)
COUNTED_BY = _counted_by()
EFFECTS = table(POTION_EFFECTS, good=lambda pair: GOOD[pair[0]], amount=lambda pair: pair[1])
SOUTH, EAST = np.array(rule.STEPS, np.int32).T.copy()  # by facing
SWORD_DAMAGE = np.array(rule.SWORD_DAMAGE, np.int32)
ARMOUR_PERCENT = np.array(rule.ARMOUR_PERCENT, np.int32)


def _ids(names: str, among: dict[str, int]) -> list[int]:
    return [among[name] for name in names.split()]


HEALTH, FOOD, DRINK, ENERGY, MANA = _ids("health food drink energy mana", GOOD)
RATION, PICK, SWORD, ARMOUR, WARD = _ids("ration pick sword armour ward", GOOD)
ENCHANTMENT, POINTS = _ids("enchantment points", GOOD)
STRENGTH, TOUGHNESS, FOCUS = _ids("strength toughness focus", GOOD)
FIRST_POTION, REVIVAL_GOOD = GOOD[POTIONS[0]], GOOD[rule.REVIVAL_COST]
BEDROCK, BRIDGE, TORCH, CAUSEWAY = _ids("bedrock bridge torch causeway", TILE)
STAIRS_DOWN = TILE["stairs_down"]
NOBODY, AGENT, DOWNED_AGENT = _ids("nobody agent downed_agent", CREATURE)
BOSS = CREATURE[BOSS_NAME]
WAIT = ACTION["wait"]
PHYSICAL = ELEMENTS.index("physical")
FORAGER = ROLES.index("forager")
BY_SHELTER = bit_set(["shelter"], STATIONS)
