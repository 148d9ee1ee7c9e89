"""The view in words: a map, and the same facts as places, for readers who miscount columns."""

import itertools
from collections import defaultdict
from typing import Any

from craftworld.rules import ROLES, TASKS
from craftworld.rules.constants import FACINGS, RUNES, VIEW_COLUMNS
from craftworld.rules.creatures import Temper
from craftworld.rules.goods import GOODS, TOOLS
from craftworld.rules.observation import Bearing, Status
from craftworld.rules.tasks import Method, Stage
from craftworld.rules.tiles import Tile, Use
from craftworld.text.sight import Place, Sight
from craftworld.text.wording import agent_name, amount, amounts, listed

NEAREST = 2  # places listed for each kind of tile
YOU, UNSEEN = "ME", "??"
_FLOORS_AWAY = {Bearing.ABOVE: "on a floor above", Bearing.BELOW: "on a floor below"}


def map_lines(sight: Sight) -> list[str]:
    """Return the map of all that is in `sight`, with its axes and its key."""
    marks = {place: _glyph(tile) for place, tile in sight.tiles.items()}
    marks |= {place: who.glyph for place, who in sight.occupants.items()}
    marks |= {place: f"@{seat}" for place, seat in _seats(sight).items()}
    marks[sight.place] = YOU
    places = list(marks)
    rows = [places[start : start + VIEW_COLUMNS] for start in range(0, len(places), VIEW_COLUMNS)]
    key = {_glyph(tile): tile.name for tile in sight.tiles.values()}
    beasts = sorted({(it.glyph, it.name) for it in sight.occupants.values() if it.temper})
    for glyph, kinds in itertools.groupby(beasts, key=lambda beast: beast[0]):
        key[glyph] = "/".join(name for _, name in kinds)
    return [
        "Map, north at the top:",
        "  x=" + "".join(f"{place.x:>3}" for place in rows[0]),
        *(f"y={row[0].y:<2}" + "".join(f"{marks[place]:>3}" for place in row) for row in rows),
        "Key: " + "; ".join(f"{glyph} {name}" for glyph, name in sorted(key.items())),
    ]


def neighbours(sight: Sight) -> str:
    """Name what is in each of the four cells beside the agent."""

    def beside(way: str, place: Place) -> str:
        tile = sight.tiles[place]
        if place in sight.occupants:
            what = _occupant(sight, place)
        elif sight.has("pick") < tile.pick:
            what = f"{tile.name} (needs {amount('pick', tile.pick)})"
        else:
            what = tile.name
        return f"{way}{' (facing)' if way == sight.facing else ''}: {what}"

    return "; ".join(beside(way, place) for way, place in sight.neighbours.items())


def nearest(sight: Sight) -> str:
    """List what can be used, apart from tasks, which have lines of their own."""
    kinds: dict[str, list[Place]] = defaultdict(list)
    for place in sorted(sight.tiles, key=sight.distance):
        tile = sight.tiles[place]
        if tile.use not in (Use.NONE, Use.TASK) or tile.stations:
            kinds[tile.name].append(place)
    return "; ".join(
        f"{name} " + ", ".join(_where(sight, place) for place in places[:NEAREST])
        for name, places in kinds.items()
    )


def creatures(sight: Sight) -> str:
    """List the creatures in `sight`, the nearest first."""
    places = [place for place, who in sight.occupants.items() if who.temper != Temper.NONE]
    return "; ".join(
        f"{sight.occupants[place].name} {_where(sight, place)} on {sight.tiles[place].name}"
        for place in sorted(places, key=sight.distance)
    )


def teammate(sight: Sight, mate: Any) -> str:
    """Describe `mate`, which is one of `sight.teammates`."""
    who = f"{agent_name(mate['seat'])}, {ROLES[mate['role']]}"
    facts = [] if mate["status"] == Status.UP else [Status(mate["status"]).name]
    bearing = Bearing(mate["bearing"])
    if bearing != Bearing.IN_VIEW:
        compass = f"to the {bearing.name.lower().replace('_', '-')}"
        return f"{who}: " + ", ".join([f"out of view {_FLOORS_AWAY.get(bearing, compass)}", *facts])
    place = sight.at(mate["south"], mate["east"])
    facts += [f"facing {FACINGS[mate['facing']]}", f"health {mate['health']}"]
    facts += [f"food {mate['food']}", *(amount(tool, mate[tool]) for tool in TOOLS if mate[tool])]
    facts += dealings(mate)
    return f"{who}: {_where(sight, place)} on {sight.tiles[place].name}, {listed(facts)}"


