"""The `rgb_array` and `human` render modes."""

import warnings
from collections.abc import Sequence

import pygame

from craftworld.replay import Frame
from craftworld.settings import Settings
from craftworld.viewer.art import Image
from craftworld.viewer.board import Board
from craftworld.viewer.ending import ending_line, goal_text
from craftworld.viewer.gauges import Gauge
from craftworld.viewer.heard import delivered, heard_signals
from craftworld.viewer.scene import whole_scene
from craftworld.viewer.screen.watch.layout import ViewOptions, WatchLayout
from craftworld.viewer.screen.widgets.camera import WHOLE_FLOOR
from craftworld.viewer.screen.widgets.map_view import Moment
from craftworld.viewer.screen.widgets.paint import to_array
from craftworld.viewer.screen.window import NoDisplay, Window
from craftworld.viewer.story import Story
from craftworld.viewer.theme import ENDINGS, ZOOM

_SIZE = 1088, 720  # multiples of 16, as video encoders like
_FRAME_RATE = 10


class EnvRenderer:
    """Draws a running game's frames: in a window if `windowed`, and otherwise into arrays."""

    def __init__(self, windowed: bool) -> None:
        self._windowed = windowed
        self._window = _try_window() if windowed else None
        self._canvas = pygame.Surface(_SIZE, depth=32)
        self._layout, self._story, self._board = WatchLayout(ViewOptions()), Story(), Board()
        self._last: tuple[tuple[int, Settings], Frame] | None = None

    def show(
        self,
        frame: Frame,
        seed: int,
        settings: Settings,
        gauges: Sequence[Gauge],
        ending: str | None,
    ) -> Image | None:
        """Draw `frame` of the world `seed`. Return its pixels, unless it goes to a window.

        `settings` name any drill or mission, and `gauges` are its own. A drill's last step has an
        `ending`, as `ending_line` takes it.
        """
        self._extend_story(frame, seed, settings)
        if settings.mission:
            self._board.add(frame)
        tasks = self._board.at(frame.step)
        if ending and not any(it.kind in ENDINGS for it in self._story.recent(frame.step, 1)):
            self._story.lines.append(ending_line(frame.agents[0], ending, drill=True))
        if self._window:
            self._handle_events(self._window, seats=len(frame.agents))
        canvas = self._window.canvas if self._window else self._canvas
        scene = whole_scene(frame, self._layout.options.seat)
        moment = Moment(scene, scene, 1, self._story, heard_signals(frame.agents), tasks)
        self._layout.draw_panels(
            canvas, canvas.get_rect(), frame, self._story, "Messages and events", (), gauges, tasks
        )
        self._layout.draw_map(canvas, moment)
        if self._window:
            self._window.show()
            self._window.wait(_FRAME_RATE)
        return None if self._windowed else to_array(canvas)

    def close(self) -> None:
        """Close the window, if there is one."""
        if self._window:
            self._window.close()
            self._window = None

    def _extend_story(self, frame: Frame, seed: int, settings: Settings) -> None:
        """Add to the story, or begin another if this frame is from a new episode."""
        episode, last = self._last or (None, frame)
        if (seed, settings) != episode or frame.step < last.step:
            self._layout = WatchLayout(self._layout.options, f"seed {seed}", goal_text(settings))
            self._layout.options.zoom = WHOLE_FLOOR if settings.mission else ZOOM
            self._story, self._board = Story(settings=settings), Board()
        elif frame.step > last.step:
            said, signals = delivered(frame.inboxes), heard_signals(frame.agents)
            self._story.add(frame.step, last.agents, frame.agents, said, signals)
        self._last = (seed, settings), frame

    def _handle_events(self, window: Window, seats: int) -> None:
        for event in list(window.events()):
            if event.type == pygame.QUIT:
                self.close()
            elif event.type == pygame.KEYDOWN and 0 <= event.key - pygame.K_0 < seats:
                self._layout.options.seat = event.key - pygame.K_0


def _try_window() -> Window | None:
    try:
        return Window("craftworld", _SIZE)
    except NoDisplay as error:
        warnings.warn(f"{error}: drawing off-screen", stacklevel=2)
        return None
