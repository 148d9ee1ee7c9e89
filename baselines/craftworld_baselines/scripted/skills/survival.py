"""Staying fed, watered, rested and on one's feet."""

from craftworld.rules import GOOD, TILES
from craftworld.rules.constants import STARVING
from craftworld.rules.observation import Status
from craftworld_baselines.scripted.maps import ANYWHERE
from craftworld_baselines.scripted.mind import Mind
from craftworld_baselines.scripted.skills.fighting import hunt
from craftworld_baselines.scripted.skills.travel import explore, seek

FIT = 13  # health
FOOD_TILES = ("bush", "crop")


def eat(mind: Mind) -> str | None:
    """Eat a ration when hungry."""
    now = mind.now
    # The last ration is for reviving a teammate.
    hungry = now["food"] <= (5 if now["ration"] > 1 else 1)
    return "eat" if hungry and now.can("eat") and not _is_fasting(mind) else None


def drink(mind: Mind) -> str | None:
    """Top up from water that is near, and go farther the thirstier one is."""
    level = mind.now["drink"]
    if level > 6:
        at_water = TILES[mind.maps.tiles[mind.now.ahead]].name == "water"
        return "interact" if at_water and level < 9 and not mind.job else None
    parched = level <= (2 if mind.leader else 3)
    if water := mind.maps.find(("water",), ANYWHERE if parched else 5 if mind.leader else 7):
        return mind.maps.face(water, "interact")
    return explore(mind) if level <= 1 else None


def sleep(mind: Mind) -> str | None:
    """Sleep when tired, and sooner if a teammate does."""
    now = mind.now
    someone_sleeps = any(mate.status == Status.ASLEEP for mate in now.mates)
    tired = now["energy"] <= (5 if someone_sleeps else 1 if mind.leader else 2)
    return "sleep" if tired else None


def ask_for_food(mind: Mind) -> str | None:
    """Request a ration when short of them. A miner offers stone for it."""
    now = mind.now
    wants = now["food"] <= STARVING if _is_fasting(mind) else now["ration"] < 2
    if not wants or mind.role == "forager" or not now.can("request_ration"):
        return None
    if not now.request and not mind.is_timing("asked for food"):
        mind.start_timer("asked for food", 20)
        return "request_ration"
    if now.request == GOOD["ration"] and mind.role == "miner" and not now.offer:
        return "offer_stone" if now.can("offer_stone") else None
    return None


def forage(mind: Mind) -> str | None:
    """Go after food when there is none left, and nobody gives any."""
    now = mind.now
    needed = now["food"] <= (1 if mind.leader else 3) or any(mate.down for mate in now.mates)
    if now["ration"] or not needed:
        return None
    if action := hunt(mind, 10):
        return action
    plant = mind.maps.find(FOOD_TILES)
    return mind.maps.face(plant, "interact") if plant else None


def lay_in_food(mind: Mind) -> str | None:
    """When the team runs short, lead it to the bushes and stay until they have been picked."""
    now = mind.now
    hungry = any(mate.cell and mate.food <= 3 and not mate.down for mate in now.mates)
    if hungry or (now["ration"] == 0 and now["food"] <= 4 and not _is_fasting(mind)):
        mind.start_timer("short of food", 12)
    bush = mind.is_timing("short of food") and mind.maps.find(FOOD_TILES, 40)
    return mind.maps.face(bush, "interact") if bush and mind.streak("larder", 20) < 80 else None


def revive(mind: Mind) -> str | None:
    """Go to a teammate that is down and revive it, if this seat has a ration."""
    if not mind.now["ration"]:
        return None
    for mate in mind.now.mates:
        if mate.down:
            return mind.maps.face(mate.cell, "interact") if mate.cell else seek(mind, mate)
    return None


def weakest(mind: Mind) -> int:
    """Return the lowest health of this seat and of the teammates in view that can heal."""
    now = mind.now
    return min([now["health"], *(m.health for m in now.mates if m.cell and m.food and not m.down)])


def recover(mind: Mind) -> str | None:
    """Lead no wounded team on, so long as waiting heals it."""
    now = mind.now
    if (
        weakest(mind) >= FIT
        or not (now["food"] and now["drink"])
        or mind.streak("recover", 30) > 80
    ):
        return None
    return "sleep" if now["energy"] <= 7 else "wait"


def _is_fasting(mind: Mind) -> bool:
    """The leader goes hungry once, to be fed."""
    now = mind.now
    return (
        bool(now.mates) and not mind.leader and now["food"] > 1 and not now.earned("feed_teammate")
    )
