"""What brought each agent down, and who was left lying there."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from craftworld.diagnosis.counts import EpisodeCounts
from craftworld.diagnosis.history import Attacker, History
from craftworld.replay.events import falls_and_revivals
from craftworld.rules import ACTION, ACTION_ROWS, CREATURES, GOOD, GOODS, TASKS
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import REVIVED_HEALTH, SHOT_RANGE
from craftworld.rules.creatures import Temper
from craftworld.rules.goods import POTION_EFFECTS
from craftworld.rules.observation import Status
from craftworld.text.wording import agent_name

WRONG_ANSWER = "wrong answer"
LEFT_DOWN_STEPS = 30  # in a row, which is time enough for most teammates to come
_HEALTH = GOOD["health"]
_WANTS = {"food": "hunger", "drink": "thirst", "energy": "exhaustion"}


class Death(NamedTuple):
    """An agent went down. A teammate may have revived it later."""

    step: int
    seat: int
    cause: str  # a creature, "creatures", "wrong answer", or wants, as in "hunger and thirst"
    of_wounds: bool


def find_deaths(history: History) -> Iterator[Death]:
    """Yield the deaths in `history`, in order."""
    falls, _ = falls_and_revivals(history.before, history.after)
    for row, seat in np.argwhere(falls).tolist():
        before, now = history.before[row, seat], history.after[row, seat]
        # In a step, wrong answers hurt first, then creatures, and then wants.
        health = _health_after_acting(before, now)
        if now["outcome"] == Outcome.WRONG and TASKS[now["detail"]].backlash >= health:
            yield Death(row + 1, seat, WRONG_ANSWER, True)
        elif now["hurt"] >= health:
            yield Death(row + 1, seat, _killer(history.attackers[row + 1], now), True)
        else:
            yield Death(row + 1, seat, _wants(before, now), False)


def count_left_down(history: History, counts: EpisodeCounts) -> None:
    """Add to `counts` each long stretch of `history` in which an agent lay down unrevived.

    An episode ends when all are down, so a teammate could have come at any of those steps.
    """
    edges = np.diff(history.before["status"] == Status.DOWN, axis=0, prepend=False, append=False)
    for seat, own in enumerate(edges.T):
        for start, end in np.flatnonzero(own).reshape(-1, 2).tolist():
            if end - start >= LEFT_DOWN_STEPS:
                counts.add("left_down", agent_name(seat), at=(start, seat))
                counts.add("turns_left_down", agent_name(seat), count=end - start)


def _health_after_acting(before: Any, now: Any) -> int:
    if before["status"] == Status.DOWN:
        return REVIVED_HEALTH
    action, change = ACTION_ROWS[now["action"]], 0
    if now["outcome"] == Outcome.DONE and action.subject == "health":
        change = action.amount
    elif now["outcome"] == Outcome.QUAFFED and POTION_EFFECTS[now["detail"]][0] == "health":
        change = POTION_EFFECTS[now["detail"]][1]
    return min(max(int(before["goods"][_HEALTH]) + change, 1), GOODS[_HEALTH].most)


def _killer(attackers: list[Attacker], victim: Any) -> str:
    """Name the creature, unless those that attacked from within reach are of several kinds."""
    names = {CREATURES[it.kind].name for it in attackers if _reaches(it, victim)}
    return names.pop() if len(names) == 1 else "creatures"


def _reaches(attacker: Attacker, victim: Any) -> bool:
    south, east = attacker.row - int(victim["row"]), attacker.column - int(victim["column"])
    reach = SHOT_RANGE if CREATURES[attacker.kind].temper == Temper.RANGED else 1
    return attacker.floor == victim["floor"] and south * east == 0 and abs(south + east) <= reach


def _wants(before: Any, now: Any) -> str:
    fell_asleep = now["action"] == ACTION["sleep"] and now["outcome"] == Outcome.DONE
    asleep = (before["status"] == Status.ASLEEP or fell_asleep) and not now["hurt"]
    lacking = (good for good in _WANTS if now["goods"][GOOD[good]] == 0)
    return " and ".join(_WANTS[good] for good in lacking if good != "energy" or not asleep)
