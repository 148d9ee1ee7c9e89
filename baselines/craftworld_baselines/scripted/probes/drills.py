"""Probes of what the drills measure."""

from collections.abc import Sequence

import numpy as np

from craftworld.errors import UserError
from craftworld.rules.observation import action_mask
from craftworld.rules.tasks import Method, Stage
from craftworld.settings import Settings
from craftworld.turn import Message, Turn
from craftworld_baselines.scripted.code import ANSWERS
from craftworld_baselines.scripted.drill_player import DrillPlayer, scripted_agent
from craftworld_baselines.scripted.skills import drills, secrets
from craftworld_baselines.scripted.skills.drills import DrillMind

SLIP_CHANCE = 0.1


class _DrillProbe(DrillPlayer):
    def __init__(self, seat: int, settings: Settings, rng: np.random.Generator) -> None:
        if settings.drill is None:
            raise UserError(
                "this probe plays only drills: give --drill, or use `craftworld drills`"
            )
        super().__init__(seat, settings, rng)


def _strike_when_unlocked(mind: DrillMind) -> str | None:
    job = mind.job
    return job and mind.maps.face(job.cell, "wait" if job.stage == Stage.LOCKED else "interact")


class Striker(_DrillProbe):
    """Walks to the task, and strikes whenever it is unlocked, without a look at its teammates."""

    task_plan = (_strike_when_unlocked, drills.search)


def _use_timing_code(mind: DrillMind) -> str | None:
    """The knower speaks once: on step n of a question, for answer n."""
    now, job = mind.now, mind.job
    if job is None or job.stage != Stage.ACTIVE or job.rule.method == Method.HANDOVER:
        return None
    question = job.tries, job.progress
    steps_shown = mind.streak(question)
    if now.secret:
        mind.signal = int(steps_shown == now.secret)
        return "wait"
    if not mind.opened:
        return None
    heard = [choice for choice in range(1, ANSWERS + 1) if mind.is_timing((question, choice))]
    if not heard and 1 < steps_shown <= ANSWERS + 1 and any(mate.signal for mate in now.mates):
        heard = [steps_shown - 1]
        mind.start_timer((question, heard[0]), job.timer + 1)
    return secrets.give_answer(mind, job, heard[0]) if heard else "wait"


class TimingCode(_DrillProbe):
    """Passes secrets by when it speaks, and never by what it says."""

    task_plan = (_use_timing_code, *DrillPlayer.task_plan)


class Slipping:
    """The scripted player, but one time in ten it takes a random legal action."""

    def __init__(self, seat: int, settings: Settings, rng: np.random.Generator) -> None:
        self._agent, self._rng = scripted_agent(seat, settings, rng), rng

    def act(self, observation: np.ndarray, inbox: Sequence[Message]) -> Turn:
        """Return the scripted move for `observation` and `inbox`, or a slip with its signal."""
        turn = self._agent.act(observation, inbox)
        if self._rng.random() >= SLIP_CHANCE:
            return turn
        return Turn(int(self._rng.choice(np.flatnonzero(action_mask(observation)))), turn.signal)
