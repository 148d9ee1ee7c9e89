"""Plain words for a diagnosis's keys."""

from collections.abc import Mapping

from craftworld.diagnosis.deaths import LEFT_DOWN_STEPS
from craftworld.diagnosis.faults import TRIED, UNITS
from craftworld.rules import ACTION, ACTION_ROWS
from craftworld.rules.actions import Effect
from craftworld.text.wording import agent_name

CAUSES = {
    "too_few": "too few agents",
    "too_weak": "blows too weak",
    "too_early": "too early: still locked",
    "short_of_goods": "short of goods",
    "no_knower": "no knower on the spot",
    "knower_left": "the knower left",
    "wrong": "wrong answer",
    "late": "too late",
    "unanswered": "nobody filled it",
}
SPEECH = {
    "heard": "spoke in time, and was heard",
    "garbled": "spoke in time, but it was scrambled",
    "unheard": "spoke in time, but was not heard",
    "spoke_late": "spoke too late",
    "silent": "said nothing",
    "rushed": "had no time to speak",
    "unknown": "unknown: messages were left out",
}
REASONS = {
    "unable": "asleep or down",
    "lacks_goods": "lacked the goods or tool",
    "no_gain": "nothing to gain",
    "no_station": "no station in reach",
    "no_target": "what was ahead had no use, or was not ready",
    "no_partner": "no teammate suited it",
    "not_told": "the agent was not told why",
}
_NO_TARGET = {
    Effect.MOVE: "blocked, and already facing that way",
    Effect.PLACE: "the cell ahead could not take it",
    Effect.ANSWER: "no task ahead awaited a rune",
}
_FAULTS = {
    "too_few": "too few agents acted on the same step",
    "too_weak": "enough agents struck, but not every blow was strong enough",
    "too_early": "tries came while the task was locked, which starts its lock again",
    "short_of_goods": "the workers' packs did not cover the cost",
    "no_knower": "nobody was waiting on the marked spot",
    "knower_left": "the knower did not keep waiting on its spot",
    "wrong": "the answer was wrong",
    "late": "the window for finishing or answering ran out",
    "unanswered": "requests were made and none was filled",
    "silent": "the knower said nothing",
    "spoke_late": "the knower spoke too late to be heard",
    "rushed": "the actor answered wrongly before the knower could speak",
    "unheard": "the knower spoke in time, but the channel did not carry it to the actor",
    "garbled": "the knower spoke in time, but the channel scrambled it",
    "no_channel": "the answer was missed, with no channel that could carry it",
    "untried": "the team tried none",
    "only_illegal": "the team worked them only when it could not: unready, or without the tool",
    "starved": "hunger, thirst or exhaustion ended play",
    "killed": "wounds ended play",
}
_SHARES = {  # faults that lose no drill
    "illegal": "In {} turns, the agent chose an illegal action.",
    "waiting": "In {} turns, the agent stood at a task, waiting for a crew or for a lock to end.",
    "left_down": (
        f"In {{}} episodes, a teammate was left lying down for {LEFT_DOWN_STEPS} steps or more "
        "({agent} in the example)."
    ),
    "never_found": "{} tasks were never found.",
    "left_untried": "{} tasks were seen, but never tried.",
}
FATE_WORDS = {
    "finished": "finished",
    "tried": "tried, but not finished",
    "seen": "seen, but not tried",
    "never_found": "never found",
}
USE_WORDS = {
    "walking": "walking",
    "waiting": "waiting for a crew",
    "working": "working",
    "down": "lying down",
    "other": "anything else",
}
LOSSES = _FAULTS | {
    "unseen": "no agent came in sight of the task",
    "untried": "nobody tried the task",
    "other_task": "only other kinds of task were tried",
    "only_illegal": "agents worked the task only when it was unready, or they lacked the means",
    "wrong_trades": "goods went in gifts or swaps that do not count",
    "no_ration": "only an agent with no ration tried to revive",
    "out_of_time": "the steps ran out with the work under way",
}
_MOST_REASONS = 3


def finding_text(fault: str, family: str, count: int, chances: int, seat: int = 0) -> str:
    """Return the sentence for a `fault` of a `family` that came `count` times in `chances`.

    `seat` is that of its example.
    """
    share, unit = f"{count:,} of {chances:,}", UNITS.get(fault, TRIED)
    if fault in _SHARES:
        return _SHARES[fault].format(share, agent=agent_name(seat))
    if unit == TRIED:
        return f"{share} {family} tasks that were tried went unfinished because {_FAULTS[fault]}."
    return f"In {share} {unit}{f' with {family} tasks' if family else ''}, {_FAULTS[fault]}."


def loss_text(drill: str, reasons: Mapping[str, int], episodes: int) -> str:
    """Return the sentence for a `drill` that was lost for `reasons`, the most frequent first."""
    lost = f"The team lost {sum(reasons.values()):,} of {episodes:,} {drill} drills"
    if len(reasons) == 1:
        return f"{lost} because {LOSSES[next(iter(reasons))]}."
    parts = [f"{count:,} because {LOSSES[key]}" for key, count in reasons.items()]
    if rest := sum(list(reasons.values())[_MOST_REASONS:]):
        parts[_MOST_REASONS:] = [f"{rest:,} for other reasons"]
    return f"{lost}: {'; '.join(parts)}."


def reason_text(action: str, reason: str) -> str:
    """Return in words why `action` was illegal, given its `reason`, a key of REASONS."""
    if reason == "no_target":
        return _NO_TARGET.get(ACTION_ROWS[ACTION[action]].effect, REASONS[reason])
    return REASONS[reason]
