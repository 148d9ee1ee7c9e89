"""The player's window: what its keys and the mouse do, and when the world moves on."""

import pygame
from pygame import Surface

from craftworld.rules.constants import RUNES
from craftworld.rules.observation import Status
from craftworld.settings import MAX_MESSAGE
from craftworld.viewer.screen.play.layout import PlayLayout
from craftworld.viewer.screen.play.menu import Menu
from craftworld.viewer.screen.widgets.header import draw_help
from craftworld.viewer.screen.window import Window
from craftworld.viewer.session import Session

HELP = (
    ("Arrows, WASD", "Move, or turn if the way is blocked"),
    ("Space", "Interact with the marked tile: gather, strike, work, climb"),
    ("X", "Wait a step. A secret shows only while you wait on its spot"),
    ("Tab", "Craft, place, request or offer: type to find, Enter to do"),
    ("E / Z", "Eat or sleep"),
    ("G / Y", "Give what a teammate wants, or accept an offer"),
    (f"F1 to F{len(RUNES)}", f"Enter a rune: {', '.join(RUNES)}"),
    ("Digits", "Set the signal that goes with your next move; 0 clears it"),
    ("Enter, T", "Write the message that goes with your next move"),
    ("M", "The whole floor, as far as you have seen it, or back"),
    ("Ctrl+Q", "Save the replay and quit"),
)
_KEYS = {
    **dict.fromkeys((pygame.K_UP, pygame.K_w), "north"),
    **dict.fromkeys((pygame.K_DOWN, pygame.K_s), "south"),
    **dict.fromkeys((pygame.K_RIGHT, pygame.K_d), "east"),
    **dict.fromkeys((pygame.K_LEFT, pygame.K_a), "west"),
    **{pygame.K_F1 + index: f"rune_{rune}" for index, rune in enumerate(RUNES)},
    pygame.K_SPACE: "interact",
    pygame.K_x: "wait",
    pygame.K_e: "eat",
    pygame.K_z: "sleep",
    pygame.K_g: "give",
    pygame.K_y: "accept",
}
_ENTER = (pygame.K_RETURN, pygame.K_KP_ENTER)
_TWEEN_SECONDS = 0.1  # also the length of a step while the seat is asleep or down
_WAIT_SECONDS = 0.01  # seconds that a frame waits for teammates


