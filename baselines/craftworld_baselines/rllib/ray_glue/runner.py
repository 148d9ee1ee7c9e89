"""The RLlib parts that carry a network: the runner that plays, the module, and the learner."""

import copy
from typing import Any

import gymnasium
import numpy as np
import torch
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.env_runner import EnvRunner
from ray.rllib.utils.checkpoints import Checkpointable
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED_LIFETIME
from torch import Tensor

from craftworld_baselines.rllib.aids.curriculum import Levels
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.rollout import Rollout, Sampler
from craftworld_baselines.rllib.learning.updates import (
    apply_gradients,
    new_optimizer,
    prepare_process,
    set_learning_rate,
)
from craftworld_baselines.rllib.networks.catalogue import new_network
from craftworld_baselines.rllib.networks.network import Arrays, Batch, Network

GPU = "cuda"  # Ray shows a runner only the GPU that it was given


class ArrayRunner(EnvRunner, Checkpointable):
    """Steps a whole batch of worlds at once, with no episode objects or connectors between."""

    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        prepare_process(config.threads)
        self.module = config.get_default_rl_module_spec().build()
        self.sampler = Sampler(config.vector_env, self.worker_index, max(self.num_workers, 1))
        self.gpu_network: Network | None = None  # made on first use

    def sample(self, *, weights: Arrays, steps: int, levels: Levels) -> Rollout:
        """Play one fragment with `weights`, when `steps` world steps are trained.

        The weights and the drills' `levels` come with the call, so they can never be stale.
        """
        return self.sampler.sample(self._network(weights), steps, levels)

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
        if self.sampler.worlds is not None:
            self.sampler.worlds.env.close()


class ArrayModule(TorchRLModule):
    """An RLModule around a network. It declares no state, or RLlib would pad its sequences."""

    def setup(self) -> None:
        """Build the network that `model_config`, a flat TrainConfig, describes."""
        self.network = new_network(TrainConfig.of(**self.model_config)).fuse()

    def _forward(self, batch: Batch, **kwargs: Any) -> dict[str, Any]:
        return {"outputs": self.network(batch)}


class ArrayLearner(TorchLearner):
    """Minimises the network's loss. A row of its batch is one world's whole fragment."""

    def build(self) -> None:
        """Prepare this process, and build the module and its optimiser."""
        prepare_process(self.config.threads)
        super().build()
        # RLlib shuffles between epochs with numpy's global generator.
        np.random.seed(self.network.config.seed % 2**32)

    @property
    def network(self) -> Any:
        """The network that is being trained."""
        return self.module[DEFAULT_MODULE_ID].unwrapped().network

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        """Register our Adam for the one module, `module_id`. RLlib's `config` is not read."""
        self.optimizer = new_optimizer(self.network)
        parameters = list(self.network.parameters())
        self.register_optimizer(module_id=module_id, optimizer=self.optimizer, params=parameters)

    def before_gradient_based_update(self, *, timesteps: dict[str, int]) -> None:
        """Move the schedules to the count of world steps in `timesteps`."""
        steps = timesteps[NUM_ENV_STEPS_SAMPLED_LIFETIME]
        self.progress = self.network.config.progress(steps)
        set_learning_rate(self.optimizer, self.network.config, steps)
        self.figures: list[dict[str, Tensor]] = []

    def compute_loss_for_module(self, *, batch: Batch, fwd_out: Any, **kwargs: Any) -> Tensor:
        """Return the loss for the minibatch `batch`, on which the module gave `fwd_out`."""
        losses = self.network.losses(fwd_out["outputs"], batch, self.progress)
        self.figures.append({name: value.detach() for name, value in losses.items()})
        return losses["loss"]

    def postprocess_gradients(self, gradients_dict: Any) -> Any:
        """Return `gradients_dict` as it is: `apply_gradients` clips."""
        return gradients_dict

    def apply_gradients(self, gradients_dict: Any) -> None:
        """Take a step. The parameters already hold the gradients in `gradients_dict`."""
        apply_gradients(self.optimizer, self.network)

    def after_gradient_based_update(self, *, timesteps: dict[str, int]) -> None:
        """Log the learning rate and the mean of each loss. `timesteps` is not read."""
        rate = self.optimizer.param_groups[0]["lr"]
        self.metrics.log_value((DEFAULT_MODULE_ID, "learning_rate"), rate, window=1)
        for name in self.figures[0]:
            mean = torch.stack([figures[name] for figures in self.figures]).mean().item()
            self.metrics.log_value((DEFAULT_MODULE_ID, name), mean, window=1)

    def _log_steps_trained_metrics(self, batch: Any) -> None:
        """RLlib would count each row, a whole fragment, as one step. The algorithm counts them."""
