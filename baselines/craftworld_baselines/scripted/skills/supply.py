"""Gathering one's own role's goods, and getting the rest from teammates."""

from craftworld.rules import GOOD, GOODS, ROLES, TILES
from craftworld.rules.goods import MATERIALS, TOOLS
from craftworld.rules.table import Amounts
from craftworld_baselines.scripted.grid import gap
from craftworld_baselines.scripted.mind import Mind
from craftworld_baselines.scripted.percept import Mate

NO_SOURCE = "no source"  # from `shop`: something on the list cannot be had now

_HOPELESS = 0.75  # the α from which helping with another role's work is not worth the fatigue
_STOCK = {"wood": 9, "ration": 8, "stone": 8, "coal": 9, "iron": 9, "diamond": 9}
_SOURCES = {good.name: [t for t in TILES if good.name in t.gives] for good in GOODS}
_TRADE = {role: [g for g in _STOCK if GOODS[GOOD[g]].role == role] for role in ROLES}


def sources(mind: Mind, *goods: str) -> tuple[str, ...]:
    """Return the tiles that give any of `goods`, and that this seat's pick can break."""
    pick = mind.now["pick"]
    return tuple(tile.name for good in goods for tile in _SOURCES[good] if tile.pick <= pick)


def stock_up(mind: Mind) -> str | None:
    """Gather what is near the leader: first what it asks for, then whatever is running low."""
    now, leader = mind.now, mind.leader
    if leader is None or not leader.cell:
        return None
    low = [good for good in _TRADE[mind.role] if now[good] < _STOCK[good]]
    asked = [good for good in low if GOOD[good] == mind.last_asked]
    if leader.request and mind.alpha < _HOPELESS and GOODS[leader.request].name in _STOCK:
        asked = [GOODS[leader.request].name]
    for goods in filter(None, (asked, low)):
        if cell := mind.maps.find(sources(mind, *goods), 4, around=leader.cell):
            return mind.maps.face(cell, "interact", 6)
    return None


def shop(mind: Mind, wanted: Amounts) -> str | None:
    """Work towards holding the goods. Return None once they are held, or else NO_SOURCE."""
    for good, amount in wanted.items():
        if mind.now[good] < amount:
            return _ask_for(mind, good) or _fetch(mind, good) or NO_SOURCE
    return None


def _ask_for(mind: Mind, good: str) -> str | None:
    now = mind.now
    if good not in MATERIALS or not now.can(f"request_{good}"):
        return None
    if now.received == GOOD[good] or (
        now.request != GOOD[good] and not mind.is_timing(("asked", good))
    ):
        mind.start_timer(("asked", good), 12)
        mind.start_timer(("expecting", good), 3)
        return f"request_{good}"
    return "wait" if mind.is_timing(("expecting", good)) else None


def _fetch(mind: Mind, good: str) -> str | None:
    """Go to a source. A teammate whose work it is will take over once it gets there."""
    cell = mind.maps.find(sources(mind, good))
    return mind.maps.face(cell, "interact") if cell else None


def fill_requests(mind: Mind) -> str | None:
    """Accept a swap, or give what the nearest teammate requests if it can be spared."""
    now = mind.now
    if now.can("accept") and now["ration"] > 1:
        return "accept"
    if not now.can("give"):
        return None
    takers = [mate for mate in now.mates if _could_fill(mind, mate)]
    nearest = min(gap(now.cell, mate.cell) for mate in takers) if takers else 0
    served = [mate for mate in takers if gap(now.cell, mate.cell) == nearest]
    return "give" if any(_should_fill(mind, mate) for mate in served) else None


def _could_fill(mind: Mind, mate: Mate) -> bool:
    good = GOODS[mate.request].name
    return mate.request != 0 and mind.now[good] > (getattr(mate, good) if good in TOOLS else 0)


def _should_fill(mind: Mind, mate: Mate) -> bool:
    good = GOODS[mate.request].name
    if good in TOOLS:
        return mind.leader is None
    if good == "ration":
        will_offer = ROLES[mate.role] == "miner" and mind.streak(("haggling", mate.seat)) < 3
        return mind.now[good] > (2 if mate.food > 1 else 1) and not will_offer
    return True


def ask_for_gear(mind: Mind) -> str | None:
    """Request what the leader has better of. Picks go to miners first."""
    now, leader = mind.now, mind.leader
    if leader is None or not leader.cell:
        return None
    miner_waits = any(
        ROLES[m.role] == "miner" and m.cell and m.pick < leader.pick for m in now.mates
    )
    for tool in TOOLS:
        defers = tool == "pick" and mind.role != "miner" and miner_waits
        if getattr(leader, tool) > now[tool] and not defers:
            return f"request_{tool}" if now.request != GOOD[tool] else None
    return None
