"""Playing many episodes side by side, with one call of a policy for a seat in all of them."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from craftworld.evaluation.play.episode import Episode, seat_rng
from craftworld.evaluation.teams.guards import refusing_exit
from craftworld.evaluation.teams.policies import BatchedPlayer, PolicyCaller
from craftworld.settings import Settings
from craftworld.simulation.threads import one_torch_thread
from craftworld.turn import Turn

T = TypeVar("T")


def batches(items: Sequence[T], size: int | None) -> list[Sequence[T]]:
    """Split `items` into runs of `size`, in order. With no size, each item is alone."""
    return [items[start : start + (size or 1)] for start in range(0, len(items), size or 1)]


def play_batch(episodes: Sequence[Episode], on_step: Callable[[], None] = lambda: None) -> None:
    """Play fresh episodes of one team and one set of settings to their ends.

    A batched policy is called once a step for each of its seats, with a row for each world. No
    call holds two teammates, or a network that pools its rows could pass secrets while muted.
    Any other player's agents are asked one by one. `on_step` is called after each step.
    """
    first = episodes[0]
    observations = np.stack([episode.game.observations for episode in episodes])
    moves = np.zeros((len(episodes), 2, len(first.players)), np.int64)  # actions, then signals
    playing = list(range(len(episodes)))
    with refusing_exit(first.team.name), one_torch_thread():
        batched = [
            _BatchedSeat(player, seat, first.settings, observations)
            for seat, player in enumerate(first.players)
            if isinstance(player, BatchedPlayer)
        ]
        while playing:
            for one in batched:
                one.choose(observations, moves, playing)
            for world, (actions, signals) in zip(playing, moves[playing].tolist(), strict=True):
                episode = episodes[world]
                if len(batched) == len(actions):
                    episode.recorder.step(actions, signals)
                else:
                    given = {it.seat: Turn(actions[it.seat], signals[it.seat]) for it in batched}
                    episode.step(episode.decide(given))
                observations[world] = episode.game.observations
            playing = [world for world in playing if not episodes[world].done]
            on_step()


class _BatchedSeat:
    """One seat in every world of a batch, with a memory and a random generator of its own."""

    def __init__(
        self, player: BatchedPlayer, seat: int, settings: Settings, observations: np.ndarray
    ):
        self.seat = seat
        self._worlds = np.arange(len(observations))  # those that have rows in the policy's memory
        rng = seat_rng(seat, observations[:, seat])
        policy = player.batch_policy(settings)
        self._caller = PolicyCaller(player.name, policy, len(observations), settings, rng)

    def choose(self, observations: np.ndarray, moves: np.ndarray, playing: list[int]) -> None:
        """Fill in this seat's `moves`. A world that has ended is dropped, if the policy can."""
        if len(playing) < len(self._worlds) and self._caller.can_drop_rows:
            self._caller.keep_rows(np.flatnonzero(np.isin(self._worlds, playing)))
            self._worlds = np.array(playing)
        moves[self._worlds, :, self.seat] = self._caller.act(observations[self._worlds, self.seat])
