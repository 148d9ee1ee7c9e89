"""The signal channel. It has its own generator, so that every ablation plays the same world."""

from typing import Any

from craftworld.engine.compiler.jit import kernel
from craftworld.engine.rng import below, happens
from craftworld.engine.space import distance
from craftworld.engine.state import Agent, Mode, Record, World
from craftworld.rules.observation import Status
from craftworld.settings import MAX_DELAY

RING = MAX_DELAY + 1
_EVERYONE = 255


@kernel
def transmit(world: World, inputs: Any) -> None:
    """Record each seat's signal, and whom it reaches. Text messages reach the same seats."""
    sent = world.channel.sent[world.team.step % RING]
    for seat in range(world.config.agents):
        signal = inputs[seat, 1]
        if signal and world.config.mode == Mode.SCRAMBLED:
            signal = 1 + below(world.channel, world.config.signals - 1)
        elif world.config.mode == Mode.NOISE:
            signal = below(world.channel, world.config.signals)
        sent.signal[seat] = signal
        sent.reach[seat] = _audience(world, world.agents[seat])


@kernel
def _audience(world: World, speaker: Agent) -> int:
    mode, amount = world.config.mode, world.config.mode_amount
    if mode == Mode.DROP and happens(world.channel, amount):
        return 0
    if mode == Mode.NOISE:  # even a sleeper's silence would be a signal
        return _EVERYONE
    if mode == Mode.NONE or speaker.status == Status.ASLEEP:
        return 0
    if mode != Mode.RANGE:
        return _EVERYONE
    seats = 0
    for seat in range(world.config.agents):
        other = world.agents[seat]
        if other.floor == speaker.floor and distance(speaker, other.row, other.column) <= amount:
            seats |= 1 << seat
    return seats


@kernel
def arriving(world: World) -> Record:
    """Return what was sent in the step whose signals show now."""
    delay = world.config.mode_amount if world.config.mode == Mode.DELAY else 0
    return world.channel.sent[(world.team.step - delay) % RING]
