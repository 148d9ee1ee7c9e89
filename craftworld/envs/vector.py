"""Many worlds at once, behind Gymnasium's vector API."""

import warnings
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from craftworld.engine.batch import Outputs, first_bad_row
from craftworld.engine.compiler.jit import bind
from craftworld.engine.state import Phase, drill_id, mission_id, new_worlds, worlds_from
from craftworld.engine.tasks.rallies import rally_worlds
from craftworld.envs.floats import FLOATS_SIZE
from craftworld.envs.frames import Frames
from craftworld.envs.presentation import METADATA, read_settings
from craftworld.envs.saved_worlds import pack_worlds, unpack_worlds
from craftworld.envs.selections import (
    as_array,
    checked_switch,
    masked_worlds,
    refuse_one_for_each_world,
    reset_options,
    world_indices,
    world_seeds,
)
from craftworld.errors import UserError, short
from craftworld.rules.constants import SIDE
from craftworld.rules.drills import Ending
from craftworld.rules.missions import mission_score
from craftworld.rules.scoring import SCORES
from craftworld.settings import DEFAULT_DRILL_LEVEL, MAX_SEED, Settings, is_integer
from craftworld.simulation.seeds import seed_after
from craftworld.simulation.threads import advancing

MAX_WORLDS = 131_072  # about 11 GB of state
Array = NDArray[Any]
Infos = dict[str, Any]
_SCORE_KEYS = tuple((name, f"_{name}") for name in SCORES)


