"""Carrying out an errand. Whoever stands at a task sees the same, and so acts on the same step."""

from itertools import permutations

from craftworld.rules import CREATURES
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import FACINGS
from craftworld.rules.creatures import Temper
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Method, Stage
from craftworld.rules.tiles import TILES
from craftworld_baselines.scripted.grid import AHEAD, WIDTH, gap, offset
from craftworld_baselines.scripted.missions.meadow import plot_of
from craftworld_baselines.scripted.missions.mind import MissionMind, can_clear
from craftworld_baselines.scripted.missions.schedule import CREW, Errand
from craftworld_baselines.scripted.percept import Job, Percept
from craftworld_baselines.scripted.skills import secrets, travel

_EAST = AHEAD[2]
_SPRINT = 3  # moves from a handover's tile, from which any window is long enough
_NEAR = 3  # moves from a task, within which the others wait for an agent to take a side
_BEAT = 4  # they stop waiting for it on each step that is a multiple of this
_SIDES_SHOW = 5  # moves from a task, within which a crew shares out its sides
_DETOUR = 24  # the longest walk to its own side, beyond which it takes any
_HURT, _WEAK = 14, 12  # the health at which it hits back, and at which it shuns the brute
_BRUTE_REACH = 3  # moves
_MUSTER = 6  # moves from the brute, within which an agent counts as there to fight it


def choose_action(mind: MissionMind) -> str:
    """Return this step's action, given `mind.errand`."""
    now = mind.now
    if now.status != Status.UP:
        return "wait"
    action = keep_time(mind) or fend_off(mind) or run_errand(mind) or travel.make_way(mind)
    if action == FACINGS[now.facing] and can_clear(now.role, mind.maps.tiles[now.ahead]):
        return "interact"
    return action or "wait"


def keep_time(mind: MissionMind) -> str | None:
    """Play the moves that others count on, whatever the errand."""
    now = mind.now
    if now.secret:
        return "wait"
    for job in now.jobs:
        if job.rule.method == Method.SYNC:
            if now.ahead == job.cell and _all_set(mind, job):
                return "interact"
        elif job.stage != Stage.ACTIVE:
            continue
        elif job.rule.method == Method.HANDOVER:
            if gap(now.cell, job.cell) <= _SPRINT and now.outcome != Outcome.STARTED:
                return mind.maps.face(job.cell, "interact")
        elif job is mind.job:
            if mind.answer:
                return secrets.give_answer(mind, job, mind.answer) or "wait"
            at_bell = job.rule.method == Method.CROSSING and not job.progress
            return (at_bell and mind.maps.go([job.cell + 2 * WIDTH - 1])) or "wait"
    return None


def _all_set(mind: MissionMind, job: Job) -> bool:
    """Strike with enough agents, but wait a little for one more who is about to take a share."""
    now = mind.now
    facing = 1 + sum(mate.ahead == job.cell and mate.status == Status.UP for mate in now.mates)
    near = 1 + _mates_within(now, job.cell, _NEAR)
    full = facing >= min(near, CREW) or now.step % _BEAT == 0
    ready = job.stage == Stage.READY and now.outcome != Outcome.POOL_SHORT
    return ready and full and facing >= job.agents


def _mates_within(now: Percept, cell: int, moves: int) -> int:
    up = (mate for mate in now.mates if mate.cell and mate.status == Status.UP)
    return sum(gap(mate.cell, cell) <= moves for mate in up)


def fend_off(mind: MissionMind) -> str | None:
    """Strike a creature that blocks the way or has come to bite. Others are not worth the time."""
    now = mind.now
    for cell, kind in now.creatures.items():
        temper = CREATURES[kind].temper
        blocks = cell == now.ahead and temper != Temper.ELITE
        bites = temper == Temper.MELEE and gap(now.cell, cell) == 1 and now["health"] <= _HURT
        if blocks or bites:
            return mind.maps.face(cell, "interact")
    return None


def run_errand(mind: MissionMind) -> str | None:
    """Walk to the errand's goal, and take the post there that is this seat's."""
    errand, maps = mind.errand, mind.maps
    if errand is None:
        return travel.survey(mind)
    job, at_spot = mind.jobs.get(errand.plot), errand.spotter == mind.now.seat
    if job is None or errand.goal.kind is None:
        ways = (maps.approach(errand.post(mind.now.seat), within) for within in range(1, 6))
        way = next(filter(None, ways), None)
        return None if way == "wait" else way
    if job.rule.method == Method.STRIKE:
        return _fight(mind, errand, job)
    if job.rule.method == Method.SYNC:
        return _take_side(mind, errand, job, "wait")
    if job.rule.method == Method.HANDOVER:
        return _crank(mind, job) if at_spot else _await_crank(mind, job)
    if at_spot:
        return maps.go([job.spot])
    return maps.face(job.cell, "interact" if job.stage == Stage.READY else "wait")


