"""How an entry's policies were trained, as its players' details report it.

Details are whatever the entrant wrote, so a value of the wrong type is passed over.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from craftworld.printable import one_line
from craftworld.replay.record import MAX_COUNT, Participant

_LONGEST_NAME = 40


class Stage(NamedTuple):
    """One run of `craftworld train`. The next stage starts from its weights."""

    recipe: dict[str, Any]  # flat, as `--config` takes it
    steps: int | None  # the count at which it ended, which includes the stages before it


class Policy(NamedTuple):
    """A policy that `craftworld train` made."""

    mission: str  # if its team has a policy for each
    stages: list[Stage]
    aids: list[str]
    inherited_steps: int  # those of the policy that it began with, which its stages do not count

    @property
    def seeds(self) -> list[int]:
        """The training seed of each stage."""
        return _items([stage.recipe.get("seed") for stage in self.stages], int)

    @property
    def earlier_steps(self) -> int:
        """How many steps of training came before its last stage."""
        return self.inherited_steps + sum(it.steps or 0 for it in self.stages[-2:-1])

    @property
    def method(self) -> list[dict[str, Any]]:
        """What its training seeds have in common: each stage's recipe, without the seed."""
        return [{key: it for key, it in one.recipe.items() if key != "seed"} for one in self.stages]


class Training(NamedTuple):
    """What the policies of `craftworld train` say of their training, over all its stages."""

    seeds: list[int]
    aids: list[str]  # the settings that helped it to learn, such as `shaping`
    difficulties: list[str]


def details_of(players: Sequence[Participant]) -> list[tuple[str, dict[str, Any]]]:
    """Return the details of each of `players`, and of any policy that it has for a mission.

    Each comes with its mission's name, or an empty one.
    """
    found = []
    for player in players:
        missions = player.details.get("missions")
        inner = missions.items() if isinstance(missions, dict) else ()
        found += [("", player.details), *(it for it in inner if isinstance(it[1], dict))]
    return found


def policies_of(players: Sequence[Participant]) -> list[Policy]:
    """Return the different policies among `players`."""
    policies = []
    for mission, details in details_of(players):
        inherited = steps_in(details.get("inherited_steps")) or 0
        steps = steps_in(details.get("training_steps"))
        last = {"recipe": details.get("recipe"), "steps": steps and steps - inherited}
        stages = [
            Stage(_flat(recipe), steps_in(it.get("steps")))
            for it in (*_items(details.get("earlier"), dict), last)
            if isinstance(recipe := it.get("recipe"), dict)
        ]
        policy = Policy(mission, stages, _names(_items(details.get("aids"), str)), inherited)
        if stages and policy not in policies:
            policies.append(policy)
    return policies


def training_of(players: Sequence[Participant]) -> Training | None:
    """Return how `players` were trained, or None if none of them says."""
    if not (policies := policies_of(players)):
        return None
    recipes = [stage.recipe for policy in policies for stage in policy.stages]
    return Training(
        seeds=list(dict.fromkeys(seed for policy in policies for seed in policy.seeds)),
        aids=_names([aid for policy in policies for aid in policy.aids]),
        difficulties=_names([it["difficulty"] for it in recipes if "difficulty" in it]),
    )


def steps_in(value: Any) -> int | None:
    """Return `value` if it is a count of steps."""
    return value if type(value) is int and 0 <= value <= MAX_COUNT else None


def _flat(recipe: dict[str, Any]) -> dict[str, Any]:
    """An earlier stage keeps the game's settings apart."""
    game = recipe.get("settings")
    own = {key: value for key, value in recipe.items() if key != "settings"}
    return own | game if isinstance(game, dict) else own


def _items(values: Any, kind: type) -> list[Any]:
    return [it for it in values if type(it) is kind] if isinstance(values, list) else []


def _names(values: Sequence[object]) -> list[str]:
    return list(dict.fromkeys(one_line(str(it))[:_LONGEST_NAME] for it in values))
