"""Small agents for tests. Worker processes import them from here."""

import asyncio
import os

import numpy as np

from craftworld.evaluation.teams.team import RandomAgent
from craftworld.rules.observation import action_mask
from craftworld.turn import Turn


class Chatty(RandomAgent):
    """Moves at random, and fills every part of its turn."""

    def __init__(self, seat, settings, rng):
        super().__init__(seat, settings, rng)
        self.seat, self.signals, self.turns, self.heard = seat, max(settings.signals, 1), 0, 0

    def act(self, observation, inbox):
        self.turns += 1
        self.heard += len(inbox)
        message = f"é {self.seat}\n{self.turns}" if self.turns % 3 == 0 else ""
        action = super().act(observation, inbox).action
        return Turn(action, self.turns % self.signals, message, f"heard {self.heard}", "why not")

    def statistics(self):
        return {"calls": self.turns, "parsed": self.turns - 1, "heard": self.heard}


class AsyncChatty(Chatty):
    async def act(self, observation, inbox):
        await asyncio.sleep(0)
        return super().act(observation, inbox)


class ReportsProcess(RandomAgent):
    def statistics(self):
        return {"process": os.getpid()}


class RandomPolicy:
    """A batched policy. It signals how many steps its memory has counted."""

    def initial_memory(self, rows):
        return np.zeros(rows, int)

    def act(self, observations, memory, rng):
        mask = action_mask(observations)
        actions = (rng.random(mask.shape) * mask).argmax(axis=1)
        return np.column_stack([actions, memory % 16]), memory + 1


def always(turn):
    """Return a factory of agents that answer every observation with `turn`."""

    class Always:
        def __init__(self, seat, settings, rng):
            pass

        def act(self, observation, inbox):
            return turn

    return Always
