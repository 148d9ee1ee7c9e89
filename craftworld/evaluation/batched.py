"""Playing many episodes side by side, with one call of a policy for all their seats."""

import hashlib
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from craftworld.evaluation.episode import Episode
from craftworld.evaluation.guards import refusing_exit
from craftworld.evaluation.policies import BatchedPlayer, PolicyCaller
from craftworld.turn import Turn

T = TypeVar("T")


def batches(items: Sequence[T], size: int | None) -> list[Sequence[T]]:
    """Split `items` into runs of `size`, in order. With no size, each item is alone."""
    return [items[start : start + (size or 1)] for start in range(0, len(items), size or 1)]


def play_batch(episodes: Sequence[Episode], on_step: Callable[[], None] = lambda: None) -> None:
    """Play fresh episodes of one team and one set of settings to their ends.

    Each batched player is called once a step for its seats in all of them. Any other player's
    agents are asked one by one. `on_step` is called after each step of the batch.
    """
    first = episodes[0]
    seats_by_player: dict[BatchedPlayer, list[int]] = {}
    for seat, player in enumerate(first.players):
        if isinstance(player, BatchedPlayer):
            seats_by_player.setdefault(player, []).append(seat)
    batched_seats = sorted(seat for seats in seats_by_player.values() for seat in seats)
    observations = np.stack([episode.game.observations for episode in episodes])
    moves = np.zeros((len(episodes), 2, len(first.players)), np.int64)  # actions, then signals
    playing = list(range(len(episodes)))
    with refusing_exit(first.team.name):
        groups = [
            _Group(player, seats, episodes[0], observations)
            for player, seats in seats_by_player.items()
        ]
        while playing:
            for group in groups:
                group.choose(observations, moves, playing)
            for world, (actions, signals) in zip(playing, moves[playing].tolist(), strict=True):
                episode = episodes[world]
                if len(batched_seats) == len(actions):
                    episode.recorder.step(actions, signals)
                else:
                    given = {seat: Turn(actions[seat], signals[seat]) for seat in batched_seats}
                    episode.step(episode.decide(given))
                observations[world] = episode.game.observations
            playing = [world for world in playing if not episodes[world].done]
            on_step()


class _Group:
    """One policy's seats in every world of a batch."""

    def __init__(
        self, player: BatchedPlayer, seats: list[int], episode: Episode, observations: np.ndarray
    ):
        self._seats = np.array(seats)
        self._worlds = np.arange(len(observations))  # those that have rows in the policy's memory
        # Seeded by what the seats see anyway, as an unbatched seat's generator is.
        sight = hashlib.sha256(bytes(seats) + observations[:, seats].tobytes())
        rng = np.random.default_rng(int.from_bytes(sight.digest()))
        policy, rows = player.batch_policy(episode.settings), len(observations) * len(seats)
        self._caller = PolicyCaller(player.name, policy, rows, episode.settings, rng)

    def choose(self, observations: np.ndarray, moves: np.ndarray, playing: list[int]) -> None:
        """Fill in these seats' `moves`. A world that has ended is dropped, if the policy can."""
        if len(playing) < len(self._worlds) and self._caller.can_drop_rows:
            kept = np.repeat(np.isin(self._worlds, playing), len(self._seats))
            self._caller.keep_rows(np.flatnonzero(kept))
            self._worlds = np.array(playing)
        worlds = self._worlds[:, None]
        seen = observations[worlds, self._seats]
        chosen = self._caller.act(seen.reshape(-1, seen.shape[-1]))
        moves[worlds, :, self._seats] = chosen.reshape(*seen.shape[:2], 2)
