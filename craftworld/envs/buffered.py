"""The PettingZoo environment for libraries that stack everything into buffers, as Tianshou does."""

from typing import Any

import numpy as np
from gymnasium import spaces

from craftworld.envs.parallel import ByAgent, CraftWorld
from craftworld.errors import UserError
from craftworld.rules import ACHIEVEMENTS, TASK
from craftworld.rules.missions import MISSION_TASKS
from craftworld.simulation.game import Game


class BufferedWorld(CraftWorld):
    """The two options are as `craftworld.parallel_env` describes them."""

    def __init__(self, mask_in_observation: bool, fixed_infos: bool, **settings: Any) -> None:
        super().__init__(**settings)
        self._shows_mask, self._fixes_infos = mask_in_observation, fixed_infos
        for name, moves in self.action_spaces.items() if mask_in_observation else ():
            if not isinstance(moves, spaces.Discrete):
                raise UserError('mask_in_observation needs one flat mask: add action="joint"')
            mask = spaces.Box(0, 1, (int(moves.n),), np.int8)
            parts = {"observation": self.observation_spaces[name], "action_mask": mask}
            self.observation_spaces[name] = spaces.Dict(parts)

    def _observations(self, game: Game) -> ByAgent:
        seen = super()._observations(game)
        for seat, name in self._seats if self._shows_mask else ():
            mask = self._presentation.sample_mask(game.masks[seat].copy())
            seen[name] = {"observation": seen[name], "action_mask": mask}
        return seen

    def _infos(self, game: Game) -> ByAgent:
        infos = super()._infos(game)
        for info in infos.values() if self._fixes_infos else ():
            info |= game.final_info()  # so far
            earned = set(info["achievements"])
            info["achievements"] = np.array([row.name in earned for row in ACHIEVEMENTS])
            if "ending" in info:
                info["ending"] = int(info["ending"])
            if "finished" in info:
                kinds = [TASK[name] for name in info["finished"]] + [0] * len(MISSION_TASKS)
                info["finished"] = np.array(kinds[: len(MISSION_TASKS)])
        return infos
