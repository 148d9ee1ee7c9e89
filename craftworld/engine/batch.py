"""The engine's entry points: they advance a batch of worlds, and write what each seat gets."""

from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from craftworld.engine.compiler.intrinsics import atomic_add, spread_bits
from craftworld.engine.compiler.jit import entry, kernel, noinline_kernel
from craftworld.engine.compiler.prefetch import (
    fetch_company,
    fetch_row,
    fetch_surroundings,
    fetch_team,
)
from craftworld.engine.masks import compute_mask
from craftworld.engine.observe import observe
from craftworld.engine.reset import reset
from craftworld.engine.rng import next_seed
from craftworld.engine.state import Phase, World, aligned_zeros
from craftworld.engine.step import is_terminal, step
from craftworld.rules import ACTIONS
from craftworld.rules.constants import HEALTH_PER_POINT
from craftworld.rules.missions import MISSION_TASKS
from craftworld.rules.observation import OBSERVATION, OBSERVATION_SIZE
from craftworld.rules.scoring import POSSIBLE, WORTH

_ACTIONS = len(ACTIONS)
_HANDFUL = 4  # worlds that a thread takes at once
Array = NDArray[Any]


class Outputs(NamedTuple):
    """What `advance` writes, each with a row for every seat of every world."""

    observations: Array  # OBSERVATION records
    masks: Array
    rewards: Array
    terminated: Array
    truncated: Array
    ended: Array  # either of the two
    scores: Array  # shaped [len(SCORES), rows], and 0 in rows that have not ended
    achievements: Array  # shaped [rows, len(ACHIEVEMENTS)], and likewise
    drills: Array  # shaped [3, rows]: the id, level and Ending of a drill that has ended
    missions: Array  # a row holds the id of a mission that has ended, and its `team.finished`

    @classmethod
    def empty(cls, rows: int) -> "Outputs":
        """Return buffers for `rows` seats in all."""
        return cls(
            observations=aligned_zeros(rows, OBSERVATION),
            masks=np.empty((rows, _ACTIONS), np.int8),
            rewards=np.empty(rows),
            terminated=np.empty(rows, bool),
            truncated=np.empty(rows, bool),
            ended=np.zeros(rows, bool),
            scores=np.zeros((len(POSSIBLE), rows)),
            achievements=np.zeros((rows, len(WORTH)), bool),
            drills=np.zeros((3, rows), np.int8),
            missions=np.zeros((rows, 1 + len(MISSION_TASKS)), np.int8),
        )

    def as_bytes(self) -> Array:
        """Return a view of the observations as rows of bytes."""
        return self.observations.view(np.uint8).reshape(len(self.observations), -1)


@entry("compiling the engine; this happens once and takes under a minute")
def advance(worlds: Array, inputs: Array, out: Outputs, start: int, stop: int) -> int:
    """Do what the phase of each of `worlds[start:stop]` calls for, and count the episodes ended.

    `inputs` holds an action and a signal for each row, which must be in range.
    """
    seats, last, ended = worlds[start].config.agents, len(worlds) - 1, 0
    for index in range(start, stop):
        world, following = worlds[index], worlds[min(index + 1, last)]
        fetch_team(worlds[min(index + 2, last)], seats)
        fetch_row(inputs, index + 2, seats * inputs.strides[0])
        _play(world, inputs[index * seats :])
        _write_outputs(world, following, out, index * seats)
        ended += _check_end(world, out, index * seats)
    return ended


@entry("compiling the engine for threads; this happens once", parallel=True, _nrt=True)
def advance_in_parallel(worlds: Array, inputs: Array, out: Outputs, cursors: Array) -> int:
    """Like `advance` for all worlds, on a thread for each row of `cursors`."""
    shares, ended = len(cursors), 0
    for share in range(shares):
        cursors[share, 0] = share * len(worlds) // shares
        cursors[share, 1] = (share + 1) * len(worlds) // shares
    for share in numba.prange(shares):
        ended += _work(worlds, inputs, out, cursors, share)
    return ended


@noinline_kernel
def _work(worlds: Array, inputs: Array, out: Outputs, cursors: Array, own: int) -> int:
    """Advance a thread's own share, which stays in its cache, then help with what others have left.

    A cursor holds the next world of a share that nobody has taken, and where the share stops.
    """
    ended = 0
    for turn in range(len(cursors)):
        cursor = cursors[(np.int64(own) + turn) % len(cursors)]
        start, stop = atomic_add(cursor, _HANDFUL), cursor[1]
        while start < stop:
            ended += advance(worlds, inputs, out, start, min(start + _HANDFUL, stop))
            start = atomic_add(cursor, _HANDFUL)
    return ended


@entry()
def first_bad_row(inputs: Array, signals: int) -> int:
    """Return the first row whose action or signal is out of range, or -1."""
    for row in range(len(inputs)):
        if not (0 <= inputs[row, 0] < _ACTIONS and 0 <= inputs[row, 1] < max(signals, 1)):
            return row
    return -1


@kernel
def _play(world: World, inputs: Array) -> None:
    if world.phase == Phase.RUNNING:
        step(world, inputs)
    elif world.phase != Phase.EDITED:
        if world.phase == Phase.OVER:
            world.seed = next_seed(world.seed ^ world.team.salt)
        reset(world)


@noinline_kernel
def _write_outputs(world: World, following: World, out: Outputs, first_row: int) -> None:
    seats, team_reward = world.config.agents, 0
    for seat in range(seats):
        team_reward += world.agents[seat].reward
    for seat in range(seats):
        agent, row = world.agents[seat], np.uint64(first_row + seat)
        floor, later_row = world.floors[agent.floor], first_row + seats + seat
        fetch_surroundings(following, seat)
        compute_mask(world, floor, agent)
        fetch_company(following, seat)
        observe(world, floor, agent, out.observations[row])
        fetch_row(out.observations, later_row, OBSERVATION_SIZE)
        fetch_row(out.masks, later_row, _ACTIONS)
        spread_bits(out.masks[row], agent.legal)
        reward = team_reward if world.config.shared_reward else agent.reward
        out.rewards[row] = reward / HEALTH_PER_POINT


@kernel
def _check_end(world: World, out: Outputs, first_row: int) -> bool:
    terminal = is_terminal(world)
    ended = terminal or world.team.step >= world.team.step_limit
    world.phase = Phase.OVER if ended else Phase.RUNNING
    for seat in range(world.config.agents):
        row = np.uint64(first_row + seat)
        out.terminated[row], out.truncated[row] = terminal, ended and not terminal
        if ended or out.ended[row]:
            _report_results(world, out, row, ended)
        out.ended[row] = ended
    return ended


@noinline_kernel
def _report_results(world: World, out: Outputs, row: np.uint64, ended: bool) -> None:
    """Write what an episode achieved as it ends, or clear that in the step after."""
    team = world.team
    for part in range(len(POSSIBLE)):
        out.scores[part, row] = _score(world, part) if ended else 0.0
    for index in range(len(WORTH)):
        out.achievements[row, index] = ended and team.achievements[index // 8] >> index % 8 & 1
    for place, value in enumerate((team.drill, team.level, team.ending)):
        out.drills[place, row] = value if team.ending else 0
    out.missions[row, 0] = team.mission if ended else 0
    for place in range(len(team.finished)):
        out.missions[row, 1 + place] = team.finished[place] if ended else 0


@noinline_kernel
def _score(world: World, part: int) -> float:
    points = 0
    for index in range(len(WORTH)):
        points += WORTH[index, part] * (world.team.achievements[index // 8] >> index % 8 & 1)
    return 100 * points / POSSIBLE[part]
