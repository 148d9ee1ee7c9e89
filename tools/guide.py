"""Write docs/guide.md from the rule tables: `python -m tools.guide`."""

from collections import Counter
from pathlib import Path

import jinja2

from craftworld import rules
from craftworld.rules import constants, goods
from craftworld.rules.actions import Action, Effect
from craftworld.rules.scoring import points
from craftworld.rules.table import Amounts
from craftworld.settings import DIFFICULTIES

GUIDE = Path(__file__).parent.parent / "docs" / "guide.md"


def amounts(bundle: Amounts) -> str:
    """Return the goods in `bundle` as words."""
    return ", ".join(_amount(name, amount) for name, amount in bundle.items())


def _amount(name: str, amount: int) -> str:
    levels = rules.GOODS[rules.GOOD[name]].levels
    return f"{levels[amount - 1]} {name}" if levels else f"{amount} {name}"


def result(action: Action) -> str:
    """Return what the recipe `action` makes, as words."""
    if action.effect == Effect.PLACE:
        return f"{action.subject}, on {' or '.join(action.onto)}"
    if action.effect == Effect.SHOOT:
        return f"{action.amount} {action.subject} damage"
    return _amount(action.subject, action.amount)


def tasks_on(features: str) -> str:
    """Return the tasks among a floor's `features`, as words."""
    counts = Counter(name for name in features.split() if name in rules.TASK)
    return ", ".join(name + f" ×{count}" * (count > 1) for name, count in sorted(counts.items()))


def render() -> str:
    """Return the text of the player's guide."""
    pages = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    pages.undefined = jinja2.StrictUndefined
    pages.filters |= {"amounts": amounts, "result": result, "tasks_on": tasks_on}
    names = [achievement.name for achievement in rules.ACHIEVEMENTS]
    makes = Effect.MAKE, Effect.PLACE, Effect.SHOOT
    return pages.from_string(Path(__file__).with_name("guide.md.j2").read_text("utf-8")).render(
        **{name: getattr(rules, name) for name in rules.__all__},
        rule=constants,
        goods=goods,
        DIFFICULTIES=DIFFICULTIES,
        recipes=[action for action in rules.ACTION_ROWS if action.effect in makes],
        worth={family: points(names, [family]) for family in rules.FAMILIES},
    )


if __name__ == "__main__":
    GUIDE.write_text(render(), "utf-8")
