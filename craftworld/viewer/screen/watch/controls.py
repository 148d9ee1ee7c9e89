"""The replay window: what its keys and the mouse do."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from pathlib import Path

import pygame
from pygame import Rect, Surface

from craftworld.replay import read_replay
from craftworld.viewer import theme
from craftworld.viewer.screen.watch import timeline
from craftworld.viewer.screen.watch.layout import ViewOptions
from craftworld.viewer.screen.watch.renderer import ReplayRenderer
from craftworld.viewer.screen.widgets.camera import MOST_ZOOM, WHOLE_FLOOR
from craftworld.viewer.screen.widgets.header import draw_help
from craftworld.viewer.screen.widgets.paint import GAP
from craftworld.viewer.screen.window import Window
from craftworld.viewer.story import stops

HELP = (
    ("Space", "Play or pause"),
    ("← / →", "A step back or forward; with Shift 10, with Ctrl 100"),
    ("↑ / ↓", "Faster or slower"),
    ("P / N", "The previous or next mark on the timeline"),
    ("Home / End", "The first or last step"),
    ("0 to 7, Tab", "Follow an agent; or click on it"),
    ("M", "The whole floor, or back to the team"),
    ("+ / −", "Zoom"),
    ("V", "Outline what each agent sees"),
    ("B", "The bare map, without panels"),
    ("PgUp / PgDn", "Scroll the reasoning; the wheel scrolls either panel"),
    ("[ / ]", "The previous or next episode of a folder"),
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
    """A replay, a position in it, and the controls."""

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
        return math.ceil(self.position)

    def run(self, window: Window) -> None:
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
        if self.playing and not self._dragging:
            self.position = min(self.position + seconds * self.speed, self.steps)
            self.playing = self.position < self.steps

    def seek(self, step: int) -> None:
        self.position = float(min(max(step, 0), self.steps))
        self.options.log_scroll = self.options.thoughts_scroll = 0

    def draw(self, target: Surface) -> None:
        above = Rect(0, 0, target.width, target.height - timeline.HEIGHT)
        below = Rect(0, above.bottom, target.width, timeline.HEIGHT)
        self.renderer.draw(target, above, self.position)
        target.fill(theme.BACKGROUND, below)
        self.timeline.draw(target, below.inflate(-2 * GAP, 0), self.step, self.playing, self.speed)
        if self.showing_help:
            draw_help(target, HELP)
            self.renderer.forget()

    def handle(self, event: pygame.Event) -> None:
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
        if len(self.paths) > 1:
            layout = self.renderer.layout
            layout.subtitle = f"episode {episode + 1} of {len(self.paths)} · {layout.subtitle}"
        self.steps, self.seats = record.steps, len(record.team)
        self.options.seat = min(self.options.seat, self.seats - 1)
        self.timeline = timeline.Timeline(story, self.steps)
        self._marks = stops(story.lines, self.steps)
        self.seek(0)

    def _command(self, name: str, stride: int = 1) -> None:
        step, marks = self.step, self._marks
        if name == "toggle":
            self.playing = not self.playing
            self.seek(0 if self.playing and step == self.steps else step)
            return
        self.playing = False
        steps = {
            "back": step - stride,
            "forward": step + stride,
            "previous_event": marks[max(bisect_left(marks, step) - 1, 0)],
            "next_event": marks[min(bisect_right(marks, step), len(marks) - 1)],
        }
        self.seek(steps[name])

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
            options.zoom = WHOLE_FLOOR if options.zoom else self._zoom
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
        self.options.zoom = min(max(self.options.zoom + change, WHOLE_FLOOR), MOST_ZOOM)
        self._zoom = self.options.zoom or self._zoom
