"""Requests, gifts and swaps between teammates in sight."""

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.credit import credit, report, seat_bit
from craftworld.engine.mechanics.inventory import has_room, spend
from craftworld.engine.space import distance, sees
from craftworld.engine.state import Agent, World
from craftworld.engine.tables import ACTIONS, FOOD, GOODS, RATION
from craftworld.rules.achievements import Deed
from craftworld.rules.actions import Effect, Outcome
from craftworld.rules.constants import REQUEST_STEPS, STARVING


@kernel
def can_give(agent: Agent, other: Agent) -> bool:
    """Return whether `agent` has what `other` requests, and `other` could use it."""
    good = other.request
    if GOODS[good].levelled:
        return agent.goods[good] > other.goods[good]
    return good != 0 and agent.goods[good] > 0 and has_room(other, good)


@kernel
def can_accept(agent: Agent, other: Agent) -> bool:
    """Return whether `agent` can fill the request of `other`, and take what it offers."""
    good = other.offer
    return good != 0 and other.goods[good] > 0 and has_room(agent, good) and can_give(agent, other)


@kernel
def trade(world: World) -> None:
    """Settle gifts and swaps against the requests that agents saw, then post the new ones."""
    for turn in range(world.config.agents):
        agent = world.agents[world.team.order[turn]]
        effect = ACTIONS[agent.doing].effect
        if effect == Effect.GIVE or effect == Effect.ACCEPT:
            _deal_with_nearest(world, agent, effect == Effect.ACCEPT)
    for seat in range(world.config.agents):
        _post(world.agents[seat])


@kernel
def _post(agent: Agent) -> None:
    action = ACTIONS[agent.doing]
    if action.effect == Effect.REQUEST:
        if agent.request != action.subject:
            agent.request, agent.offer = action.subject, 0
        agent.request_steps = REQUEST_STEPS + 1  # this step's ageing is still to come
        report(agent, Outcome.DONE, 0)
    elif action.effect == Effect.OFFER:
        agent.offer = action.subject
        report(agent, Outcome.DONE if agent.request else Outcome.CONTESTED, 0)


@kernel
def expire_requests(agent: Agent) -> None:
    """End a request that is old or needless, and an offer that is uncovered."""
    if agent.request:
        agent.request_steps -= 1
        if agent.request_steps == 0 or not has_room(agent, agent.request):
            agent.request = 0
    if agent.request == 0 or agent.goods[agent.offer] == 0:
        agent.offer = 0


@noinline_kernel
def _deal_with_nearest(world: World, agent: Agent, swapping: bool) -> None:
    nearest, least = -1, 1 << 16
    for turn in range(world.config.agents):
        other = world.agents[world.team.order[turn]]
        suits = can_accept(agent, other) if swapping else can_give(agent, other)
        gap = distance(agent, other.row, other.column)
        if suits and other.seat != agent.seat and sees(agent, other) and gap < least:
            nearest, least = other.seat, gap
    if nearest < 0:
        report(agent, Outcome.CONTESTED, 0)
        return
    other = world.agents[nearest]
    if swapping:
        _swap(world, agent, other)
    elif GOODS[other.request].levelled:
        _exchange_gear(world, agent, other)
    else:
        _give(world, agent, other)
    other.received, other.request, other.offer = other.request, 0, 0


@kernel
def _hand_over(giver: Agent, taker: Agent, good: int) -> bool:
    """Move one unit, and return whether the giver had gathered it. Only such units earn points."""
    own = giver.goods[good] > giver.borrowed[good]
    spend(giver, good, 1)
    taker.goods[good] += 1
    taker.borrowed[good] += 1
    return own


@kernel
def _give(world: World, agent: Agent, other: Agent) -> None:
    good = other.request
    if _hand_over(agent, other, good):
        credit(world, Deed.GIFT, seat_bit(agent))
        if good == RATION and other.goods[FOOD] <= STARVING:
            credit(world, Deed.FEED, seat_bit(agent))
    report(agent, Outcome.GAVE, good)


@kernel
def _exchange_gear(world: World, agent: Agent, other: Agent) -> None:
    """An agent holds one of each kind of gear, so the giver gets the worse one back."""
    good = other.request
    if not agent.borrowed[good]:
        credit(world, Deed.TOOL_GIFT, seat_bit(agent))
        if agent.goods[good] >= GOODS[good].fine:
            credit(world, Deed.FINE_TOOL_GIFT, seat_bit(agent))
    agent.goods[good], other.goods[good] = other.goods[good], agent.goods[good]
    agent.borrowed[good], other.borrowed[good] = min(agent.goods[good], 1), 1
    report(agent, Outcome.GAVE, good)


@kernel
def _swap(world: World, agent: Agent, other: Agent) -> None:
    paid, got = other.request, other.offer
    paid_own = _hand_over(agent, other, paid) and GOODS[paid].role == agent.role
    got_own = _hand_over(other, agent, got) and GOODS[got].role == other.role
    if paid_own and got_own and agent.role != other.role:
        credit(world, Deed.SWAP, seat_bit(agent) | seat_bit(other))
    report(agent, Outcome.SWAPPED, got)
