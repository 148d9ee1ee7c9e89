"""What the environments call to show a running game."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from craftworld.engine.state import World
from craftworld.replay import Frame
from craftworld.replay.simulate import visible_floors
from craftworld.rules.drills import DRILLS, Ending
from craftworld.rules.missions import MISSIONS
from craftworld.rules.observation import as_records
from craftworld.settings import Settings
from craftworld.turn import Message
from craftworld.viewer.ansi import to_ansi
from craftworld.viewer.gauges import own_gauges
from craftworld.viewer.pixels import pixels_shape, to_pixels
from craftworld.viewer.screen import require_pygame

__all__ = ["Renderer", "pixels_shape", "to_pixels"]


class Renderer:
    """Shows a running game in a render `mode`: "rgb_array", "human" or "ansi".

    It draws from copies, so that it cannot change an episode.
    """

    def __init__(self, mode: str) -> None:
        if mode != "ansi":
            require_pygame()
        self._mode = mode
        self._renderer: Any = None

    def render(
        self, world: World, observations: NDArray[np.uint8], inboxes: Sequence[Sequence[Message]]
    ) -> Any:
        """Show `world`, with its seats' byte `observations` and `inboxes`.

        Return an RGB array or text, or None in a window.
        """
        team, settings = world.team, _settings(world)
        ending = Ending(team.ending).name.lower() if team.ending else None
        gauges = own_gauges(settings, int(team.step), ending, int(team.tasks_finished))
        if self._mode == "ansi":
            return to_ansi(as_records(observations), inboxes, gauges)
        if self._renderer is None:
            from craftworld.viewer.screen.watch.env_renderer import EnvRenderer

            self._renderer = EnvRenderer(windowed=self._mode == "human")
        frame = _frame(world, observations, inboxes)
        return self._renderer.show(frame, int(world.seed), settings, gauges, ending)

    def close(self) -> None:
        """Close the window, if there is one."""
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None


def _settings(world: World) -> Settings:
    """Return settings that name this episode's drill or mission, which a reset may have chosen."""
    team, limit = world.team, int(world.team.step_limit)
    if team.drill:
        drill = DRILLS[team.drill - 1].name
        return Settings.of(drill=drill, drill_level=int(team.level), max_steps=limit)
    mission = MISSIONS[team.mission - 1].name if team.mission else None
    return Settings.of(mission=mission, max_steps=limit)


def _frame(
    world: World, observations: NDArray[np.uint8], inboxes: Sequence[Sequence[Message]]
) -> Frame:
    agents = as_records(observations)
    step, numbers = int(agents["step"][0]), np.unique(agents["floor"])
    floors = visible_floors(np.asarray(world.floors)[numbers], np.full(len(numbers), step))
    shown = dict(zip(numbers.tolist(), floors, strict=True))
    return Frame(step, observations.copy(), shown, tuple(map(tuple, inboxes)))
