"""Setting a drill up at the end of a reset, and judging it at the end of each step."""

from craftworld import rules
from craftworld.engine.compiler.intrinsics import lowest_bit
from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.mechanics.inventory import gain_all
from craftworld.engine.mechanics.survival import lose_health
from craftworld.engine.rng import DRILL_STREAM, below, shuffle, stream
from craftworld.engine.state import ELITE_SLOT, PLOTS, Floor, Record, Task, World
from craftworld.engine.tables import CREATURES, HEALTH, NOBODY, TASKS, bundle, table
from craftworld.engine.tasks.placement import Sight, map_open_cells, place_near_post
from craftworld.engine.tasks.secrets import lay_causeway
from craftworld.engine.worldgen.plan import ARRIVAL
from craftworld.rules import drills
from craftworld.rules.constants import HEALTH_PER_POINT
from craftworld.rules.drills import FULL_LEVEL, THIRD_AGENT_LEVEL, Ending
from craftworld.rules.observation import Status
from craftworld.rules.table import ids
from craftworld.rules.tasks import Method, Stage
from craftworld.settings import DRILL_AGENTS, PER_MILLE

DRILLS = table(  # the engine's ids count from 1, as 0 is the ordinary game
    (drills.DRILLS[0], *drills.DRILLS),
    task=lambda drill: rules.TASK[drill.task],
    achievement=lambda drill: ids(rules.ACHIEVEMENTS)[drill.achievement],
    times=lambda drill: drill.times,
    gear=lambda drill: [bundle(goods) for goods in drill.gear],
    parts_are_roles=lambda drill: drill.parts_are_roles,
    starts_down=lambda drill: drill.starts_down,
)
LEVELS = table(
    drills.LEVELS,
    nearest=lambda level: level.nearest,
    farthest=lambda level: level.farthest,
    steps=lambda level: level.steps,
    at_camp=lambda level: level.at_camp,
)
_STRICT_ALPHA = round(drills.STRICT_ALPHA * PER_MILLE)
_RESCUE_LEVEL = FULL_LEVEL + 3  # a rescue cannot start with everyone at the camp


@noinline_kernel
def start_drill(world: World) -> None:
    """Turn a freshly reset world into the drill that `world.team` names."""
    team, floor, scratch = world.team, world.floors[0], world.drill_scratch
    drill = DRILLS[team.drill]
    team.step_limit = min(team.step_limit, LEVELS[team.level].steps)
    scratch.random = stream(world.seed, DRILL_STREAM)
    shuffle(scratch, scratch.seats, DRILL_AGENTS)
    if drill.parts_are_roles:
        for seat in range(DRILL_AGENTS):
            scratch.seats[world.agents[seat].role] = seat
    task = _choose_task(world, floor, drill.task)
    if drill.task and team.level < FULL_LEVEL:
        _ease(floor, task, team.level)
    level = min(team.level, _RESCUE_LEVEL) if drill.starts_down else team.level
    if not LEVELS[level].at_camp:
        _place_team(world, floor, task, level)
    for part in range(DRILL_AGENTS):
        gain_all(world.agents[scratch.seats[part]], drill.gear[part])
    if drill.starts_down:
        patient = world.agents[scratch.seats[0]]
        lose_health(world, patient, patient.goods[HEALTH])


@kernel
def _choose_task(world: World, floor: Floor, kind: int) -> Task:
    """Return one of the meadow's tasks of this kind, or for none a stand-in at the camp's middle.

    Any task of the kind counts, so all their plots are noted. The camp's own is never chosen.
    """
    scratch, chosen, found = world.drill_scratch, 0, 0
    if not kind:
        scratch.camp.row = scratch.camp.spot_row = floor.up_row
        scratch.camp.column = scratch.camp.spot_column = floor.up_column
        return scratch.camp
    for plot in range(PLOTS):
        if floor.tasks[plot].kind == kind:
            world.team.drill_plots |= 1 << plot
            found += plot != ARRIVAL
            if plot != ARRIVAL and below(scratch, found) == 0:
                chosen = plot
    return floor.tasks[chosen]


@kernel
def _ease(floor: Floor, task: Task, level: int) -> None:
    """Make the task itself easier. `reset` has already loosened its timers."""
    if level < THIRD_AGENT_LEVEL:
        task.agents = 2
    method = TASKS[task.kind].method
    if method == Method.STRIKE:
        elite = floor.creatures[ELITE_SLOT]
        whole = CREATURES[elite.kind].health
        elite.health = whole * (level + 1) // FULL_LEVEL
        task.progress = 100 * (whole - elite.health) // whole
    elif method == Method.RUNES or method == Method.CROSSING:
        task.goal = min(task.goal, level + 1)
        lay_causeway(floor, task)


@kernel
def _place_team(world: World, floor: Floor, task: Task, level: int) -> None:
    scratch, drill = world.drill_scratch, DRILLS[world.team.drill]
    for seat in range(DRILL_AGENTS):
        floor.occupants[world.agents[seat].row, world.agents[seat].column] = NOBODY
    map_open_cells(scratch, floor)
    witness = 2 if drill.starts_down else below(scratch, DRILL_AGENTS)
    for part in range(DRILL_AGENTS):
        nearest, farthest = LEVELS[level].nearest, LEVELS[level].farthest
        sight = _sight(drill, level, part, witness)
        row, column, stands_on = task.row, task.column, False
        if part == 1:
            row, column = task.spot_row, task.spot_column
            stands_on = task.goal > 0 and TASKS[task.kind].method != Method.STRIKE
        elif part == 0 and drill.starts_down:
            nearest, farthest, sight, stands_on = 0, 0, Sight.ANY, True
        agent = world.agents[scratch.seats[part]]
        place_near_post(
            scratch, floor, task, agent, row, column, stands_on, nearest, farthest, sight
        )


@kernel
def _sight(drill: Record, level: int, part: int, witness: int) -> Sight:
    if level > FULL_LEVEL or (level == FULL_LEVEL and part == 1 and drill.starts_down):
        return Sight.HIDDEN
    return Sight.SEEN if part == witness else Sight.ANY


@noinline_kernel
def judge_drill(world: World) -> None:
    """Note whether this step ended the drill, and replace the game's rewards with the drill's."""
    world.team.ending = _ending(world)
    for seat in range(DRILL_AGENTS):
        world.agents[seat].reward = HEALTH_PER_POINT * (world.team.ending == Ending.WON)


@kernel
def _ending(world: World) -> Ending:
    team, drill = world.team, DRILLS[world.team.drill]
    if team.tallies[drill.achievement] >= drill.times:
        return Ending.WON
    strict = team.level >= FULL_LEVEL and world.config.alpha >= _STRICT_ALPHA
    plots = team.drill_plots
    while plots:
        stage = world.floors[0].tasks[lowest_bit(plots)].stage
        if stage == Stage.SEALED:
            return Ending.OUT_OF_TRIES
        if stage == Stage.LOCKED and strict:
            return Ending.FAILED_TRY
        plots &= plots - 1
    down = 0
    for seat in range(DRILL_AGENTS):
        down += world.agents[seat].status == Status.DOWN
    if down > drill.starts_down:
        return Ending.AGENT_DOWN
    return Ending.OUT_OF_TIME if team.step >= team.step_limit else Ending.NONE
