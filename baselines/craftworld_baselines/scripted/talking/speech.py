"""Puts a scripted seat's secrets, finds and plans into sentences."""

from collections.abc import Hashable, Iterator

from craftworld.rules.constants import RUNES
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Method, Stage, Task
from craftworld.settings import MAX_MESSAGE
from craftworld.text.wording import agent_name
from craftworld_baselines.scripted.grid import cell_at, offset
from craftworld_baselines.scripted.mind import Mind
from craftworld_baselines.scripted.missions.mind import MissionMind

_DEALS = {"request": "I need {}.", "offer": "I offer {} in return.", "accept": "I take that deal."}


class Speech:
    """It tells a find once, a plan when it changes, and a secret for as long as it sees it."""

    def __init__(self, mind: Mind) -> None:
        self._mind = mind
        self._found: set[Hashable] = set()
        self._plan = ""

    def message(self, action: str) -> str:
        """Return what to say with this step's `action`, once the mind has chosen it."""
        if self._mind.now.status != Status.UP:
            return ""
        text = " ".join(filter(None, [self._secret(), _deal(action), self._new_plan()]))
        for key, find in self._finds():
            longer = text if find in text else f"{text} I see a {find}."
            if len(longer) <= MAX_MESSAGE:  # or else it waits for the next step
                self._found.add(key)
                text = longer
        return text.strip()

    def _secret(self) -> str:
        now = self._mind.now
        if not now.secret:
            return ""
        job = next(job for job in now.jobs if job.spot == now.cell)
        lanes = job.rule.method == Method.CROSSING
        answer = f"lane {now.secret}" if lanes else f"rune_{RUNES[now.secret - 1]}"
        return f"Answer {job.progress + 1} is {answer}."

    def _finds(self) -> Iterator[tuple[Hashable, str]]:
        now = self._mind.now
        for job in now.jobs:
            if (key := (now.floor, job.key)) not in self._found and job.stage != Stage.SEALED:
                yield key, f"{job.rule.name} at {_place(job.cell)}"

    def _new_plan(self) -> str:
        before, self._plan = self._plan, self._present_plan()
        return self._plan if self._plan != before else ""

    def _present_plan(self) -> str:
        mind = self._mind
        for mate in mind.now.mates:
            if mate.down and mind.now["ration"]:
                return f"I have a ration for {agent_name(mate.seat)}."
        if not isinstance(mind, MissionMind):
            return _bound_for(mind.job.rule, f"at {_place(mind.job.cell)}") if mind.job else ""
        if mind.errand is None:
            return ""
        kind, cell, _ = mind.errand.goal
        near = f"near {_place(cell)}"
        return _bound_for(kind, near) if kind else f"I will look for a task {near}."


def _bound_for(task: Task, where: str) -> str:
    return f"I will work on the {task.name}{'' if task.creature else f' {where}'}."  # it moves


def _deal(action: str) -> str:
    verb, _, good = action.partition("_")
    return _DEALS.get(verb, "").format(good)


def _place(cell: int) -> str:
    y, x = offset(cell_at(0, 0), cell)
    return f"({x},{y})"
