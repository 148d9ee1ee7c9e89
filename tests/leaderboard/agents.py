"""Teams for the leaderboard's tests. They do not live long, which keeps the tests quick."""

from craftworld.evaluation.players import Seat
from craftworld.evaluation.teams.team import RandomAgent, Team
from craftworld.settings import MAX_MESSAGE
from craftworld.turn import Turn


class Babbler(RandomAgent):
    """Moves at random, and sends 400 random characters on every step."""

    def __init__(self, seat, settings, rng):
        super().__init__(seat, settings, rng)
        self.rng = rng

    def act(self, observation, inbox):
        message = self.rng.integers(33, 127, MAX_MESSAGE, "u1").tobytes().decode()
        return Turn(super().act(observation, inbox).action, message=message)


class Diligent:
    """Plays as the scripted team does, but only for a mission's first `steps` steps."""

    steps = 30

    def __init__(self, seat, settings, rng):
        (scripted,) = Team.parse("scripted").players
        self.agent, self.left = scripted.agent(Seat(seat, settings, rng)), self.steps

    def act(self, observation, inbox):
        self.left -= 1
        return self.agent.act(observation, inbox) if self.left > 0 else Turn("wait")


class MoreDiligent(Diligent):
    steps = 36
