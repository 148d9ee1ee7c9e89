"""A trained network in one seat."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from craftworld.cli.output import complain
from craftworld.evaluation.players import Player, Seat
from craftworld.turn import Message, Turn
from craftworld_baselines.rllib.networks import features
from craftworld_baselines.rllib.networks.network import Network
from craftworld_baselines.rllib.networks.sampling import ILLEGAL
from craftworld_baselines.rllib.policies.fingerprints import rules_fingerprint
from craftworld_baselines.rllib.policies.snapshot import checksum, load_policy


class PolicyPlayer(Player):
    track = "marl"

    def __init__(self, name: str, path: Path) -> None:
        super().__init__(name)
        self.policy = load_policy(path)
        self.warned = False
        if self.policy.header.rules_fingerprint != rules_fingerprint():
            complain(f"warning: {name} was trained on rules that play differently from these")

    def agent(self, seat: Seat) -> "PolicyAgent":
        never_heard = self.policy.header.recipe.settings.communication == "none"
        if never_heard and seat.settings.communication != "none" and not self.warned:
            self.warned = True
            complain(
                f"warning: {self.name} was trained with --communication none, "
                "so the signals that it hears now are noise to it"
            )
        return PolicyAgent(self.policy.network, seat)

    def details(self) -> dict[str, Any]:
        header = self.policy.header
        return {
            "model": header.recipe.algorithm,
            "training_steps": header.steps,
            "training_seeds": 1,
            "recipe": header.recipe.flat(),
            "earlier": [stage.model_dump(mode="json") for stage in header.earlier],
            "rules_fingerprint": header.rules_fingerprint,
            "weights_sha256": checksum(self.policy.weights),
        }


class PolicyAgent:
    """Sees its own observation alone, and remembers within its episode. It reads no text."""

    def __init__(self, network: Network, seat: Seat) -> None:
        self.network = network
        self.rng = seat.rng
        self.signals = max(seat.settings.signals, 1)  # may be fewer than it was trained with
        self.memory = torch.zeros(1, 1, network.recipe.width)

    @torch.inference_mode()
    def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Turn:
        seen = features.encode(observation[None], self.network.recipe.view)
        batch = {name: torch.from_numpy(part[None, None]) for name, part in seen.items()}
        outputs = self.network(batch | {"first": torch.zeros(1, 1), "memory": self.memory})
        self.memory = outputs.memory
        outputs.signals[..., self.signals :] = ILLEGAL
        action, signal = self.network.choose(outputs, self.rng, progress=1)[0].flatten().tolist()
        return Turn(action, signal)
