"""What an agent carries from one call to the next."""

from collections import deque
from dataclasses import dataclass

from craftworld.settings import Settings
from craftworld.text.last_step import incidents, last_step
from craftworld.text.news import sightings, team_news
from craftworld.text.observation import describe, heard
from craftworld.text.parser import Parsed
from craftworld.text.quoting import quoted
from craftworld.text.sight import Sight
from craftworld.turn import Message

TALK_PER_STEP = 175  # characters of past talk that each step of history makes room for
SUITE_TALK_PER_STEP = 100  # in a drill or a mission, whose suites promise a price
MAX_MISSED = 6000  # characters kept of what happens during steps with no call


@dataclass
class _Entry:
    moment: str
    heard: list[str]
    action: str
    said: list[str]
    result: str = ""


class AgentMemory:
    """Call `see` on every step, and `record` on those where the model chose.

    Args:
        history: how many of its latest choices the agent is shown.
        achievements: whether the observation must list the team's, as no rule book does.
        talk_per_step: the characters of past talk that it keeps for each of those choices.
        settings: the episode's, as `describe` takes them.
    """

    def __init__(
        self,
        history: int,
        achievements: bool = False,
        talk_per_step: int = TALK_PER_STEP,
        settings: Settings | None = None,
    ) -> None:
        self._history: deque[_Entry] = deque(maxlen=history)
        self._achievements = achievements
        self._settings = settings
        self._in_mission = bool(settings and settings.mission)
        self._known: set[str] = set()  # the tasks that it has seen, in a mission
        self._talk_room = history * talk_per_step
        self._sights: deque[Sight] = deque(maxlen=2)
        self._heard: list[str] = []  # on this step
        self._unshown: list[str] = []  # what no prompt has held of this step
        self._missed: deque[str] = deque()  # the same, of earlier steps
        self._forgotten = 0
        self._corrections: list[str] = []
        self._notes = ""

    def see(self, sight: Sight, inbox: tuple[Message, ...]) -> None:
        """Take in the `sight` and `inbox` of a new step."""
        self._miss([f"step {sight.step - 1}: {line}" for line in self._unshown])
        before = self._sights[-1] if self._sights else None
        self._sights.append(sight)
        self._inbox, self._heard = inbox, heard(sight, inbox)
        news, events = [], []
        if before:
            news, events = team_news(sight, before, self._in_mission), incidents(sight, before)
        if self._in_mission:  # or else a macro would walk past a task, and nobody would know
            events += [f"you saw {it}" for it in sightings(sight) if it not in self._known]
            self._known.update(sightings(sight))
        self._unshown = [*self._heard, *events, *news]
        if self._history and not self._history[-1].result:
            self._history[-1].result = "; ".join([last_step(sight, before), *news])

    def record(self, parsed: Parsed) -> None:
        """Remember the `parsed` reply as this step's choice."""
        turn, sight = parsed.turn, self._sights[-1]
        said = [f"you said {quoted(turn.message)}"] if turn.message else []
        said += [f"you signalled {turn.signal}"] if turn.signal else []
        action = "wait (unreadable reply)" if parsed.error else turn.action
        moment = f"Step {sight.step} at {sight.place}:"
        self._history.append(_Entry(moment, [*self._missed, *self._heard], str(action), said))
        self._missed.clear()
        self._unshown, self._forgotten = [], 0
        self._notes = turn.notes or self._notes
        errors = [f"{parsed.error}, so you waited"] if parsed.error else []
        self._corrections = [*errors, *parsed.remarks]

    def end_macro(self, why: str) -> None:
        """Remember `why` the macro that the agent last chose has ended."""
        if self._history:
            self._history[-1].result = why
        self._corrections.append(why)

    def recall(self) -> str:
        """Return the user message: the part of the prompt that changes on every step."""
        now = describe(
            self._sights[-1].observation,
            self._inbox,
            before=self._sights[0].observation if len(self._sights) > 1 else None,
            achievements=self._achievements,
            settings=self._settings,
        )
        left_out = [f"({self._forgotten} older lines are left out.)"] if self._forgotten else []
        sections = {
            "Your recent steps": self._recent_steps(),
            "What you missed since your last reply": "\n".join([*left_out, *self._missed]),
            "Your notes": self._notes and quoted(self._notes),
            "Now": now,
            "About your last reply": "\n".join(f"- {line}" for line in self._corrections),
        }
        return "\n\n".join(f"## {title}\n{text}" for title, text in sections.items() if text)

    def _miss(self, lines: list[str]) -> None:
        self._missed += lines
        while sum(map(len, self._missed)) > MAX_MISSED:
            self._missed.popleft()
            self._forgotten += 1

    def _recent_steps(self) -> str:
        """Only the newest talk stays, so that a wordy team cannot double the price of a call."""
        steps, room = [], self._talk_room

        def fitting(talk: list[str]) -> list[str]:
            nonlocal room
            return [line for line in talk[::-1] if (room := room - len(line)) >= 0][::-1]

        for entry in reversed(self._history):
            said, heard = fitting(entry.said), fitting(entry.heard)
            lines = "\n  ".join([*heard, f"{entry.action} -> {entry.result}", *said])
            steps.append(f"{entry.moment} {lines}")
        if room < 0:
            steps.append("(Older talk is left out.)")
        return "\n".join(reversed(steps))
