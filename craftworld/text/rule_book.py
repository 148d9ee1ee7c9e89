"""The rules in words. Every name and number comes from the tables that the engine runs on."""

import functools
from collections import defaultdict
from collections.abc import Collection

from numpy.typing import ArrayLike

from craftworld.errors import UserError, suggestion
from craftworld.rules import FLOORS
from craftworld.rules.achievements import Achievement, Deed
from craftworld.rules.constants import SIDE
from craftworld.settings import Settings
from craftworld.text.drill_rules import drill_goal, drill_land, drill_rules
from craftworld.text.mission_rules import mission_goal, mission_goods, mission_tasks
from craftworld.text.reply_form import reply_fields, reply_form
from craftworld.text.scope import Scope, scope
from craftworld.text.sight import Sight
from craftworld.text.solo_rules import solo_rules
from craftworld.text.surroundings import UNSEEN, YOU
from craftworld.text.team_rules import team_rules
from craftworld.text.wording import listed

LEVELS = ("goals", "rules", "coordination")


def instructions(
    settings: Settings, observation: ArrayLike | None = None, level: str = "coordination"
) -> str:
    """Return a system prompt: the rules that an agent needs, and how to reply.

    Args:
        settings: the episode's. A drill or a mission has its own goal, and only the rules for it.
        observation: any agent's latest, so that the rules cover the floors that the team has
            reached. Without one they cover the surface.
        level: `goals`; `rules` adds survival, crafting and combat; `coordination` adds trading
            and team tasks.
    """
    depth = 0 if observation is None else Sight(observation).depth
    return f"{rule_book(settings, depth, level)}\n\n{reply_form(settings, reply_fields(settings))}"


def rule_book(
    settings: Settings,
    depth: int = 0,
    level: str = "coordination",
    earned: Collection[str] = (),
) -> str:
    """Return the rules under `settings` down to floor `depth`, at a `level` of `instructions`.

    The achievements come last and leave out those `earned`, so the opening stays the same for a
    provider's cache.
    """
    if level not in LEVELS:
        raise UserError(f"bad prompt level {level!r}: {suggestion(level, LEVELS)}")
    return _rule_book(settings, depth, level, frozenset(earned))


@functools.lru_cache(maxsize=256)
def _rule_book(settings: Settings, depth: int, level: str, earned: frozenset[str]) -> str:
    if settings.drill or settings.mission:
        return _joined(_brief(settings, level))
    met = scope(depth)
    sections = {"Goal": [_goal(settings, met)], "Basics": _basics()}
    if level == "goals":
        sections["Actions"] = [listed(action.name for action in met.actions)]
    else:
        sections |= solo_rules(settings, met)
    if level == "coordination":
        sections |= team_rules(settings, met)
    sections["Achievements to earn, by points"] = _by_points(met, earned) or ["none here"]
    return _joined(sections)


def _brief(settings: Settings, level: str) -> dict[str, list[str]]:
    goal = drill_goal if settings.drill else mission_goal
    sections = {"Goal": [goal(settings)], "Basics": [*_basics(), drill_land()]}
    if settings.mission and level != "goals":
        sections["Goods and health"] = mission_goods(settings)
    if level == "coordination":
        sections["How"] = drill_rules(settings) if settings.drill else mission_tasks(settings)
    return sections


def _joined(sections: dict[str, list[str]]) -> str:
    return "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items())


def _goal(settings: Settings, met: Scope) -> str:
    deeper = " Deeper floors offer more." if len(met.floors) < len(FLOORS) else ""
    # Naming no limit lets a finished run be extended from its journal.
    return (
        f"You play craftworld, a survival game, in a team of {settings.num_agents}. Earn the team "
        f"all the points you can, and stay alive. Each achievement counts once, whoever earns it."
        f"{deeper}"
    )


def _by_points(met: Scope, earned: Collection[str]) -> list[str]:
    by_points = defaultdict(list)
    for row in met.achievements:
        if row.name not in earned:
            by_points[row.points].append(_achievement(row))
    return [f"{points}: {listed(names)}" for points, names in sorted(by_points.items())]


def _achievement(row: Achievement) -> str:
    """Explain those whose names do not say all that they ask."""
    plain = row.deeds[0] not in Deed.__members__ and not (row.times > 1 and len(row.deeds) > 1)
    return row.name if plain else f"{row.name} ({row.about[0].lower()}{row.about[1:]})"


def _basics() -> list[str]:
    return [
        f"All agents act at once, one action a step. Places are (x,y), from 0 to {SIDE - 1}: x "
        f"grows east, y grows south. 2N 1E means 2 north and 1 east of you. On the map {YOU} is "
        f"you, @N is agent_N and {UNSEEN} is too dark to see.",
        "north, south, east and west face you that way, and move you one cell if it is free. "
        "interact uses what is in the cell that you face. An action that is not listed as legal "
        "does nothing.",
    ]
