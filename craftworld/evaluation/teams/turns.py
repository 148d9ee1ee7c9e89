"""From what an agent returned to what the game is given."""

from typing import Any

from craftworld.errors import UserError, short, suggestion
from craftworld.evaluation.teams.guards import plain_number
from craftworld.replay.record import MAX_THOUGHT, Text
from craftworld.rules import ACTIONS
from craftworld.settings import MAX_MESSAGE, is_integer
from craftworld.turn import Turn

_ACTION_IDS = {name: index for index, name in enumerate(ACTIONS)}


def checked_turn(turn: Any, signals: int) -> tuple[int, int, Text | None]:
    """Return the action's id, the signal and any text. An action alone counts as a Turn.

    `turn` is what an agent returned, and `signals` is the size of the channel.
    """
    action, signal, message, notes, reasoning = turn if isinstance(turn, Turn) else Turn(turn)
    if type(action) is not int or not 0 <= action < len(ACTIONS):
        action = _action_id(action)
    if type(signal) is not int or not 0 <= signal < (signals or 1):
        signal = _signal(signal, signals)
    if not (isinstance(message, str) and isinstance(notes, str) and isinstance(reasoning, str)):
        raise UserError("a turn's message, notes and reasoning must be strings")
    if not (message or notes or reasoning):
        return action, signal, None
    text = Text(_cut(message, MAX_MESSAGE), _cut(notes, MAX_THOUGHT), _cut(reasoning, MAX_THOUGHT))
    return action, signal, text


def _action_id(action: Any) -> int:
    if isinstance(action, str):
        if action not in _ACTION_IDS:
            raise UserError(f"unknown action {short(action)}: {suggestion(action, ACTIONS)}")
        return _ACTION_IDS[action]
    action = plain_number(action)
    if not _within(action, len(ACTIONS)):
        raise UserError(
            f"bad action {short(action)}: return a Turn whose action is a name "
            f"from craftworld.ACTIONS or an id from 0 to {len(ACTIONS) - 1}"
        )
    return int(action)


def _signal(signal: Any, signals: int) -> int:
    signal = plain_number(signal)
    if not _within(signal, signals or 1):
        remedy = f"a whole number from 0 to {signals - 1}" if signals > 1 else "0 (silence)"
        raise UserError(f"bad signal {short(signal)}: with signals={signals}, use {remedy}")
    return int(signal)


def _within(value: Any, count: int) -> bool:
    return is_integer(value) and 0 <= int(value) < count


def _cut(text: str, limit: int) -> str:
    """Shorten `text`, and replace the lone surrogates that no file could hold."""
    return text[:limit].encode(errors="replace").decode()
