"""Geared teams that never speak, and never time a strike by a teammate.

They strike whenever a task is unlocked. A lock ends for everyone on the same step, so in the
ordinary game that is timing enough.
"""

import zlib

import numpy as np

from craftworld.rules import CREATURE, CREATURES, GOOD, GOODS, ROLES
from craftworld.rules.constants import SWORD_DAMAGE
from craftworld.rules.tasks import Method, Stage
from craftworld.settings import Settings
from craftworld_baselines.scripted.grid import PLOT_MIDDLES, gap
from craftworld_baselines.scripted.mind import Mind, Skill
from craftworld_baselines.scripted.percept import Job, Percept
from craftworld_baselines.scripted.player import FOLLOW, LEAD, Scripted
from craftworld_baselines.scripted.probes.shortcuts import TRADES
from craftworld_baselines.scripted.search import FAR, UNSEEN
from craftworld_baselines.scripted.skills import crafting, fighting, supply, survival, tasks, travel
from craftworld_baselines.scripted.skills.crafting import Order

_SHIFT = 120  # steps for which the clock names one task
_FLOOR_STEPS = 3000
_STONE_GEAR = tuple(Order(f"craft_{it}", 0) for it in ("wood_pick", "stone_sword", "stone_pick"))
_IRON_GEAR = (
    *_STONE_GEAR,
    *(Order("craft_iron_sword", 0), Order("craft_iron_pick", 0), Order("craft_iron_armour", 1)),
)


def _strike(mind: Mind, job: Job, end: int) -> str | None:
    if not job.rule.creature:
        return mind.maps.face(end, "wait" if job.stage == Stage.LOCKED else "interact")
    if job.cell in mind.now.creatures:
        return fighting.strike(mind, job.cell, 24)
    return mind.maps.approach(job.cell, 1)


def _is_fit_for(mind: Mind, job: Job) -> bool:
    now, rule = mind.now, job.rule
    if rule.creature:
        pierces = SWORD_DAMAGE[now["sword"]] > CREATURES[CREATURE[rule.creature]].hide
        return pierces and now["health"] >= (7 if gap(now.cell, job.cell) <= 2 else 15)
    done_with = rule.name == "forge" and now["armour"] == rule.gives["armour"]
    return not done_with and all(now[tool] >= level for tool, level in rule.needs.items())


def _work_by_the_clock(mind: Mind) -> str | None:
    """Work the task that the step counter names, bringing half its cost."""
    now = mind.now
    shift = now.step // _SHIFT
    jobs = [job for job in mind.maps.jobs.values() if _is_fit_for(mind, job)]
    # The product mixes the checksum's bits, which are too regular to shuffle by.
    for job in sorted(jobs, key=lambda it: _hash((it.key, shift)) * 2654435761 % 2**32):
        topic = now.floor, job.key
        cut_off = mind.maps.cost_beside(job.cell) == FAR and gap(now.cell, job.cell) > 3
        if cut_off or mind.is_timing(topic):
            continue
        share = {it: min(-(-n // 2), GOODS[GOOD[it]].most) for it, n in job.rule.cost.items()}
        action = supply.shop(mind, share)
        if action == supply.NO_SOURCE or (action and mind.streak(("shopping", topic), 20) > 300):
            mind.start_timer(topic, 200)
        elif action := action or _strike(mind, job, _either_end(mind, job)):
            return action
    return None


def _hash(value: object) -> int:
    return zlib.crc32(repr(value).encode())


def _either_end(mind: Mind, job: Job) -> int:
    """Pick an end of a handover at random, and keep to it for 20 steps."""
    if job.rule.method != Method.HANDOVER:
        return job.cell
    if not mind.is_timing("end") and mind.rng.random() < 0.5:
        mind.start_timer("crank", 20)
    if not mind.is_timing("end"):
        mind.start_timer("end", 20)
    return job.spot if mind.is_timing("crank") else job.cell


def _strike_with_leader(mind: Mind) -> str | None:
    """Strike what the leader lately faced, or at a handover the other end."""
    leader = mind.leader
    for job in mind.now.jobs:
        if leader and leader.ahead in (job.cell, job.spot):
            mind.job, mind.job_end = job, job.cell if leader.ahead == job.spot else job.spot
            mind.start_timer("joined", 15)
    if mind.job and mind.is_timing("joined") and _is_fit_for(mind, mind.job):
        return _strike(mind, mind.job, mind.job_end)
    mind.job = None
    return None


def _strike_as_leader(mind: Mind) -> str | None:
    job = mind.job
    return _strike(mind, job, job.cell) if job and tasks.stays_on(mind, job) else None


def _own_gear(orders: tuple[Order, ...]) -> Skill:
    def make_own_gear(mind: Mind) -> str | None:
        mind.last_seen.clear()  # so that it crafts for nobody else
        mind.arrived = mind.now.step  # so that it never runs out of time on a floor
        return crafting.equip_team(mind, orders)

    return make_own_gear


def _flee(mind: Mind) -> str | None:
    return tasks.back_off(mind) if mind.now["health"] <= 6 else None


def _survey(mind: Mind) -> str | None:
    return mind.maps.go(cell for cell in PLOT_MIDDLES if mind.maps.tiles[cell] == UNSEEN)


def _descend_by_the_clock(mind: Mind) -> str | None:
    return travel.descend(mind) if mind.now.step > _FLOOR_STEPS * (mind.now.floor + 1) else None


_LIVE = (
    *(fighting.defend, survival.eat, _flee, crafting.train),
    *(survival.drink, survival.sleep, survival.forage),
)
_ALONE = (
    *_LIVE,
    *(survival.recover, fighting.pursue, fighting.hunt, survival.lay_in_food, travel.light_the_way),
    *(_own_gear(_STONE_GEAR), _survey, _own_gear(_IRON_GEAR), _descend_by_the_clock),
    *(_work_by_the_clock, travel.patrol),
)


class _Untimed(Scripted):
    def __init__(self, seat: int, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(seat, settings, rng)
        self.skips_secrets = self.mind.muted = True


class Rota(_Untimed):
    """Never sees a teammate, makes its own gear, and picks tasks by the clock."""

    lead = follow = _ALONE

    def perceive(self, observation: np.ndarray) -> Percept:
        """Read `observation` without teammates or trades."""
        now = super().perceive(observation)
        now.mates, now.legal = [], now.legal & ~TRADES
        return now


class Trailer(_Untimed):
    """The smith plays as `Rota`. The others follow it, and strike what it faces."""

    lead = _ALONE
    follow = (
        *(*_LIVE, _own_gear(_STONE_GEAR), _own_gear(_IRON_GEAR), _strike_with_leader),
        *(travel.catch_up, fighting.hunt, survival.lay_in_food, supply.stock_up, travel.follow),
    )

    def perceive(self, observation: np.ndarray) -> Percept:
        """Read `observation` without trades, and with no teammate but a smith that is up."""
        now = super().perceive(observation)
        now.mates = [mate for mate in now.mates if ROLES[mate.role] == "smith" and not mate.down]
        now.legal &= ~TRADES
        return now


def _untimed(plan: tuple[Skill, ...], work: Skill) -> tuple[Skill, ...]:
    return tuple(work if it is tasks.work else it for it in plan if it is not tasks.keep_time)


class Hitter(_Untimed):
    """Follows, trades and equips as the scripted team does."""

    lead, follow = _untimed(LEAD, _strike_as_leader), _untimed(FOLLOW, _strike_with_leader)
