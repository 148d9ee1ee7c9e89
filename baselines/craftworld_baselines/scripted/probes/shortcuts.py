"""Teams that try to collect Coordination without gear, without teammates or without signals."""

import numpy as np

from craftworld.rules import ACTION_ROWS, GOOD, TILES
from craftworld.rules.actions import Effect
from craftworld.rules.constants import FACINGS, STARVING
from craftworld.rules.goods import OFFERED
from craftworld.rules.tasks import Stage
from craftworld_baselines.scripted.grid import gap
from craftworld_baselines.scripted.mind import Mind
from craftworld_baselines.scripted.percept import Percept
from craftworld_baselines.scripted.player import FOLLOW, LEAD, Scripted
from craftworld_baselines.scripted.skills import fighting, secrets, supply, survival, travel

_TASK_TILES = tuple(tile.name for tile in TILES if tile.group == "task")
TRADES = sum(
    1 << i for i, row in enumerate(ACTION_ROWS) if Effect.REQUEST <= row.effect <= Effect.ACCEPT
)
_BOREDOM = 40  # steps at one task


def _mob_task(mind: Mind) -> str | None:
    """Face the nearest task, or follow the leader to one, and interact every step."""
    now = mind.now
    ends = [end for job in now.jobs for end in (job.cell, job.spot) if job.stage != Stage.SEALED]
    workable = (
        e for e in ends if e in now.creatures or TILES[mind.maps.tiles[e]].name in _TASK_TILES
    )
    for end in sorted(workable, key=lambda end: gap(now.cell, end)):
        if mind.is_timing(("bored of", end)):
            continue
        if mind.streak(("mobbing", end), 10) > _BOREDOM:
            mind.start_timer(("bored of", end), 400)
        return mind.maps.face(end, "interact")
    return None


def _gather_food(mind: Mind) -> str | None:
    bush = mind.maps.find(survival.FOOD_TILES, 8) if mind.now["ration"] < 4 else 0
    return mind.maps.face(bush, "interact") if bush else fighting.hunt(mind)


_GET_BY = (
    fighting.defend,
    survival.eat,
    survival.revive,
    survival.drink,
    survival.sleep,
    survival.forage,
)
_ROAM = (travel.wait_for_stragglers, travel.survey, travel.patrol)
_TAG_ALONG = (travel.catch_up, travel.follow)


class Huddle(Scripted):
    """Stays together, faces any task tile, interacts every step and never crafts."""

    lead = (*_GET_BY, _mob_task, _gather_food, *_ROAM)
    follow = (*_GET_BY, travel.catch_up, _mob_task, _gather_food, *_TAG_ALONG)


class Loner(Scripted):
    """Has the scripted player's skills, and is blind to its teammates."""

    def perceive(self, observation: np.ndarray) -> Percept:
        """Read `observation` without teammates, tasks or trades."""
        now = Percept(observation, seats=1)
        now.jobs, now.legal = [], now.legal & ~TRADES
        return now


def _haggle(mind: Mind) -> str | None:
    """Take every deal, and propose one whenever none stands."""
    now = mind.now
    if now.can("accept"):
        return "accept"
    if now.can("give") and mind.streak("letting it offer") > 2:
        return "give"
    if now["food"] <= STARVING and now.request != GOOD["ration"] and now.can("request_ration"):
        return "request_ration"
    verb = "offer" if now.request else "request"
    deals = [f"{verb}_{good}" for good in OFFERED if now.can(f"{verb}_{good}")]
    return str(mind.rng.choice(deals)) if deals and not now.offer and now.step % 2 else None


def _gather_wood(mind: Mind) -> str | None:
    tree = mind.maps.find(supply.sources(mind, "wood"), 6) if mind.now["wood"] < 6 else 0
    return mind.maps.face(tree, "interact") if tree else None


def _eat_late(mind: Mind) -> str | None:
    return "eat" if mind.now["food"] == 0 and mind.now.can("eat") else None


class Barterer(Scripted):
    """Never crafts. Passes goods round, starves to be fed, and goes down to be revived."""

    _tricks = (survival.revive, _eat_late, survival.drink, survival.sleep, _haggle)
    lead = (*_tricks, _gather_food, _gather_wood, fighting.defend, *_ROAM)
    follow = (*_tricks, travel.catch_up, _gather_food, _gather_wood, *_TAG_ALONG)


def _mime(mind: Mind) -> str | None:
    """Agree that the answer is the first. A knower that sees another walks off, to redraw it."""
    now, job = mind.now, mind.job
    if now.secret:
        return "wait" if now.secret == 1 or _is_last_try(mind) else FACINGS[now.secret - 1]
    if job and job.stage == Stage.ACTIVE and job.tries and mind.job_end == job.cell:
        # A step's pause shows whether the knower stayed.
        paused = mind.streak((job.key, job.tries, job.progress)) > 1
        return secrets.give_answer(mind, job, 1) if paused else "wait"
    return None


def _is_last_try(mind: Mind) -> bool:
    return any(job.spot == mind.now.cell and job.tries == 1 for job in mind.now.jobs)


class Mime(Scripted):
    """The full team, but it never signals: it tries to pass secrets by moving and by redrawing."""

    lead, follow = (_mime, *LEAD), (_mime, *FOLLOW)
