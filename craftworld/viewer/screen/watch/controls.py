"""The replay window: what its keys and the mouse do."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from pathlib import Path

import pygame
from pygame import Rect, Surface

from craftworld.replay import read_replay
from craftworld.viewer import theme
from craftworld.viewer.folders import same_world
from craftworld.viewer.screen.watch import timeline
from craftworld.viewer.screen.watch.layout import ViewOptions
from craftworld.viewer.screen.watch.renderer import ReplayRenderer
from craftworld.viewer.screen.widgets.camera import MOST_ZOOM, WHOLE_FLOOR
from craftworld.viewer.screen.widgets.header import draw_help
from craftworld.viewer.screen.widgets.paint import GAP
from craftworld.viewer.screen.window import Window

HELP = (
    ("Space", "Play or pause"),
    ("← / →", "A step back or forward; with Shift 10, with Ctrl 100"),
    ("↑ / ↓", "Faster or slower"),
    ("P / N", "The previous or next event; or click on one in the list"),
    ("F", "The event list's next filter; with Shift the one before"),
    ("Home / End", "The first or last step"),
    ("0 to 7, Tab", "Follow an agent; or click on it"),
    ("O", "Only what that agent sees, or back to the team"),
    ("M", "The whole floor, or back to the team"),
    ("+ / −", "Zoom"),
    ("V", "Outline what each agent sees"),
    ("B", "The bare map, without panels"),
    ("PgUp / PgDn", "Scroll the reasoning; the wheel scrolls either panel"),
    ("[ / ]", "The previous or next episode of a folder"),
    ("C", "The same step of this world under the next condition"),
    ("Q, Esc", "Quit"),
)
_COMMANDS = {
    pygame.K_SPACE: "toggle",
    pygame.K_LEFT: "back",
    pygame.K_RIGHT: "forward",
    pygame.K_p: "previous_event",
    pygame.K_n: "next_event",
}
_SCROLL_ROWS = 8


class Watcher:
    """The replay window's state: a replay, a position in it, and the controls.

    It begins with the replay at index `episode` of `paths`, shown as `options` says, and plays
    `speed` steps a second.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        options: ViewOptions,
        episode: int = 0,
        speed: float = theme.SPEED,
    ) -> None:
        self.paths, self.options, self.speed = paths, options, speed
        self.position = 0.0  # in steps; a fraction is part of the way to the next
        self.playing = self.running = True
        self.showing_help = self._dragging = False
        self._zoom = options.zoom or ViewOptions.zoom  # to come back to from the whole floor
        self._open(episode)

    @property
    def step(self) -> int:
        """The step that is shown, or is being moved towards."""
        return math.ceil(self.position)

    def run(self, window: Window) -> None:
        """Draw in `window` and obey its events until the person quits."""
        pygame.key.set_repeat(300, 40)
        changed = True
        while self.running:
            if changed:
                self.draw(window.canvas)
                window.show()
            elapsed, events = window.wait(), list(window.events())
            for event in events:
                self.handle(event)
            changed = bool(events) or self.playing
            self.advance(min(elapsed, 0.1))

    def advance(self, seconds: float) -> None:
        """Play on for `seconds`, unless paused."""
        if self.playing and not self._dragging:
            self.position = min(self.position + seconds * self.speed, self.steps)
            self.playing = self.position < self.steps

    def seek(self, step: int) -> None:
        """Go to `step`, or to the nearest that exists."""
        self.position = float(min(max(step, 0), self.steps))
        self.options.log_scroll = self.options.thoughts_scroll = 0

    def draw(self, target: Surface) -> None:
        """Draw the whole window on `target`."""
        above = Rect(0, 0, target.width, target.height - timeline.HEIGHT)
        below = Rect(0, above.bottom, target.width, timeline.HEIGHT)
        self.renderer.draw(target, above, self.position)
        target.fill(theme.BACKGROUND, below)
        self.timeline.draw(target, below.inflate(-2 * GAP, 0), self.step, self.playing, self.speed)
        if self.showing_help:
            draw_help(target, HELP)
            self.renderer.forget()

    def handle(self, event: pygame.Event) -> None:
        """Act on one pygame `event`."""
        match event.type:
            case pygame.QUIT:
                self.running = False
            case pygame.KEYDOWN:
                self._press(event.key, event.mod, event.unicode)
            case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                self._click(event.pos)
            case pygame.MOUSEBUTTONUP:
                self._dragging = False
            case pygame.MOUSEMOTION if self._dragging:
                self.seek(self.timeline.step_at(event.pos[0]))
            case pygame.MOUSEWHEEL:
                self._wheel(event.pos, event.y)

    def _open(self, episode: int) -> None:
        self.episode = episode
        self.renderer = ReplayRenderer(read_replay(self.paths[episode]), self.options)
        record, story = self.renderer.record, self.renderer.story
        layout = self.renderer.layout
        layout.log_hint = "F filters"
        self._conditions = list(same_world(self.paths, episode).items())
        for name, index in self._conditions:
            if index == episode and len(self._conditions) > 1:
                layout.subtitle = f"{name} (C: next condition) · {layout.subtitle}"
        if len(self.paths) > 1:
            layout.subtitle = f"episode {episode + 1} of {len(self.paths)} · {layout.subtitle}"
        self.steps, self.seats = record.steps, len(record.team)
        self.options.seat = min(self.options.seat, self.seats - 1)
        self.timeline = timeline.Timeline(story, self.steps)
        self.seek(0)

    def _next_condition(self) -> None:
        episodes, step = [index for _, index in self._conditions], self.step
        self._open(episodes[(episodes.index(self.episode) + 1) % len(episodes)])
        self.seek(step)

    def _next_filter(self, way: int) -> None:
        names = list(self.renderer.filters)
        self.options.filter = names[(names.index(self.options.filter) + way) % len(names)]
        self.options.log_scroll = 0

    def _command(self, name: str, stride: int = 1) -> None:
        step = self.step
        if name == "toggle":
            self.playing = not self.playing
            self.seek(0 if self.playing and step == self.steps else step)
            return
        self.playing = False
        if name in ("back", "forward"):
            self.seek(step + (stride if name == "forward" else -stride))
            return
        stops = self.renderer.story.stops(self.options.filter, self.steps)
        index = bisect_right(stops, step) if name == "next_event" else bisect_left(stops, step) - 1
        self.seek(stops[min(max(index, 0), len(stops) - 1)])

    def _press(self, key: int, modifiers: int, char: str) -> None:
        options = self.options
        if key in _COMMANDS:
            stride = 10 if modifiers & pygame.KMOD_SHIFT else 1
            self._command(_COMMANDS[key], 100 if modifiers & pygame.KMOD_CTRL else stride)
        elif key in (pygame.K_HOME, pygame.K_END):
            self.seek(0 if key == pygame.K_HOME else self.steps)
        elif key == pygame.K_UP:
            self.speed = min((it for it in theme.SPEEDS if it > self.speed), default=self.speed)
        elif key == pygame.K_DOWN:
            self.speed = max((it for it in theme.SPEEDS if it < self.speed), default=self.speed)
        elif key == pygame.K_TAB:
            options.seat = (options.seat + 1) % self.seats
        elif char in map(str, range(self.seats)):
            options.seat = int(char)
        elif key == pygame.K_m:
            options.zoom = WHOLE_FLOOR if options.zoom or options.own_view else self._zoom
            options.own_view = False
        elif key == pygame.K_o:
            options.own_view = not options.own_view
        elif key == pygame.K_f:
            self._next_filter(-1 if modifiers & pygame.KMOD_SHIFT else 1)
        elif key == pygame.K_c:
            self._next_condition()
        elif char in ("+", "=", "-"):
            self._zoom_by(-1 if char == "-" else 1)
        elif key == pygame.K_v:
            options.sight = not options.sight
        elif key == pygame.K_b:
            options.panels = not options.panels
        elif key in (pygame.K_PAGEUP, pygame.K_PAGEDOWN):
            options.thoughts_scroll += _SCROLL_ROWS if key == pygame.K_PAGEDOWN else -_SCROLL_ROWS
        elif char in ("[", "]"):
            self._open((self.episode + (1 if char == "]" else -1)) % len(self.paths))
        elif key in (pygame.K_h, pygame.K_F1) or char == "?":
            self.showing_help = not self.showing_help
        elif key == pygame.K_ESCAPE and self.showing_help:
            self.showing_help = False
        elif key in (pygame.K_q, pygame.K_ESCAPE):
            self.running = False

    def _click(self, point: tuple[int, int]) -> None:
        layout = self.renderer.layout
        if self.timeline.track.inflate(8, 8).collidepoint(point):
            self._dragging = True
            self.seek(self.timeline.step_at(point[0]))
        for command, button in self.timeline.buttons.items():
            if button.collidepoint(point):
                self._command(command)
        for row, step in layout.log_rows:
            if row.collidepoint(point):
                self.playing = False
                self.seek(step)
        on_map = layout.map.cells if layout.map_box.collidepoint(point) else {}
        for seat, box in [*layout.card_boxes.items(), *on_map.items()]:
            if box.collidepoint(point):
                self.options.seat = seat

    def _wheel(self, point: tuple[int, int], up: int) -> None:
        layout = self.renderer.layout
        if layout.log_box.collidepoint(point):
            self.options.log_scroll += up
        elif layout.thoughts_box.collidepoint(point):
            self.options.thoughts_scroll -= 3 * up
        elif layout.map_box.collidepoint(point):
            self._zoom_by(up)

    def _zoom_by(self, change: int) -> None:
        self.options.own_view = False
        self.options.zoom = min(max(self.options.zoom + change, WHOLE_FLOOR), MOST_ZOOM)
        self._zoom = self.options.zoom or self._zoom
