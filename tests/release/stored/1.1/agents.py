import numpy as np

import craftworld


class Talker:
    def __init__(self, seat, settings, rng):
        self.rng, self.turns = rng, 0

    def act(self, observation, inbox):
        self.turns += 1
        words = [self.rng.bytes(100).hex() * (self.turns <= 2) for _ in range(2)]
        action = "north" if self.turns % 2 else "interact"
        return craftworld.Turn(action, message=words[0], reasoning=words[1] * (self.turns == 1))


class Wanderer:
    def initial_memory(self, rows):
        return None

    def act(self, observations, memory, rng):
        legal = craftworld.unpack(observations)["legal"]
        actions = (rng.random(legal.shape) * legal).argmax(axis=1)
        return np.column_stack([actions, np.zeros_like(actions)]), memory
