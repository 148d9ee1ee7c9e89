"""A mission's tasks, with the agents that have seen each: as a panel, and as marks on the map."""

from collections.abc import Sequence

import pygame
from pygame import Rect, Surface

from craftworld.viewer import theme
from craftworld.viewer.atlas import seat_colour
from craftworld.viewer.board import Standing
from craftworld.viewer.screen.widgets.paint import GAP, panel, write
from craftworld.viewer.screen.widgets.text import TextStyle
from craftworld.viewer.words import spaced

_ROW, _CHIP, _PIP, _HEADING = 17, 10, 7, 22
_SEAT = TextStyle(10, theme.DARK_INK, bold=True)


def draw_board(target: Surface, box: Rect, tasks: Sequence[Standing], seats: int) -> Rect:
    """List the `tasks` of a team with so many `seats` at the top of `box` on `target`.

    Return the rest of the box.
    """
    if not tasks:
        return box
    rows = -(-len(tasks) // 2)
    used = Rect(box.topleft, (box.width, rows * _ROW + _HEADING + 2 * GAP))
    with panel(target, used, "TASKS", "and who has seen each") as inside:
        width = (inside.width - GAP) // 2
        for index, task in enumerate(tasks):
            column, row = divmod(index, rows)
            line = Rect(inside.left + column * (width + GAP), inside.top + row * _ROW, width, 14)
            colour = theme.GREEN if task.finished else theme.INK if task.seen_by else theme.MUTED
            name = "✓ " * task.finished + spaced(task.name).removesuffix(" site")
            write(target, name, TextStyle(11, colour), width - seats * _CHIP, topleft=line.topleft)
            for seat in range(seats):
                chip = Rect(line.right - (seats - seat) * _CHIP, line.top, _CHIP - 1, line.height)
                fill = seat_colour(seat) if seat in task.seen_by else theme.RAISED
                pygame.draw.rect(target, fill, chip, border_radius=2)
                if seat in task.seen_by:
                    write(target, str(seat), _SEAT, center=chip.center)
    return Rect(box.left, used.bottom + GAP, box.width, box.bottom - used.bottom - GAP)


def draw_mark(target: Surface, task: Standing, cell: Rect) -> Rect:
    """Tick the `cell` of a finished `task` on `target`, or put under it a pip for each who saw it.

    Return what that covers.
    """
    if task.finished:
        covered = pygame.draw.circle(target, theme.DARK_INK, cell.center, 9)
        write(target, "✓", TextStyle(13, theme.GREEN, bold=True), center=cell.center)
        return covered
    if not task.seen_by:
        return cell
    plate = Rect(0, 0, len(task.seen_by) * _PIP + 3, _PIP + 3).move_to(midtop=cell.midbottom)
    pygame.draw.rect(target, theme.DARK_INK, plate, border_radius=3)
    for index, seat in enumerate(task.seen_by):
        pip = Rect(plate.left + 2 + index * _PIP, plate.top + 2, _PIP - 1, _PIP - 1)
        pygame.draw.rect(target, seat_colour(seat), pip)
    return plate
