"""The strip along the top, and the overlay that lists the keys."""

from collections.abc import Sequence
from typing import Any

import pygame
from pygame import Rect, Surface

from craftworld.rules import FLOORS
from craftworld.rules.tasks import Stage
from craftworld.viewer import theme
from craftworld.viewer.atlas import atlas
from craftworld.viewer.gauges import Gauge, point_gauges
from craftworld.viewer.scene import time_of_day
from craftworld.viewer.screen.widgets.paint import BODY, SMALL, bar, panel, sprite, write
from craftworld.viewer.screen.widgets.text import TextStyle, clamp, render

HEIGHT = 46
_GOAL = TextStyle(13, theme.GOLD)
_FIGURE_WIDTH = 60  # kept free beside a label, so that the gauges keep still as figures change
_LEGEND = {
    Stage.READY: "A task is ready, and needs this many agents",
    Stage.ACTIVE: "Its handover or attempt is open, for the steps shown",
    Stage.LOCKED: "It is locked after a failed try, for the steps shown",
    Stage.SEALED: "It is out of tries, for good",
}


def draw_header(
    target: Surface, box: Rect, agent: Any, subtitle: str, gauges: Sequence[Gauge] = ()
) -> None:
    """Draw the floor, step and score in the OBSERVATION record `agent`, above `subtitle`.

    They go along the top of `box` on `target`. Any `gauges` take the place of the score.
    """
    right = box.right - 4
    for label, text, share, colour in reversed(gauges or point_gauges(agent)):
        style = TextStyle(14, colour, bold=True)
        width = render(label, SMALL).width + max(render(text, style).width + 8, _FIGURE_WIDTH)
        gauge = Rect(right - width, box.top + 29, width, 6)
        write(target, label, SMALL, bottomleft=(gauge.left, gauge.top - 3))
        write(target, text, style, bottomright=(gauge.right, gauge.top - 2))
        bar(target, gauge, share, colour)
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
    """Draw a drill's or a mission's `goal`, if any, under the header in `box` on `target`.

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
