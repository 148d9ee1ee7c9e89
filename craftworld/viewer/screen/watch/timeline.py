"""The strip along the bottom: buttons, and the episode's events from start to end."""

import pygame
from pygame import Rect, Surface

from craftworld.viewer import theme
from craftworld.viewer.screen.widgets.paint import SMALL, write
from craftworld.viewer.screen.widgets.text import TextStyle
from craftworld.viewer.story import Story

HEIGHT = 58
_LANE = 7
_BUTTONS = {"previous_event": "⇤", "back": "←", "toggle": "▶", "forward": "→", "next_event": "⇥"}


class Timeline:
    """Marks the events of `story` along a track that is `steps` long."""

    def __init__(self, story: Story, steps: int) -> None:
        self.track = Rect(0, 0, 1, 1)
        self.buttons: dict[str, Rect] = {}  # by the command that each gives
        self._steps, self._legend = steps, story.legend
        self._marks = [line for line in story.lines if line.kind in theme.TIMELINE]
        self._picture = Surface((0, 0))

    def step_at(self, x: int) -> int:
        """Return the step under the screen's column `x`."""
        return min(
            max(round((x - self.track.left) / self.track.width * self._steps), 0), self._steps
        )

    def draw(self, target: Surface, box: Rect, step: int, playing: bool, speed: float) -> None:
        """Draw in `box` on `target`, showing `step`, whether it is `playing`, and its `speed`."""
        for index, (command, glyph) in enumerate(_BUTTONS.items()):
            button = self.buttons[command] = Rect(box.left + index * 34, box.top + 4, 30, 30)
            pygame.draw.rect(target, theme.RAISED, button, border_radius=6)
            glyph = "▮▮" if command == "toggle" and playing else glyph
            style = TextStyle(13 if command == "toggle" else 16, bold=True)
            write(target, glyph, style, center=(button.centerx, button.centery - 1))
        foot = box.top + 40
        write(target, f"{speed:g} steps a second · H for help", SMALL, topleft=(box.left, foot))

        left = box.left + 184
        self.track = Rect(left, box.top + 2, box.right - left - 4, _LANE * len(theme.TIMELINE) + 6)
        if self._picture.size != self.track.size:
            self._picture = self._draw_marks()
        target.blit(self._picture, self.track)
        head = Rect(0, self.track.top - 2, 3, self.track.height + 4)
        target.fill(theme.INK, head.move_to(centerx=left + self._offset(step)))
        for kind, meaning in self._legend.items():
            target.fill(theme.KIND_COLOURS[kind], (left, foot + 4, 7, 7))
            left = write(target, meaning, SMALL, topleft=(left + 11, foot)).right + 14
        write(target, f"{step} / {self._steps}", SMALL, topright=(self.track.right, foot))

    def _offset(self, step: int) -> int:
        return round(step / max(self._steps, 1) * self.track.width)

    def _draw_marks(self) -> Surface:
        picture = Surface(self.track.size, depth=32)
        picture.fill(theme.PANEL)
        lanes = list(theme.TIMELINE)
        for line in self._marks:
            left = min(max(self._offset(line.step) - 1, 0), self.track.width - 3)
            mark = left, 3 + lanes.index(line.kind) * _LANE, 3, _LANE - 1
            picture.fill(theme.KIND_COLOURS[line.kind], mark)
        return picture
