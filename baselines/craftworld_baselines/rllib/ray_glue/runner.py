"""The RLlib parts that carry a network: its module, its learner and the array runner."""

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

from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.rollout import Rollout, Worlds, collect, training_seed
from craftworld_baselines.rllib.learning.updates import (
    apply_gradients,
    new_optimizer,
    prepare_process,
    set_learning_rate,
)
from craftworld_baselines.rllib.networks.catalogue import new_network
from craftworld_baselines.rllib.networks.network import Arrays, Batch


class ArrayModule(TorchRLModule):
    """An RLModule around a network. It declares no state, or RLlib would pad its sequences."""

    def setup(self) -> None:
        self.network = new_network(TrainConfig.of(**self.model_config))

    def _forward(self, batch: Batch, **kwargs: Any) -> dict[str, Any]:
        return {"outputs": self.network(batch)}


class ArrayLearner(TorchLearner):
    """Minimises the network's loss. A row of its batch is one world's whole fragment."""

    def build(self) -> None:
        prepare_process(self.config.threads)
        super().build()
        # RLlib shuffles between epochs with numpy's global generator.
        np.random.seed(self.network.recipe.seed % 2**32)

    @property
    def network(self) -> Any:
        return self.module[DEFAULT_MODULE_ID].unwrapped().network

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        self.optimizer = new_optimizer(self.network)
        parameters = list(self.network.parameters())
        self.register_optimizer(module_id=module_id, optimizer=self.optimizer, params=parameters)

    def before_gradient_based_update(self, *, timesteps: dict[str, int]) -> None:
        steps = timesteps[NUM_ENV_STEPS_SAMPLED_LIFETIME]
        set_learning_rate(self.optimizer, self.network.recipe, steps)
        self.figures: list[dict[str, Tensor]] = []

    def compute_loss_for_module(self, *, batch: Batch, fwd_out: Any, **kwargs: Any) -> Tensor:
        losses = self.network.losses(fwd_out["outputs"], batch)
        self.figures.append({name: value.detach() for name, value in losses.items()})
        return losses["loss"]

    def postprocess_gradients(self, gradients_dict: Any) -> Any:
        return gradients_dict

    def apply_gradients(self, gradients_dict: Any) -> None:
        apply_gradients(self.optimizer, self.network)

    def after_gradient_based_update(self, *, timesteps: dict[str, int]) -> None:
        rate = self.optimizer.param_groups[0]["lr"]
        self.metrics.log_value((DEFAULT_MODULE_ID, "learning_rate"), rate, window=1)
        for name in self.figures[0]:
            mean = torch.stack([figures[name] for figures in self.figures]).mean().item()
            self.metrics.log_value((DEFAULT_MODULE_ID, name), mean, window=1)

    def _log_steps_trained_metrics(self, batch: Any) -> None:
        """RLlib would count each row, a whole fragment, as one step. The algorithm counts them."""


class ArrayRunner(EnvRunner, Checkpointable):
    """Steps a whole batch of worlds at once, with no episode objects or connectors between."""

    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        prepare_process(config.threads)
        self.module = config.get_default_rl_module_spec().build()
        self.worlds: Worlds | None = None  # made on first use: the driver's runner may stay idle

    def sample(self, *, weights: Arrays, steps: int) -> Rollout:
        """Play one fragment. The weights come with the call, so they can never be stale."""
        self.module.set_state(weights)
        recipe = self.module.network.recipe
        if self.worlds is None:
            runners = max(self.num_workers, 1)
            count = len(range(self.worker_index % runners, recipe.worlds, runners))
            seed = training_seed(recipe, self.worker_index, steps)
            self.worlds = Worlds(self.config.vector_env, recipe, count, seed)
        return collect(self.worlds, self.module.network, recipe.progress(steps))

    def get_spaces(self) -> dict[str, tuple[gymnasium.Space, gymnasium.Space]]:
        return {DEFAULT_MODULE_ID: (self.module.observation_space, self.module.action_space)}

    def assert_healthy(self) -> None:
        assert self.module is not None

    def get_state(self, components: Any = None, **kwargs: Any) -> dict[str, Any]:
        return {}

    def set_state(self, state: Any) -> None:
        """Nothing is kept: each sample brings its weights, and restarts take fresh worlds."""

    def get_ctor_args_and_kwargs(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), {"config": self.config}

    def stop(self) -> None:
        if self.worlds is not None:
            self.worlds.env.close()
