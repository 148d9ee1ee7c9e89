"""Short wordings for what happened."""

from typing import Any

from craftworld.printable import one_line
from craftworld.replay import Event, Record
from craftworld.rules import ACHIEVEMENTS, ACTIONS, CREATURES, GOODS, TASKS, TILES
from craftworld.rules.actions import Outcome
from craftworld.rules.table import Named
from craftworld.settings import Settings

_POINTS = {achievement.name: achievement.points for achievement in ACHIEVEMENTS}

# An outcome's wording, and the table that its `detail` indexes. Others read as their own names.
OUTCOMES: dict[int, tuple[str, tuple[Named, ...]]] = {
    **{outcome: (outcome.name.lower().replace("_", " "), ()) for outcome in Outcome},
    **dict.fromkeys((Outcome.NONE, Outcome.MOVED, Outcome.DONE), ("", ())),
    Outcome.HARVESTED: ("{}", TILES),
    Outcome.HIT: ("hit {}", CREATURES),
    Outcome.DEFEATED: ("defeated {}", CREATURES),
    Outcome.GAVE: ("{}", GOODS),
    Outcome.SWAPPED: ("got {}", GOODS),
    Outcome.STARTED: ("started {}", TASKS),
    Outcome.ANSWERED: ("right", ()),
    Outcome.COMPLETED: ("finished {}", TASKS),
    Outcome.POOL_SHORT: ("short of goods", ()),
    Outcome.NO_KNOWER: ("nobody on the spot", ()),
}
_EVENTS = {
    "downed": "is down",
    "revived": "is revived",
    "floor": "reached the {}",
    "finished": "✓ {}",
    "failed": "✗ {}",
    "trade": "⇄ {}",
}


def spaced(name: str) -> str:
    """Return `name` with spaces for its underscores."""
    return name.replace("_", " ")


def last_move(agent: Any) -> str:
    """Return the last action in the OBSERVATION record `agent`, with what came of it."""
    wording, table = OUTCOMES[agent["outcome"]]
    result = wording.format(table[agent["detail"]].name if agent["detail"] < len(table) else "?")
    return spaced(ACTIONS[agent["action"]] + (f": {result}" if result else ""))


def event_text(event: Event) -> str:
    """Return the words for `event`, without its agent's name."""
    if event.kind == "achievement":
        return f"★ {spaced(event.detail)} +{_POINTS[event.detail]}"
    return _EVENTS[event.kind].format(spaced(event.detail))


def settings_text(settings: Settings) -> str:
    """Return the difficulty of `settings`, and its communication unless that is full."""
    muted = settings.communication != "full"
    return (
        f"difficulty {settings.difficulty}" + muted * f" · communication {settings.communication}"
    )


def replay_text(record: Record) -> str:
    """Return the team, seed and settings of `record`, on one line."""
    team = record.team[0] if len(set(record.team)) == 1 else ", ".join(record.team)
    return one_line(f"{team} · seed {record.seed} · {settings_text(record.settings)}")
