"""The kernels between the game and a network: each world's rewards, notes and columns."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from craftworld.engine.compiler.jit import bind, entry
from craftworld.simulation.threads import on_threads
from craftworld_baselines.rllib.aids.bonuses import add_bonuses
from craftworld_baselines.rllib.aids.curriculum import ORDINARY
from craftworld_baselines.rllib.aids.disguise import NOBODY, dress
from craftworld_baselines.rllib.aids.shaping import shape
from craftworld_baselines.rllib.features.tokens import take_notes, write_inputs
from craftworld_baselines.rllib.jit import inlined

Array = np.ndarray
# The stages, as bits, of a pass over the worlds
SETTLE = 1  # work out the results of a move
TAKE_IN = 2  # show the rewards' aids the worlds that `changed` without a move, and pay nothing
NOTE = 4
ENCODE = 8  # it reads other worlds' notes, so it takes a pass of its own


class Worlds(NamedTuple):
    """What lasts from step to step. Arrays are shaped [worlds, seats, ...], or [worlds]."""

    # The settings
    full: bool
    rich: bool
    has_bonuses: bool
    is_mission: bool
    bonus_weights: Array
    shaping_weights: Array
    # Each episode
    drills: Array
    levels: Array
    next_drills: Array
    next_levels: Array
    ages: Array
    returns: Array
    began: Array  # its observation is the first
    ended: Array  # or the last
    rallied: Array  # at some time
    moving: Array  # its team is about to be rallied
    changed: Array
    lenders: Array
    bonus_states: Array
    shaping_states: Array
    notes: Array
    noted: Array
    dressed: Array  # room for a disguise
    unpaid: Array  # and for rewards that nobody gets
    # The columns
    tokens: Array
    legal: Array
    roles: Array
    acting: Array
    observations: Array  # as records; it has no worlds if nobody reads it
    secrets: Array
    told: Array
    rewards: Array
    first: Array
    terminated: Array
    truncated: Array
    real: Array


class Played(NamedTuple):
    """What the game last returned, with a row for each seat of each world."""

    records: Array
    known: Array  # the same, as `vocabulary.known` gives them
    rewards: Array
    terminated: Array
    truncated: Array


def processing(worlds: Worlds, threads: int) -> Callable[[Played, int], None]:
    """Return a function that runs some stages over all the `worlds`, on up to so many `threads`."""

    def run(function: Any, *last: int) -> Callable[[Played, int], None]:
        return lambda played, stages: bind(function, worlds, played, stages, *last)()

    alone = run(_process, 0, len(worlds.ages))
    return on_threads(threads, alone, functools.partial(run, _process_in_parallel))


@entry("compiling the trainer for threads; this happens once", parallel=True, _nrt=True)
def _process_in_parallel(worlds: Worlds, played: Played, stages: int, threads: int) -> None:
    count = len(worlds.ages)
    for share in numba.prange(threads):  # cut as the engine cuts them, so they are in its cache
        at: Any = np.int64(share)
        _process(worlds, played, stages, at * count // threads, (at + 1) * count // threads)


@entry("compiling the trainer; this happens once")
def _process(worlds: Worlds, played: Played, stages: int, start: int, stop: int) -> None:
    seats = worlds.rewards.shape[1]
    for world in range(start, stop):
        row = world * seats
        team = played.records[row : row + seats]
        if stages & SETTLE:
            _settle(worlds, played, world, team)
        if stages & TAKE_IN and worlds.changed[world]:
            _aid(worlds, world, team, worlds.unpaid[world], worlds.began[world])
        if stages & NOTE:
            take_notes(played.known[row : row + seats], worlds.notes[world], worlds.noted[world])
        if stages & ENCODE:
            _encode(worlds, played, world, team)


@inlined
def _settle(worlds: Worlds, played: Played, world: int, team: Any) -> None:
    seats, began = len(team), worlds.ended[world]
    row, rewards, secrets = world * seats, worlds.rewards[world], worlds.secrets[world]
    ended = played.terminated[row] or played.truncated[row]
    worlds.began[world], worlds.ended[world] = began, ended
    secret = 0
    for seat in range(seats):
        rewards[seat], secret = played.rewards[row + seat], max(secret, secrets[seat])
        worlds.returns[world] += rewards[seat] / seats
    for seat in range(seats):
        worlds.told[world, seat] = secret * (secrets[seat] == 0)
    worlds.ages[world] += 1
    if began:
        worlds.ages[world], worlds.returns[world], worlds.rallied[world] = 0, 0, False
        worlds.drills[world] = worlds.next_drills[world]
        worlds.levels[world] = worlds.next_levels[world]
    _aid(worlds, world, team, rewards, began)
    # Every end of a drill or a mission is final. If its time limit bootstrapped while a win did
    # not, then beside the ordinary game's large values, failing would pay better than winning.
    is_short = worlds.drills[world] != ORDINARY or worlds.is_mission
    final = played.terminated[row] or (ended and is_short)
    worlds.terminated[world], worlds.truncated[world] = final, ended and not final
    worlds.real[world] = not (began or worlds.moving[world])


@inlined
def _aid(worlds: Worlds, world: int, team: Any, rewards: Any, began: bool) -> None:
    drill = worlds.drills[world]
    if drill != ORDINARY:
        shape(rewards, team, drill, began, worlds.shaping_states[world], worlds.shaping_weights)
    elif worlds.has_bonuses:
        add_bonuses(rewards, team, began, worlds.bonus_states[world], worlds.bonus_weights)


@inlined
def _encode(worlds: Worlds, played: Played, world: int, team: Any) -> None:
    seats, lender, legal = len(team), worlds.lenders[world], worlds.legal[world]
    shown, noted = played.known[world * seats : (world + 1) * seats], worlds.noted[world]
    if lender != NOBODY:
        shown = _copy(shown, worlds.dressed[world], played.records, lender)
        noted = worlds.noted[lender]
    if len(worlds.observations):
        _copy(team, worlds.observations[world], played.records, lender)
    tokens, roles, acting = worlds.tokens[world], worlds.roles[world], worlds.acting[world]
    write_inputs(shown, noted, worlds.full, worlds.rich, tokens, legal, roles, acting)
    for seat in range(seats):
        for action in range(legal.shape[1] * (lender != NOBODY)):
            legal[seat, action] = team[seat].legal >> action & 1
        worlds.secrets[world, seat] = team[seat].secret
        worlds.told[world, seat] *= not worlds.began[world]
    # An empty memory would give a disguised drill away.
    worlds.first[world] = worlds.began[world] and lender == NOBODY


@inlined
def _copy(team: Any, room: Any, records: Any, lender: int) -> Any:
    """Copy the `team` into `room`, in the looks of its `lender` if it has one."""
    for seat in range(len(team)):
        room[seat] = team[seat]
    if lender != NOBODY:
        dress(room, records[lender * len(team) : (lender + 1) * len(team)])
    return room
