"""The player's layout. During play it shows nothing that the seat's own observations did not."""

from typing import Any

import numpy as np
from pygame import Rect, Surface

from craftworld.rules import GOODS
from craftworld.rules.constants import VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.observation import Bearing, Status
from craftworld.text.last_step import last_step
from craftworld.text.sight import Sight
from craftworld.text.wording import agent_name, amount
from craftworld.viewer import theme
from craftworld.viewer.art import CELL
from craftworld.viewer.atlas import atlas
from craftworld.viewer.ending import goal_text
from craftworld.viewer.screen.play.menu import Menu
from craftworld.viewer.screen.widgets import header
from craftworld.viewer.screen.widgets.camera import WHOLE_FLOOR, Camera
from craftworld.viewer.screen.widgets.cards import draw_title, draw_vitals
from craftworld.viewer.screen.widgets.map_view import MapView, Moment
from craftworld.viewer.screen.widgets.paint import BODY, GAP, SMALL, panel, sprite, write
from craftworld.viewer.screen.widgets.talk import draw_log, draw_sections
from craftworld.viewer.screen.widgets.tasks import draw_board
from craftworld.viewer.screen.widgets.text import TextStyle, wrap
from craftworld.viewer.session import Session
from craftworld.viewer.words import settings_text, spaced

_LEFT_WIDTH, _FOOT_HEIGHT, _ROW = 236, 52, 19
_LEAST_ZOOM = 2  # at which the whole view must fit


class PlayLayout:
    """Places the map, the panels and the action `menu` for the person in `session`."""

    def __init__(self, session: Session, menu: Menu) -> None:
        self._session, self._menu, self._map = session, menu, MapView(Camera(centred=True))
        self.log_box = self.briefing_box = Rect(0, 0, 0, 0)
        self.log_scroll = self.briefing_scroll = 0
        self.whole_floor = False  # as far as the seat knows it

    def draw(self, target: Surface, tween: float, prompt: str, typing: bool) -> None:
        """Draw on `target`, with things `tween` of the way from the last step to this one.

        `prompt` is the bottom line, and `typing` says that it holds a message being written.
        """
        session, me = self._session, self._session.me
        target.fill(theme.BACKGROUND)
        box = target.get_rect().inflate(-2 * GAP, 0)
        settings = session.episode.settings
        place = f"you are at row {me['row']}, column {me['column']}"
        subtitle = f"{place} · {settings_text(settings)} · {session.episode.team.name}"
        header.draw_header(target, box, me, subtitle, session.gauges)
        top = header.draw_goal(target, box, goal_text(settings))
        height = box.height - top - _FOOT_HEIGHT - 2 * GAP
        left = Rect(box.left, top, _LEFT_WIDTH - 30 * (box.width < 1000), height)
        spare = box.width - left.width - 2 * GAP - _LEAST_ZOOM * VIEW_COLUMNS * CELL
        right = Rect(0, top, min(box.width * 3 // 10, 340, spare), height).move_to(right=box.right)
        middle = Rect(left.right + GAP, top, right.left - left.right - 2 * GAP, height)

        self._draw_self(target, left, me)
        if session.tasks:
            self.log_box = draw_board(target, right, session.tasks, settings.num_agents)
        else:
            self._menu.draw(target, right.move_to(height=height // 2, top=top))
            self.log_box = Rect(right.left, top + height // 2 + GAP, right.width, height // 2 - GAP)
        step = session.scene.step
        self.log_scroll, _ = draw_log(target, self.log_box, session.story, step, self.log_scroll)

        moment = Moment(
            session.scene, session.before, tween, session.story, session.signals, session.tasks
        )
        zoom = min(middle.width // VIEW_COLUMNS, middle.height // VIEW_ROWS) // CELL
        whole = self.whole_floor or bool(session.tasks)
        self._map.draw(target, middle, moment, session.seat, WHOLE_FLOOR if whole else zoom)
        if not whole:
            self._map.mark_facing(target, middle, session.scene.figures[session.seat])
        foot = Rect(box.left, top + height + GAP, box.width, _FOOT_HEIGHT)
        sight = Sight(session.episode.game.observations[session.seat])
        _draw_foot(target, foot, last_step(sight) if me["outcome"] else "", prompt, typing)

    def _draw_self(self, target: Surface, box: Rect, me: Any) -> None:
        held = [it for it in np.flatnonzero(me["goods"]) if GOODS[it].section != "vitals"]
        mates = me["teammates"][me["teammates"]["bearing"] != Bearing.ABSENT]
        named = len(held) <= 10  # otherwise rows of icons and counts
        rows = len(held) if named else (len(held) + 3) // 4
        own = Rect(box.topleft, (box.width, 136 + max(rows, 1) * _ROW))
        with panel(target, own) as inside:
            write(target, "you", SMALL, topright=(inside.right, draw_title(target, inside, me).top))
            draw_vitals(target, Rect(inside.left, inside.top + 24, inside.width, 90), me)
            _draw_pack(target, inside.move(0, 120), me, held, named)
        team = Rect(box.left, own.bottom + GAP, box.width, 2 * GAP + len(mates) * _ROW)
        if len(mates):
            with panel(target, team) as inside:
                for number, mate in enumerate(mates):
                    _draw_teammate(target, inside.move(0, number * _ROW + 1), mate)

        session = self._session
        authors: dict[str, list[str]] = {}
        for seat, note in session.episode.seats[session.seat].briefings.items():
            authors.setdefault(note, []).append(agent_name(seat))
        notes = [(", ".join(names), note) for note, names in authors.items()]
        self.briefing_box = Rect(
            box.left, team.bottom + GAP, box.width, box.bottom - team.bottom - GAP
        )
        if notes and self.briefing_box.height > 60:
            self.briefing_scroll = draw_sections(
                target, self.briefing_box, "BRIEFING", notes, self.briefing_scroll
            )


def _draw_pack(target: Surface, box: Rect, me: Any, held: list[Any], named: bool) -> None:
    if not held:
        write(target, "Your pack is empty", SMALL, topleft=box.topleft)
    across = 1 if named else 4
    for index, good in enumerate(held):
        count = int(me["goods"][good])
        left, top = (
            box.left + index % across * box.width // across,
            box.top + index // across * _ROW,
        )
        target.blit(sprite(atlas().goods[good, count]), (left, top))
        text = spaced(amount(GOODS[good].name, count)) if named else str(count)
        write(target, text, BODY, box.width - 20, topleft=(left + 20, top))


def _draw_teammate(target: Surface, box: Rect, mate: Any) -> None:
    draw_title(target, box, mate)
    if mate["status"] == Status.DOWN:
        write(
            target, "down", TextStyle(11, theme.RED, True), topright=(box.right - 18, box.top + 2)
        )
    target.blit(sprite(atlas().bearings[mate["bearing"]]), (box.right - CELL, box.top))


def _draw_foot(target: Surface, box: Rect, result: str, prompt: str, typing: bool) -> None:
    with panel(target, box) as inside:
        if result:
            write(target, f"Last step: {result}", BODY, inside.width, topleft=inside.topleft)
        style = TextStyle(13, theme.GOLD if typing else theme.MUTED)
        if typing:  # the end of a long message is the part to see
            prompt = [*wrap(prompt, style, inside.width)][-1]
        write(target, prompt, style, inside.width, topleft=(inside.left, inside.top + 18))
