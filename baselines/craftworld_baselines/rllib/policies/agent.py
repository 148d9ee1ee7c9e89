"""A trained policy as one of a team's players."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from craftworld.evaluation.players import Player, Seat
from craftworld.evaluation.policies import POLICY_BRIEFING
from craftworld.printable import complain
from craftworld.settings import Settings
from craftworld.turn import Message, Turn
from craftworld_baselines.rllib.policies.acting import Policy
from craftworld_baselines.rllib.policies.snapshot import checksum


class PolicyPlayer(Player):
    """Plays the policy file or run's folder at `path`, under the team name `name`."""

    track = "marl"
    briefing = POLICY_BRIEFING

    def __init__(self, name: str, path: Path) -> None:
        super().__init__(name)
        self.policy = Policy.load(path, name)
        self.warned = False

    def agent(self, seat: Seat) -> "PolicyAgent":
        """Return an agent with an empty memory, to play `seat` for one episode."""
        return PolicyAgent(self.batch_policy(seat.settings), seat.rng)

    def batch_policy(self, settings: Settings | None = None) -> Policy:
        """Return the policy as an object that acts for many seats at once.

        Given the `settings` of the game to be played, it keeps to that game's signals.
        """
        if settings is None:
            return self.policy
        never_heard = self.policy.network.config.settings.communication == "none"
        if never_heard and settings.communication != "none" and not self.warned:
            self.warned = True
            complain(
                f"warning: {self.name} was trained with --communication none, "
                "so the signals that it hears now are noise to it"
            )
        return Policy(self.policy.snapshot, settings.signals)

    def details(self) -> dict[str, Any]:
        """Return how the policy was trained, and a hash of its weights."""
        header = self.policy.snapshot.header
        aids = {"aids": header.aids()} if header.aids() else {}
        return aids | {
            "model": header.recipe.algorithm,
            "training_steps": header.steps,
            "training_seeds": 1,
            "recipe": header.recipe.flat(),
            "earlier": [stage.model_dump(mode="json") for stage in header.earlier],
            "rules_fingerprint": header.rules_fingerprint,
            "weights_sha256": checksum(self.policy.snapshot.weights),
        }


class PolicyAgent:
    """Plays one seat for one episode with `policy`, and draws its moves with `rng`."""

    def __init__(self, policy: Policy, rng: np.random.Generator) -> None:
        self.policy, self.rng = policy, rng
        self.memory = policy.initial_memory(1)

    def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Turn:
        """Return a move for the byte `observation`. A policy does not read the text in `inbox`."""
        # One row is too little to share out. On a busy machine, threads wait for each other
        # a hundred times as long as they work.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            moves, self.memory = self.policy.act(observation[None], self.memory, self.rng)
        finally:
            torch.set_num_threads(threads)
        return Turn(*moves[0].tolist())
