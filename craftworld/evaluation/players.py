"""What a kind of team provides, and what the runner gives it in return."""

import inspect
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
from platformdirs import user_cache_path

from craftworld.errors import UserError, short
from craftworld.replay.record import Track
from craftworld.settings import MAX_LABEL, Settings
from craftworld.turn import Message, Turn

T = TypeVar("T")
_OUR_PACKAGES = ("craftworld", "craftworld_baselines")


class Paused(Exception):
    """Raised by an agent to stop a run that can go on later. Its text is one line."""

    def __init__(self, cause: str, partial: Any = None) -> None:
        """`partial` is the run's `Partial` score, where the runner has one to give."""
        super().__init__(cause)
        self.partial = partial


class Unplayed(Exception):
    """Raised in a rehearsal by an agent that cannot give its turn again for free.

    A rehearsal shows a stored episode to the agents whose calls are journalled, so that they can
    tell which calls it used. `is_void` says that it used one which must not count.
    """

    def __init__(self, is_void: bool) -> None:
        self.is_void = is_void


class Agent(Protocol):
    """Plays one seat for one episode. It may also have `statistics() -> {name: number}`."""

    def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Turn | Awaitable[Turn]:
        """Return the seat's turn, given its byte observation and the messages that reached it."""


AgentFactory = Callable[[int, Settings, np.random.Generator], Agent]


@dataclass(frozen=True)
class Seat:
    """All that a player is told about a seat. The world's seed is not part of it."""

    index: int
    settings: Settings
    rng: np.random.Generator
    episode: str = ""  # an opaque key, the same whenever this episode is replayed or extended
    briefings: Mapping[int, str] = field(default_factory=dict)  # teammates' notes, by seat
    folder: Path | None = None  # the result folder that keeps this episode, if one does
    rehearsal: bool = False  # the episode is over, and is only shown again: see `Unplayed`


class Context:
    """What the players of one command share: its folder, its options and their resources."""

    def __init__(
        self,
        out: Path | None = None,
        options: Mapping[str, Any] | None = None,
        *,
        resume: bool = False,
        label: str | None = None,
        is_command: bool = False,
    ):
        """`out` is the result folder, and `options` are for the kinds of team.

        `resume` is the user's word that the team is the one which began `out`. `label` is their
        name for the team, in tables and plots. `is_command` says that no program of the user's has
        run in this process, so a worker that loads the team by name gets the same team.
        """
        self.is_command = is_command
        self.out = out and Path(out).absolute()  # as an agent may change the working directory
        self.is_spare = False  # the user named no folder, and `folder` made one up
        self.resume, self.label = resume, None if label is None else checked_label(label)
        self.names: list[str] = []  # of all the command's named players, as typed
        self.token = uuid.uuid4().hex  # tells one command from the next in worker processes
        self.warned: set[str] = set()  # the warnings that have been given
        self.options = dict(options or {})
        self.stopping = False  # set when one job has failed, so that the others stop
        self._resources: dict[str, Any] = {}

    def folder(self) -> Path:
        """Return `out`. A player that pays for its turns calls this, so that a run has one."""
        if self.out is None:
            name = f"{time.strftime('%Y%m%d-%H%M%S')}-{self.token[:6]}"
            self.out, self.is_spare = user_cache_path("craftworld") / "runs" / name, True
        return self.out

    def wants_rehearsal(self) -> bool:
        """Return whether a resource must see the stored episodes before any more are played."""
        return any(getattr(it, "wants_rehearsal", bool)() for it in self._resources.values())

    def journalled_episodes(self) -> set[str]:
        """Return the keys of the episodes for which a resource holds calls of an earlier start."""
        return {key for it in self._resources.values() for key in getattr(it, "episodes", ())}

    def shared(self, key: str, make: Callable[[], T]) -> T:
        """Return the run's one resource named `key`, such as a client. `make` makes it, once."""
        if key not in self._resources:
            self._resources[key] = make()
        return self._resources[key]

    def usage(self) -> dict[str, Any]:
        """Return what differs between equal runs, from each resource that has `usage()`."""
        return {key: it.usage() for key, it in self._resources.items() if hasattr(it, "usage")}

    async def aclose(self) -> None:
        """Let resources release what they hold on the running event loop."""
        for resource in self._resources.values():
            if hasattr(resource, "aclose"):
                await resource.aclose()


