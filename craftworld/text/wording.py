"""Phrases that the rule book and the observation share."""

from collections.abc import Iterable

from craftworld.rules import GOOD, GOODS
from craftworld.rules.actions import Action
from craftworld.rules.table import Amounts


def agent_name(seat: int) -> str:
    """Return the name of the agent in `seat`, as the environments spell it."""
    return f"agent_{seat}"


def amount(name: str, count: int) -> str:
    """Return "2 wood", or for a good that has levels, "stone pick"."""
    good = GOODS[GOOD[name]]
    if good.levels:
        return f"{good.levels[count - 1]} {name}"
    return name if good.most == 1 else f"{count} {name}"


def amounts(goods: Amounts) -> str:
    """Return counts by the name of their good as in "2 wood + 1 coal"."""
    return " + ".join(amount(name, count) for name, count in goods.items())


def requirements(action: Action) -> str:
    """Return what an action spends, and what else must be held."""
    held = [f"holding {amounts(action.needs)}"] if action.needs else []
    return ", ".join(filter(None, [amounts(action.cost), *held]))


def listed(items: Iterable[str]) -> str:
    """Join `items` with commas, or return "none" if there are none."""
    return ", ".join(items) or "none"
