"""Text between teammates. It reaches the seats that the engine let a signal reach."""

from collections.abc import Sequence

from craftworld.engine.mechanics.channel import RING
from craftworld.engine.state import World
from craftworld.settings import MAX_MESSAGE, Settings
from craftworld.turn import Message

FILLER = "(garbled)"  # the same for every message, as even a length could carry a secret

Inboxes = tuple[tuple[Message, ...], ...]


class MessageQueue:
    """Holds messages from the step in which they are sent until they arrive."""

    def __init__(self, settings: Settings) -> None:
        channel = settings.channel
        self._delay = channel.amount if channel.mode == "delay" else 0
        self._scrambled = channel.mode == "scrambled"
        self._drowned = channel.mode == "noise"
        self._due: dict[int, Inboxes] = {}
        self.nothing: Inboxes = ((),) * settings.num_agents

    def send(self, world: World, step: int, texts: Sequence[str]) -> None:
        """Queue each seat's text, once the world has played the step."""
        if self._drowned:  # that any text came at all would tell when it was sent
            return
        reach = world.channel.sent[step % RING].reach.tolist()
        sent = [
            Message(seat, FILLER if self._scrambled else text[:MAX_MESSAGE])
            for seat, text in enumerate(texts)
            if text
        ]
        self._due[step + self._delay] = tuple(
            tuple(note for note in sent if note.sender != seat and reach[note.sender] >> seat & 1)
            for seat in range(len(texts))
        )

    def collect(self, step: int) -> Inboxes:
        """Return, and forget, what arrives for each seat at `step`."""
        return self._due.pop(step, self.nothing)