class Player:
    """One name in a TEAM. It makes a fresh agent for each of its seats in each episode.

    One that can play many worlds at once also has a method `batch_policy()`, which returns a
    `BatchPolicy`. If that method takes an argument, it is given the game's settings.
    """

    track: Track = "custom"
    concurrent = False  # its agents wait on I/O, so episodes share a process and an event loop
    # Its episodes are played one after another, in this process. As each ends, its agents get a
    # call of `finish(observation, inbox, success, finished)`, if they have that method.
    sequential = False
    journalled = False  # its calls are kept, so playing an unfinished episode again is free
    # Its name and details decide how it plays. Any other player may have changed in ways that
    # nothing shows, such as new weights, so its stored episodes are kept only on the user's word.
    pinned = False
    options: frozenset[str] = frozenset()  # the keys of `Context.options` that it reads
    briefing = ""  # what its LLM and human partners are told, such as its signal code
    ablations: tuple[str, ...] = ()  # the parts that `ablate --conditions no-PART` can leave out

    def __init__(self, name: str):
        self.name = name

    def agent(self, seat: Seat) -> Agent:
        """Return a fresh agent that plays `seat` for one episode."""
        raise NotImplementedError

    def expect(self, seat: int) -> None:
        """Learn, before a command's first episode, that it will play `seat` in some of them."""

    def details(self) -> dict[str, Any]:
        """Return, as JSON values, all besides the name that decides how it plays."""
        return {}

    def briefing_in(self, settings: Settings) -> str:
        """Return what its partners are told in a game with these `settings`."""
        return self.briefing

    def without(self, part: str) -> "Player":
        """Return this player with one of its `ablations` left out."""
        raise NotImplementedError

    def preview(self, seats: list[Seat], episodes: int, observation: np.ndarray) -> dict[str, Any]:
        """Return what `--dry-run` shows for these seats: the first one's "prompt", and costs."""
        return {}


class FactoryPlayer(Player):
    """A player whose agents come from `factory(seat, settings, rng)`."""

    def __init__(
        self,
        name: str,
        factory: AgentFactory,
        *,
        track: Track = "custom",
        briefing: str = "",
        details: Mapping[str, Any] | None = None,
    ):
        super().__init__(name)
        self.factory = factory
        self.track = track
        self.briefing = briefing
        self.concurrent = inspect.iscoroutinefunction(getattr(factory, "act", None))
        self._details = dict(details or {})
        self.pinned = getattr(factory, "__module__", "").partition(".")[0] in _OUR_PACKAGES

    def agent(self, seat: Seat) -> Agent:
        """Return the agent that the factory makes for `seat`."""
        agent = self.factory(seat.index, seat.settings, seat.rng)
        if not callable(getattr(agent, "act", None)):
            raise UserError(f"{self.name} made an agent with no method act(observation, inbox)")
        return agent

    def details(self) -> dict[str, Any]:
        """Return the details that it was given."""
        return self._details


class ExternalPlayer(Player):
    """A seat whose turns are handed to `Episode.decide`, as a person's are."""

    def agent(self, seat: Seat) -> Agent:
        """Return itself, as it keeps nothing for a seat."""
        return self

    def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Turn:
        """Refuse, as the caller should have given this seat's turn."""
        raise UserError(f"the seat of {self.name} was given no turn")


def checked_label(label: str) -> str:
    """Return a team's `label` on one line, or refuse it."""
    text = " ".join(str(label).split())
    if not 0 < len(text) <= MAX_LABEL or not text.isprintable():
        raise UserError(f"bad --label {short(label)}: use 1 to {MAX_LABEL} printable characters")
    return text
