"""Many worlds at once, behind Gymnasium's vector API."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from craftworld.engine.batch import Outputs, first_bad_row
from craftworld.engine.compiler.jit import bind
from craftworld.engine.state import Phase, new_worlds, worlds_from
from craftworld.envs.floats import FLOATS_SIZE
from craftworld.envs.presentation import METADATA, read_settings
from craftworld.errors import UserError
from craftworld.rules.scoring import SCORES
from craftworld.settings import checked_seed, is_integer
from craftworld.simulation.actions import action_space, bad_action
from craftworld.simulation.seeds import seed_after
from craftworld.simulation.threads import advancing

MAX_WORLDS = 131_072  # about 11 GB of state
Array = NDArray[Any]


class CraftWorldVector(VectorEnv):
    """One row for each seat: `row = world * num_agents + seat`. Autoreset is next-step."""

    def __init__(self, num_worlds: int, threads: int, copy: bool, **settings: Any) -> None:
        if "num_envs" in settings:  # Gymnasium's word, which here counts seats
            raise UserError("unknown setting 'num_envs': use num_worlds; each has a row per seat")
        self.settings, self._presentation = read_settings(settings)
        for name, value in (("num_worlds", num_worlds), ("threads", threads)):
            if not is_integer(value) or not 1 <= value <= MAX_WORLDS:
                raise UserError(f"bad {name} {value!r}: use a whole number from 1 to {MAX_WORLDS}")
        self.num_worlds, self.copy = int(num_worlds), copy
        self.threads = min(int(threads), self.num_worlds)
        self.num_envs = self.num_worlds * self.settings.num_agents
        self.metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}
        self.render_mode = self._presentation.render_mode
        self.single_observation_space = self._presentation.space()
        self.single_action_space = action_space(self.settings)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.state_space = self._presentation.space(self.settings.num_agents)
        self._worlds = new_worlds(self.settings, self.num_worlds)
        self._started = False
        self._connect()

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        """Start world i on seed + i, or with no seed on one derived from its last."""
        if options and "reset_mask" in options:
            raise UserError("worlds reset themselves when they end: leave out reset_mask")
        if seed is None and not self._started:
            seed = seed_after(None)
        if seed is None:
            self._worlds["phase"] = Phase.OVER
        else:
            self._worlds["seed"] = checked_seed(seed, self.num_worlds) + np.arange(self.num_worlds)
            self._worlds["phase"] = Phase.NEW
            super().reset(seed=int(seed))
        self._started = True
        observations, *_, infos = self._advance()
        return observations, infos

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Take [rows, 2] actions and signals, or [rows] actions in silence."""
        self._refuse_if_not_started()
        self._read(np.asarray(actions))
        return self._advance()

    def state(self) -> Array:
        """Return a row for each world: its seats' observations, joined."""
        self._refuse_if_not_started()
        observations = self._presentation.encode(self._bytes.copy())
        return observations.reshape(self.num_worlds, *self.state_space.shape)

    def render(self) -> Any:
        """Draw the first world."""
        if self.render_mode is None:
            return None
        self._refuse_if_not_started()
        seats = self.settings.num_agents
        observations = self._bytes[:seats]
        return (self._presentation.render(self._worlds[0], observations, ((),) * seats),)

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_presentation"):  # Gymnasium also closes one whose settings were refused
            self._presentation.close()

    def _read(self, actions: Array) -> None:
        rows, paired = self.num_envs, self.settings.signals > 0
        if actions.dtype.kind in "iu" and paired and actions.shape == (rows, 2):
            self._inputs[:] = actions
        elif actions.dtype.kind in "iu" and actions.shape == (rows,):
            self._inputs[:, 0], self._inputs[:, 1] = actions, 0
        else:
            shapes = f"({rows},)" + f" or ({rows}, 2)" * paired
            raise UserError(
                f"bad actions, {actions.dtype} shaped {actions.shape}: use integers shaped {shapes}"
            )
        if (row := self._first_bad_row()) >= 0:
            raise bad_action(actions[row].tolist(), self.settings, f"row {row}")

    def _advance(self) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        any_ended = self._run()
        observations, masks, rewards, terminated, truncated, ended, scores = (
            map(np.copy, self._parts) if self.copy else self._parts
        )
        infos = {"action_mask": masks}
        if any_ended:
            infos |= _nested_scores(scores, ended)
        if self.render_mode == "human":
            self.render()
        observations = self._presentation.encode(observations, self._floats)
        return observations, rewards, terminated, truncated, infos

    def _connect(self) -> None:
        """Make the buffers, and bind the engine to them."""
        out = Outputs.empty(self.num_envs)
        self._inputs = np.zeros((self.num_envs, 2), np.int64)
        self._bytes = out.as_bytes()
        self._parts = self._bytes, *out[1:]
        reuses_floats = self._presentation.observation == "floats" and not self.copy
        self._floats = np.empty((self.num_envs, FLOATS_SIZE), np.float32) if reuses_floats else None
        self._run = advancing(self._worlds, self._inputs, out, self.threads)
        self._first_bad_row = bind(first_bad_row, self._inputs, self.settings.signals)

    def _refuse_if_not_started(self) -> None:
        if not self._started:
            raise UserError("the worlds have not started: call reset() first")

    def __getstate__(self) -> dict[str, Any]:
        buffers = dict.fromkeys(("_inputs", "_parts", "_floats", "_run", "_first_bad_row"))
        return {**self.__dict__, **buffers, "_worlds": self._worlds.view(np.uint8)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._worlds = worlds_from(state["_worlds"])
        self._connect()
        self._bytes[:] = state["_bytes"]


def _nested_scores(scores: Array, ended: Array) -> dict[str, Any]:
    """Nest the scores as Gymnasium does: beside each key, `_key` says which rows have it."""
    nested = {}
    for part, name in enumerate(SCORES):
        nested[name], nested["_" + name] = scores[part], ended
    return {"score": nested, "_score": ended}
