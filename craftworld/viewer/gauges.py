"""The figures above the map: the game's three scores, or a drill's or a mission's own."""

from typing import Any, NamedTuple

from craftworld.rules.drills import step_limit
from craftworld.rules.missions import MISSION_TASKS, mission_score
from craftworld.rules.observation import achievement_names
from craftworld.rules.scoring import score
from craftworld.settings import Settings
from craftworld.viewer import theme
from craftworld.viewer.words import spaced


class Gauge(NamedTuple):
    """A named figure, over a bar that is filled to a `share`."""

    label: str
    text: str
    share: float
    colour: theme.Colour


def point_gauges(agent: Any) -> list[Gauge]:
    """Return the ordinary game's scores in the OBSERVATION record `agent`."""
    return [
        Gauge(name.title(), f"{percent:.1f}%", percent / 100, theme.SCORE_COLOURS[name])
        for name, percent in score(achievement_names(agent["achievements"])).items()
    ]


def own_gauges(
    settings: Settings, step: int, ending: str | None, finished: int, exact: bool = True
) -> list[Gauge]:
    """Return the result and the steps left at `step`, or nothing in the ordinary game.

    `ending` is a drill's, as a replay's header names it, once it has come. `finished` counts a
    mission's tasks, and unless `exact` there may be more.
    """
    if settings.mission:
        percent, count = mission_score(finished), f"{finished} of {len(MISSION_TASKS)}"
        text = f"{count} · {percent:.1f}%" if exact else f"at least {count}"
        result = Gauge(f"Mission {settings.mission}", text, percent / 100, theme.GREEN)
    elif settings.drill:
        kind = "won" if ending == "won" else "lost" if ending else "under way"
        colour = theme.KIND_COLOURS.get(kind, theme.INK)
        result = Gauge(f"Drill {spaced(settings.drill)}", kind, float(bool(ending)), colour)
    else:
        return []
    limit = step_limit(settings)
    return [result, Gauge("Steps left", str(limit - step), 1 - step / limit, theme.BLUE)]
