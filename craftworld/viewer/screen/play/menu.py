"""The player's list of actions, with what each one costs."""

import pygame
from pygame import Rect, Surface

from craftworld.rules import ACTION_ROWS, GOOD
from craftworld.rules.actions import Action, Effect
from craftworld.viewer import theme
from craftworld.viewer.atlas import atlas
from craftworld.viewer.screen.widgets.paint import SMALL, panel, sprite, write
from craftworld.viewer.screen.widgets.text import TextStyle
from craftworld.viewer.session import Session
from craftworld.viewer.words import spaced

_ROW = 20
_ON_KEYS = (Effect.WAIT, Effect.MOVE, Effect.INTERACT)


class Menu:
    """Lists the actions that have no key of their own, for the person in `session`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.filter: str | None = None  # what has been typed, while the menu has the keyboard
        self.cursor = 0
        self.box = Rect(0, 0, 0, 0)
        self.rows: dict[str, Rect] = {}

    def entries(self) -> list[tuple[Action, bool]]:
        """Return the actions that match the filter and whether each is legal, the legal first."""
        words = spaced(self.filter or "").lower().split()
        matching = [
            (action, bool(legal))
            for action, legal in zip(ACTION_ROWS, self._session.legal, strict=True)
            if action.effect not in _ON_KEYS and all(word in action.name for word in words)
        ]
        # Requests are nearly always legal, and would hide the recipes.
        return sorted(matching, key=lambda it: (it[0].effect == Effect.REQUEST, not it[1]))

    def move_cursor(self, rows: int) -> None:
        """Move the cursor down by `rows`, or up if that is negative."""
        self.cursor = max(min(self.cursor + rows, len(self.entries()) - 1), 0)

    def chosen(self) -> str | None:
        """Return the name of the action under the cursor, or None if nothing matches."""
        return next((action.name for action, _ in self.entries()[self.cursor :]), None)

    def draw(self, target: Surface, box: Rect) -> None:
        """Draw the menu in `box` on `target`, and note where each row lies."""
        self.box, self.rows = box, {}
        hint = "Tab or click to choose" if self.filter is None else f"find: {self.filter}▏"
        with panel(target, box, "ACTIONS", hint) as inside:
            room = inside.height // _ROW
            first = max(self.cursor - room + 1, 0) if self.filter is not None else self.cursor
            for index, (action, legal) in list(enumerate(self.entries()))[first : first + room]:
                row = Rect(inside.left, inside.top + (index - first) * _ROW, inside.width, _ROW)
                if self.filter is not None and index == self.cursor:
                    pygame.draw.rect(target, theme.RAISED, row, border_radius=4)
                self._draw_entry(target, row, action, legal)
                self.rows[action.name] = row

    def _draw_entry(self, target: Surface, row: Rect, action: Action, legal: bool) -> None:
        held, right = self._session.me["goods"], row.right - 2
        for good, count in reversed({**action.needs, **action.cost}.items()):
            right -= 16
            target.blit(sprite(atlas().goods[GOOD[good], 0]), (right, row.top + 2))
            style = TextStyle(11, theme.INK if held[GOOD[good]] >= count else theme.RED, bold=True)
            right = write(target, str(count), style, midright=(right + 1, row.centery)).left - 2
        style = TextStyle(13, theme.GREEN if legal else theme.MUTED)
        left = row.left + 4
        name = write(target, spaced(action.name), style, right - left, midleft=(left, row.centery))
        if action.stations and right - name.right > 40:
            station = spaced(f"at {' + '.join(action.stations)}")
            write(
                target,
                station,
                SMALL,
                right - name.right - 8,
                midleft=(name.right + 6, row.centery),
            )
