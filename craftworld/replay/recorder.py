"""A game that keeps its own record. Playing and re-simulating both go through it."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from craftworld.files import MB
from craftworld.replay.record import (
    CHECKPOINT_STEPS,
    Header,
    Participant,
    Record,
    Score,
    Text,
    text_line,
)
from craftworld.settings import Settings
from craftworld.simulation.game import Game

THOUGHT_BUDGET = 96 * MB  # of text in an episode; past it, only messages are kept
_HASH_DIGITS = 16


class Recorder:
    """Steps a game, keeping its inputs and a running hash of them and of what agents saw.

    The hash leaves out the engine's own state, so that it changes with the rules alone.
    """

    def __init__(self, settings: Settings, seed: int, donor: Record | None = None):
        """Under `shuffled`, each seat sends what it sent in the episode `donor`, in a loop."""
        self.game = Game(settings, seed)
        self._donor = donor
        self._moves = bytearray()
        self._texts: dict[tuple[int, int], Text] = {}
        self._text_bytes = 0
        opening = json.dumps([settings.model_dump(), seed], sort_keys=True)
        self._hash = hashlib.sha256(opening.encode())
        self._hash.update(self.game.observations.data)
        self._checkpoints = [self._checkpoint()]

    def step(
        self, actions: Sequence[int], signals: Sequence[int], texts: Sequence[Text] | None = None
    ) -> None:
        """Play one step. The caller has checked that each action and signal exists."""
        if self._donor:
            sent = self._donor.turns(self.game.steps % self._donor.steps)
            signals, own = [turn.signal for turn in sent], texts or [Text()] * len(sent)
            texts = [it._replace(message=turn.message) for it, turn in zip(own, sent, strict=True)]
        messages = [text.message for text in texts] if texts else None
        self.game.play(list(zip(actions, signals, strict=True)), messages)
        moves = bytes(actions) + bytes(signals)
        self._moves += moves
        self._hash.update(moves)
        if messages and any(messages):
            self._hash.update(json.dumps(messages).encode())
        self._hash.update(self.game.observations.data)
        for seat, text in enumerate(texts or ()):
            self._keep(seat, text)
        if self.game.steps % CHECKPOINT_STEPS == 0:
            self._checkpoints.append(self._checkpoint())

    def record(self, players: Sequence[Participant]) -> Record:
        """Return the episode so far, with `players` as those who sat in its seats."""
        between_checkpoints = self.game.steps % CHECKPOINT_STEPS
        header = Header(
            settings=self.game.settings,
            seed=self.game.seed,
            steps=self.game.steps,
            complete=bool(self.game.done),
            players=list(players),
            score=Score(**self.game.score()),
            achievements=list(self.game.achievements()),
            checkpoints=self._checkpoints + ([self._checkpoint()] if between_checkpoints else []),
            ending=self._ending(),
            finished=self.game.finished,
        )
        shape = (self.game.steps, 2, self.game.settings.num_agents)
        moves = np.frombuffer(bytes(self._moves), np.uint8).reshape(shape)
        return Record(header, moves[:, 0], moves[:, 1], dict(self._texts))

    def _ending(self) -> Any:
        return self.game.ending.name.lower() if self.game.ending else None

    def _keep(self, seat: int, text: Text) -> None:
        if self._text_bytes > THOUGHT_BUDGET:
            text = Text(text.message)
        if any(text):
            step = self.game.steps - 1
            self._texts[step, seat] = text
            self._text_bytes += len(text_line(step, seat, text))

    def _checkpoint(self) -> str:
        return self._hash.hexdigest()[:_HASH_DIGITS]
