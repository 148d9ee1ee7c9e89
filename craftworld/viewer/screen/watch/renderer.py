"""Drawing any moment of a replay, for the window and for exports."""

import dataclasses
import functools
import math
from bisect import bisect_right

from pygame import Rect, Surface

from craftworld.printable import one_line
from craftworld.replay import Frame, Replay, Text
from craftworld.rules import ACTIONS
from craftworld.text.wording import agent_name
from craftworld.viewer.board import Board
from craftworld.viewer.ending import goal_text
from craftworld.viewer.gauges import own_gauges
from craftworld.viewer.heard import heard_signals, signal_text
from craftworld.viewer.scene import Scene, own_scene, whole_scene
from craftworld.viewer.screen.watch.layout import ViewOptions, WatchLayout
from craftworld.viewer.screen.widgets.map_view import Moment
from craftworld.viewer.screen.widgets.talk import Section
from craftworld.viewer.story import Story
from craftworld.viewer.words import replay_text


class ReplayRenderer:
    """Draws `replay` as `options` says. It follows later changes to them."""

    def __init__(self, replay: Replay, options: ViewOptions) -> None:
        self.record = record = replay.record
        self.story = Story.of(replay)
        self._board = Board.of(replay)
        self.filters = self.story.filters(options.filter)
        self.layout = WatchLayout(options, replay_text(record), goal_text(record.settings))
        self._listed = functools.cache(self.story.filtered)
        self._frame = functools.lru_cache(maxsize=4)(replay.frame)
        self._scene = functools.lru_cache(maxsize=4)(self._make_scene)
        self._noted: list[list[int]] = [[] for _ in record.team]  # by seat, the steps with notes
        for (step, seat), text in sorted(record.texts.items()):
            if text.notes:
                self._noted[seat].append(step)
        thinks = any(text.notes or text.reasoning for text in record.texts.values())
        self._has_thoughts = thinks or record.settings.communication != "full"
        self._drawn: object = None

    def draw(self, target: Surface, box: Rect, position: float) -> None:
        """Draw `position`, in steps, in `box` on `target`.

        While only its fraction changes, only the map is drawn again.
        """
        options, step = self.layout.options, math.ceil(position)
        frame, seat, own_view = self._frame(step), options.seat, options.own_view
        tween, scene = 1 - (step - position), self._scene(step, seat, own_view)
        before = self._scene(step - 1, seat, False) if tween < 1 and not own_view else scene
        signals = heard_signals(frame.agents[seat : seat + 1] if own_view else frame.agents)
        tasks = self._board.at(step)
        moment = Moment(scene, before, tween, self.story, signals, [] if own_view else tasks)
        if self._drawn != (target, box, step, options):
            listed, heading = (
                self._listed(options.filter),
                f"Events: {self.filters[options.filter]}",
            )
            thoughts = self._thoughts(frame, seat) if self._has_thoughts or own_view else []
            ending = self.record.header.ending if step == self.record.steps else None
            gauges = own_gauges(self.record.settings, step, ending, self._board.count(step))
            self.layout.draw_panels(target, box, frame, listed, heading, thoughts, gauges, tasks)
            self._drawn = (target, box.copy(), step, dataclasses.replace(options))
        self.layout.draw_map(target, moment)

    def forget(self) -> None:
        """Draw everything the next time, because something was drawn over it."""
        self._drawn = None

    def _make_scene(self, step: int, seat: int, own_view: bool) -> Scene:
        frame = self._frame(step)
        return own_scene(frame.agents[seat]) if own_view else whole_scene(frame, seat)

    def _thoughts(self, frame: Frame, seat: int) -> list[Section]:
        """Return what a seat has just heard, and what it makes of this frame."""
        record, step = self.record, frame.step
        turn = record.texts.get((step, seat), Text())
        noted = self._noted[seat][: bisect_right(self._noted[seat], step)][-1:]
        signals = heard_signals(frame.agents[seat : seat + 1])
        heard = [*((it, signal_text(signals[it])) for it in sorted(signals)), *frame.inboxes[seat]]
        moves = step < record.steps
        sends = signal_text(record.signals[step, seat]) if moves else "", turn.message
        return [
            (
                "Heard",
                "\n".join(f"{agent_name(it)}: {one_line(text)}" for it, text in heard) or "nothing",
            ),
            ("Does next", ACTIONS[record.actions[step, seat]] if moves else ""),
            ("Sends", "\n".join(filter(None, sends))),
            ("Reasoning", turn.reasoning),
            *((f"Notes from step {it}", record.texts[it, seat].notes) for it in noted),
        ]
