"""A card for each agent: what it sees, its vitals, its pack and its last move."""

from typing import Any

import numpy as np
import pygame
from pygame import Rect, Surface

from craftworld.rules import FLOORS, GOOD, GOODS, ROLES
from craftworld.rules.actions import FIRST_FAILURE
from craftworld.rules.constants import VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.observation import Status
from craftworld.text.wording import agent_name
from craftworld.viewer import theme
from craftworld.viewer.art import CELL
from craftworld.viewer.atlas import atlas, seat_colour
from craftworld.viewer.pixels import views
from craftworld.viewer.screen.widgets.paint import GAP, SMALL, bar, from_array, panel, sprite, write
from craftworld.viewer.screen.widgets.text import TextStyle
from craftworld.viewer.words import last_move

WIDTH = 276
_VIEW = VIEW_COLUMNS * CELL, VIEW_ROWS * CELL
_FULL_HEIGHT, _BRIEF_HEIGHT, _MOST_HEIGHT = 218, 34, 260
_COUNT = TextStyle(11, bold=True)


def draw_cards(target: Surface, box: Rect, agents: np.ndarray, chosen: int) -> dict[int, Rect]:
    """Draw a card for each OBSERVATION record in `agents`, in `box` on `target`.

    As many as fit are drawn in full, the `chosen` seat's among them. Return where each lies.
    """
    count = len(agents)
    spare = box.height - count * _BRIEF_HEIGHT - (count - 1) * GAP // 2
    fitting = min(max(spare // (_FULL_HEIGHT - _BRIEF_HEIGHT), 1), count)
    full = range(min(chosen, count - fitting), count)[:fitting]
    height = min(_BRIEF_HEIGHT + spare // fitting, _MOST_HEIGHT)
    pictures = dict(zip(full, views(agents[full.start : full.stop]), strict=True))
    places, top = {}, box.top
    for seat, agent in enumerate(agents):
        places[seat] = Rect(box.left, top, box.width, height if seat in full else _BRIEF_HEIGHT)
        _draw_card(target, places[seat], agent, pictures.get(seat))
        top = places[seat].bottom + GAP // 2
    pygame.draw.rect(target, seat_colour(chosen), places[chosen], 2, border_radius=8)
    return places


def draw_title(target: Surface, box: Rect, agent: Any) -> Rect:
    """Draw the figure, name and role of `agent` atop `box` on `target`. Return the role's place."""
    target.blit(sprite(atlas().agents[agent["seat"], agent["role"], Status.UP, 1]), box.topleft)
    style = TextStyle(13, seat_colour(agent["seat"]), bold=True)
    name = write(target, agent_name(agent["seat"]), style, topleft=(box.left + 20, box.top))
    return write(target, ROLES[agent["role"]], SMALL, bottomleft=(name.right + 6, name.bottom - 1))


def draw_move(target: Surface, agent: Any, most: int, **at: tuple[int, int]) -> None:
    """Draw the last move of `agent` on `target`, at most `most` wide. `at` is as for `write`."""
    colour = theme.ORANGE if agent["outcome"] >= FIRST_FAILURE else theme.INK
    text = last_move(agent) if agent["step"] else ""
    if agent["status"] != Status.UP:
        text, colour = ("down", theme.RED) if agent["status"] == Status.DOWN else ("asleep", colour)
    write(target, text, TextStyle(11, colour), most, **at)


def draw_vitals(target: Surface, box: Rect, agent: Any) -> None:
    """Draw a gauge for each of the vitals of `agent`, in `box` on `target`."""
    pitch = box.height // len(theme.VITAL_COLOURS)
    for row, (name, colour) in enumerate(theme.VITAL_COLOURS.items()):
        good, top = GOOD[name], box.top + row * pitch
        value = agent["goods"][good]
        target.blit(sprite(atlas().goods[good, 0]), (box.left, top))
        gauge = Rect(box.left + 18, top + 5, box.width - 37, 6)
        bar(target, gauge, value / GOODS[good].most, colour)
        write(target, str(value), _COUNT, topright=(box.right, top + 1))


def _draw_card(target: Surface, box: Rect, agent: Any, view: np.ndarray | None) -> None:
    with panel(target, box) as inside:
        title = draw_title(target, inside, agent)
        if view is None:
            gauge = Rect(inside.right - 30, inside.top + 6, 30, 6)
            carried = [it for it in np.flatnonzero(agent["goods"]) if GOODS[it].section == "pack"]
            room = Rect(title.right + 4, inside.top, gauge.left - title.right - 12, CELL)
            _draw_goods(target, room, agent, carried)
            health = GOOD["health"]
            bar(target, gauge, agent["goods"][health] / GOODS[health].most, theme.RED)
            return
        floor = FLOORS[agent["floor"]].name
        write(target, floor, SMALL, topright=(inside.right, title.top))
        window = target.blit(from_array(view), (inside.left, inside.top + 21))
        side = Rect(window.right + 4, window.top, inside.right - window.right - 4, 90)
        draw_vitals(target, side, agent)
        held = [it for it in np.flatnonzero(agent["goods"]) if GOODS[it].section != "vitals"]
        gear = [it for it in held if GOODS[it].section != "pack"]
        _draw_goods(target, side.move(0, side.height + 2), agent, gear)
        pack = Rect(inside.left, window.bottom + 4, inside.width, CELL)
        _draw_goods(target, pack, agent, [it for it in held if it not in gear])
        draw_move(target, agent, inside.width, bottomleft=(inside.left, inside.bottom + 1))


def _draw_goods(target: Surface, box: Rect, agent: Any, goods: list[Any]) -> None:
    """Draw icons with their counts in the corner, closer together if there are many."""
    sprites = atlas()
    across = box.width // CELL if box.height > CELL else max(len(goods), 1)
    pitch = min(box.width // across, CELL + 14)
    for index, good in enumerate(goods):
        count = min(agent["goods"][good], GOODS[good].most)
        left, top = box.left + index % across * pitch, box.top + index // across * (CELL + 1)
        target.blit(sprite(sprites.goods[good, count]), (left, top))
        if GOODS[good].levels or GOODS[good].most == 1:
            continue
        if pitch > CELL + 8:
            write(target, str(count), _COUNT, topleft=(left + CELL - 1, top + 2))
        else:
            target.blit(sprite(sprites.numbers[count]), (left, top))
