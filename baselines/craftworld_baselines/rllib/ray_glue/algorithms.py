"""The four RLlib Algorithms. They differ in their networks, and share this training step."""

import inspect
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from statistics import fmean
from typing import Any, ClassVar, Self

import gymnasium
import numpy as np
import ray
from ray.rllib.algorithms import Algorithm, AlgorithmConfig
from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.utils.metrics import (
    ENV_RUNNER_RESULTS,
    EVALUATION_RESULTS,
    LEARNER_RESULTS,
    NUM_ENV_STEPS_SAMPLED_LIFETIME,
)
from ray.tune import Trainable

import craftworld
from craftworld.errors import UserError
from craftworld.rules import ACTIONS
from craftworld_baselines.rllib.aids.curriculum import Level, Levels
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.features.tokens import slots, vocabulary
from craftworld_baselines.rllib.learning import episodes, rollout
from craftworld_baselines.rllib.learning.rollout import Rollout
from craftworld_baselines.rllib.learning.training_env import VectorEnvFactory
from craftworld_baselines.rllib.learning.updates import load_optimizer, optimizer_arrays
from craftworld_baselines.rllib.networks.catalogue import Classes, with_own_network
from craftworld_baselines.rllib.networks.network import Arrays, Network
from craftworld_baselines.rllib.planning import Resources, refuse_shared_gpu
from craftworld_baselines.rllib.policies.warm_start import warm_start
from craftworld_baselines.rllib.ray_glue import cluster
from craftworld_baselines.rllib.ray_glue.runner import ArrayLearner, ArrayModule, ArrayRunner

STEPS = (ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME)
LEVELS = "drill_levels"  # their key in an RLlib checkpoint
RUNNER_PATIENCE_SECONDS = 300
# RLlib's options that nothing here reads, and the settings that take their place
UNREAD_OPTIONS = {
    "lr": "learning_rate",
    "gamma": "gamma",
    "grad_clip": "max_grad_norm",
    "num_epochs": "epochs",
    "minibatch_size": "minibatches",
    "train_batch_size": "worlds",
    "_train_batch_size_per_learner": "worlds",
    "num_envs_per_env_runner": "worlds",
    "seed": "seed",
    "env_config": "difficulty",
}
# There are no episode objects, and RLlib makes no environment.
SILENT_CALLBACKS = (
    *("on_environment_created", "on_sample_end", "on_postprocess_trajectory", "on_learn_on_batch"),
    *("on_episode_created", "on_episode_start", "on_episode_step", "on_episode_end"),
    *("on_evaluate_start", "on_evaluate_end"),
)


class ArrayConfig(AlgorithmConfig):
    """RLlib's config, plus `recipe`: a dict of the command's settings, which Tune can search.

    The recipe sets the game, the network and the learning. RLlib's own options place the work.
    """

    def __init__(self, algo_class: Any = None) -> None:
        super().__init__(algo_class=algo_class)
        self.algorithm = getattr(algo_class, "name", None)
        self.recipe: dict[str, Any] = {}
        self.vector_env: VectorEnvFactory = craftworld.vector_env
        self.threads = 1
        self.evaluation_duration = 32  # episodes
        self.env_runner_cls = ArrayRunner
        self.num_env_runners = 0
        self.create_local_env_runner = True
        self.env_runner_health_probe_timeout_s = 0.1  # a lost runner must not stall the others
        self._dont_auto_sync_env_runner_states = True

    def with_recipe(self, **values: Any) -> Self:
        """Add `values`, which are `craftworld train`'s settings, and return this config."""
        self.recipe = self.recipe | values
        return self

    def checked_recipe(self) -> TrainConfig:
        """Return the settings so far as a TrainConfig, or raise for the first bad one."""
        return TrainConfig.of(**with_own_network(self.model_config)[0])

    def validate(self) -> None:
        """Refuse bad settings, and RLlib options that would have no effect."""
        self.checked_recipe()
        refuse_shared_gpu(self.num_learners, self.num_gpus_per_learner)
        usual = AlgorithmConfig()
        for option, setting in UNREAD_OPTIONS.items():
            if getattr(self, option) != getattr(usual, option):
                raise UserError(
                    f"RLlib's {option.lstrip('_')} has no effect here: "
                    f"use with_recipe({setting}=...)"
                )
        classes = self.callbacks_class
        for name in SILENT_CALLBACKS:
            usual_hook = getattr(RLlibCallback, name)
            if getattr(self, f"callbacks_{name}", None) or any(
                getattr(it, name, usual_hook) is not usual_hook
                for it in (classes if isinstance(classes, list | tuple) else [classes])
            ):
                raise UserError(f"RLlib's {name} would never be called here: use on_train_result")
        super().validate()

    def get_default_learner_class(self) -> type:
        """Return the learner that all four algorithms share."""
        return ArrayLearner

    def get_default_rl_module_spec(self) -> RLModuleSpec:
        """Return how to build the module that holds the settings' network."""
        config = self.checked_recipe()
        last_token = vocabulary(config.view, config.features) - 1
        return RLModuleSpec(
            module_class=ArrayModule,
            observation_space=gymnasium.spaces.Box(
                0, last_token, (slots(config.view, config.features),), np.int16
            ),
            action_space=gymnasium.spaces.MultiDiscrete(
                [len(ACTIONS), max(config.settings.signals, 1)]
            ),
            model_config=self.model_config,
        )

    @property
    def model_config(self) -> dict[str, Any]:
        """The settings, from which RLlib builds the module."""
        return self.recipe | {"algorithm": self.algorithm}


