"""The scripted player in a drill."""

from collections.abc import Callable, Sequence

import numpy as np

from craftworld.rules.observation import Status
from craftworld.settings import Settings
from craftworld.turn import Message, Turn
from craftworld_baselines.scripted.missions.player import MissionPlayer
from craftworld_baselines.scripted.percept import Percept
from craftworld_baselines.scripted.player import Scripted
from craftworld_baselines.scripted.skills import drills, survival, travel
from craftworld_baselines.scripted.skills.drills import DrillMind

Plan = tuple[Callable[[DrillMind], str | None], ...]

_GET_BY: Plan = (drills.fend_off, survival.drink, survival.sleep)  # for the longer levels
_PLANS: dict[str, Plan] = {
    "swap": (*_GET_BY, drills.swap),
    "rescue": (survival.revive, *_GET_BY, travel.make_way),
}


class DrillPlayer:
    """Each step, the first skill of its plan that wants to act does."""

    task_plan: Plan = (drills.keep_time, *_GET_BY, drills.take_post, drills.search)

    def __init__(self, seat: int, settings: Settings, rng: np.random.Generator) -> None:
        self.mind = DrillMind(settings, rng)
        self._plan = _PLANS.get(self.mind.drill.name, self.task_plan)
        self._seats = settings.num_agents

    def act(self, observation: np.ndarray, inbox: Sequence[Message]) -> Turn:
        """Return this step's move. It reads signals in `observation`, and ignores `inbox`."""
        mind = self.mind
        mind.perceive(observation, Percept(observation, self._seats))
        wishes = (skill(mind) for skill in self._plan if mind.now.status == Status.UP)
        return Turn(next(filter(None, wishes), "wait"), mind.signal)


def scripted_agent(
    seat: int, settings: Settings, rng: np.random.Generator
) -> Scripted | DrillPlayer | MissionPlayer:
    """Return the agent for one seat of the scripted team, in the game that `settings` name."""
    if settings.mission:
        return MissionPlayer(seat, settings, rng)
    return (DrillPlayer if settings.drill else Scripted)(seat, settings, rng)
