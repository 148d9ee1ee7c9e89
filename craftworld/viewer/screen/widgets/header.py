"""The strip along the top, and the overlay that lists the keys."""

from collections.abc import Sequence
from typing import Any

import pygame
from pygame import Rect, Surface

from craftworld.rules import FLOORS
from craftworld.rules.observation import achievement_names
from craftworld.rules.scoring import score
from craftworld.rules.tasks import Stage
from craftworld.viewer import theme
from craftworld.viewer.atlas import atlas
from craftworld.viewer.scene import time_of_day
from craftworld.viewer.screen.widgets.paint import BODY, SMALL, bar, panel, sprite, write
from craftworld.viewer.screen.widgets.text import TextStyle, clamp

HEIGHT = 46
_GOAL = TextStyle(13, theme.GOLD)
_SCORE_WIDTHS = {"base": 92, "coordination": 136, "total": 92}
_LEGEND = {
    Stage.READY: "A task is ready, and needs this many agents",
    Stage.ACTIVE: "Its handover or attempt is open, for the steps shown",
    Stage.LOCKED: "It is locked after a failed try, for the steps shown",
    Stage.SEALED: "It is out of tries, for good",
}


def draw_header(target: Surface, box: Rect, agent: Any, subtitle: str) -> None:
    """Draw the floor, step and score in the OBSERVATION record `agent`, above `subtitle`.

    They go along the top of `box` on `target`.
    """
    right = box.right - 4
    for name, percent in reversed(score(achievement_names(agent["achievements"])).items()):
        gauge = Rect(right - _SCORE_WIDTHS[name], box.top + 29, _SCORE_WIDTHS[name], 6)
        write(target, name.title(), SMALL, bottomleft=(gauge.left, gauge.top - 3))
        style = TextStyle(14, theme.SCORE_COLOURS[name], bold=True)
        write(target, f"{percent:.1f}%", style, bottomright=(gauge.right, gauge.top - 2))
        bar(target, gauge, percent / 100, style.colour)
        right = gauge.left - 16
    floor, step = int(agent["floor"]), int(agent["step"])
    place = " · ".join(filter(None, (FLOORS[floor].name.title(), time_of_day(floor, step))))
    left, room = box.left + 4, right - box.left
    title = write(target, place, TextStyle(16, bold=True), room, topleft=(left, box.top + 5))
    when = TextStyle(14, theme.MUTED)
    write(
        target,
        f"step {step}",
        when,
        room - title.width - 12,
        bottomleft=(title.right + 12, title.bottom),
    )
    write(target, subtitle, SMALL, room, topleft=(left, box.top + 27))


def draw_goal(target: Surface, box: Rect, goal: str) -> int:
    """Draw a drill's `goal`, if any, under the header in `box` on `target`.

    Return the height of the two together.
    """
    rows = clamp(goal, _GOAL, box.width - 8, 3)
    for number, row in enumerate(rows):
        write(target, row, _GOAL, topleft=(box.left + 4, box.top + HEIGHT + number * _GOAL.height))
    return HEIGHT + len(rows) * _GOAL.height + 4 * bool(rows)


def draw_help(target: Surface, keys: Sequence[tuple[str, str]]) -> None:
    """Dim `target`, and list `keys`, each with its meaning, above the legend of task badges."""
    target.fill((90, 90, 100), special_flags=pygame.BLEND_RGB_MULT)
    box = Rect(0, 0, 620, (len(keys) + len(_LEGEND)) * 23 + 64)
    with panel(target, box.move_to(center=target.get_rect().center), "KEYS", "H closes") as inside:
        top, middle = inside.top, inside.left + 170
        for key, meaning in keys:
            write(target, key, TextStyle(13, theme.GOLD, bold=True), topright=(middle, top))
            write(target, meaning, BODY, topleft=(middle + 16, top))
            top += 23
        for stage, meaning in _LEGEND.items():
            target.blit(sprite(atlas().crews[stage, 2], 2), (middle - 28, top + 14))
            write(target, meaning, BODY, topleft=(middle + 16, top + 14))
            top += 23
