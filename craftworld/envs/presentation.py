"""The settings that change how a game is shown and how moves are given, and never the game."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from craftworld.engine.state import World
from craftworld.envs.dicts import dict_space, to_dict
from craftworld.envs.floats import FLOATS_SIZE, to_floats
from craftworld.envs.selections import refuse_one_for_each_world
from craftworld.errors import UserError, short, suggestion
from craftworld.rules import ACTIONS
from craftworld.rules.observation import OBSERVATION_SIZE
from craftworld.settings import Settings, refuse_shuffled
from craftworld.simulation.actions import action_space, split_action, split_joint_action
from craftworld.simulation.messages import Inboxes

RENDER_MODES = ("rgb_array", "human", "ansi")
METADATA = {"name": "craftworld_v1", "render_modes": list(RENDER_MODES), "render_fps": 10}
_CHOICES: dict[str, tuple[str | None, ...]] = {  # each one's default comes first
    "observation": ("floats", "bytes", "pixels", "dict"),
    "action": ("pair", "joint"),
    "render_mode": (None, *RENDER_MODES),
}


def read_settings(values: dict[str, Any]) -> tuple[Settings, "Presentation"]:
    """Validate an environment's keyword arguments, and split them into the game's and the rest."""
    values = dict(values)
    chosen = {name: values.pop(name, choices[0]) for name, choices in _CHOICES.items()}
    for name in values.keys() - Settings.model_fields.keys():
        known = [*Settings.model_fields, *_CHOICES]
        raise UserError(f"unknown setting {name!r}: {suggestion(name, known)}")
    refuse_one_for_each_world(values)
    settings = Settings.of(**values)
    refuse_shuffled(settings)
    for name, value in chosen.items():
        if value not in _CHOICES[name]:
            raise UserError(
                f"bad {name} {short(value)}: {suggestion(value, filter(None, _CHOICES[name]))}"
            )
    return settings, Presentation(settings, **chosen)


class Presentation:
    """One environment's choice of observation, action space and render mode."""

    def __init__(
        self, settings: Settings, observation: str, action: str, render_mode: str | None
    ) -> None:
        self.settings = settings
        self.observation, self.action, self.render_mode = observation, action, render_mode
        self.joint = action == "joint" and settings.signals > 0  # else there is nothing to join
        self.split_action = split_joint_action if self.joint else split_action
        self._every_signal = np.ones(settings.signals, np.int8)
        # One for each world that was drawn, as a renderer's camera follows its team.
        self._renderers = {0: _viewer().Renderer(render_mode)} if render_mode else {}

    def observation_space(self) -> spaces.Space[Any]:
        """Return the space of one seat's observation."""
        return dict_space() if self.observation == "dict" else self._box(1)

    def state_space(self) -> spaces.Box:
        """Return the space of all seats' observations, joined along the first axis."""
        return self._box(self.settings.num_agents)

    def action_space(self) -> spaces.Space[Any]:
        """Return the space of one seat's move."""
        if self.joint:
            return spaces.Discrete(len(ACTIONS) * self.settings.signals)
        return action_space(self.settings)

    def encode(self, observations: NDArray[np.uint8], out: Any = None) -> Any:
        """Turn rows of bytes into a batch of observations. Floats go to `out`, if given."""
        if self.observation == "floats":
            return to_floats(observations, out)
        if self.observation == "bytes":
            return observations
        if self.observation == "dict":
            return to_dict(observations)
        return _viewer().to_pixels(observations)

    def encode_each(self, observations: NDArray[np.uint8]) -> Any:
        """Like `encode`, but the result can be indexed by row, and shares no memory with them."""
        batch = self.encode(observations)
        if self.observation == "dict":
            return [{key: it[row] for key, it in batch.items()} for row in range(len(observations))]
        return batch.copy() if batch is observations else batch

    def states(self, observations: NDArray[np.uint8]) -> NDArray[Any]:
        """Return a state for each world whose seats have these rows. A dict's state is bytes."""
        rows = observations.copy() if self.observation == "dict" else self.encode_each(observations)
        return rows.reshape(len(rows) // self.settings.num_agents, -1, *rows.shape[2:])

    def sample_mask(self, legal: NDArray[np.int8]) -> Any:
        """Return one seat's legal actions in the form that its action space's `sample` takes."""
        if self.joint:
            return legal.repeat(self.settings.signals)
        return (legal, self._every_signal.copy()) if self._every_signal.size else legal

    def render(
        self, world: World, observations: NDArray[np.uint8], inboxes: Inboxes, index: int = 0
    ) -> Any:
        """Draw the world at `index` of a batch, with its seats' `observations` and `inboxes`."""
        if self.render_mode is None:
            return None
        if index not in self._renderers:
            self._renderers[index] = _viewer().Renderer(self.render_mode)
        return self._renderers[index].render(world, observations, inboxes)

    def close(self) -> None:
        """Close the window, if one is open."""
        for renderer in self._renderers.values():
            renderer.close()

    def _box(self, seats: int) -> spaces.Box:
        if self.observation == "floats":
            return spaces.Box(-1, 1, (seats * FLOATS_SIZE,), np.float32)
        pixels = self.observation == "pixels"
        first, *rest = _viewer().pixels_shape() if pixels else (OBSERVATION_SIZE,)
        return spaces.Box(0, 255, (seats * first, *rest), np.uint8)

    def __reduce__(self) -> tuple[Any, ...]:
        # A window cannot be copied.
        return Presentation, (self.settings, self.observation, self.action, self.render_mode)


def _viewer() -> Any:
    from craftworld.viewer import live

    return live
