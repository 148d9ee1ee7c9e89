"""Actions that spend goods: crafting, eating, placing, shooting and potions."""

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.credit import credit, report, seat_bit
from craftworld.engine.masks import PLACEABLE
from craftworld.engine.mechanics.combat import shoot
from craftworld.engine.mechanics.inventory import gain, spend, spend_all
from craftworld.engine.mechanics.survival import fumbles
from craftworld.engine.space import ahead, light_up
from craftworld.engine.state import Agent, Floor, World
from craftworld.engine.tables import ACTIONS, EFFECTS, GOODS, HEALTH, NOBODY, TORCH
from craftworld.rules.actions import Effect, Outcome
from craftworld.rules.constants import TORCH_LIGHT


@noinline_kernel
def follow_recipe(world: World, floor: Floor, agent: Agent) -> None:
    """Carry out the recipe that `agent` chose: pay its cost, and apply its effect."""
    action = ACTIONS[agent.doing]
    if action.effect == Effect.PLACE and not _is_still_placeable(floor, agent):
        report(agent, Outcome.CONTESTED, 0)
        return
    if fumbles(world, agent, action.role):
        return
    spend_all(agent, action.cost)
    credit(world, action.deed, seat_bit(agent))
    report(agent, Outcome.DONE, 0)
    if action.effect == Effect.MAKE:
        _make(agent, action.subject, action.amount)
    elif action.effect == Effect.PLACE:
        _place(floor, agent, action.subject)
    elif action.effect == Effect.SHOOT:
        shoot(floor, agent, action.subject, action.amount)
    else:
        _quaff(agent, world.team.potions[action.subject])


@kernel
def _make(agent: Agent, good: int, amount: int) -> None:
    if GOODS[good].levelled:
        agent.goods[good] = 0  # one enchantment replaces another, whichever is "higher"
    gain(agent, good, amount)


@kernel
def _is_still_placeable(floor: Floor, agent: Agent) -> bool:
    row, column = ahead(agent)
    suits = PLACEABLE[floor.tiles[row, column]] >> agent.doing & 1 == 1
    return suits and floor.occupants[row, column] == NOBODY


@kernel
def _place(floor: Floor, agent: Agent, tile: int) -> None:
    row, column = ahead(agent)
    floor.tiles[row, column] = tile
    if tile == TORCH:
        for south in range(-TORCH_LIGHT, TORCH_LIGHT + 1):
            half = min(TORCH_LIGHT, TORCH_LIGHT + 2 - abs(south))  # a square with its corners cut
            light_up(floor, row + south, column - half, 1, 2 * half + 1)


@kernel
def _quaff(agent: Agent, which: int) -> None:
    """A potion never takes the last point of health."""
    good, amount = EFFECTS[which].good, EFFECTS[which].amount
    if amount > 0:
        gain(agent, good, amount)
    else:
        spend(agent, good, min(-amount, agent.goods[good] - (good == HEALTH)))
    report(agent, Outcome.QUAFFED, which)
