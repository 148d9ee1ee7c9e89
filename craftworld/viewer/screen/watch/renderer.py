"""Drawing any moment of a replay, for the window and for exports."""

import dataclasses
import functools
import math
from bisect import bisect_right

from pygame import Rect, Surface

from craftworld.replay import Frame, Replay, Text
from craftworld.rules import ACTIONS
from craftworld.text.wording import agent_name
from craftworld.viewer.scene import Scene, whole_scene
from craftworld.viewer.screen.watch.layout import ViewOptions, WatchLayout
from craftworld.viewer.screen.widgets.map_view import Moment
from craftworld.viewer.screen.widgets.talk import Section
from craftworld.viewer.story import Story
from craftworld.viewer.words import replay_text


class ReplayRenderer:
    def __init__(self, replay: Replay, options: ViewOptions) -> None:
        self.record = record = replay.record
        self.story = Story.of(replay)
        self.layout = WatchLayout(options, replay_text(record))
        self._frame = functools.lru_cache(maxsize=4)(replay.frame)
        self._scene = functools.lru_cache(maxsize=4)(self._make_scene)
        self._noted: list[list[int]] = [[] for _ in record.team]  # by seat, the steps with notes
        for (step, seat), text in sorted(record.texts.items()):
            if text.notes:
                self._noted[seat].append(step)
        thinks = any(text.notes or text.reasoning for text in record.texts.values())
        self._has_thoughts = thinks or (
            record.settings.communication != "full" and bool(record.texts)
        )
        self._drawn: object = None

    def draw(self, target: Surface, box: Rect, position: float) -> None:
        """Draw a position, in steps. While only its fraction changes, only the map is redrawn."""
        options, step = self.layout.options, math.ceil(position)
        tween, scene = 1 - (step - position), self._scene(step, options.seat)
        before = self._scene(step - 1, options.seat) if tween < 1 else scene
        signals = dict(enumerate(self.record.signals[step - 1].tolist())) if step else {}
        moment = Moment(scene, before, tween, self.story, signals)
        if self._drawn != (target, box, step, options):
            frame = self._frame(step)
            self.layout.draw_panels(target, box, frame, moment, self._thoughts(frame, options.seat))
            self._drawn = (target, box.copy(), step, dataclasses.replace(options))
        self.layout.draw_map(target, moment)

    def forget(self) -> None:
        """Draw everything the next time, because something was drawn over it."""
        self._drawn = None

    def _make_scene(self, step: int, seat: int) -> Scene:
        return whole_scene(self._frame(step), seat)

    def _thoughts(self, frame: Frame, seat: int) -> list[Section]:
        """Return what a seat has just heard, and what it makes of this frame."""
        if not self._has_thoughts:
            return []
        record, step = self.record, frame.step
        turn = record.texts.get((step, seat), Text())
        noted = self._noted[seat][: bisect_right(self._noted[seat], step)][-1:]
        return [
            ("Does next", ACTIONS[record.actions[step, seat]] if step < record.steps else ""),
            ("Reasoning", turn.reasoning),
            ("Says", turn.message),
            *((f"Notes from step {it}", record.texts[it, seat].notes) for it in noted),
            *((f"Heard from {agent_name(sender)}", text) for sender, text in frame.inboxes[seat]),
        ]
