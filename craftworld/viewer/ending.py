"""Words for a drill's or a mission's goal, and for how an episode ended."""

from typing import Any

from craftworld.replay import Record, Replay
from craftworld.rules.creatures import BOSS
from craftworld.rules.drills import DRILL, DRILLS, step_limit
from craftworld.rules.missions import MISSION, MISSION_TASKS, MISSIONS, mission_score
from craftworld.rules.observation import Bearing, Status, achievement_names
from craftworld.settings import Settings
from craftworld.viewer.gauges import point_gauges
from craftworld.viewer.lines import Line
from craftworld.viewer.words import spaced

_DRILL_ENDINGS = {  # by the name that a replay's header stores
    "won": ("won", "Drill won at step {}"),
    "failed_try": ("lost", "Drill lost at step {}: a joint try failed"),
    "out_of_tries": ("lost", "Drill lost at step {}: the task is out of tries"),
    "agent_down": ("lost", "Drill lost at step {}: an agent is down"),
    "out_of_time": ("lost", "Drill lost at step {}: out of time"),
}


def goal_text(settings: Settings) -> str:
    """Return the drill or the mission of `settings` with its step limit and goal, or nothing."""
    limit = step_limit(settings)
    steps = f"{limit:,} step{'s' * (limit != 1)}"
    if settings.mission:
        return f"Mission: {settings.mission}, {steps}. {MISSIONS[MISSION[settings.mission]].goal}"
    if settings.drill is None:
        return ""
    return (
        f"Drill: {spaced(settings.drill)}, level {settings.drill_level}, "
        f"at most {steps}. {DRILLS[DRILL[settings.drill]].goal}"
    )


def ending_line(
    agent: Any,
    drill_ending: str | None,
    complete: bool = True,
    finished: int | None = None,
    drill: bool = False,
) -> Line:
    """Return the line that says how an episode ended, and with what score.

    `agent` is any seat's last OBSERVATION record. `drill_ending` is a drill's ending as a replay's
    header names it, or None. `complete` is False if only the recording ended, and not the game.
    `finished` counts a mission's finished tasks. A `drill` has no score but its ending.
    """
    mates = agent["teammates"][agent["teammates"]["bearing"] != Bearing.ABSENT]
    if not complete:
        kind, text = "stopped", "The recording stops at step {}, before the episode's end"
    elif drill_ending in _DRILL_ENDINGS:
        kind, text = _DRILL_ENDINGS[drill_ending]
    elif f"defeat_{BOSS}" in achievement_names(agent["achievements"]):
        kind, text = "won", f"Won at step {{}}: the {spaced(BOSS)} is defeated"
    elif agent["status"] == Status.DOWN and (mates["status"] == Status.DOWN).all():
        kind, text = "lost", "Lost at step {}: every agent is down"
    elif finished == len(MISSION_TASKS):
        kind, text = "won", "Won at step {}"
    else:
        kind, text = "stopped", "Ended at step {}: the step limit"
    step = int(agent["step"])
    return Line(step, kind, (), text.format(step) + ("" if drill else _score(agent, finished)))


def _score(agent: Any, finished: int | None) -> str:
    if finished is None:
        return ". " + ", ".join(f"{it.label} {it.text}" for it in point_gauges(agent))
    return (
        f". Mission score {mission_score(finished):.1f}%: {finished} of {len(MISSION_TASKS)} tasks"
    )


def record_ending(agent: Any, record: Record) -> Line:
    """Return the line that says how `record` ends. `agent` is as for `ending_line`."""
    header = record.header
    finished = None if header.finished is None else len(header.finished)
    return ending_line(agent, header.ending, header.complete, finished, bool(record.settings.drill))


def replay_ending(replay: Replay) -> Line:
    """Return the line that says how `replay` ends."""
    return record_ending(replay.frame(replay.record.steps).agents[0], replay.record)
