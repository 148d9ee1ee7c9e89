"""What an agent carries from one call to the next."""

from collections import deque
from dataclasses import dataclass

from craftworld.text.observation import describe, heard, last_step
from craftworld.text.parser import Parsed
from craftworld.text.quoting import quoted
from craftworld.text.sight import Sight
from craftworld.turn import Message

TALK_PER_STEP = 175  # characters of past talk that each step of history makes room for
MAX_UNREAD = 16  # lines kept of what arrives during steps with no call


@dataclass
class _Entry:
    moment: str
    heard: list[str]
    action: str
    said: list[str]
    result: str = ""


class AgentMemory:
    """Call `see` on every step, and `record` on those where the model chose."""

    def __init__(self, history: int) -> None:
        self._history: deque[_Entry] = deque(maxlen=history)
        self._talk_room = history * TALK_PER_STEP
        self._unread: deque[str] = deque(maxlen=MAX_UNREAD)
        self._heard: list[str] = []
        self._corrections: list[str] = []
        self._notes = ""

    def see(self, sight: Sight, inbox: tuple[Message, ...]) -> None:
        self._unread += (f"step {sight.step - 1}: {line}" for line in self._heard)
        self._sight, self._inbox = sight, inbox
        self._heard = heard(self._sight, inbox)
        if self._history and not self._history[-1].result:
            self._history[-1].result = last_step(self._sight)

    def record(self, parsed: Parsed) -> None:
        turn = parsed.turn
        said = [f"you said {quoted(turn.message)}"] if turn.message else []
        said += [f"you signalled {turn.signal}"] if turn.signal else []
        action = "wait (unreadable reply)" if parsed.error else turn.action
        moment = f"Step {self._sight.step} at {self._sight.place}:"
        self._history.append(_Entry(moment, [*self._unread, *self._heard], str(action), said))
        self._unread.clear()
        self._heard = []
        self._notes = turn.notes or self._notes
        errors = [f"{parsed.error}, so you waited"] if parsed.error else []
        self._corrections = [*errors, *parsed.remarks]

    def end_macro(self, why: str) -> None:
        if self._history:
            self._history[-1].result = why
        self._corrections.append(why)

    def recall(self) -> str:
        """Return the part of the prompt that changes."""
        sections = {
            "Your recent steps": self._recent_steps(),
            "Heard since your last reply": "\n".join(self._unread),
            "Your notes": self._notes and quoted(self._notes),
            "Now": describe(self._sight.observation, self._inbox),
            "About your last reply": "\n".join(f"- {line}" for line in self._corrections),
        }
        return "\n\n".join(f"## {title}\n{text}" for title, text in sections.items() if text)

    def _recent_steps(self) -> str:
        """The newest talk stays, so that a wordy team cannot double the price of a call."""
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
