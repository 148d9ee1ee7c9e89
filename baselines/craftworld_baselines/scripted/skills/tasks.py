"""Choosing and joining coordination tasks.

The leader takes its place at a task. That shows the others which is meant, and they take theirs.
"""

from craftworld.rules import CREATURE, CREATURES, GOOD, GOODS
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import SWORD_DAMAGE
from craftworld.rules.creatures import BOSS
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Method, Stage
from craftworld_baselines.scripted.grid import AHEAD, gap
from craftworld_baselines.scripted.maps import ANYWHERE
from craftworld_baselines.scripted.mind import Mind
from craftworld_baselines.scripted.percept import Job, Mate
from craftworld_baselines.scripted.search import FAR
from craftworld_baselines.scripted.skills import secrets
from craftworld_baselines.scripted.skills.fighting import strike
from craftworld_baselines.scripted.skills.supply import NO_SOURCE, shop, sources
from craftworld_baselines.scripted.skills.survival import FIT, weakest
from craftworld_baselines.scripted.skills.travel import is_overdue, survey

PATIENCE = 70  # steps at a task, before the leader leaves it for later
_CREW = 3
_RETREAT = 4  # health


def choose_near_task(mind: Mind) -> str | None:
    """Take on a task that is close by and costs nothing, before any errand."""
    near = [job for job in mind.maps.jobs.values() if gap(mind.now.cell, job.cell) <= 12]
    return _lead_to(mind, [job for job in near if not job.rule.cost], 18)


def tour_surface(mind: Mind) -> str | None:
    """Look over the surface and do its free tasks, which also shows where the iron is."""
    if mind.now.floor:
        return None
    free = [job for job in mind.maps.jobs.values() if not job.rule.cost]
    return _lead_to(mind, free, ANYWHERE) or survey(mind)


def choose_task(mind: Mind) -> str | None:
    """Lead to the nearest known task that the team can do, free ones first."""
    return _lead_to(mind, list(mind.maps.jobs.values()), ANYWHERE)


def _lead_to(mind: Mind, known: list[Job], limit: int) -> str | None:
    maps = mind.maps
    jobs = [job for job in known if _is_doable(mind, job)]
    for job in sorted(
        jobs, key=lambda job: (bool(job.rule.cost), maps.cost_beside(job.cell, limit))
    ):
        if maps.cost_beside(job.cell, limit) == FAR:
            continue
        if (action := _provision(mind, job)) == NO_SOURCE:
            _put_off(mind, job, 80)
            continue
        if not action and gap(mind.now.cell, job.cell) <= 2 and maps.cost_beside(job.cell) <= 6:
            mind.job, mind.job_end = job, job.cell
        return action or maps.face(job.cell, "wait")
    return None


def open_chests(mind: Mind) -> str | None:
    """Open a chest that is not far, while there is time."""
    chest = mind.maps.find(("chest",), 30)
    return mind.maps.face(chest, "interact") if chest and not is_overdue(mind) else None


def _is_doable(mind: Mind, job: Job) -> bool:
    now, rule = mind.now, job.rule
    if job.stage == Stage.SEALED or mind.is_timing((now.floor, job.key)):
        return False
    if rule.creature and job is not mind.job and weakest(mind) < FIT:
        return False
    if rule.name == BOSS and survey(mind):  # its fall ends the episode
        return False
    if (rule.name == "forge" and now["armour"] == rule.gives["armour"]) or (
        is_overdue(mind) and rule.name != BOSS
    ):
        return False
    able = [m for m in now.mates if not m.down and _is_equipped(mind.last_seen.get(m.seat, m), job)]
    me = Mate._make((0,) * len(Mate._fields))._replace(pick=now["pick"], sword=now["sword"])
    return _is_equipped(me, job) and len(able) + 1 >= job.agents


def _is_equipped(mate: Mate, job: Job) -> bool:
    if job.rule.creature:
        return SWORD_DAMAGE[mate.sword] >= CREATURES[CREATURE[job.rule.creature]].hide + 2
    return all(getattr(mate, tool) >= level for tool, level in job.rule.needs.items())


def _provision(mind: Mind, job: Job) -> str | None:
    """Fill the leader's pack, then linger at the source so that the gatherer fills its own."""
    cost, stocked = job.rule.cost, ("stocked", job.key)
    if not cost:
        return None
    bulk = max(cost, key=cost.__getitem__)
    bulk_last = sorted(cost, key=cost.__getitem__)
    if action := shop(mind, {good: min(cost[good], GOODS[GOOD[good]].most) for good in bulk_last}):
        return action
    if mind.is_timing(stocked):
        return None
    source = mind.maps.find(sources(mind, bulk))
    if source and gap(mind.now.cell, source) > 2:
        return mind.maps.face(source, "wait")
    if mind.streak("lingering", 20) >= 4 * (cost[bulk] - mind.now[bulk]):
        mind.start_timer(stocked, 150)
    return "wait"


