"""Words for a drill's goal, and for how an episode ended."""

from typing import Any

from craftworld.replay import Replay
from craftworld.rules.creatures import BOSS
from craftworld.rules.drills import DRILL, DRILLS, step_limit
from craftworld.rules.observation import Bearing, Status, achievement_names
from craftworld.settings import Settings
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
    """Return the drill of `settings` with its step limit and goal, or nothing outside drills."""
    if settings.drill is None:
        return ""
    limit = step_limit(settings)
    return (
        f"Drill: {spaced(settings.drill)}, level {settings.drill_level}, "
        f"at most {limit:,} step{'s' * (limit != 1)}. {DRILLS[DRILL[settings.drill]].goal}"
    )


def ending_line(agent: Any, drill_ending: str | None, complete: bool = True) -> Line:
    """Return the line that says how an episode ended.

    `agent` is any seat's last OBSERVATION record. `drill_ending` is a drill's ending as a replay's
    header names it, or None. `complete` is False if only the recording ended, and not the game.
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
    else:
        kind, text = "stopped", "Ended at step {}: the step limit"
    step = int(agent["step"])
    return Line(step, kind, (), text.format(step))


def replay_ending(replay: Replay) -> Line:
    """Return the line that says how `replay` ends."""
    header = replay.record.header
    return ending_line(replay.frame(header.steps).agents[0], header.ending, header.complete)
