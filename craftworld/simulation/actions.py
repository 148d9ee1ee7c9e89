"""The action space, and checking what users pass as actions."""

from typing import Any

import numpy as np
from gymnasium import spaces

from craftworld.errors import UserError
from craftworld.rules import ACTIONS
from craftworld.settings import Settings, is_integer

_ACTIONS = len(ACTIONS)
_NUMPY, _PAIR = (np.ndarray, np.generic), (list, tuple)


def action_space(settings: Settings) -> spaces.Space[Any]:
    if settings.signals:
        return spaces.MultiDiscrete([len(ACTIONS), settings.signals])
    return spaces.Discrete(len(ACTIONS))


def split_action(value: Any, settings: Settings, who: str) -> tuple[int, int]:
    """Return the action and the signal in one seat's move. A bare integer means silence."""
    plain, signals = value.tolist() if isinstance(value, _NUMPY) else value, settings.signals
    is_pair = signals and isinstance(plain, _PAIR) and len(plain) == 2
    action, signal = plain if is_pair else (plain, 0)
    whole = type(action) is type(signal) is int or (is_integer(action) and is_integer(signal))
    if whole and 0 <= action < _ACTIONS and 0 <= signal < (signals or 1):
        return action, signal
    raise bad_action(plain, settings, who)


def bad_action(value: Any, settings: Settings, who: str) -> UserError:
    remedy = f"use a whole number from 0 to {len(ACTIONS) - 1}"
    if settings.signals:
        remedy += f", alone or paired with a signal from 0 to {settings.signals - 1}"
    return UserError(f"bad action {value!r:.60} for {who}: {remedy}")
