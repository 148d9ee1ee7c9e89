"""What an agent can tell of its team's progress, and what has changed since its last view."""

from craftworld.rules import ACHIEVEMENTS, TASKS
from craftworld.rules.missions import MISSION_TASKS
from craftworld.text.sight import Sight
from craftworld.text.wording import listed

# An observation holds no count of finished tasks: only the achievement for the first of a kind.
_FIRSTS = {
    row.name: task
    for row in ACHIEVEMENTS
    for task in MISSION_TASKS
    if row.times == 1 and row.deeds in ((f"finish:{task}",), (f"defeat:{task}",))
}


def finished_kinds(sight: Sight) -> list[str]:
    """Return the kinds of a mission's task of which the team has finished at least one."""
    return [_FIRSTS[name] for name in sight.achievements if name in _FIRSTS]


def team_news(sight: Sight, before: Sight, in_mission: bool) -> list[str]:
    """Return a line on what the team has scored since `before`, or none."""
    scored = finished_kinds if in_mission else lambda it: it.achievements
    new = listed(fresh := [name for name in scored(sight) if name not in scored(before)])
    return [f"the team {'finished its first' if in_mission else 'earned'} {new}"] * bool(fresh)


def sightings(sight: Sight) -> list[str]:
    """Return the name and the place of each task in `sight`."""
    return [f"{TASKS[it['kind']].name} {sight.at(it['south'], it['east'])}" for it in sight.tasks]
