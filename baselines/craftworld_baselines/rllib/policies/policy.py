"""`craftworld.load_policy`: a trained policy as an object that acts on a batch of observations."""

import math
import os
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from craftworld.errors import UserError, short, suggestion
from craftworld.extras import require_extra
from craftworld.printable import complain
from craftworld.rules.observation import as_records
from craftworld.simulation.threads import one_torch_thread
from craftworld_baselines.rllib.features.tokens import blank_notes, encode, note_tokens
from craftworld_baselines.rllib.policies.fingerprints import rules_fingerprint

if TYPE_CHECKING:  # it needs torch, whose absence must get one line
    from craftworld_baselines.rllib.policies.snapshot import Snapshot

PRETRAINED = Path(__file__).with_name("pretrained")


class Policy:
    """Acts for any number of seats. Each row sees its own observation and memory alone.

    `signals` is the size of the channel that it plays on, silence included. It matters only when
    that is smaller than in training: the policy then chooses among the signals that are left.
    """

    def __init__(self, snapshot: "Snapshot", signals: int | None = None) -> None:
        self.snapshot = snapshot
        self.network = snapshot.network
        self.signals = self.network.config.settings.signals if signals is None else signals

    def initial_memory(self, rows: int) -> np.ndarray:
        """Return the memory of `rows` seats at the start of an episode, which is all zeros."""
        config = self.network.config
        recurrent = np.zeros((rows, math.prod(self.network.memory_shape)), np.float32)
        return np.hstack([recurrent, blank_notes(rows, config.features)])

    def select_memory(self, memory: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return the given `rows` of `memory`, for a caller that drops finished episodes."""
        return memory[rows]

    def act(
        self, observations: np.ndarray, memory: np.ndarray, rng: np.random.Generator | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return an (action, signal) pair for each row, and the memory for the next step.

        `observations` is uint8 [rows, OBSERVATION_SIZE], as `observation="bytes"` gives. `memory`
        comes from `initial_memory` or from the last call, and is not changed. Zero a row of it
        before that row's first observation of a new episode. Moves are drawn with `rng`, or with
        an unseeded generator if there is none.
        """
        import torch

        network, config = self.network, self.network.config
        if np.ndim(observations) != 2:
            raise UserError(
                f"bad observations shaped {np.shape(observations)}: give one row for each seat"
            )
        records, rows = as_records(observations), len(observations)
        if np.shape(memory) != (rows, self.initial_memory(0).shape[1]):
            raise UserError(
                f"bad memory shaped {np.shape(memory)}: start with initial_memory({rows})"
            )
        if not isinstance(rng, np.random.Generator | None):
            raise UserError(f"bad rng {short(rng)}: give np.random.default_rng(seed), or nothing")
        if not rows:
            return np.zeros((0, 2), np.int64), self.initial_memory(0)
        recurrent, notes = (
            np.array(it, np.float32, order="C")
            for it in np.hsplit(np.asarray(memory), [math.prod(network.memory_shape)])
        )
        noted = note_tokens(records, notes)
        seen = encode(observations, config.view, config.features, noted)
        if network.reads_bytes:
            seen["observations"] = np.array(observations)
        # To the network, each row is a world of one seat, and its fragment is one step long.
        batch = {name: torch.from_numpy(part[:, None, None]) for name, part in seen.items()}
        batch["first"] = torch.zeros((rows, 1), dtype=torch.bool)
        batch["memory"] = torch.from_numpy(recurrent.reshape(rows, 1, *network.memory_shape))
        # One row is too little to share out.
        with one_torch_thread() if rows == 1 else nullcontext(), torch.inference_mode():
            outputs = network(batch)
            outputs = outputs._replace(signals=outputs.signals[..., : max(self.signals, 1)])
            rng = rng or np.random.default_rng()
            moves, _ = network.choose(outputs, batch["legal"], rng, progress=1)
        after = outputs.memory.numpy().reshape(recurrent.shape)
        return moves.numpy().reshape(rows, 2), np.hstack([after, notes])


def load_policy(name_or_path: str | os.PathLike[str], network: Any = None) -> Policy:
    """Load a trained policy, which needs torch but not Ray.

    `name_or_path` is a shipped policy's name, such as "ippo-hard", a run's folder or a policy file.
    The prefixes of a team's name, "pretrained:" and "checkpoint:", say which is meant. Without
    one, a string that is a shipped policy's name means that policy. `network` is as below.
    """
    return read_policy(policy_path(name_or_path), str(name_or_path), network)


def read_policy(path: Path, name: str, network: Any = None) -> Policy:
    """Read the policy file or run's folder at `path`. A warning calls it `name`.

    `network` names the user's own classes, among which its network must be if it is not ours.
    """
    require_extra("train", "torch", "safetensors")
    from craftworld_baselines.rllib.networks.catalogue import own_classes
    from craftworld_baselines.rllib.policies.snapshot import load_snapshot

    snapshot = load_snapshot(path, own_classes(network))
    if snapshot.header.rules_fingerprint != rules_fingerprint():
        complain(f"warning: {name} was trained on rules that play differently from these")
    return Policy(snapshot)


def policy_path(name_or_path: str | os.PathLike[str]) -> Path:
    """Return the file or folder that `name_or_path` means, as `load_policy` reads it."""
    if isinstance(name_or_path, os.PathLike):
        return Path(name_or_path).expanduser()
    if not isinstance(name_or_path, str) or not name_or_path.removeprefix("checkpoint:"):
        raise UserError(
            f"bad policy {name_or_path!r}: give a shipped policy's name, a run's folder or a file"
        )
    if name_or_path.startswith("pretrained:") or name_or_path in _shipped():
        return pretrained_path(name_or_path.removeprefix("pretrained:"))
    path = Path(name_or_path.removeprefix("checkpoint:")).expanduser()
    if name_or_path == path.stem and not os.path.exists(path):  # noqa: PTH110 (never raises)
        hint = suggestion(name_or_path, _shipped())
        raise UserError(f"{name_or_path!r} is neither a path nor a pretrained policy: {hint}")
    return path


def pretrained_path(name: str) -> Path:
    """Return the file of the shipped policy called `name`."""
    paths = _shipped()
    if name not in paths:
        raise UserError(f"no pretrained policy is named {name!r}: {suggestion(name, paths)}")
    return paths[name]


def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRETRAINED.glob("*.safetensors"))}
