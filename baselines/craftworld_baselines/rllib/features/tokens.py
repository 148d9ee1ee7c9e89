"""Turns byte observations into tokens: the ids of the few facts that hold in each.

A seat's tokens come from its own observations alone, so a policy sees no more than any player.
"""

from typing import Any

import numpy as np

from craftworld.rules import ACTIONS
from craftworld.rules.observation import OBSERVATION, OBSERVATION_SIZE, Status, as_records
from craftworld_baselines.rllib.features.basic import FULL_TOKENS, NEAR_TOKENS, write_basic_tokens
from craftworld_baselines.rllib.features.goals import (
    GOAL_BLOCKS,
    GOALS_SIZE,
    MOST_GOAL_TOKENS,
    add_goal_tokens,
    with_own_crew,
)
from craftworld_baselines.rllib.features.notes import (
    MOST_NOTE_TOKENS,
    NOTE_BLOCKS,
    NOTES_SIZE,
    write_note_tokens,
)
from craftworld_baselines.rllib.features.rich import RICH_BLOCKS, add_rich_tokens
from craftworld_baselines.rllib.features.vocabulary import known
from craftworld_baselines.rllib.jit import kernel, scratch

PADDING = 0  # ends a row of tokens
SLOTS = {"near": 128, "full": 256}  # tokens in a row; past that, the last achievements are dropped
NOTE_SLOTS = 32  # more, for each of the sets "notes" and "mission"
SETS = ("basic", "rich", "notes", "mission")  # each holds those before it, under the same numbers
_RICH, _NOTES, _GOALS = (sum(it.values()) for it in (RICH_BLOCKS, NOTE_BLOCKS, GOAL_BLOCKS))
_ACTIONS, _WORDS = len(ACTIONS), OBSERVATION_SIZE // 8


def _summed(features: str, *sizes: int) -> int:
    """Return the sum of the `sizes`, one for each of SETS, that `features` holds."""
    return sum(sizes[: SETS.index(features) + 1])


def vocabulary(view: str, features: str = "basic") -> int:
    """Return how many different tokens there are under the settings `view` and `features`."""
    return _summed(features, FULL_TOKENS if view == "full" else NEAR_TOKENS, _RICH, _NOTES, _GOALS)


def slots(view: str, features: str) -> int:
    """Return the length of a row of tokens under the settings `view` and `features`."""
    return _summed(features, SLOTS[view], 0, NOTE_SLOTS, NOTE_SLOTS)


def columns(view: str, features: str) -> dict[str, tuple[type, tuple[int, ...]]]:
    """Return the type and the shape of what `encode` gives for one seat, by name."""
    return {
        "tokens": (np.int16, (slots(view, features),)),
        "legal": (np.uint8, (_ACTIONS,)),
        "roles": (np.uint8, ()),
        "acting": (np.bool_, ()),
    }


def blank_notes(rows: int, features: str) -> np.ndarray:
    """Return new notes for `rows` seats. They have no columns if these `features` keep none."""
    return np.zeros((rows, _summed(features, 0, 0, NOTES_SIZE, GOALS_SIZE)), np.float32)


def blank_noted(notes: np.ndarray) -> np.ndarray:
    """Return room for the tokens of these `notes`."""
    size = notes.shape[1]
    most = MOST_NOTE_TOKENS * (size > 0) + MOST_GOAL_TOKENS * (size > NOTES_SIZE)
    return np.empty((len(notes), most), np.int16)


def note_tokens(records: np.ndarray, notes: np.ndarray) -> np.ndarray:
    """Bring `notes` up to date with the observation `records`, and return their tokens.

    `notes` comes from `blank_notes`, and an episode's first observation wipes its row. Each
    row of tokens is numbered from 0, and padded with -1.
    """
    noted = blank_noted(notes)
    take_notes(known(records), notes, noted)
    return noted


def encode(
    observations: np.ndarray, view: str, features: str = "basic", noted: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Return a network's inputs for each row of byte `observations`.

    `view` and `features` are the settings of those names. If they keep notes, `noted` is what
    `note_tokens` returned. The result holds `tokens`, the action mask `legal`, each seat's role in
    `roles`, and in `acting` whether it is up.
    """
    records = known(as_records(observations))
    out: dict[str, np.ndarray] = {
        name: np.empty((len(records), *shape), kind)
        for name, (kind, shape) in columns(view, features).items()
    }
    if SETS.index(features) < SETS.index("notes"):
        noted = np.empty((len(records), 0), np.int16)
    write_inputs(records, noted, view == "full", features != "basic", *out.values())
    return out


@kernel
def take_notes(records: Any, notes: Any, noted: Any) -> None:
    """Do what `note_tokens` does, into `noted`, for `records` that hold only known rows."""
    for row in range(len(records) if notes.shape[1] else 0):
        seen, floats, tokens = records[row], notes[row], noted[row]
        count = write_note_tokens(seen, floats[:NOTES_SIZE], tokens)
        if len(floats) > NOTES_SIZE:
            count = add_goal_tokens(seen, floats[NOTES_SIZE:], _NOTES, tokens, count)
        for slot in range(count, len(tokens)):
            tokens[slot] = -1


@kernel
def write_inputs(
    records: Any,
    noted: Any,
    full: bool,
    rich: bool,
    tokens: Any,
    legal: Any,
    roles: Any,
    acting: Any,
) -> None:
    """Do what `encode` does, into its four columns, for `records` that hold only known rows."""
    first = FULL_TOKENS if full else NEAR_TOKENS
    room = scratch(_WORDS, np.int64).view(OBSERVATION)
    for row in range(len(records)):
        seen, own = records[row], tokens[row]
        if noted.shape[1] > MOST_NOTE_TOKENS:  # the set "mission"
            seen = with_own_crew(seen, room)
        own.fill(PADDING)
        count = write_basic_tokens(seen, full, own)
        if rich:
            count = add_rich_tokens(seen, first, own, count)
        for slot in range(min(noted.shape[1], len(own) - count)):
            own[count + slot] = (first + _RICH + noted[row, slot]) * (noted[row, slot] >= 0)
        for action in range(_ACTIONS):
            legal[row, action] = seen.legal >> action & 1
        roles[row], acting[row] = seen.role, seen.status == Status.UP
