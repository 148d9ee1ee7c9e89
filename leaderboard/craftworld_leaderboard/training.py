"""How an entry's policies were trained, as its players' details report it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from craftworld.printable import one_line
from craftworld.replay.record import Participant

_LONGEST_NAME = 40


class Training(NamedTuple):
    """What the policies of `craftworld train` say of their training, over all its stages."""

    seeds: list[int]
    aids: list[str]  # the settings that helped it to learn, such as `shaping`
    difficulties: list[str]


def training_of(players: Sequence[Participant]) -> Training | None:
    """Return how `players` were trained, or None if none of them says.

    Details are whatever the entrant wrote, so a value of the wrong type is passed over.
    """
    details = [player.details for player in players]
    stages = [stage for it in details for stage in (*_items(it.get("earlier"), dict), it)]
    recipes = _items([stage.get("recipe") for stage in stages], dict)
    if not recipes:
        return None
    seeds = _items([recipe.get("seed") for recipe in recipes], int)
    # An earlier stage keeps the game's settings apart.
    games = [*_items([recipe.get("settings") for recipe in recipes], dict), *recipes]
    return Training(
        seeds=list(dict.fromkeys(seeds)),
        aids=_names([aid for it in details for aid in _items(it.get("aids"), str)]),
        difficulties=_names([game["difficulty"] for game in games if "difficulty" in game]),
    )


def _items(values: Any, kind: type) -> list[Any]:
    return [it for it in values if type(it) is kind] if isinstance(values, list) else []


def _names(values: Sequence[object]) -> list[str]:
    return list(dict.fromkeys(one_line(str(it))[:_LONGEST_NAME] for it in values))
