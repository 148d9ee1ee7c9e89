"""Policies that act on a batch of observations, as players."""

import inspect
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from craftworld.errors import UserError, short
from craftworld.evaluation.players import Agent, Player, Seat
from craftworld.rules import ACTIONS
from craftworld.settings import Settings
from craftworld.turn import Message, Turn

MAX_BATCH = 4096  # worlds, which take about 0.5 GB
POLICY_BRIEFING = "I am a trained policy. I cannot read text, and hear only signals."


class BatchPolicy(Protocol):
    """Acts for one seat in many worlds at once, with a row for each world.

    It may also have `select_memory(memory, rows)`, which returns the memory of the given rows
    alone. Worlds that have ended then leave the batch. Without it they keep their last rows.
    """

    def initial_memory(self, rows: int) -> Any:
        """Return the memory of `rows` seats at the start of their episodes. It may be None."""

    def act(
        self, observations: np.ndarray, memory: Any, rng: np.random.Generator
    ) -> tuple[Any, Any]:
        """Return an action and a signal for each row, as integers [rows, 2], and the new memory."""


def is_batch_policy(candidate: object) -> bool:
    """Whether an object, or a class's instances, have the methods of a `BatchPolicy`."""
    return all(callable(getattr(candidate, name, None)) for name in ("initial_memory", "act"))


class BatchPolicyPlayer(Player):
    """A user's own `BatchPolicy`. Without `--batch` it is given one row at a time."""

    def __init__(self, name: str, policy: Any, details: Mapping[str, Any]):
        """`policy` is the object, or a class that makes it with no arguments."""
        super().__init__(name)
        self.briefing = getattr(policy, "briefing", POLICY_BRIEFING)
        self._source = policy
        self._details = dict(details)
        if inspect.isclass(policy):
            try:
                inspect.signature(policy).bind()
            except TypeError:
                raise UserError(
                    f"{name} needs arguments: name an instance of it, or give them defaults"
                ) from None
            policy = policy()
        self._policy: BatchPolicy = policy

    def batch_policy(self) -> BatchPolicy:
        """Return the policy itself."""
        return self._policy

    def agent(self, seat: Seat) -> Agent:
        """Return an agent that plays `seat` as a batch of one row."""
        return OneRow(self.name, self._policy, seat)

    def details(self) -> dict[str, Any]:
        """Return the hash of the files that define the policy."""
        return self._details


class BatchedPlayer(Player):
    """A player that has a `batch_policy`, set to play `size` worlds at once.

    Its details name the size, because its random draws, and so its episodes, depend on it.
    """

    def __init__(self, player: Player, size: int):
        super().__init__(player.name)
        self.track, self.options, self.briefing = player.track, player.options, player.briefing
        self.pinned = player.pinned
        self._player: Any = player
        self._details = player.details() | {"batch": size}

    def batch_policy(self, settings: Settings) -> BatchPolicy:
        """Return the player's policy. One that asks for them is told the game's `settings`."""
        make = self._player.batch_policy
        return make(settings) if inspect.signature(make).parameters else make()

    def agent(self, seat: Seat) -> Agent:
        """Return itself, as the batch keeps each seat's memory."""
        return self

    def briefing_in(self, settings: Settings) -> str:
        """Return the player's own briefing."""
        return self._player.briefing_in(settings)

    def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Turn:
        """Refuse: its turns are chosen for the whole batch."""
        raise UserError(f"{self.name} is batched, so it cannot play an episode alone")

    def details(self) -> dict[str, Any]:
        """Return the player's details, and the size of the batch."""
        return self._details


class PolicyCaller:
    """Calls a policy step after step: holds its memory, and checks what it returns."""

    def __init__(
        self,
        name: str,
        policy: BatchPolicy,
        rows: int,
        settings: Settings,
        rng: np.random.Generator,
    ):
        self.can_drop_rows = hasattr(policy, "select_memory")
        self._name, self._rng = name, rng
        self._policy: Any = policy
        self._limits = np.array([len(ACTIONS), max(settings.signals, 1)])
        self._memory = policy.initial_memory(rows)

    def keep_rows(self, rows: np.ndarray) -> None:
        """Forget all but these rows, for a policy that `can_drop_rows`."""
        self._memory = self._policy.select_memory(self._memory, rows)

    def act(self, observations: np.ndarray) -> np.ndarray:
        """Return the policy's action and signal for each row of `observations`."""
        rows = len(observations)
        answer = self._policy.act(observations, self._memory, self._rng)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise UserError(f"{self._name} returned {short(answer)}: return (actions, memory)")
        chosen, self._memory = answer
        moves = np.asarray(chosen.cpu() if hasattr(chosen, "cpu") else chosen)
        if moves.dtype.kind not in "iu" or moves.shape not in ((rows,), (rows, 2)):
            raise UserError(
                f"{self._name} returned actions of {moves.dtype} shaped {moves.shape}: "
                f"use integers shaped ({rows}, 2), or ({rows},) for silence"
            )
        if moves.ndim == 1:
            moves = np.column_stack([moves, np.zeros_like(moves)])
        for row, column in np.argwhere((moves < 0) | (moves >= self._limits))[:1]:
            raise UserError(
                f"{self._name} returned the bad {('action', 'signal')[column]} "
                f"{moves[row, column]} in row {row}: use 0 to {self._limits[column] - 1}"
            )
        return moves


class OneRow:
    """Plays `seat` for one episode with the `policy` called `name`, as a batch of one row."""

    def __init__(self, name: str, policy: BatchPolicy, seat: Seat):
        self._caller = PolicyCaller(name, policy, 1, seat.settings, seat.rng)

    def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Turn:
        """Return a move for the byte `observation`. A policy does not read the text in `inbox`."""
        return Turn(*self._caller.act(observation[None])[0].tolist())
