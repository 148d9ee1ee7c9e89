"""An open-world multi-agent game that measures whether AI agents can coordinate.

Every factory takes the same settings as keywords: `rules`, `difficulty`, `num_agents`,
`max_steps`, `communication`, `signals`, `shared_reward`, `drill`, `drill_level`, `mission`,
`observation`, `action` and `render_mode`. docs/api.md explains them.
Each imports what it needs when it is called, so that importing craftworld stays quick.
"""

import os
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from craftworld.extras import from_trainer, require_extra
from craftworld.rules import ACHIEVEMENTS, ACTIONS
from craftworld.rules.actions import Outcome
from craftworld.rules.drills import DRILLS, Ending
from craftworld.rules.missions import MISSIONS
from craftworld.rules.observation import Bearing, Status, unpack
from craftworld.rules.tasks import Stage
from craftworld.settings import PROTOCOL_SEEDS
from craftworld.turn import Message, Turn

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv
    from numpy.typing import ArrayLike, NDArray
    from pettingzoo import AECEnv, ParallelEnv

    from craftworld.evaluation.run import evaluate

__all__ = [
    "ACHIEVEMENTS",
    "ACTIONS",
    "DRILLS",
    "MISSIONS",
    "PROTOCOL_SEEDS",
    "Bearing",
    "Ending",
    "Message",
    "Outcome",
    "Stage",
    "Status",
    "Turn",
    "chat_env",
    "env",
    "evaluate",
    "load_policy",
    "parallel_env",
    "text_env",
    "to_floats",
    "torchrl_env",
    "training_env",
    "unpack",
    "vector_env",
]

gymnasium.register("CraftWorld-v1", "craftworld.envs.one_seat:OneSeat")
if hasattr(pettingzoo, "register"):  # its older releases have no registry
    pettingzoo.register("parallel", "craftworld/craftworld-v1", "craftworld:parallel_env")
    pettingzoo.register("aec", "craftworld/craftworld-v1", "craftworld:env")


def parallel_env(
    *, mask_in_observation: bool = False, fixed_infos: bool = False, **settings: Any
) -> "ParallelEnv":
    """Return a PettingZoo environment in which all agents move at once.

    Args:
        mask_in_observation: observe a dict with `observation` and a flat `action_mask`.
        fixed_infos: give every info the same keys and shapes on every step.
        **settings: as for every environment.
    """
    from craftworld.envs.buffered import BufferedWorld
    from craftworld.envs.parallel import CraftWorld

    if mask_in_observation or fixed_infos:
        return BufferedWorld(mask_in_observation, fixed_infos, **settings)
    return CraftWorld(**settings)


def env(**settings: Any) -> "AECEnv":
    """Return the same game as a PettingZoo AEC environment."""
    from craftworld.envs.parallel import AecEnv

    return AecEnv(parallel_env(**settings))


def text_env(**settings: Any) -> "ParallelEnv":
    """Return a PettingZoo environment with strings in and out, for language models."""
    from craftworld.envs.text import TextWorld

    return TextWorld(**settings)


def chat_env(*, teammates: Any = None, options: Any = None, **settings: Any) -> "ParallelEnv":
    """Return a PettingZoo environment that shows the standard agent's prompts, and takes replies.

    Args:
        teammates: who plays the seats after `agent_0`: one TEAM name for all, or one for each. A
            list with an entry for every seat leaves those that are None to the caller.
        options: the teammates', as in `evaluate`.
        **settings: as for every environment, and the prompt's flags, such as `no_messages`.
    """
    from craftworld.envs.chat import ChatWorld

    return ChatWorld(teammates, options, **settings)


def vector_env(
    num_worlds: int = 256, *, threads: int = 1, copy: bool = True, **settings: Any
) -> "VectorEnv":
    """Return a Gymnasium vector environment with a row for each seat of each world.

    Args:
        num_worlds: how many worlds it steps at once.
        threads: how many threads share them. The episodes do not depend on it.
        copy: if False, each step overwrites the arrays that the last one returned.
        **settings: as for every environment.
    """
    from craftworld.envs.vector import CraftWorldVector

    return CraftWorldVector(num_worlds, threads, copy, **settings)


def to_floats(observation: "ArrayLike") -> "NDArray[Any]":
    """Return what `observation="floats"` shows for a byte observation, or a batch of them."""
    from craftworld.envs.floats import floats_of

    return floats_of(observation)


def training_env(
    recipe: Any = None,
    num_worlds: int | None = None,
    threads: int = 1,
    *,
    copy: bool = True,
    **settings: Any,
) -> Any:
    """Return the batch of worlds that `craftworld train` plays, with its features and its aids.

    Args:
        recipe: a shipped recipe's name such as "rune-lock", a TOML file, or a dict of settings.
        num_worlds: how many worlds it steps at once; by default the recipe's.
        threads: how many threads share them. The episodes do not depend on it.
        copy: if False, each step overwrites the arrays that the last one returned.
        **settings: any of `craftworld train`'s, in place of the recipe's.
    """
    return from_trainer("training_env")(recipe, num_worlds, threads, copy, **settings)


def torchrl_env(
    recipe: Any = None, num_worlds: int | None = None, threads: int = 1, **settings: Any
) -> Any:
    """Return `training_env` of the same arguments as one batched TorchRL environment."""
    return from_trainer("torchrl_env")(training_env(recipe, num_worlds, threads, **settings))


def load_policy(source: str | os.PathLike[str], network: Any = None) -> Any:
    """Return a trained policy that acts on batches of byte observations. It needs torch.

    `source` is a shipped policy's name, such as "ippo-hard", or the path of a policy or a run.
    `network` is its class, if that is your own.
    """
    require_extra("train", "torch", "safetensors")
    return from_trainer("load_policy")(source, network)


def __getattr__(name: str) -> Any:
    if name == "evaluate":
        from craftworld.evaluation.run import evaluate

        return evaluate
    raise AttributeError(f"module 'craftworld' has no attribute {name!r}")
