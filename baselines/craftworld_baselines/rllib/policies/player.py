"""The teams `checkpoint:PATH` and `pretrained:NAME`. They need torch, but not Ray."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from craftworld.errors import UserError
from craftworld.evaluation.players import Agent, Context, Player, Seat
from craftworld.evaluation.teams.policies import POLICY_BRIEFING, OneRow
from craftworld.printable import complain
from craftworld.settings import MISSION_NAMES, Settings
from craftworld_baselines.rllib.policies.policy import Policy, pretrained_path, read_policy

EACH_MISSION = "{mission}"  # in a path or a name, it stands for the name of the mission in play


def checkpoint(argument: str, context: Context) -> Player:
    """Return the player for the run's folder or policy file `argument`, in this `context`."""
    if not argument:
        raise UserError("checkpoint needs a run's folder or a policy file, as in checkpoint:runs/a")
    network = context.options.get("network")
    return _player("checkpoint", argument, lambda it: Path(it).expanduser(), network)


def pretrained(argument: str, context: Context) -> Player:
    """Return the player for the shipped policy named `argument`. It needs no `context`."""
    return _player("pretrained", argument, pretrained_path)


def _player(kind: str, argument: str, find: Callable[[str], Path], network: Any = None) -> Player:
    name = f"{kind}:{argument}"
    if EACH_MISSION not in argument:
        return PolicyPlayer(name, find(argument), network)
    paths = {it: find(argument.replace(EACH_MISSION, it)) for it in MISSION_NAMES}
    return MissionPolicies(name, {it: PolicyPlayer(name, paths[it], network) for it in paths})


class PolicyPlayer(Player):
    """Plays the policy file or run's folder at `path`, under the team name `name`.

    `network` is as for `read_policy`.
    """

    track = "marl"
    briefing = POLICY_BRIEFING

    def __init__(self, name: str, path: Path, network: Any = None) -> None:
        super().__init__(name)
        self.policy = read_policy(path, name, network)
        # The weights' hash says nothing of the user's own code.
        self.pinned = not self.policy.network.config.network
        self.options = frozenset() if self.pinned else frozenset({"network"})
        self.warned = False

    def agent(self, seat: Seat) -> Agent:
        """Return an agent with an empty memory, to play `seat` for one episode."""
        return OneRow(self.name, self.batch_policy(seat.settings), seat)

    def batch_policy(self, settings: Settings) -> Policy:
        """Return the policy for many seats at once, kept to the signals that `settings` allow."""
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
        begun = {"inherited_steps": header.inherited[-1].steps} if header.inherited else {}
        return {
            **aids,
            **begun,
            "model": header.recipe.network or header.recipe.algorithm,
            "training_steps": header.all_steps,
            "training_seeds": 1,
            "recipe": header.recipe.flat(),
            "earlier": [stage.model_dump(mode="json") for stage in header.earlier],
            "rules_fingerprint": header.rules_fingerprint,
            "weights_sha256": self.policy.snapshot.weights_sha256,
        }


class MissionPolicies(Player):
    """One method, called `name`, that has a policy for each mission in `players`."""

    track = "marl"
    briefing = POLICY_BRIEFING

    def __init__(self, name: str, players: dict[str, PolicyPlayer]) -> None:
        super().__init__(name)
        self._players = players
        self.pinned = all(it.pinned for it in players.values())
        self.options = frozenset().union(*(it.options for it in players.values()))

    def agent(self, seat: Seat) -> Agent:
        """Return an agent that plays `seat` with its mission's policy."""
        return OneRow(self.name, self.batch_policy(seat.settings), seat)

    def batch_policy(self, settings: Settings) -> Policy:
        """Return the policy for the mission that `settings` name."""
        if not settings.mission:
            raise UserError(f"{self.name} plays only missions: name one policy, or add --mission")
        return self._players[settings.mission].batch_policy(settings)

    def details(self) -> dict[str, Any]:
        """Return the details of each mission's policy."""
        return {"missions": {name: it.details() for name, it in self._players.items()}}
