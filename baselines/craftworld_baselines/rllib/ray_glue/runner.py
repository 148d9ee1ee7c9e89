"""The RLlib parts that carry a network: the runner that plays, the module, and the learner."""

import copy
from typing import Any

import gymnasium
import torch
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.env_runner import EnvRunner
from ray.rllib.utils.checkpoints import Checkpointable

from craftworld_baselines.rllib.aids.curriculum import Levels
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.rollout import Rollout, Sampler
from craftworld_baselines.rllib.learning.updates import Updater, new_optimizer, prepare_process
from craftworld_baselines.rllib.networks.catalogue import new_network, with_own_network
from craftworld_baselines.rllib.networks.network import Arrays, Batch, Network
from craftworld_baselines.rllib.pool import Pool, shares

GPU = "cuda"  # Ray shows a runner only the GPU that it was given


class ArrayRunner(EnvRunner, Checkpointable):
    """Steps a whole batch of worlds at once, with no episode objects or connectors between."""

    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        prepare_process()
        self.module = config.get_default_rl_module_spec().build()
        runners = max(self.num_workers, 1)
        self.sampler = Sampler(config.vector_env, config.threads, self.worker_index, runners)
        self.gpu_network: Network | None = None  # made on first use

    def sample(self, *, weights: Arrays, steps: int, levels: Levels) -> Rollout:
        """Play one fragment with `weights`, when `steps` world steps are trained.

        The weights and the drills' `levels` come with the call, so they can never be stale.
        """
        rollout = self.sampler.sample(self._network(weights), steps, levels)
        return rollout._replace(batch={name: it.cpu() for name, it in rollout.batch.items()})

    def _network(self, weights: Arrays) -> Network:
        """Return the network that plays. The module's own stays on the CPU, to be saved."""
        self.module.set_state(weights)
        if not self.config.num_gpus_per_env_runner:
            return self.module.network
        if self.gpu_network is None:
            self.gpu_network = copy.deepcopy(self.module.network).to(GPU)
        self.gpu_network.load_state_dict(self.module.network.state_dict())
        return self.gpu_network

    def get_spaces(self) -> dict[str, tuple[gymnasium.Space, gymnasium.Space]]:
        """Return the module's observation and action spaces."""
        return {DEFAULT_MODULE_ID: (self.module.observation_space, self.module.action_space)}

    def assert_healthy(self) -> None:
        """Raise if the runner was not built."""
        assert self.module is not None

    def get_state(self, components: Any = None, **kwargs: Any) -> dict[str, Any]:
        """Return nothing, whichever `components` are asked for: see `set_state`."""
        return {}

    def set_state(self, state: Any) -> None:
        """Ignore `state`: each sample brings its weights, and restarts take fresh worlds."""

    def get_ctor_args_and_kwargs(self) -> tuple[tuple[()], dict[str, Any]]:
        """Return the arguments with which RLlib can make this runner again."""
        return (), {"config": self.config}

    def stop(self) -> None:
        """Close the worlds."""
        for lane in self.sampler.lanes:
            lane.env.game.close()


class ArrayModule(TorchRLModule):
    """An RLModule around a network. It declares no state, or RLlib would pad its sequences."""

    def setup(self) -> None:
        """Build the network that `model_config`, a run's settings, describes."""
        values, own = with_own_network(self.model_config)
        self.network = new_network(TrainConfig.of(**values), own).fuse()

    def _forward(self, batch: Batch, **kwargs: Any) -> dict[str, Any]:
        return {"outputs": self.network(batch)}


class ArrayLearner(TorchLearner):
    """Holds the network and its optimiser for RLlib. `learn` takes the place of its `update`."""

    def build(self) -> None:
        """Prepare this process, and build the module and its optimiser."""
        prepare_process()
        super().build()
        self.network.is_shared = self.config.num_learners > 1
        self.updater = Updater(self.network, self.optimizer, Pool(self.config.threads))

    @property
    def network(self) -> Any:
        """The network that is being trained."""
        return self.module[DEFAULT_MODULE_ID].unwrapped().network

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        """Register our Adam for the one module, `module_id`. RLlib's `config` is not read."""
        self.optimizer = new_optimizer(self.network)
        parameters = self.optimizer.param_groups[0]["params"]
        self.register_optimizer(module_id=module_id, optimizer=self.optimizer, params=parameters)

    def learn(self, batch: Batch, steps: int) -> dict[str, Any]:
        """Learn from its share of the fragment in `batch`, and return the figures to log.

        In the algorithm's own process they stay tensors, so that a GPU is not waited for.
        """
        if self.network.is_shared:
            parts = shares(len(batch["real"]), self.config.num_learners)
            batch = {name: it[parts[torch.distributed.get_rank()]] for name, it in batch.items()}
        figures: dict[str, Any] = self.updater.update(batch, steps)
        if self.config.num_learners:
            figures = {name: float(it) for name, it in figures.items()}
        return figures | {"learning_rate": self.updater.learning_rate(steps)}

    def compute_loss_for_module(self, *, batch: Batch, fwd_out: Any, **kwargs: Any) -> Any:
        """Return the loss for the minibatch `batch`, on which the module gave `fwd_out`."""
        return self.network.losses(fwd_out["outputs"], batch)["loss"]
