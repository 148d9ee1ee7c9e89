"""`craftworld.torchrl_env`: a TrainingEnv as one batched multi-agent TorchRL environment."""

from typing import Any

import numpy as np
import torch
from tensordict import TensorDict
from torchrl.data import Binary, Bounded, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase

from craftworld.errors import UserError
from craftworld_baselines.rllib.learning.training_env import TRAINING_SEEDS, Arrays, TrainingEnv

_OF_SEATS = ("tokens", "observations", "roles", "acting", "secrets", "told")


class TorchRlEnv(EnvBase):
    """Its batch is the worlds of `env`, and all seats are one group, "agents".

    A move is one number, `action * signals + signal`, with one flat `action_mask`.
    """

    def __init__(self, env: TrainingEnv) -> None:
        super().__init__(batch_size=[env.num_worlds])
        self.training_env = env
        self._first_seed: int | None = None
        self.group_map = {"agents": [f"agent_{seat}" for seat in range(env.num_seats)]}
        worlds, seats = shape = env.num_worlds, env.num_seats
        moves = int(np.prod(env.choice_sizes))

        def of_agents(**specs: Any) -> Composite:
            return Composite(agents=Composite(specs, shape=shape), shape=[worlds])

        most = {"tokens": env.vocabulary - 1}
        columns = {name: torch.from_numpy(env.columns[name]) for name in _OF_SEATS}
        self.observation_spec = of_agents(
            action_mask=Binary(moves, (*shape, moves), dtype=torch.bool),
            acting=Categorical(2, columns.pop("acting").shape, dtype=torch.bool),
            **{
                name: Bounded(0, most.get(name, 255), it.shape, dtype=it.dtype)
                for name, it in columns.items()
            },
        )
        self.action_spec = of_agents(action=Categorical(moves, shape))
        self.reward_spec = of_agents(reward=Unbounded((worlds, seats, 1)))
        flag = Categorical(2, (worlds, 1), dtype=torch.bool)
        flags = {name: flag.clone() for name in ("done", "terminated", "truncated")}
        self.done_spec = Composite(flags, shape=[worlds])
        self._over: np.ndarray | None = None

    def _set_seed(self, seed: Any) -> None:
        # As a first world, seeds 0 and 1 would share all their worlds but one.
        self._first_seed = int(np.random.default_rng(seed).integers(*TRAINING_SEEDS))

    def _reset(self, tensordict: Any = None, **_: Any) -> TensorDict:
        wanted = None if tensordict is None else tensordict.get("_reset", None)
        if wanted is not None and np.array_equal(wanted.cpu().flatten(), self._over):  # type: ignore[arg-type]
            return self._shown(self.training_env.restart())
        if wanted is not None and not wanted.all():
            raise UserError("reset either the worlds that are done, or all of them")
        seed, self._first_seed = self._first_seed, None
        return self._shown(self.training_env.reset(seed))

    def _step(self, tensordict: Any) -> TensorDict:
        moves = tensordict["agents", "action"].cpu().numpy()
        seen = self.training_env.step(
            np.stack(divmod(moves, self.training_env.choice_sizes[1]), -1)
        )
        shown = self._shown(seen)
        shown["agents", "reward"] = torch.from_numpy(seen["rewards"][..., None])
        return shown

    def _shown(self, seen: Arrays) -> TensorDict:
        env = self.training_env
        own = {name: seen[name] for name in _OF_SEATS}
        own["action_mask"] = seen["legal"].view(bool).repeat(env.choice_sizes[1], -1)
        self._over = seen["terminated"] | seen["truncated"]
        flags = {name: seen[name] for name in ("terminated", "truncated")} | {"done": self._over}
        agents = TensorDict(
            {name: torch.from_numpy(it) for name, it in own.items()},
            [env.num_worlds, env.num_seats],
        )
        return TensorDict(
            {name: torch.tensor(it[:, None]) for name, it in flags.items()} | {"agents": agents},
            self.batch_size,
        )
