"""What the server remembers of one seat, so that a client needs to remember nothing."""

import asyncio
import contextlib
from typing import Any, NamedTuple

from craftworld.errors import UserError, suggestion
from craftworld.rules import ACTIONS
from craftworld.text.parser import action_named
from craftworld.text.wording import agent_name
from craftworld.turn import Turn


class Request(NamedTuple):
    """The game's call for one turn. It holds nothing that the seat may not know."""

    step: int
    observation: str
    legal_actions: list[str]
    rules: str
    signals: int
    has_messages: bool


class Ending(NamedTuple):
    """How an episode ended, as one seat saw it."""

    success: bool | None  # None outside drills
    observation: str
    finished: list[str] | None  # the names of a mission's finished tasks
    mission_score: float | None


class RemoteSeat:
    """The seat numbered `index`. Use it only on the server's event loop.

    Turns are numbered through the whole run, so a late or repeated act cannot land on another.
    """

    def __init__(self, index: int) -> None:
        self.name = agent_name(index)
        self.episode = 0  # the latest that it has played in
        self.sits_out = False  # the episode under way is played without it
        self.told_of_end = asyncio.Event()
        self._request: Request | None = None
        self._answer: asyncio.Future[Turn] | None = None
        self._has_news = asyncio.Event()  # set while a turn is open, and once the run is over
        self._turn = 0
        self._accepted: tuple[int, Turn] | None = None
        self._ending: dict[str, Any] | None = None
        self._notes = self._rules_read = ""
        self._over = False

    @property
    def between_episodes(self) -> bool:
        """Whether the latest episode that this seat played has come to its end."""
        return self._ending is not None and self._ending["episode"] == self.episode

    async def ask(self, episode: int, request: Request) -> Turn:
        """Open a turn of this `episode` for `request`, and wait for the client to play it."""
        if episode != self.episode:
            self.episode, self._notes = episode, ""
        else:
            self._ending = None
        self._request, self._turn = request, self._turn + 1
        self._answer = asyncio.get_running_loop().create_future()
        self._answer.add_done_callback(lambda _: self._update_news())
        self._update_news()
        return await self._answer

    def end_episode(self, ending: Ending) -> None:
        """Keep `ending`, to be shown until the next episode's first step has been played."""
        self._ending = {"episode": self.episode, **ending._asdict()}

    def end_run(self) -> None:
        """Answer all who wait, and all who come later, that no turn will follow."""
        self._over = True
        self._update_news()

    async def read_rules(self, wait: float) -> str:
        """Return the latest turn's rules, and note it. Wait up to `wait` seconds for a first."""
        if self._request is None:
            await self._await_news(wait)
        if self._request is None:
            raise UserError("this seat has had no turn yet: call observe until it has one")
        self._rules_read = self._request.rules
        return self._rules_read

    async def observe(self, wait: float) -> dict[str, Any]:
        """Return the seat's state, after waiting up to `wait` seconds for a turn to open."""
        await self._await_news(wait)
        status = "sitting_out" if self.sits_out else "waiting"
        state: dict[str, Any] = {"seat": self.name, "status": status}
        if self._over:
            state["status"] = "over"
            self.told_of_end.set()
        elif self._request and self._is_open():
            state |= {
                "status": "your_turn",
                "turn": self._turn,
                "episode": self.episode,
                "step": self._request.step,
                "new_rules": self._request.rules != self._rules_read,
                "observation": self._request.observation,
                "legal_actions": self._request.legal_actions,
                "notes": self._notes,
            }
        return state | ({"last_episode": self._ending} if self._ending else {})

    def act(self, number: int, turn: Turn) -> bool:
        """Play `turn` as the turn of this `number`. Return False if it had been played already."""
        action = action_named(str(turn.action))
        if action is None:
            typed = str(turn.action)[:60]
            raise UserError(f"{typed!r} is not an action: {suggestion(typed, ACTIONS)}")
        turn = turn._replace(action=action)
        if self._accepted and number <= self._accepted[0]:
            if (number, turn[:3]) == (self._accepted[0], self._accepted[1][:3]):
                return False
            raise UserError(f"turn {number} has been played, and cannot be changed: call observe")
        if not (self._request and self._answer and self._is_open() and number == self._turn):
            raise UserError(f"turn {number} is not open: call observe for the number of yours")
        if turn.signal >= (symbols := max(self._request.signals, 1)):
            raise UserError(f"bad signal {turn.signal}: use 0 (silence) to {symbols - 1}")
        if turn.message and not self._request.has_messages:
            raise UserError("this episode is played with signals alone: leave `message` out")
        self._accepted, self._notes = (number, turn), turn.notes or self._notes
        self._answer.set_result(turn)
        self._update_news()
        return True

    async def _await_news(self, wait: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(wait):
                await self._has_news.wait()

    def _is_open(self) -> bool:
        return self._answer is not None and not self._answer.done() and not self._over

    def _update_news(self) -> None:
        if self._over or self._is_open():
            self._has_news.set()
        else:
            self._has_news.clear()
