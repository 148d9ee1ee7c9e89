"""Which actions are legal, and why the others are not. A set of actions is a bit mask."""

from collections.abc import Callable

import numpy as np

from craftworld import rules
from craftworld.engine.compiler.jit import kernel
from craftworld.engine.mechanics.interaction import obstacle
from craftworld.engine.mechanics.trade import can_accept, can_give
from craftworld.engine.space import ahead, sees, stations_in_reach, task_at
from craftworld.engine.state import Agent, Floor, World
from craftworld.engine.tables import AGENT, CAUSEWAY, GOODS, NOBODY, TASKS, TILES, bit_set
from craftworld.rules.actions import Action, Effect, Outcome
from craftworld.rules.constants import FACINGS
from craftworld.rules.goods import MATERIALS, Good
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Method, Stage
from craftworld.rules.tiles import STATIONS, Use


def _where(test: Callable[..., bool], *facts: object) -> int:
    return sum(1 << index for index, row in enumerate(rules.ACTION_ROWS) if test(row, *facts))


def _having(effect: Effect) -> int:
    return _where(lambda action: action.effect == effect)


def _affordable(action: Action, good: Good, held: int) -> bool:
    return held >= max(action.cost.get(good.name, 0), action.needs.get(good.name, 0))


def _gainful(action: Action, good: Good, held: int) -> bool:
    if action.effect == Effect.SLEEP:
        return good.name != "energy" or held < good.most
    if action.effect not in (Effect.MAKE, Effect.REQUEST) or action.subject != good.name:
        return True
    if action.effect == Effect.MAKE and good.levels:
        return held < action.amount if good.section == "gear" else held != action.amount
    return held < good.most


def _served(action: Action, nearby: int) -> bool:
    return bit_set(action.stations, STATIONS) & ~nearby == 0


def _by_good(test: Callable[[Action, Good, int], bool]) -> np.ndarray:
    amounts = range(max(good.most for good in rules.GOODS) + 1)
    return np.array([[_where(test, good, held) for held in amounts] for good in rules.GOODS])


EVERY = _where(lambda action: True)
WAITS, INTERACTS, ANSWERS = map(_having, (Effect.WAIT, Effect.INTERACT, Effect.ANSWER))
PLACES, REQUESTS, OFFERS = map(_having, (Effect.PLACE, Effect.REQUEST, Effect.OFFER))
GIVES, ACCEPTS = map(_having, (Effect.GIVE, Effect.ACCEPT))
MOVES = np.array([1 << rules.ACTION[facing] for facing in FACINGS])

# By good and amount held: the actions that are affordable, and those that are gainful
BY_HOLDING = np.stack([_by_good(_affordable), _by_good(_gainful)], axis=-1)
SERVED = np.array([_where(_served, nearby) for nearby in range(1 << len(STATIONS))])
PLACEABLE = np.array(
    [_where(lambda row, t: t.name in row.onto or t.group in row.onto, t) for t in rules.TILES]
)
OFFERS_FOR = np.array(  # by the good requested
    [
        OFFERS & _where(lambda row, name: name in MATERIALS and row.subject != name, good.name)
        for good in rules.GOODS
    ]
)


@kernel
def compute_mask(world: World, floor: Floor, agent: Agent) -> None:
    """Work out `agent.legal`, and the gates that say why each other action is masked."""
    gates = agent.gates
    agent.stations = stations_in_reach(floor, agent)
    affordable, gainful = EVERY, EVERY
    for good in range(len(GOODS)):
        actions = BY_HOLDING[good, np.uint64(agent.goods[good])]
        affordable &= actions[0]
        gainful &= actions[1]
    hindrance = obstacle(floor, agent)
    gates.able = EVERY if agent.status == Status.UP else WAITS
    gates.goods = affordable & ~(INTERACTS * (hindrance == Outcome.LACKS_GOODS))
    gates.gain = gainful & ~(INTERACTS * (hindrance == Outcome.NO_GAIN))
    gates.station = SERVED[agent.stations]
    gates.target = _targeted(floor, agent) & ~(INTERACTS * (hindrance == Outcome.NO_TARGET))
    gates.partner = _partnered(world, agent)
    agent.legal = (
        gates.able & gates.goods & gates.gain & gates.station & gates.target & gates.partner
    )


@kernel
def why_masked(agent: Agent, action: int) -> int:
    """Return the outcome that says why `action` is masked for `agent`.

    GATES has the same order as the masked outcomes, so a gate's index gives its outcome.
    """
    gates, outcome = agent.gates, Outcome.UNABLE.value
    passed = 1
    for gate in (gates.able, gates.goods, gates.gain, gates.station, gates.target):
        passed &= gate >> action
        outcome += passed
    return outcome


@kernel
def _targeted(floor: Floor, agent: Agent) -> int:
    row, column = ahead(agent)
    tile = floor.tiles[row, column]
    actions = EVERY & ~PLACES & ~ANSWERS
    if floor.occupants[row, column] == NOBODY:
        actions |= PLACEABLE[tile]
    # Creatures move after agents, so of all occupants only a teammate who is up can make way.
    passable = (TILES[tile].walkable != 0) & (floor.occupants[row, column] <= AGENT)
    if tile == CAUSEWAY or TILES[tile].use == Use.TASK:
        task = task_at(floor, row, column)
        if task.stage == Stage.ACTIVE:
            passable = tile == CAUSEWAY
            actions |= ANSWERS * (TASKS[task.kind].method == Method.RUNES)
    # A move that cannot be made still turns the agent, unless it already faces that way.
    return actions if passable else actions & ~MOVES[agent.facing]


@kernel
def _partnered(world: World, agent: Agent) -> int:
    actions = EVERY & ~(REQUESTS | OFFERS | GIVES | ACCEPTS)
    for seat in range(world.config.agents):
        other = world.agents[seat]
        if seat != agent.seat and other.status != Status.DOWN and sees(agent, other):
            actions |= REQUESTS | OFFERS_FOR[agent.request]
            if other.request and can_give(agent, other):
                actions |= GIVES | ACCEPTS * can_accept(agent, other)
    return actions