class CraftWorldVector(VectorEnv):
    """One row for each seat: `row = world * num_agents + seat`. Autoreset is next-step.

    Where a method takes `worlds`, that is an index, a list of them, or a boolean for each world.
    """

    def __init__(self, num_worlds: int, threads: int, copy: bool, **settings: Any) -> None:
        if "num_envs" in settings:  # Gymnasium's word, which here counts seats
            raise UserError("unknown setting 'num_envs': use num_worlds; each has a row per seat")
        self.settings, self._presentation = read_settings(settings)
        for name, value in (("num_worlds", num_worlds), ("threads", threads)):
            if not is_integer(value) or not 1 <= value <= MAX_WORLDS:
                raise UserError(
                    f"bad {name} {short(value)}: use a whole number from 1 to {MAX_WORLDS}"
                )
        self.num_worlds, self.copy = int(num_worlds), copy
        self.threads = min(int(threads), self.num_worlds)
        self.num_envs = self.num_worlds * self.settings.num_agents
        self.metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}
        self.render_mode = self._presentation.render_mode
        self.single_observation_space = self._presentation.observation_space()
        self.single_action_space = self._presentation.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.state_space = self._presentation.state_space()
        self._worlds = new_worlds(self.settings, self.num_worlds)
        self._started = False
        self._has_drills = self.settings.drill is not None
        self._has_missions = self.settings.mission is not None
        self._connect()

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, Infos]:
        """Start new episodes, and return every row's observation and mask.

        Args:
            seed: world i plays `seed + i`, or `seed[i]` of a list. A world that is given None
                plays a seed derived from its last.
            options: `{"reset_mask": booleans}` resets only those worlds, or those rows' worlds.
        """
        options = reset_options(options)
        chosen = np.arange(self.num_worlds)
        if (mask := options.pop("reset_mask", None)) is not None:
            chosen = masked_worlds(mask, self.num_worlds, self.settings.num_agents)
        if len(chosen) < self.num_worlds:
            self._refuse_if_not_started()
        seeds = world_seeds(seed, self.num_worlds)
        if options:
            warnings.warn(f"reset ignores the options {list(options)}", stacklevel=2)
        if not self._started:
            first = seed_after(None)
            seeds = [first + world if it is None else it for world, it in enumerate(seeds)]
        seeded = [world for world in chosen.tolist() if seeds[world] is not None]
        if len(seeded) == self.num_worlds:
            super().reset(seed=seeds[0])
        self._worlds["phase"] = Phase.EDITED
        self._worlds["phase"][chosen] = Phase.OVER
        self._worlds["phase"][seeded] = Phase.NEW
        self._worlds["seed"][seeded] = [seeds[world] for world in seeded]
        self._started = True
        self._run()
        observations, *_, infos = self._observe()
        return observations, infos

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, Infos]:
        """Take [rows, 2] actions and signals, or [rows] actions: silent ones, or joint ones."""
        self._refuse_if_not_started()
        self._read(as_array("actions", actions))
        any_ended = self._run()
        observations, rewards, terminated, truncated, infos = self._observe()
        if any_ended:
            self._add_results(infos)
        return observations, rewards, terminated, truncated, infos

    def set_drills(self, worlds: Any, drill: str | None, level: int = DEFAULT_DRILL_LEVEL) -> None:
        """Have `worlds` play this drill and level from their next episodes on.

        A `drill` of None is the ordinary game, which has no level.
        """
        level = DEFAULT_DRILL_LEVEL if drill is None else level
        self._set_next(worlds, drill=drill, drill_level=level)

    def set_missions(self, worlds: Any, mission: str | None) -> None:
        """Have `worlds` play this mission from their next episodes on; None is the ordinary game.

        The mission must be for as many agents as the environment has.
        """
        self._set_next(worlds, mission=mission)

    def set_episodes(self, drills: Array, levels: Array) -> None:
        """Do what `set_drills` does for every world at once, with no checks.

        `drills` holds places in DRILLS, or -1 for the settings' mission or else the ordinary game.
        """
        config, is_drill = self._worlds["config"], drills >= 0
        config["next_drill"] = drills + 1
        config["next_level"] = np.where(is_drill, levels, DEFAULT_DRILL_LEVEL)
        config["next_mission"] = mission_id(self.settings.mission) * ~is_drill
        self._has_drills |= bool(is_drill.any())

    def save_worlds(self, worlds: Any) -> NDArray[np.uint8]:
        """Return a row of bytes for each of `worlds`. Only this release can load them."""
        self._refuse_if_not_started()
        return pack_worlds(self._worlds, world_indices(worlds, self.num_worlds), self.settings)

    def load_worlds(self, worlds: Any, states: Any, reseed: bool = True) -> tuple[Any, Infos]:
        """Replace some worlds with saved ones, and return every row's observation and mask.

        Args:
            worlds: those to replace. Each keeps what was chosen for its next episodes.
            states: a row from `save_worlds` for each of them. One that was saved as its episode
                ended loads as the start of the next.
            reseed: give each copy new luck. Without it, copies draw the same secrets.
        """
        self._refuse_if_not_started()
        chosen = world_indices(worlds, self.num_worlds)
        if len(set(chosen.tolist())) < len(chosen):
            raise UserError("bad worlds: one is named twice, and cannot hold two saved worlds")
        loaded = unpack_worlds(states, len(chosen), self.settings)
        for name in ("next_drill", "next_level", "next_mission"):
            loaded["config"][name] = self._worlds["config"][name][chosen]
        if checked_switch("reseed", reseed):
            luck = self.np_random.integers(MAX_SEED, size=(3, len(chosen)))
            loaded["random"], loaded["channel"]["random"], loaded["team"]["salt"] = luck
        as_bytes = np.dtype((np.void, loaded.itemsize))  # a copy of records skips their padding
        self._worlds.view(as_bytes)[chosen] = loaded.view(as_bytes)
        self._has_drills |= bool(loaded["team"]["drill"].any())
        self._has_missions |= bool(loaded["team"]["mission"].any())
        self._worlds["phase"] = Phase.EDITED
        # No step would tell the caller that such a world is about to reset.
        self._worlds["phase"][chosen[loaded["phase"] == Phase.OVER]] = Phase.OVER
        self._run()
        observations, *_, infos = self._observe()
        return observations, infos

    def rally(self, worlds: Any, reach: int = 4, geared: bool = True) -> tuple[Any, Infos]:
        """Move teams to a task in mid-episode, and return every row's observation and mask.

        It is for training: such an episode's score is no result. The task is a random one that is
        ready on the team's floor. A world is left alone if it has none, plays a drill or has just
        ended, if an attempt or a handover is open, or unless all its agents are up on one floor.

        Args:
            worlds: those whose teams move.
            reach: each agent lands on the free cell nearest to a random one, at most this many
                rows and columns from an end of the task.
            geared: also give each agent the task's tools, and its share of the cost.
        """
        self._refuse_if_not_started()
        if not is_integer(reach) or not 0 <= reach <= SIDE:
            raise UserError(f"bad reach {short(reach)}: use a whole number from 0 to {SIDE}")
        chosen = world_indices(worlds, self.num_worlds).astype(np.int64)
        rally_worlds(self._worlds, chosen, int(reach), checked_switch("geared", geared))
        self._worlds["phase"] = Phase.EDITED
        self._run()
        observations, *_, infos = self._observe()
        return observations, infos

    def state(self) -> Array:
        """Return a row for each world: its seats' observations, joined."""
        self._refuse_if_not_started()
        return self._presentation.states(self._bytes)

    def render(self) -> Any:
        """Return each row's picture of its world. The `human` mode shows only the first world."""
        if self.render_mode is None:
            return None
        self._refuse_if_not_started()
        seats = self.settings.num_agents
        count = 1 if self.render_mode == "human" else self.num_worlds
        # Copies, as a frame may be read after later steps.
        worlds = worlds_from(self._worlds[:count].view(np.uint8))
        observations = self._bytes.reshape(self.num_worlds, seats, -1)[:count].copy()

        def draw(index: int) -> Any:
            return self._presentation.render(
                worlds[index], observations[index], ((),) * seats, index
            )

        return (draw(0),) if self.render_mode == "human" else Frames(draw, count, seats)

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window, if one is open."""
        if hasattr(self, "_presentation"):  # Gymnasium also closes one whose settings were refused
            self._presentation.close()

    def _set_next(self, worlds: Any, **episode: Any) -> None:
        chosen, config = world_indices(worlds, self.num_worlds), self._worlds["config"]
        refuse_one_for_each_world(episode)
        checked = Settings.of(num_agents=self.settings.num_agents, **episode)
        config["next_drill"][chosen] = drill_id(checked.drill)
        config["next_level"][chosen] = checked.drill_level
        config["next_mission"][chosen] = mission_id(checked.mission)
        self._has_drills |= checked.drill is not None
        self._has_missions |= checked.mission is not None

    def _read(self, actions: Array) -> None:
        rows, signals, joint = self.num_envs, self.settings.signals, self._presentation.joint
        whole, paired = actions.dtype.kind in "iu", signals > 0 and not joint
        if whole and paired and actions.shape == (rows, 2):
            self._inputs[:] = actions
        elif whole and actions.shape == (rows,):
            self._inputs[:, 0], self._inputs[:, 1] = (
                divmod(actions, signals) if joint else (actions, 0)
            )
        else:
            shapes = f"({rows},)" + f" or ({rows}, 2)" * paired
            raise UserError(
                f"bad actions, {actions.dtype} shaped {actions.shape}: use integers shaped {shapes}"
            )
        if (row := self._first_bad_row()) >= 0:  # this raises the error that names the row
            self._presentation.split_action(actions[row], self.settings, f"row {row}")

    def _observe(self) -> tuple[Any, Array, Array, Array, Infos]:
        observations, masks, rewards, terminated, truncated, every_row = (
            map(np.copy, self._parts) if self.copy else self._parts
        )
        if self.render_mode == "human":
            self.render()
        if self._presentation.joint:
            masks = masks.repeat(self.settings.signals, axis=1)
        infos = {"action_mask": masks, "_action_mask": every_row}
        observations = self._presentation.encode(observations, self._floats)
        return observations, rewards, terminated, truncated, infos

    def _add_results(self, infos: Infos) -> None:
        """Add what ended episodes achieved. Beside each key, `_key` says which rows have it."""
        ended, achievements, *scores = map(np.copy, self._results) if self.copy else self._results
        infos["score"] = nested = {}
        for part, (name, mask_name) in enumerate(_SCORE_KEYS):
            nested[name], nested[mask_name] = scores[part], ended
        infos["achievements"] = achievements
        infos["_score"] = infos["_achievements"] = ended
        if self._has_drills and self._outputs.drills.any():
            drill, level, ending = self._outputs.drills.copy()
            won = ending == Ending.WON.value
            results = {"success": won, "drill": drill - 1, "drill_level": level, "ending": ending}
            infos |= results | dict.fromkeys((f"_{name}" for name in results), ending > 0)
        if self._has_missions and self._outputs.missions.any():
            mission, finished = self._outputs.missions[:, 0], self._outputs.missions[:, 1:].copy()
            score = mission_score(np.count_nonzero(finished, axis=1))
            results = {"mission": mission - 1, "mission_score": score, "finished": finished}
            infos |= results | dict.fromkeys((f"_{name}" for name in results), mission > 0)

    def _connect(self) -> None:
        """Make the buffers, and bind the engine to them."""
        self._outputs = out = Outputs.empty(self.num_envs)
        self._inputs = np.zeros((self.num_envs, 2), np.int64)
        self._bytes = self._outputs.as_bytes()
        every_row = np.ones(self.num_envs, bool)
        self._parts = self._bytes, out.masks, out.rewards, out.terminated, out.truncated, every_row
        self._results = out.ended, out.achievements, *out.scores
        reuses_floats = self._presentation.observation == "floats" and not self.copy
        self._floats = np.empty((self.num_envs, FLOATS_SIZE), np.float32) if reuses_floats else None
        self._run = advancing(self._worlds, self._inputs, self._outputs, self.threads)
        self._first_bad_row = bind(first_bad_row, self._inputs, self.settings.signals)

    def _refuse_if_not_started(self) -> None:
        if not self._started:
            raise UserError("the worlds have not started: call reset() first")

    def __getstate__(self) -> dict[str, Any]:
        buffers = dict.fromkeys(
            ("_inputs", "_outputs", "_parts", "_results", "_floats", "_run", "_first_bad_row")
        )
        return {**self.__dict__, **buffers, "_worlds": self._worlds.view(np.uint8)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._worlds = worlds_from(state["_worlds"])
        self._connect()
        self._bytes[:] = state["_bytes"]
