"""The players of the text studies: models, keyless scripts, and a user's own function."""

import inspect
import random
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import entry_points
from typing import Any

from craftworld.errors import UserError, short
from craftworld.evaluation.players import Context, Player
from craftworld.evaluation.teams.own_agent import import_object, looks_importable, source_hash
from craftworld.evaluation.teams.team import Team
from craftworld.text.chat import Chat, ChatMessage, Reply

Script = Callable[[Sequence[ChatMessage], random.Random], str]


class ScriptedSpeaker(Player):
    """The player `name`, whose `script` needs only the conversation so far.

    It can therefore take over another player's turns.
    """

    track = "scripted"
    pinned = True

    def __init__(self, name: str, script: Script) -> None:
        super().__init__(name)
        self._script = script

    async def ask(self, conversation: str, messages: Sequence[ChatMessage], _: Any = None) -> Reply:
        """Return the script's answer to `messages`, seeded by the `conversation` label."""
        return Reply(self._script(messages, random.Random(f"{conversation} {len(messages)}")))


class OwnSpeaker(Player):
    """A user's `reply(messages) -> str`, which may be async. `name` is its FILE.py:FUNCTION."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._reply = import_object(name)
        try:
            inspect.signature(self._reply).bind("messages")
        except (TypeError, ValueError):
            raise UserError(f"in this study {name} must be a function of `messages`") from None
        self._source = source_hash(self._reply)

    async def ask(self, conversation: str, messages: Sequence[ChatMessage], _: Any = None) -> Reply:
        """Return the function's answer to a copy of `messages`. It is told no `conversation`."""
        answer = self._reply([dict(message) for message in messages])
        answer = await answer if inspect.isawaitable(answer) else answer
        if not isinstance(answer, str):
            raise UserError(f"{self.name} replied {short(answer)}: return a string")
        return Reply(answer)

    def details(self) -> dict[str, Any]:
        """Return a hash of the function's source, so that a resumed run notices an edit."""
        return self._source


def speakers(
    names: Mapping[str, str | Player], scripts: Mapping[str, Script], context: Context
) -> dict[str, Player]:
    """Return the player for each role, and refuse any that cannot play in text.

    Args:
        names: each role's player, or its name as typed.
        scripts: this study's `scripted` and `random`.
        context: the run's folder and the players' options.
    """
    kinds = entry_points(group="craftworld.teams").names

    def member(name: str | Player) -> str | Player:
        if isinstance(name, Player):
            return name
        if name in scripts:
            return ScriptedSpeaker(name, scripts[name])
        return (
            OwnSpeaker(name)
            if name.partition(":")[0] not in kinds and looks_importable(name)
            else name
        )

    team = Team([member(name) for name in names.values()], context)
    for player in team.players:
        if not isinstance(player, Chat):
            raise UserError(
                f"{player.name} cannot write, and this study is played in text: "
                f"use {', '.join(scripts)}, llm:MODEL or FILE.py:FUNCTION"
            )
    return dict(zip(names, team.players, strict=True))
