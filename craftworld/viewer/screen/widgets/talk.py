"""The panels of words: the team's log, and what one agent heard and thought."""

import functools
import itertools
from collections.abc import Iterator, Sequence

from pygame import Rect, Surface

from craftworld.text.wording import agent_name
from craftworld.viewer import theme
from craftworld.viewer.atlas import seat_colour
from craftworld.viewer.screen.widgets.paint import BODY, HEADING, SMALL, panel, write
from craftworld.viewer.screen.widgets.text import TextStyle, clamp, render, wrap
from craftworld.viewer.story import Line, Story

Section = tuple[str, str]  # a heading and its text

_STEP_WIDTH = 42
_MESSAGE_LINES = 20
_ROW = BODY.height + 1


def draw_log(target: Surface, box: Rect, story: Story, step: int, scroll: int = 0) -> int:
    """Draw the lines up to `step`, newest last and `scroll` lines back. Return a valid scroll."""
    count = story.count(step)
    scroll = max(min(scroll, count - 1), 0)
    hint = f"{scroll} newer below" if scroll else ""
    with panel(target, box, "MESSAGES AND EVENTS", hint) as inside:
        if not count:
            write(target, "Nothing yet", SMALL, topleft=inside.topleft)
        entries, height = [], 0
        for line, times in story.backwards(count - scroll):
            entries.append(_entry(line, times, inside.width, fresh=line.step == step))
            height += entries[-1].height
            if height > inside.height:
                break
        top = inside.top + min(inside.height // _ROW * _ROW - height, 0)  # so no row is cut
        for entry in reversed(entries):
            target.blit(entry, (inside.left, top))
            top += entry.height
    return scroll


def draw_sections(
    target: Surface, box: Rect, heading: str, sections: Sequence[Section], scroll: int = 0
) -> int:
    """Draw texts under their headings, from row `scroll` on. Return a valid scroll."""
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
            yield heading, HEADING._replace(colour=theme.GOLD)
            yield from ((line, BODY) for line in wrap(text, BODY, most))


@functools.lru_cache(maxsize=128)
def _entry(line: Line, times: int, most: int, fresh: bool) -> Surface:
    """Return a line's picture. Its text goes beside its names if it is an event that fits."""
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
    body = [render(text, style) for text in clamp(line.text, style, room, _MESSAGE_LINES)]
    rows = [names, *([part] for part in body)]
    if line.kind != "message" and (not names or sum(it.width for it in names + body) <= room):
        rows[:2] = [names + body[:1]]

    picture = Surface((most, len(rows) * _ROW), depth=32)
    picture.fill(theme.PANEL)
    stamp = SMALL._replace(colour=theme.INK) if fresh else SMALL
    write(picture, str(line.step), stamp, topright=(_STEP_WIDTH - 7, 2))
    for number, row in enumerate(rows):
        left = _STEP_WIDTH
        for part in row:
            left = picture.blit(part, (left, number * _ROW)).right
    return picture
