"""The settings that change how a game is shown, and never the game itself."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from craftworld.engine.state import World
from craftworld.envs.floats import FLOATS_SIZE, to_floats
from craftworld.errors import UserError, suggestion
from craftworld.rules.observation import OBSERVATION_SIZE
from craftworld.settings import Settings
from craftworld.simulation.messages import Inboxes

OBSERVATIONS = ("floats", "bytes", "pixels")
RENDER_MODES = ("rgb_array", "human", "ansi")
METADATA = {"name": "craftworld_v1", "render_modes": list(RENDER_MODES), "render_fps": 10}


def read_settings(values: dict[str, Any]) -> tuple[Settings, "Presentation"]:
    """Validate a factory's keyword arguments."""
    values = dict(values)
    shown = values.pop("observation", "floats"), values.pop("render_mode", None)
    for name in values.keys() - Settings.model_fields.keys():
        known = [*Settings.model_fields, "observation", "render_mode"]
        raise UserError(f"unknown setting {name!r}: {suggestion(name, known)}")
    return Settings.of(**values), Presentation(*shown)


class Presentation:
    def __init__(self, observation: str, render_mode: str | None) -> None:
        if observation not in OBSERVATIONS:
            raise UserError(
                f"bad observation {observation!r}: {suggestion(observation, OBSERVATIONS)}"
            )
        if render_mode not in (None, *RENDER_MODES):
            raise UserError(
                f"bad render_mode {render_mode!r}: {suggestion(render_mode, RENDER_MODES)}"
            )
        self.observation = observation
        self.render_mode = render_mode
        self._renderer: Any = None
        if render_mode:
            self._renderer = _viewer().Renderer(render_mode)

    def space(self, seats: int = 1) -> spaces.Box:
        """Return the space of one observation, or of several joined along the first axis."""
        if self.observation == "floats":
            return spaces.Box(-1, 1, (seats * FLOATS_SIZE,), np.float32)
        first, *rest = (
            (OBSERVATION_SIZE,) if self.observation == "bytes" else _viewer().pixels_shape()
        )
        return spaces.Box(0, 255, (seats * first, *rest), np.uint8)

    def encode(self, observations: NDArray[np.uint8], out: Any = None) -> NDArray[Any]:
        """Turn rows of bytes into rows of observations. Floats are written to `out`, if given."""
        if self.observation == "floats":
            return to_floats(observations, out)
        return observations if self.observation == "bytes" else _viewer().to_pixels(observations)

    def render(self, world: World, observations: NDArray[np.uint8], inboxes: Inboxes) -> Any:
        return self._renderer and self._renderer.render(world, observations, inboxes)

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Presentation, (self.observation, self.render_mode)  # a window cannot be copied


def _viewer() -> Any:
    from craftworld.viewer import live

    return live
