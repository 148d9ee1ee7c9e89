"""Exploring, taking the stairs, and keeping the team together."""

from craftworld.rules.constants import FACINGS
from craftworld.rules.observation import Bearing
from craftworld_baselines.scripted.grid import AHEAD, PLOT_MIDDLES, gap
from craftworld_baselines.scripted.mind import Mind
from craftworld_baselines.scripted.percept import Mate
from craftworld_baselines.scripted.search import UNSEEN

FLOOR_STEPS = 1100  # the pace that leaves time for all nine


def is_overdue(mind: Mind) -> bool:
    """Return whether what is left on this floor is no longer worth the time."""
    now = mind.now
    behind = now.step > (now.floor + 1) * FLOOR_STEPS + 200
    return behind and now.step - mind.arrived > FLOOR_STEPS * 2 // 3 and not now.kills_needed


def survey(mind: Mind) -> str | None:
    """Look at the middle of every plot."""
    if is_overdue(mind):
        return None
    tiles = mind.maps.tiles
    return mind.maps.go(cell for cell in PLOT_MIDDLES if tiles[cell] == UNSEEN)


def explore(mind: Mind) -> str | None:
    """Look at the plots, and then into every corner."""
    if action := survey(mind):
        return action
    corner = mind.maps.find(("dark",))
    return mind.maps.go([corner]) if corner else None


def light_the_way(mind: Mind) -> str | None:
    """Place a torch underground when most of the view is dark."""
    now = mind.now
    if now.floor and now.tiles.count(UNSEEN) > 70 and not mind.is_timing("torch"):
        mind.start_timer("torch", 15)
        return "place_torch" if now.can("place_torch") else None
    return None


def descend(mind: Mind) -> str | None:
    """Take the stairs down, once they are known and open."""
    stairs = mind.maps.find(("stairs_down",))
    if not stairs:
        return None
    return None if mind.now.kills_needed else mind.maps.face(stairs, "interact")


def patrol(mind: Mind) -> str | None:
    """Roam from plot to plot, to meet the creatures that keep the stairs shut."""
    goal = PLOT_MIDDLES[mind.now.step // 40 * 7 % len(PLOT_MIDDLES)]
    return mind.maps.approach(goal, 3)


def seek(mind: Mind, mate: Mate) -> str | None:
    """Head for a teammate that is out of view."""
    if mate.bearing not in (Bearing.ABOVE, Bearing.BELOW):
        guess = mind.whereabouts[mate.seat]
        return mind.maps.approach(guess, 1) or mind.maps.approach(guess, 3) or explore(mind)
    stairs = mind.maps.find(("stairs_up" if mate.bearing == Bearing.ABOVE else "stairs_down",))
    return mind.maps.face(stairs, "interact") if stairs else explore(mind)


def wait_for_stragglers(mind: Mind) -> str | None:
    """Wait for a teammate that is out of view, then fetch it, and in the end go on without it."""
    for mate in mind.now.mates:
        if mate.cell or mate.down or mind.is_timing(("gave up on", mate.seat)):
            continue
        lost = mind.streak(("lost", mate.seat), 3)
        seen = mind.last_seen.get(mate.seat, mate)
        # Counted by where it was last seen, to catch one that is found again but never comes.
        if lost > 120 or (lost == 1 and mind.streak(("left at", seen.seat, seen.cell), 40) > 4):
            mind.start_timer(("gave up on", mate.seat), 200)
        return "wait" if lost < (25 if mate.bearing == Bearing.ABOVE else 6) else seek(mind, mate)
    return None


def catch_up(mind: Mind) -> str | None:
    """Rejoin a leader that has been out of view for more than a moment."""
    if mind.leader is None or mind.leader.cell:
        return None
    return seek(mind, mind.leader)


def follow(mind: Mind) -> str | None:
    """Keep within two moves of the leader, and out of a teammate's way."""
    now, leader = mind.now, mind.leader
    if leader and leader.cell and gap(now.cell, leader.cell) > 2:
        return mind.maps.approach(leader.cell, 2)
    return make_way(mind)


def make_way(mind: Mind) -> str | None:
    """Change places with a teammate that is walking into this cell."""
    for mate in mind.now.mates:
        if mate.ahead == mind.now.cell and not mate.down:
            return FACINGS[AHEAD.index(mate.cell - mind.now.cell)]
    return None


def wander(mind: Mind) -> str:
    """Step in a random direction."""
    return FACINGS[mind.rng.integers(len(FACINGS))]