class ArrayAlgorithm(Algorithm):
    """Plays a fragment in every runner, then learns from it. `name` picks the network."""

    name: ClassVar[str]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        cluster.forestall_defaults()
        super().__init__(*args, **kwargs)

    @classmethod
    def get_default_config(cls) -> ArrayConfig:
        """Return a config to which `with_recipe` must still give `steps`."""
        return ArrayConfig(cls)

    def setup(self, config: ArrayConfig) -> None:
        """Start the runners and learners that `config` asks for."""
        with cluster.learners_meeting_place() if self.config.num_learners else nullcontext():
            super().setup(config)
        self.recipe = self.config.checked_recipe()  # RLlib has taken the name `config`
        self._plain_config = self.config.to_dict()
        self.history = episodes.History(self.recipe, {})
        self._evaluation_lanes: dict[str | None, rollout.Lane] = {}
        if self.recipe.warm_start:
            self._on_learners(lambda learner: warm_start(learner.network))

    @property
    def steps(self) -> int:
        """The world steps trained so far."""
        return int(self.metrics.peek(STEPS, default=0))

    def training_step(self) -> None:
        """Play one fragment, learn from it, and move the drills' levels."""
        steps = self.steps
        batch, sampled, ended = self._sample(steps)
        self._learned = self._on_learners(lambda learner: learner.learn(batch, steps))
        self.metrics.log_value(STEPS, sampled, reduce="lifetime_sum")
        self.history.add(ended)

    def _compile_iteration_results(self, **parts: Any) -> dict[str, Any]:
        """Add our figures past RLlib's logger, which is slow for each key."""
        results = super()._compile_iteration_results(**parts)
        figures = self.history.figures(self.steps)
        results[ENV_RUNNER_RESULTS] |= {name: figures[name] for name in figures if "/" not in name}
        learned = self._learned  # read last, as a GPU learns until now
        losses = {name: fmean(float(it[name]) for it in learned) for name in learned[0]}
        if not math.isfinite(losses["gradient_norm"]):
            raise UserError("training diverged: start again with a lower learning_rate")
        return results | {LEARNER_RESULTS: {DEFAULT_MODULE_ID: losses}}

    def get_auto_filled_metrics(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Return Tune's figures. RLlib would copy its whole config for each, in milliseconds."""
        figures = Trainable.get_auto_filled_metrics(self, *args, **kwargs)
        return figures | {"config": self._plain_config}

    def _sample(self, steps: int) -> Rollout:
        """Return a fragment from all live runners. RLlib restarts the lost ones."""
        config, levels = self.config, self.history.levels
        if network := self._shared_network():
            return self.env_runner.sampler.sample(network, steps, levels)
        weights = self._weights()
        if not config.num_env_runners:
            return self.env_runner.sample(weights=weights, steps=steps, levels=levels)
        shared = ray.put(weights)
        deadline = time.monotonic() + RUNNER_PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if rollouts := self.env_runner_group.foreach_env_runner(
                lambda runner: runner.sample(weights=ray.get(shared), steps=steps, levels=levels),
                local_env_runner=False,
            ):
                return Rollout.joined(rollouts)
            time.sleep(1)
            self.restore_env_runners(self.env_runner_group)
        raise UserError("every env runner is lost: mend the cluster, then run the command again")

    def evaluate(self, parallel_train_future: Any = None) -> dict[str, float]:
        """Return `episodes.summarise` on worlds that are neither training's nor the protocol's.

        Evaluation never runs beside training, so RLlib's `parallel_train_future` is not read.
        """
        return episodes.summarise(self.recipe, self.evaluation_episodes())

    def evaluation_episodes(self, is_wanted: Callable[[], bool] = lambda: True) -> np.ndarray:
        """Return what `rollout.evaluate` gives for the network so far, and for `is_wanted`."""
        config, pool = self.config, self.env_runner.sampler.pool
        network = self._shared_network() or self.network()
        count = config.evaluation_duration
        kept = self._evaluation_lanes if network.device.type == "cuda" else None
        return rollout.evaluate(config.vector_env, network, count, pool, is_wanted, kept)

    def get_state(self, components: Any = None, **kwargs: Any) -> dict[str, Any]:
        """Return RLlib's state for `components`, and the drills' levels if there are any."""
        levels = {name: level.model_dump() for name, level in self.history.levels.items()}
        return super().get_state(components, **kwargs) | ({LEVELS: levels} if levels else {})

    def set_state(self, state: dict[str, Any]) -> None:
        """Take up a `state` that `get_state` returned."""
        super().set_state(state)
        if LEVELS in state:
            levels = {name: Level(**it) for name, it in state[LEVELS].items()}
            self.history = episodes.History(self.recipe, levels)

    def _run_one_evaluation(self, parallel_train_future: Any = None) -> dict[str, Any]:
        return {EVALUATION_RESULTS: self.evaluate()}

    @classmethod
    def _should_create_evaluation_env_runners(cls, eval_config: Any) -> bool:
        return False

    def network(self) -> Network:
        """Return the network as trained so far, on the CPU."""
        self.env_runner.module.set_state(self._weights())
        return self.env_runner.module.network

    def optimizer_state(self) -> Arrays:
        """Return Adam's state, as a state file holds it."""
        return self._on_learners(lambda it: optimizer_arrays(it.optimizer, it.network))[0]

    def continue_from(
        self, network: Network, optimizer: Arrays, steps: int, levels: Levels
    ) -> None:
        """Take up another run's `network`, `optimizer`, count of `steps` and drills' `levels`."""
        self.history = episodes.History(self.recipe, levels)
        weights = network.state_dict()

        def load(learner: ArrayLearner) -> None:
            learner.network.load_state_dict(weights)
            load_optimizer(learner.optimizer, learner.network, optimizer)

        self._on_learners(load)
        self.metrics.log_value(STEPS, steps - self.steps, reduce="lifetime_sum")

    def _shared_network(self) -> Network | None:
        """Return the learner's own network, if this process also plays on that kind of device."""
        config = self.config
        is_alike = bool(config.num_gpus_per_learner) == bool(config.num_gpus_per_env_runner)
        if config.num_learners or config.num_env_runners or not is_alike:
            return None
        return self._on_learners(lambda learner: learner.network)[0]

    def _weights(self) -> Arrays:
        return self.learner_group.get_weights()[DEFAULT_MODULE_ID]

    def _on_learners(self, job: Callable[[ArrayLearner], Any]) -> list[Any]:
        results = list(self.learner_group.foreach_learner(job))
        for result in results:
            if not result.ok:
                raise result.get()
        return [result.get() for result in results]

    def _setup_logdir(self) -> None:
        """Outside Tune, RLlib would leave an empty folder in the user's home for every run."""
        if self._storage:
            super()._setup_logdir()
        else:
            self._logdir = ""


class IPPO(ArrayAlgorithm):
    """PPO in which each seat's actor and critic see that seat alone."""

    name = "ippo"


class MAPPO(ArrayAlgorithm):
    """PPO whose critic sees the whole team."""

    name = "mappo"


class HyperMARL(ArrayAlgorithm):
    """PPO whose actor and critic are written by a hypernetwork, from the role."""

    name = "hypermarl"


class PQNVDN(ArrayAlgorithm):
    """Q(λ) with no replay buffer, and the team's value as the sum of the seats'."""

    name = "pqn-vdn"


ALGORITHMS = {algorithm.name: algorithm for algorithm in (IPPO, MAPPO, HyperMARL, PQNVDN)}


@contextmanager
def running(
    train_config: TrainConfig, resources: Resources, own: Classes = ()
) -> Iterator[ArrayAlgorithm]:
    """Build the algorithm of `train_config` on `resources`, and take it down afterwards.

    `own` holds the class of its network, if that is the user's.
    """
    resources = cluster.on_this_machine(resources)
    config = ALGORITHMS[train_config.algorithm].get_default_config()
    config.with_recipe(**train_config.flat())
    for kind in own:
        config.with_recipe(network=kind)
        ray.cloudpickle.register_pickle_by_value(inspect.getmodule(kind))  # workers lack its file
    config.env_runners(
        num_env_runners=resources.env_runners,
        num_cpus_per_env_runner=resources.threads,
        num_gpus_per_env_runner=resources.gpus_per_runner,
    )
    config.learners(
        num_learners=resources.learners,
        num_gpus_per_learner=resources.gpus_per_learner,
        num_cpus_per_learner=resources.threads,
    )
    config.threads = resources.threads or 1
    config.evaluation_duration = resources.evaluation_episodes
    config.log_sys_usage = False  # which starts a thread, and asks for another package
    # These loggers announce RLlib's API stack at every start.
    for name in (AlgorithmConfig.__module__, "ray._common.deprecation"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with cluster.connected(resources):
        algorithm = config.build_algo()
        try:
            yield algorithm
        finally:
            algorithm.stop()
