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
GUIDE = f"""\
Two more actions run for up to {LONGEST} steps without asking you:
- go_to X Y walks to (X,Y) by the map that you have seen, or up to it and faces it if it is solid.
- repeat ACTION N does ACTION N times, or until it cannot work. N is optional.
Both stop early if you are hurt, hear a teammate, get goods, see a secret or meet a new enemy."""

_GO_TO = re.compile(r"go[\s_\\-]*to[\s(:x=]*([0-9]{1,2})[\s,y=]+([0-9]{1,2})[\s)]*")
_REPEAT = re.compile(r"repeat[\s_]+([a-z_ \\]{1,40})([0-9]{1,3})?")


def action_or_macro(text: str) -> str | None:
    """Return the one spelling of an action or a macro."""
    typed = text.strip("*` \n.").lower()
    if (go_to := _GO_TO.fullmatch(typed)) and max(map(int, go_to.groups())) < SIDE:
        return f"go_to {int(go_to[1])} {int(go_to[2])}"
    if (repeat := _REPEAT.fullmatch(typed)) and (action := action_named(repeat[1])):
        times = min(int(repeat[2] or LONGEST), LONGEST)
        return f"repeat {action} {times}" if times else None
    return action_named(text)


class MacroRunner:
    """Carries out one macro at a time. Call `see` on every step."""

    def __init__(self) -> None:
        self._solid: dict[tuple[int, Place], bool] = {}
        self._enemies = 0
        self.macro = ""

    def see(self, sight: Sight, inbox: tuple[Message, ...]) -> None:
        self._sight = sight
        for place, tile in sight.tiles.items():
            if tile.name != "dark":
                self._solid[sight.floor, place] = not tile.walkable
        before = self._enemies
        self._enemies = sum(who.temper > Temper.PASSIVE for who in sight.occupants.values())
        alarms = {
            "you were hurt": sight.record["hurt"],
            "you are not up": sight.record["status"] != Status.UP,
            "you heard a teammate": inbox or any(mate["signal"] for mate in sight.teammates),
            "you got goods": sight.record["received"],
            "you see a secret": sight.record["secret"],
            "an enemy came into view": self._enemies > before,
            "a step failed": FIRST_FAILURE <= sight.record["outcome"] != Outcome.FUMBLED,
            "you changed floors": sight.record["outcome"] == Outcome.CLIMBED,
        }
        self._alarm = next((why for why, raised in alarms.items() if raised), "")

    def start(self, macro: str) -> None:
        self.macro, self._steps = macro, 0

    def next_action(self) -> str:
        """Return the macro's next action, or raise Ended."""
        kind, first, second = self.macro.split()
        try:
            if self._steps and self._alarm:
                raise Ended(self._alarm)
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
