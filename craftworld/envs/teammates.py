"""The team and the episode of an environment in which the caller plays only some seats."""

from collections.abc import Mapping, Sequence
from typing import Any

from craftworld.envs.presentation import METADATA, read_settings
from craftworld.errors import UserError
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.players import Context, Player
from craftworld.evaluation.teams.team import Member, Team
from craftworld.settings import checked_seed
from craftworld.simulation.seeds import seed_after


class TeamEnv:
    """Starts, draws and closes the episodes of `_team`, which a subclass sets."""

    _team: Team

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings, self._presentation = read_settings(settings)
        self.metadata = dict(METADATA)  # vector wrappers write to it
        self.render_mode = self._presentation.render_mode
        self._episode: Episode | None = None

    def render(self) -> Any:
        """Draw the world in the environment's render mode."""
        game = self._started_episode().game
        return self._presentation.render(game.world, game.observations, game.inboxes)

    def close(self) -> None:
        """Release the teammates' resources, and close the window."""
        if self._episode:
            self._episode.close()
        self._presentation.close()

    def _start_episode(self, seed: int | None) -> Episode:
        if seed is None:
            seed = seed_after(self._episode.seed if self._episode else None)
        seed = checked_seed(seed)  # first, so that a bad one leaves the last episode playable
        if self._episode:
            self._episode.close()
        self._episode = Episode(self._team, self.settings, seed)
        return self._episode

    def _started_episode(self) -> Episode:
        if self._episode is None:
            raise UserError("the episode has not started: call reset() first")
        return self._episode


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