def dealings(trader: Any) -> list[str]:
    """Return the request and the offer in `trader`, an agent's or a teammate's record."""
    sides = {"requests": trader["request"], "offers": trader["offer"]}
    return [f"{verb} {GOODS[good].name}" for verb, good in sides.items() if good]


def task(sight: Sight, entry: Any) -> str:
    """Describe `entry`, which is one of `sight.tasks`."""
    row, place = TASKS[entry["kind"]], sight.at(entry["south"], entry["east"])
    where = f"{row.name} {_where(sight, place)}"
    if row.spot:
        where += (
            f", its {row.spot} {_where(sight, sight.at(entry['spot_south'], entry['spot_east']))}"
        )
    facts = [_stage(entry, sight.step), f"takes {entry['agents']} agents"]
    facts += [f"each needs {amounts(row.needs)}"] if row.needs else []
    facts += [f"costs {amounts(row.cost)}"] if row.cost else []
    if row.method == Method.STRIKE:
        facts.append(f"{entry['progress']}% wounded")
    if row.method in (Method.RUNES, Method.CROSSING):
        facts += [f"{entry['progress']} of {entry['goal']} right", f"{entry['tries']} tries left"]
    if row.method == Method.CROSSING:
        facts.append(f"lanes 1 to {len(RUNES)} are y={place.y + 1} to y={place.y + len(RUNES)}")
    return f"{where}: {listed(facts)}"


def secret(sight: Sight) -> str:
    """Return the answer that only this agent sees, which is for the task whose spot it is on."""
    answer = int(sight.record["secret"])
    for entry in sight.tasks if answer else ():
        if entry["spot_south"] == entry["spot_east"] == 0:
            which = f"answer {entry['progress'] + 1}"
            if TASKS[entry["kind"]].method == Method.CROSSING:
                return f"{which} is lane {answer}, at y={sight.at(entry['south'], 0).y + answer}"
            return f"{which} is rune_{RUNES[answer - 1]}"
    return ""


def _stage(entry: Any, step: int) -> str:
    """Timers read as step numbers, which is what agents must agree on."""
    end = step + int(entry["timer"])
    timed = {
        Stage.LOCKED: f"locked, ready at step {end}",
        Stage.ACTIVE: f"OPEN through step {end - 1}",
    }
    # An "open" rune lock would read as a finished one.
    if TASKS[entry["kind"]].family == "information":
        timed[Stage.ACTIVE] = f"ATTEMPT under way, answer by step {end - 1}"
    return timed.get(entry["stage"], Stage(entry["stage"]).name.lower())


def _glyph(tile: Tile) -> str:
    if tile.name == "tablet":
        return "¶"  # its own glyph is too like the dark's
    return UNSEEN if tile.name == "dark" else tile.glyph


def _seats(sight: Sight) -> dict[Place, int]:
    in_view = (mate for mate in sight.teammates if mate["bearing"] == Bearing.IN_VIEW)
    return {sight.at(mate["south"], mate["east"]): int(mate["seat"]) for mate in in_view}


def _occupant(sight: Sight, place: Place) -> str:
    seat = _seats(sight).get(place)
    return sight.occupants[place].name if seat is None else agent_name(seat)


def _where(sight: Sight, place: Place) -> str:
    """Return a place both ways, as in "(7,4) 2N 1E"."""
    south, east = place.y - sight.place.y, place.x - sight.place.x
    legs = [f"{abs(south)}{'NS'[south > 0]}"] * bool(south)
    legs += [f"{abs(east)}{'WE'[east > 0]}"] * bool(east)
    return " ".join([str(place), *(legs or ["here"])])