class Controls:
    """Turns a person's keys and clicks into moves in `session`.

    With a `pace`, in steps a second, the world moves on without waiting for a key.
    """

    def __init__(self, session: Session, pace: float = 0) -> None:
        self.session, self._pace = session, pace
        self.menu = Menu(session)
        self.layout = PlayLayout(session, self.menu)
        self.running, self.showing_help = True, False
        self.draft: str | None = None  # the message being written
        self._queued: str | None = None
        self._idle = _TWEEN_SECONDS  # seconds since the last step
        self._opening_char = ""  # the text of the key that opened the message line

    def run(self, window: Window) -> None:
        """Draw in `window` and obey its events until the person quits."""
        pygame.key.set_repeat(220, 110)
        pygame.key.start_text_input()
        changed = True
        while self.running:
            if changed:
                self.draw(window.canvas)
                window.show()
            elapsed, events = window.wait(), list(window.events())
            for event in events:
                self.handle(event)
                self.advance(0)
            moving = self._idle < _TWEEN_SECONDS or self.session.waiting
            changed = self.advance(elapsed) or moving or bool(events)

    def advance(self, seconds: float) -> bool:
        """Let `seconds` pass, and return whether a step was played."""
        session = self.session
        self._idle += seconds
        if not (session.waiting or session.episode.done) and (action := self._next_action()):
            self._queued = None
            session.move(action)
        stepped = session.settle(_WAIT_SECONDS)
        if stepped:
            self._idle = self.layout.log_scroll = 0
        return stepped

    def draw(self, target: Surface) -> None:
        """Draw the whole window on `target`."""
        tween = min(self._idle / _TWEEN_SECONDS, 1)
        self.layout.draw(target, tween, self._prompt(), typing=self.draft is not None)
        if self.showing_help:
            draw_help(target, HELP)

    def handle(self, event: pygame.Event) -> None:
        """Act on one pygame `event`."""
        match event.type:
            case pygame.QUIT:
                self.running = False
            case pygame.KEYDOWN if event.key == pygame.K_q and event.mod & pygame.KMOD_CTRL:
                self.running = False
            case pygame.KEYDOWN if self.draft is not None:
                self._edit_draft(self.draft, event.key)
            case pygame.KEYDOWN if self.menu.filter is not None:
                self._edit_menu(self.menu.filter, event.key)
            case pygame.KEYDOWN:
                self._press(event.key, event.unicode)
            case pygame.TEXTINPUT:
                self._type(event.text)
            case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                for action, row in self.menu.rows.items():
                    if row.collidepoint(event.pos):
                        self._choose(action)
            case pygame.MOUSEWHEEL:
                self._wheel(event.pos, event.y)

    def _next_action(self) -> str | None:
        if self.showing_help or self.draft is not None or self.menu.filter is not None:
            return None
        if self._pace:
            return (self._queued or "wait") if self._idle >= 1 / self._pace else None
        unable = self.session.me["status"] != Status.UP
        return self._queued or ("wait" if unable and self._idle >= _TWEEN_SECONDS else None)

    def _prompt(self) -> str:
        session = self.session
        if self.draft is not None:
            return f"Message (Enter keeps it, Esc drops it): {self.draft}▏"
        if session.episode.done:
            return f"{session.story.lines[-1].text}. Ctrl+Q saves the replay and quits."
        if session.waiting:
            return "Your teammates are thinking…"
        going = [f"signal {session.signal}"] * bool(session.signal)
        going += [f"“{session.message}”"] * bool(session.message)
        if going:
            return f"With your next move (X waits): {', '.join(going)}"
        return "Arrows move · Space interacts · Tab lists actions · Enter writes · H shows all keys"

    def _press(self, key: int, char: str) -> None:
        if key == pygame.K_h or char == "?":
            self.showing_help = not self.showing_help
        elif self.showing_help:
            self.showing_help = key != pygame.K_ESCAPE
        elif key in _KEYS:
            self._queued = _KEYS[key]
        elif key == pygame.K_m:
            self.layout.whole_floor = not self.layout.whole_floor
        elif key == pygame.K_TAB:
            self.menu.filter, self.menu.cursor = "", 0
        elif key in (*_ENTER, pygame.K_t):
            self.draft, self._opening_char = self.session.message, char
        elif char.isdecimal():
            signals, digit = self.session.episode.settings.signals, int(char)
            options = (self.session.signal * 10 + digit, digit)
            self.session.signal = next((it for it in options if it < signals), 0)
        elif key in (pygame.K_ESCAPE, pygame.K_BACKSPACE):
            self.session.message, self.session.signal = "", 0

    def _type(self, text: str) -> None:
        is_opening_char, self._opening_char = text == self._opening_char, ""
        if self.draft is not None and not is_opening_char:
            self.draft = (self.draft + text)[:MAX_MESSAGE]
        elif self.menu.filter is not None:
            self.menu.filter, self.menu.cursor = (self.menu.filter + text)[:24], 0

    def _edit_draft(self, draft: str, key: int) -> None:
        self._opening_char = ""
        if key == pygame.K_BACKSPACE:
            self.draft = draft[:-1]
        elif key in (*_ENTER, pygame.K_ESCAPE):
            self.session.message, self.draft = draft.strip() if key in _ENTER else "", None

    def _edit_menu(self, typed: str, key: int) -> None:
        if key == pygame.K_BACKSPACE:
            self.menu.filter, self.menu.cursor = typed[:-1], 0
        elif key in (pygame.K_UP, pygame.K_DOWN):
            self.menu.move_cursor(1 if key == pygame.K_DOWN else -1)
        elif key in (*_ENTER, pygame.K_ESCAPE, pygame.K_TAB):
            self._choose(self.menu.chosen() if key in _ENTER else None)

    def _choose(self, action: str | None) -> None:
        self._queued, self.menu.filter, self.menu.cursor = action, None, 0

    def _wheel(self, point: tuple[int, int], up: int) -> None:
        if self.menu.box.collidepoint(point):
            self.menu.move_cursor(-3 * up)
        elif self.layout.log_box.collidepoint(point):
            self.layout.log_scroll += up
        elif self.layout.briefing_box.collidepoint(point):
            self.layout.briefing_scroll -= 3 * up