def _put_off(mind: Mind, job: Job, steps: int) -> None:
    """Each time that a task is put off, it is for longer."""
    topic = mind.now.floor, job.key
    mind.start_timer(topic, steps * mind.streak(("put off", topic), 10_000))
    mind.job = None


def notice_leader(mind: Mind) -> None:
    """Take on the task at which the leader stands, and drop one that it has left."""
    leader = mind.leader
    if leader is None:
        return
    for job in mind.now.jobs:
        if job.stage == Stage.SEALED or not leader.cell:
            continue
        on_spot = job.spot != job.cell and job.spot in (leader.cell, leader.ahead)
        at_spot = on_spot and mind.streak(("at spot", leader.cell)) > 2  # not just passing
        if leader.ahead == job.cell or at_spot:
            mind.job, mind.job_end = job, job.cell if at_spot else job.spot
            mind.start_timer("joined", 30)
            mind.start_timer("leader is there", 4)
    active = mind.job and mind.job.stage == Stage.ACTIVE
    left = leader.cell and not mind.is_timing("leader is there")
    if not active and (left or not mind.is_timing("joined")):
        mind.job = None


def keep_time(mind: Mind) -> str | None:
    """Play the moves that cannot wait, even for a fight."""
    notice_leader(mind)
    now, job = mind.now, mind.job
    if now.secret:
        return secrets.tell(mind)
    if job is None or (mind.leader is None and not stays_on(mind, job)):
        return None
    if job.rule.method == Method.SYNC and now.ahead == job.cell and _all_set(mind, job):
        return "interact"
    if job.stage != Stage.ACTIVE or mind.job_end != job.cell:
        return None
    if job.rule.method == Method.HANDOVER:
        return mind.maps.face(job.cell, "interact")
    return secrets.answer(mind, job)


def _all_set(mind: Mind, job: Job) -> bool:
    """Everyone at the tile sees the same, and so strikes on the same step."""
    now = mind.now
    standing = [mate for mate in now.mates if not mate.down]
    crew = 1 + sum(
        mate.ahead == job.cell and mate.status == Status.UP and _is_equipped(mate, job)
        for mate in standing
    )
    wants_all = job.rule.cost or (job.rule.needs and not now.earned("sync_as_three"))
    full = not wants_all or crew >= min(_CREW, 1 + len(standing)) or now.step % 16 == 0
    ready = job.stage == Stage.READY and now.outcome != Outcome.POOL_SHORT
    return ready and crew >= job.agents and full and now.can("interact")


def work(mind: Mind) -> str | None:
    """Take one's place at the task in hand."""
    now, job = mind.now, mind.job
    if job is None:
        return None
    if job.rule.creature:
        return strike(mind, job.cell, 24) if job.cell in now.creatures else None
    if job.rule.method == Method.SYNC:
        return mind.maps.face(job.cell, "wait")
    if mind.job_end == job.cell:
        return mind.maps.face(
            job.cell, "wait" if job.rule.method == Method.HANDOVER else "interact"
        )
    if job.rule.method == Method.HANDOVER:
        return mind.maps.face(job.spot, "interact" if _finisher_is_ready(mind, job) else "wait")
    return secrets.attend(mind, job)


def _finisher_is_ready(mind: Mind, job: Job) -> bool:
    """The far end is at the edge of sight, so trust what was last seen of it."""
    mates = (mind.last_seen.get(mate.seat, mate) for mate in mind.now.mates)
    return any(mate.ahead == job.cell for mate in mates)


def back_off(mind: Mind) -> str | None:
    """Keep away from an elite's lair while hurt."""
    now = mind.now
    hurt = now["health"] <= _RETREAT or (mind.job is None and weakest(mind) < FIT)
    for job in now.jobs:
        if job.rule.creature and hurt and gap(now.cell, job.cell) <= 3:
            ring = (
                job.cell + 3 * (step + other) for step in AHEAD for other in AHEAD if step + other
            )
            return mind.maps.go(ring, 16)
    return None


def stays_on(mind: Mind, job: Job) -> bool:
    """Return whether the leader keeps to `job`. If not, it is dropped or put off."""
    now = mind.now
    patience = PATIENCE * (4 if job.rule.creature else 1)
    if now.outcome == Outcome.POOL_SHORT or mind.streak(("at", job.key), 15) > patience:
        _put_off(mind, job, 100)
    elif not _is_doable(mind, job) or (job.rule.creature and weakest(mind) <= _RETREAT):
        mind.job = None
    return mind.job is not None