def _take_side(mind: MissionMind, errand: Errand, job: Job, then: str) -> str | None:
    """Share out the tile's sides so that the last of the crew is soonest in place."""
    now, maps = mind.now, mind.maps
    if gap(now.cell, job.cell) > _SIDES_SHOW:
        return maps.face(job.cell, then)
    stands = {seat: (mind.whereabouts[seat], 0) for seat in errand.crew if seat != now.seat}
    stands |= {mate.seat: (mate.cell, mate.ahead) for mate in now.mates if mate.cell}
    stands[now.seat] = now.cell, now.ahead
    crew = errand.crew
    others = {at for seat, (at, ahead) in stands.items() if seat not in crew and ahead == job.cell}
    sides = [
        side
        for step in AHEAD
        if TILES[maps.tiles[side := job.cell + step]].walkable or not maps.tiles[side]
        if side not in others and side not in now.creatures
    ]

    def lateness(dealt: tuple[int, ...]) -> tuple[int, int]:
        posts = zip(crew, dealt, strict=True)
        steps = [_steps_to_face(*stands[seat], side, job.cell) for seat, side in posts]
        return max(steps), sum(steps)

    dealt = min(permutations(sides, len(crew)), key=lateness, default=None)
    if dealt is None or (side := dealt[crew.index(now.seat)]) == now.cell:
        return maps.face(job.cell, then)
    behind = 2 * side - job.cell  # from there, the last move also turns it to the tile
    straight_in = maps.is_free(behind) and 0 < maps.cost(behind, _DETOUR) < maps.cost(side, _DETOUR)
    return maps.go([behind if straight_in else side], _DETOUR) or maps.face(job.cell, then)


def _steps_to_face(cell: int, ahead: int, side: int, tile: int) -> int:
    """Count the moves to `side`, a turn unless they end towards `tile`, and any way round it."""
    if cell == side:
        return int(ahead != tile)
    (south, east), (out_south, out_east) = offset(tile, cell), offset(tile, side)
    outwards, aside = south * out_south + east * out_east, south * out_east + east * out_south
    return gap(cell, side) + (outwards < 2) + 2 * (outwards < 0 and aside == 0)


def _crank(mind: MissionMind, job: Job) -> str | None:
    """Turn the crank once a teammate is near the far end, which shows only from its east side."""
    now = mind.now
    if _mates_within(now, job.cell, _SPRINT):
        mind.start_timer(("manned", job.cell), 5)
    if mind.is_timing(("manned", job.cell)):
        return mind.maps.face(job.spot, "interact" if job.stage == Stage.READY else "wait")
    if now.cell == job.spot + _EAST:
        return mind.maps.face(job.spot, "wait")
    return mind.maps.go([job.spot + _EAST])


def _await_crank(mind: MissionMind, job: Job) -> str | None:
    """Wait at the side that shows from the crank."""
    side = job.cell - _EAST
    if mind.now.cell == side or not mind.maps.is_free(side):
        return mind.maps.face(job.cell, "wait")
    return mind.maps.go([side])


def _fight(mind: MissionMind, errand: Errand, job: Job) -> str | None:
    """Keep out of the brute's reach until the crew is there."""
    now, maps = mind.now, mind.maps
    there, away = 1 + _mates_within(now, job.cell, _MUSTER), gap(now.cell, job.cell)
    if away > _BRUTE_REACH or there >= job.agents or now["health"] > _WEAK:
        return _take_side(mind, errand, job, "interact")
    if away == _BRUTE_REACH:
        return "wait"
    beside = (now.cell + step for step in AHEAD)
    return maps.go(cell for cell in beside if gap(cell, job.cell) > away and maps.is_free(cell))


def note_attempt(mind: MissionMind) -> None:
    """Make `mind.job` the attempt that this seat opened, and drop an answer that is spent."""
    now = mind.now
    if now.outcome == Outcome.STARTED:
        mind.job = mind.jobs.get(plot_of(now.ahead))
    if mind.job and (mind.job.stage != Stage.ACTIVE or mind.job.rule.family != "information"):
        mind.job = None
    if mind.job is None or now.outcome == Outcome.ANSWERED:
        mind.answer = 0
