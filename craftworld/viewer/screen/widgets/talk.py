"""The panels of words: the team's log, and what one agent heard and thought."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pygame
from pygame import Rect, Surface

from craftworld.text.wording import agent_name
from craftworld.viewer import theme
from craftworld.viewer.atlas import seat_colour
from craftworld.viewer.lines import Line
from craftworld.viewer.screen.widgets.paint import BODY, HEADING, SMALL, panel, write
from craftworld.viewer.screen.widgets.text import TextStyle, clamp, render, wrap
from craftworld.viewer.story import Story

Section = tuple[str, str]  # a heading and its text

_STEP_WIDTH = 42
_MESSAGE_LINES = 20
_ROW = BODY.height + 1
_ASIDE = TextStyle(13, theme.MUTED)
_SECTION = HEADING._replace(colour=theme.GOLD)
_TO_COME = (150, 150, 150)  # multiplies a line that lies after the step shown


class DrawnLog(NamedTuple):
    """What `draw_log` drew."""

    scroll: int  # the scroll that was asked for, held to the lines that there are
    rows: list[tuple[Rect, int]]  # where each line lies, and its step


def draw_log(
    target: Surface,
    box: Rect,
    story: Story,
    step: int,
    scroll: int = 0,
    heading: str = "MESSAGES AND EVENTS",
    hint: str = "",
    ahead: bool = False,
) -> DrawnLog:
    """Draw `story` in `box` on `target`, up to `step`, newest last and `scroll` lines back.

    `heading` and `hint` go above the lines. With `ahead`, later lines follow, dimmed, and a
    negative `scroll` brings in more of them.
    """
    count = reachable = story.count(step)
    if ahead:
        reachable = len(story.lines)
        count = story.count_ahead(count, box.height // (4 * _ROW))
    scroll = max(min(scroll, count - 1), count - reachable)
    below = reachable - count + scroll
    with panel(target, box, heading, f"{below:,} more below" if below else hint) as inside:
        if not count:
            write(
                target,
                "None in this episode" if ahead else "Nothing yet",
                SMALL,
                topleft=inside.topleft,
            )
        entries, height = [], 0
        for line, times in story.backwards(count - scroll):
            entries.append((_entry(line, times, inside.width, _sign(line.step - step)), line.step))
            height += entries[-1][0].height
            if height > inside.height:
                break
        rows = []
        top = inside.top + min(inside.height // _ROW * _ROW - height, 0)  # so no row is cut
        for entry, when in reversed(entries):
            rows.append((target.blit(entry, (inside.left, top)), when))
            top += entry.height
    return DrawnLog(scroll, rows)


def draw_sections(
    target: Surface, box: Rect, heading: str, sections: Sequence[Section], scroll: int = 0
) -> int:
    """Draw `sections` from row `scroll` on, in `box` on `target`, under the panel's `heading`.

    Return the scroll, held to the rows that there are.
    """
    with panel(target, box, heading) as inside:
        room = max(inside.height // _ROW, 1)
        rows = list(itertools.islice(_rows(sections, inside.width), max(scroll, 0) + room + 1))
        scroll = max(min(scroll, len(rows) - room), 0)
        for number, (text, style) in enumerate(rows[scroll : scroll + room]):
            top = inside.top + number * _ROW + _ROW - style.height
            target.blit(render(text, style), (inside.left, top))
    arrows = "▲" * (scroll > 0) + "▼" * (len(rows) > scroll + room)
    write(target, arrows and f"scroll {arrows}", SMALL, topright=(inside.right, box.top + 8))
    return scroll


def _rows(sections: Sequence[Section], most: int) -> Iterator[tuple[str, TextStyle]]:
    for heading, text in sections:
        if text:
            yield from ((line, _SECTION) for line in wrap(heading, _SECTION, most))
            yield from ((line, BODY) for line in wrap(text, BODY, most))


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)


@functools.lru_cache(maxsize=128)
def _entry(line: Line, times: int, most: int, tense: int) -> Surface:
    """Return a line's picture. `tense` is -1, 0 or 1 for a past, present or coming line."""
    names = [
        render(
            f"& {seat} " if index else f"{agent_name(seat)} ",
            TextStyle(13, seat_colour(seat), True),
        )
        for index, seat in enumerate(line.seats)
    ]
    if times > 1:
        names.append(render(f"×{times} ", TextStyle(13, theme.MUTED, True)))
    style, room = TextStyle(13, theme.KIND_COLOURS[line.kind]), most - _STEP_WIDTH
    parts = (line.note, _ASIDE), (line.text, style), (line.sent and f"sent: {line.sent}", _ASIDE)
    body = [
        render(row, ink) for text, ink in parts for row in clamp(text, ink, room, _MESSAGE_LINES)
    ]
    rows = [names, *([part] for part in body)]
    is_short = line.kind != "message" or bool(line.note)
    if not names or (is_short and sum(it.width for it in names + body[:1]) <= room):
        rows[:2] = [names + body[:1]]

    picture = Surface((most, len(rows) * _ROW), depth=32)
    picture.fill(theme.PANEL)
    stamp = SMALL._replace(colour=theme.INK) if tense == 0 else SMALL
    write(picture, str(line.step), stamp, topright=(_STEP_WIDTH - 7, 2))
    for number, row in enumerate(rows):
        left = _STEP_WIDTH
        for part in row:
            left = picture.blit(part, (left, number * _ROW)).right
    if tense > 0:
        picture.fill(_TO_COME, special_flags=pygame.BLEND_RGB_MULT)
        picture.fill(theme.PANEL, special_flags=pygame.BLEND_RGB_MAX)
    return picture
