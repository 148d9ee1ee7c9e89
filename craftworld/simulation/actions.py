"""The action space, and checking what users pass as actions."""

from typing import Any

from gymnasium import spaces

from craftworld.errors import UserError
from craftworld.rules import ACTIONS
from craftworld.settings import Settings, is_integer

_ACTIONS = len(ACTIONS)
_PAIR = (list, tuple)


def action_space(settings: Settings) -> spaces.Space[Any]:
    """Return one seat's space: an action and a signal, or with `settings.signals` 0 the action."""
    if settings.signals:
        return spaces.MultiDiscrete([len(ACTIONS), settings.signals])
    return spaces.Discrete(len(ACTIONS))


def split_action(value: Any, settings: Settings, who: str) -> tuple[int, int]:
    """Return the action and the signal in one seat's move. A bare integer means silence.

    `value` may be an array or a tensor. `who` names the seat in an error.
    """
    plain, signals = value.tolist() if hasattr(value, "tolist") else value, settings.signals
    is_pair = signals and isinstance(plain, _PAIR) and len(plain) == 2
    action, signal = plain if is_pair else (plain, 0)
    whole = type(action) is type(signal) is int or (is_integer(action) and is_integer(signal))
    if whole and 0 <= action < _ACTIONS and 0 <= signal < (signals or 1):
        return action, signal
    remedy = f"use a whole number from 0 to {_ACTIONS - 1}"
    if signals:
        remedy += f", alone or paired with a signal from 0 to {signals - 1}"
    raise UserError(f"bad action {plain!r:.60} for {who}: {remedy}")


def split_joint_action(value: Any, settings: Settings, who: str) -> tuple[int, int]:
    """Like `split_action`, for a move given as the one number `action * signals + signal`."""
    plain = value.tolist() if hasattr(value, "tolist") else value
    count = _ACTIONS * settings.signals
    if is_integer(plain) and 0 <= plain < count:
        return divmod(plain, settings.signals)
    raise UserError(f"bad action {plain!r:.60} for {who}: use a whole number from 0 to {count - 1}")
