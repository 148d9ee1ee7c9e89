"""A trained network that acts on byte observations, any number at once."""

from pathlib import Path
from typing import Self

import numpy as np
import torch

from craftworld.errors import UserError, short
from craftworld.printable import complain
from craftworld.rules.observation import as_records
from craftworld_baselines.rllib.features.notes import blank_notes, note_tokens
from craftworld_baselines.rllib.features.tokens import encode
from craftworld_baselines.rllib.policies.fingerprints import rules_fingerprint
from craftworld_baselines.rllib.policies.snapshot import Snapshot, load_snapshot


class Policy:
    """Acts for any number of seats. Each row sees its own observation and memory alone.

    `signals` is the size of the channel that it plays on, silence included. It matters only when
    that is smaller than in training: the policy then chooses among the signals that are left.
    """

    def __init__(self, snapshot: Snapshot, signals: int | None = None) -> None:
        self.snapshot = snapshot
        self.network = snapshot.network
        self.signals = self.network.config.settings.signals if signals is None else signals

    @classmethod
    def load(cls, path: Path, name: str) -> Self:
        """Read the policy file or run's folder at `path`. A warning calls it `name`."""
        snapshot = load_snapshot(path)
        if snapshot.header.rules_fingerprint != rules_fingerprint():
            complain(f"warning: {name} was trained on rules that play differently from these")
        return cls(snapshot)

    def initial_memory(self, rows: int) -> np.ndarray:
        """Return the memory of `rows` seats at the start of an episode, which is all zeros."""
        config = self.network.config
        recurrent = np.zeros((rows, config.width), np.float32)
        return np.hstack([recurrent, blank_notes(rows, config.features)])

    def select_memory(self, memory: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return the given `rows` of `memory`, for a caller that drops finished episodes."""
        return memory[rows]

    @torch.inference_mode()
    def act(
        self, observations: np.ndarray, memory: np.ndarray, rng: np.random.Generator | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return an (action, signal) pair for each row, and the memory for the next step.

        `observations` is uint8 [rows, OBSERVATION_SIZE], as `observation="bytes"` gives. `memory`
        comes from `initial_memory` or from the last call, and is not changed. Zero a row of it
        before that row's first observation of a new episode. Moves are drawn with `rng`, or with
        an unseeded generator if there is none.
        """
        config = self.network.config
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
            for it in np.hsplit(np.asarray(memory), [config.width])
        )
        noted = note_tokens(records, notes)
        seen = encode(observations, config.view, config.features, noted)
        # To the network, each row is a world of one seat, and its fragment is one step long.
        batch = {name: torch.from_numpy(part[:, None, None]) for name, part in seen.items()}
        batch["first"] = torch.zeros(rows, 1)
        batch["memory"] = torch.from_numpy(recurrent)[:, None]
        outputs = self.network(batch)
        outputs = outputs._replace(signals=outputs.signals[..., : max(self.signals, 1)])
        rng = rng or np.random.default_rng()
        moves, _ = self.network.choose(outputs, batch["legal"], rng, progress=1)
        return moves.numpy().reshape(rows, 2), np.hstack([outputs.memory.numpy()[:, 0], notes])
