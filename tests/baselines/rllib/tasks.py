"""Small tasks that speak the game's vector interface and byte layout, with known best scores."""

import numpy as np

from craftworld.rules import ACHIEVEMENTS, ACTION, ROLES
from craftworld.rules.observation import OBSERVATION, OBSERVATION_SIZE, Bearing
from craftworld.settings import Settings

ANSWERS = np.array([ACTION["north"], ACTION["south"]])


class Riddle:
    """A secret shows at the start, and the last step asks for it. Total is the percent right."""

    length: int

    def __init__(self, num_worlds, observation, copy, threads, **settings):
        self.settings = Settings.of(**settings)
        self.shape = (num_worlds, self.settings.num_agents)

    def reset(self, seed):
        self.seed = seed
        self.rng = np.random.default_rng(seed)
        self.ages = np.zeros(self.shape[0], int)
        self.secrets = self.deal()
        return self.observe(np.zeros(self.shape, int)), {}

    def step(self, moves):
        actions, signals = np.moveaxis(moves.reshape(*self.shape, 2), -1, 0)
        resetting = self.ages == self.length
        self.ages = np.where(resetting, 0, self.ages + 1)
        ending = np.broadcast_to((self.ages == self.length)[:, None], self.shape)
        rewards = self.judge(actions == ANSWERS[self.secrets]) * ending
        self.secrets = np.where(resetting[:, None], self.deal(), self.secrets)
        percent = np.repeat(100 * rewards.mean(1), self.shape[1])
        infos = {"score": dict.fromkeys(("base", "coordination", "total"), percent)}
        infos["achievements"] = np.zeros((ending.size, len(ACHIEVEMENTS)), bool)
        never = np.zeros(ending.size, bool)
        return self.observe(signals), rewards.ravel(), ending.ravel(), never, infos

    def observe(self, signals):
        seen = np.zeros(self.shape, OBSERVATION)
        seen["legal"] = sum(1 << int(answer) for answer in ANSWERS)
        seen["role"] = np.arange(self.shape[1]) % len(ROLES)
        seen["hour"] = self.ages[:, None]
        self.show(seen, signals)
        return seen.view(np.uint8).reshape(-1, OBSERVATION_SIZE)

    def close(self):
        pass


class Recall(Riddle):
    """Each seat sees its own secret once, three steps before it must answer. Guessing scores 50."""

    length = 4

    def deal(self):
        return self.rng.integers(2, size=self.shape)

    def show(self, seen, signals):
        seen["secret"] = (self.secrets + 1) * (self.ages == 0)[:, None]

    def judge(self, right):
        return right.astype(float)


class Relay(Riddle):
    """Seat 0 sees the secret, and all are paid if seat 1 answers it. Without signals, 50."""

    length = 2

    def deal(self):
        return np.repeat(self.rng.integers(2, size=(self.shape[0], 1)), self.shape[1], 1)

    def show(self, seen, signals):
        seen["secret"][:, 0] = self.secrets[:, 0] + 1
        knower = seen["teammates"][:, 1, 0]
        knower["bearing"] = Bearing.NORTH
        if self.settings.communication != "none":
            knower["signal"] = signals[:, 0] * (self.ages > 0)

    def judge(self, right):
        return np.repeat(right[:, 1:2], self.shape[1], 1).astype(float)
