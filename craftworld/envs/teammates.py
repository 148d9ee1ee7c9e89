"""The team of an environment in which the caller plays only some seats."""

from collections.abc import Mapping, Sequence
from typing import Any

from craftworld.errors import UserError
from craftworld.evaluation.players import Context, Player
from craftworld.evaluation.teams.team import Member, Team


def team_with(
    caller: Player,
    teammates: Member | Sequence[Member],
    seats: int,
    options: Mapping[str, Any] | None,
) -> Team:
    """Return a team of `seats` with `caller` in the first, and `teammates` with their `options`."""
    if isinstance(teammates, str):
        teammates = [name.strip() for name in teammates.split(",")]
    members = list(teammates) if isinstance(teammates, Sequence) else [teammates]
    if len(members) not in (1, count := seats - 1):
        raise UserError(
            f"teammates names {len(members)} players for the {count} other seats: "
            "give one name for all of them, or one for each"
        )
    return Team([caller, *(members * count)[:count]], Context(options=options))
