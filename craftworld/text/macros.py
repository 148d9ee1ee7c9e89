"""Actions that last many steps. They use only what the agent itself has seen."""

import re
from collections import deque

from craftworld.rules import ACTION
from craftworld.rules.actions import FIRST_FAILURE, Outcome
from craftworld.rules.constants import FACINGS, SIDE, STEPS
from craftworld.rules.creatures import Temper
from craftworld.rules.observation import Status
from craftworld.text.parser import action_named
from craftworld.text.sight import Place, Sight
from craftworld.turn import Message

LONGEST = 60
_GO_TO = re.compile(r"go[\s_\\-]*to[\s(:x=]*([0-9]{1,2})[\s,y=]+([0-9]{1,2})[\s)]*")
_REPEAT = re.compile(r"repeat[\s_]+([a-z_ \\]{1,40})([0-9]{1,3})?")
# What an agent can choose to be interrupted by, and the ones that it is by default
_EVENTS = ("talk", "name", "hurt", "enemy", "goods")
_DEFAULT_EVENTS = frozenset({"hurt", "enemy", "goods"})
_SYNONYMS = {"message": "talk", "named": "name", "damage": "hurt", "enemies": "enemy"}


def guide(wordless: bool = False) -> str:
    """Return the part of the rule book that explains macros, to a `wordless` team or any other."""
    talk = "message or signal) or `until name` (a message with your name in it)"
    talk, example = ("signal)", "talk") if wordless else (talk, "name")
    return (
        f"## Macros\nTwo more actions run for up to {LONGEST} steps without asking you:\n"
        "- go_to X Y walks to (X,Y) by the map that you have seen, or up to it and faces it if it "
        "is solid.\n- repeat ACTION N does ACTION N times, or until it cannot work. N is optional."
        "\nBoth stop early if you are hurt, meet a new enemy, get goods or see a secret. Talk does "
        "not stop them: you read what you missed afterwards. To stop for it, add `until talk` (any "
        f"{talk}. To go on, add `despite` with any of hurt, enemy, goods. "
        f"Example: go_to 20 14 until {example} despite enemy"
    )


def action_or_macro(text: str) -> str | None:
    """Return the one spelling of the action or macro in `text`, or None if it is neither."""
    typed, clauses = text.strip("*` \n.").lower(), ""
    if clause := re.search(r"\b(until|despite)\b", typed):
        events = _chosen_events(typed[clause.start() :])
        if events is None:
            return None
        typed, clauses = typed[: clause.start()].rstrip(", `"), _spelled(events)
    if (go_to := _GO_TO.fullmatch(typed)) and max(map(int, go_to.groups())) < SIDE:
        return f"go_to {int(go_to[1])} {int(go_to[2])}{clauses}"
    if (repeat := _REPEAT.fullmatch(typed)) and (action := action_named(repeat[1])):
        times = min(int(repeat[2] or LONGEST), LONGEST)
        return f"repeat {action} {times}{clauses}" if times else None
    return action_named(text)


def _chosen_events(clauses: str) -> frozenset[str] | None:
    """Return what interrupts a macro that ends in `clauses`, or None if they cannot be read."""
    events, adding = set(_DEFAULT_EVENTS), True
    for word in re.findall(r"[^\s,`]+", clauses):
        event = _SYNONYMS.get(word, word)
        if word in ("until", "despite"):
            adding = word == "until"
        elif event in _EVENTS:
            (events.add if adding else events.discard)(event)
        elif word not in ("and", "or"):
            return None
    return frozenset(events)


def _spelled(events: frozenset[str]) -> str:
    clauses = {"until": events - _DEFAULT_EVENTS, "despite": _DEFAULT_EVENTS - events}
    return "".join(f" {word} {' '.join(sorted(it))}" for word, it in clauses.items() if it)


