"""An observation in words. It says all that the bytes hold, and nothing else."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from craftworld.rules import ACTIONS, FLOORS, GOODS, ROLES
from craftworld.rules.constants import DAY_LENGTH, NIGHTFALL
from craftworld.rules.drills import step_limit
from craftworld.rules.observation import Status
from craftworld.rules.tiles import STATIONS
from craftworld.settings import Settings
from craftworld.text import surroundings
from craftworld.text.last_step import last_step
from craftworld.text.news import finished_kinds
from craftworld.text.quoting import quoted
from craftworld.text.scope import scope
from craftworld.text.sight import Sight
from craftworld.text.wording import agent_name, amount, listed
from craftworld.turn import Message

_STATUSES = {
    Status.UP: "",
    Status.ASLEEP: "You are ASLEEP, and can neither act nor speak.",
    Status.DOWN: "You are DOWN, and your only action is wait until a teammate revives you.",
}


def describe(
    observation: ArrayLike,
    inbox: Iterable[Message] = (),
    *,
    before: ArrayLike | None = None,
    achievements: bool = True,
    settings: Settings | None = None,
) -> str:
    """Return what one agent sees and hears, as text.

    Args:
        observation: the agent's byte observation.
        inbox: the messages that have just reached it.
        before: its observation of the step before. With it, a swap says what was paid.
        achievements: whether to name the team's achievements.
        settings: the episode's. In a mission, the steps left take the place of the hour, and the
            kinds of task that are finished take that of the achievements.
    """
    sight = Sight(observation)
    record = sight.record
    earlier = None if before is None else Sight(before)
    last = f"{ACTIONS[record['action']]} -> {last_step(sight, earlier)}" if sight.step else ""
    stations = [name for bit, name in enumerate(STATIONS) if record["stations"] >> bit & 1]
    if settings and settings.mission:
        clock = [f"Steps left: {step_limit(settings) - sight.step}."]
        stations = []  # they are for crafting
        progress = _line(
            "Kinds of task that the team has finished once or more",
            ", ".join(finished_kinds(sight)),
        )
    else:
        clock = _hour(sight)
        progress = _line("Team achievements", _achievements(sight) if achievements else "")
    lines = [
        _heading(sight, clock),
        _STATUSES[record["status"]],
        *_line("Last action", last),
        *_goods(sight),
        *_line("Your trade", ", ".join(surroundings.dealings(record))),
        *surroundings.map_lines(sight),
        *_line("Next to you", surroundings.neighbours(sight)),
        *_line("Nearest", surroundings.nearest(sight)),
        *_line("In reach", ", ".join(stations)),
        *_line("Creatures", surroundings.creatures(sight)),
        *_list("Teammates", [surroundings.teammate(sight, mate) for mate in sight.teammates]),
        *_list("Tasks", [surroundings.task(sight, entry) for entry in sight.tasks]),
        *_line("Only you see", surroundings.secret(sight)),
        *_list("Heard", heard(sight, inbox)),
        *progress,
        f"Legal actions: {listed(sight.legal_names)}",
    ]
    return "\n".join(filter(None, lines))


def heard(sight: Sight, inbox: Iterable[Message]) -> list[str]:
    """Return a line for each signal in `sight` and each message in `inbox`."""
    signalling = (mate for mate in sight.teammates if mate["signal"])
    return [
        *(f"{agent_name(mate['seat'])} signalled {mate['signal']}" for mate in signalling),
        *(f"{agent_name(sender)} said {quoted(text)}" for sender, text in inbox),
    ]


def _achievements(sight: Sight) -> str:
    """Name those earned or those left, whichever is shorter, so the line does not only grow."""
    earned = listed(sight.achievements)
    offered = [row.name for row in scope(sight.depth).achievements]
    if not set(sight.achievements) <= set(offered):
        return earned
    left = listed(name for name in offered if name not in sight.achievements)
    return min(earned, f"all down to floor {sight.depth}, except: {left}", key=len)


def _hour(sight: Sight) -> list[str]:
    if not FLOORS[sight.floor].night_danger:
        return []
    if (hour := sight.step % DAY_LENGTH) < NIGHTFALL:
        return [f"Night falls in {NIGHTFALL - hour} steps."]
    return [f"Dawn comes in {DAY_LENGTH - hour} steps."]


def _heading(sight: Sight, clock: list[str]) -> str:
    record, floor = sight.record, FLOORS[sight.floor]
    sentences = [
        f"Step {sight.step}. You are {agent_name(record['seat'])}, a {ROLES[record['role']]}, "
        f"at {sight.place} on {sight.tiles[sight.place].name}, facing {sight.facing}.",
        f"Floor {sight.floor}, the {floor.name}.",
        *clock,
    ]
    if record["dark"]:
        sentences.append("It is dark.")
    if record["kills_needed"]:
        sentences.append(f"The stairs down open after {record['kills_needed']} more kills.")
    return " ".join(sentences)


def _goods(sight: Sight) -> list[str]:
    vitals = [good for good in GOODS if good.section == "vitals"]

    def held(section: str) -> str:
        goods = (good.name for good in GOODS if good.section == section)
        return "; ".join(amount(name, sight.has(name)) for name in goods if sight.has(name))

    return [
        "Vitals: "
        + "; ".join(f"{good.name} {sight.has(good.name)}/{good.most}" for good in vitals),
        f"Pack: {held('pack') or 'empty'}",
        *_line("Gear", held("gear")),
        *_line("Traits", held("traits")),
    ]


def _line(label: str, text: str) -> list[str]:
    return [f"{label}: {text}"] if text else []


def _list(label: str, items: list[str]) -> list[str]:
    return [f"{label}:", *(f"- {item}" for item in items)] if items else []
