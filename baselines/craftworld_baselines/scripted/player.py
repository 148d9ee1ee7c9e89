"""The scripted player: each step, the first skill of its plan that wants to act does."""

from collections.abc import Sequence

import numpy as np

from craftworld.rules.observation import Status
from craftworld.settings import Settings
from craftworld.turn import Message, Turn
from craftworld_baselines.scripted.mind import Mind, Skill
from craftworld_baselines.scripted.percept import Percept
from craftworld_baselines.scripted.skills import crafting, fighting, supply, survival, tasks, travel

URGENT: tuple[Skill, ...] = (
    tasks.keep_time,
    fighting.defend,
    survival.eat,
    survival.revive,
    tasks.back_off,
    crafting.try_something_new,
    crafting.train,
    supply.fill_requests,
    survival.ask_for_food,
    survival.drink,
    survival.sleep,
    survival.forage,
)
LEAD: tuple[Skill, ...] = (
    *URGENT,
    tasks.work,
    travel.wait_for_stragglers,
    survival.recover,
    fighting.pursue,
    fighting.hunt,
    survival.lay_in_food,
    travel.light_the_way,
    tasks.choose_near_task,
    crafting.equip_with_basics,
    tasks.tour_surface,
    crafting.equip_team,
    tasks.open_chests,
    tasks.choose_task,
    travel.survey,
    travel.descend,
    travel.explore,
    travel.patrol,
)
FOLLOW: tuple[Skill, ...] = (
    *URGENT,
    supply.ask_for_gear,
    tasks.work,
    travel.catch_up,
    fighting.hunt,
    crafting.farm,
    supply.stock_up,
    travel.light_the_way,
    travel.follow,
)


class Scripted:
    """One seat in the ordinary game. It plays `lead` while it leads, and otherwise `follow`."""

    lead, follow = LEAD, FOLLOW

    def __init__(self, seat: int, settings: Settings, rng: np.random.Generator) -> None:
        self.mind = Mind(settings, rng)
        self._seats = settings.num_agents
        self.skips_secrets = False
        self.skill = ""  # the one that chose the last action

    def perceive(self, observation: np.ndarray) -> Percept:
        """Read `observation`, leaving out the tasks that this seat walks past."""
        now = Percept(observation, self._seats)
        if self.skips_secrets:
            now.jobs = [job for job in now.jobs if job.rule.family != "information"]
        return now

    def act(self, observation: np.ndarray, inbox: Sequence[Message]) -> Turn:
        """Return this step's move. It reads signals in `observation`, and ignores `inbox`."""
        mind = self.mind
        mind.perceive(observation, self.perceive(observation))
        if mind.now.status == Status.UP:
            for skill in self.follow if mind.leader else self.lead:
                if action := skill(mind):
                    self.skill = skill.__name__
                    return Turn(action, mind.signal)
        self.skill = ""
        return Turn("wait")