class MacroRunner:
    """Carries out one macro at a time. Call `see` on every step."""

    def __init__(self) -> None:
        self._solid: dict[tuple[int, Place], bool] = {}
        self._enemies = 0
        self.macro = ""

    def see(self, sight: Sight, inbox: tuple[Message, ...]) -> None:
        """Take in the `sight` and `inbox` of a new step."""
        self._sight = sight
        for place, tile in sight.tiles.items():
            if tile.name != "dark":
                self._solid[sight.floor, place] = not tile.walkable
        before, record = self._enemies, sight.record
        self._enemies = sum(who.temper > Temper.PASSIVE for who in sight.occupants.values())
        name = re.compile(rf"agent[ _]?{record['seat']}\b", re.IGNORECASE)
        talk = inbox or any(mate["signal"] for mate in sight.teammates)
        # Each has the event by which an agent can choose it, or None if it always interrupts.
        alarms = [
            ("hurt", "you were hurt", record["hurt"]),
            (None, "you are not up", record["status"] != Status.UP),
            ("name", "a teammate named you", any(name.search(it.text) for it in inbox)),
            ("talk", "you heard a teammate", talk),
            ("goods", "you got goods", record["received"]),
            (None, "you see a secret", record["secret"]),
            ("enemy", "an enemy came into view", self._enemies > before),
            (None, "a step failed", FIRST_FAILURE <= record["outcome"] != Outcome.FUMBLED),
            (None, "you changed floors", record["outcome"] == Outcome.CLIMBED),
        ]
        self._alarms = [(event, why) for event, why, raised in alarms if raised]

    def start(self, macro: str, until_talk: bool = False) -> None:
        """Begin `macro`, as `action_or_macro` spells it. `until_talk` adds that clause."""
        self.macro, self._steps = macro, 0
        chosen = _chosen_events(" ".join(macro.split()[3:])) or frozenset()
        self._events = chosen | {"talk"} if until_talk else chosen

    def next_action(self) -> str:
        """Return the macro's next action, or raise Ended."""
        kind, first, second = self.macro.split()[:3]
        try:
            for event, why in self._alarms if self._steps else ():
                if event is None or event in self._events:
                    raise Ended(why)
            if kind == "repeat":
                action = self._repeat(first, int(second))
            else:
                action = self._walk(Place(int(first), int(second)))
        except Ended as end:
            macro, self.macro = self.macro, ""
            raise Ended(f"{macro} ended after {self._steps} steps: {end}") from None
        self._steps += 1
        return action

    def _repeat(self, action: str, times: int) -> str:
        if self._steps == times:
            raise Ended("done")
        if self._steps and self._sight.record["outcome"] == Outcome.TURNED:
            raise Ended("the way is blocked")
        if self._steps and not self._sight.legal[ACTION[action]]:
            raise Ended("it is no longer legal")
        return action

    def _walk(self, goal: Place) -> str:
        sight = self._sight
        if goal == sight.place or (goal == sight.ahead and self._blocked(goal)):
            raise Ended("arrived")
        if goal in sight.neighbours.values() and sight.tiles[goal].name == "causeway":
            raise Ended("arrived")  # turning to it would be a step onto it
        if self._steps == LONGEST:
            raise Ended("it reached its limit")
        frontier = deque([sight.place])
        first_moves = {sight.place: ""}
        while frontier:
            place = frontier.popleft()
            for facing, (south, east) in zip(FACINGS, STEPS, strict=True):
                beyond = Place(place.x + east, place.y + south)
                if beyond == goal:
                    return first_moves[place] or facing
                inside = min(beyond) >= 0 and max(beyond) < SIDE
                if inside and beyond not in first_moves and not self._blocked(beyond):
                    first_moves[beyond] = first_moves[place] or facing
                    frontier.append(beyond)
        raise Ended("you know of no way there")

    def _blocked(self, place: Place) -> bool:
        """An unseen cell counts as open until it is seen."""
        return place in self._sight.occupants or self._solid.get((self._sight.floor, place), False)


class Ended(Exception):
    """A macro is over. Its text says why."""
