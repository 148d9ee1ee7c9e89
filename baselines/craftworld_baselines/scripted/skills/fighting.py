"""Fighting and hunting."""

from craftworld.rules import ACTION_ROWS, CREATURES, TILES
from craftworld.rules.actions import Effect
from craftworld.rules.constants import SHOT_RANGE
from craftworld.rules.creatures import Temper
from craftworld_baselines.scripted.grid import AHEAD, gap
from craftworld_baselines.scripted.mind import Mind

_SHOTS = [row for row in ACTION_ROWS if row.effect == Effect.SHOOT]
_ALARM = {Temper.MELEE: 3, Temper.RANGED: 5}  # how near each kind may come


def threats(mind: Mind, margin: int = 0) -> list[int]:
    """Return the cells of hostile creatures that are close, nearest first. Elites are tasks."""
    here = mind.now.cell
    close = [
        cell
        for cell, kind in mind.now.creatures.items()
        if CREATURES[kind].temper in _ALARM
        and gap(here, cell) <= _ALARM[CREATURES[kind].temper] + margin
    ]
    return sorted(close, key=lambda cell: (gap(here, cell), cell != mind.now.ahead))


def defend(mind: Mind) -> str | None:
    """Heal when hurt, and strike the nearest hostile creature that is close."""
    now = mind.now
    if now["health"] <= 10 and now.can("cast_mend"):
        return "cast_mend"
    for cell in threats(mind):
        if action := strike(mind, cell, 7):
            return action
    return None


def pursue(mind: Mind) -> str | None:
    """Go for any hostile creature in view, while the stairs or an achievement call for it."""
    now = mind.now
    for cell in threats(mind, margin=6):
        wanted = now.kills_needed or not now.earned(f"defeat_{CREATURES[now.creatures[cell]].name}")
        if wanted and (action := strike(mind, cell, 9)):
            return action
    return None


def hunt(mind: Mind, limit: int = 6) -> str | None:
    """Go for a passive creature within `limit` moves, for its rations or its achievement."""
    now = mind.now
    for cell in sorted(now.creatures, key=lambda cell: gap(now.cell, cell)):
        creature = CREATURES[now.creatures[cell]]
        if creature.temper != Temper.PASSIVE:
            continue
        wanted = now["ration"] < (7 if mind.role == "forager" else 3)
        if (wanted or not now.earned(f"defeat_{creature.name}")) and (
            action := strike(mind, cell, limit)
        ):
            return action
    return None


def strike(mind: Mind, cell: int, limit: int) -> str | None:
    """Shoot the creature on `cell`, or walk at most `limit` moves to hit it."""
    return _shot(mind, cell) or mind.maps.face(cell, "interact", limit)


def _shot(mind: Mind, cell: int) -> str | None:
    now = mind.now
    step, reach = AHEAD[now.facing], gap(now.cell, cell)
    if not 1 < reach <= SHOT_RANGE or now.cell + reach * step != cell:
        return None
    if any(TILES[mind.maps.tiles[between]].stops_shots for between in range(now.ahead, cell, step)):
        return None
    creature = CREATURES[now.creatures[cell]]
    for shot in reversed(_SHOTS):
        if now.can(shot.name) and creature.resists.get(shot.subject, 0) < 50 and not creature.hide:
            return shot.name
    return None
