"""The short film on the front page: some steps of a real episode, with what each agent did."""

from typing import NamedTuple

import numpy as np

from craftworld.printable import one_line
from craftworld.replay import Frame, Replay
from craftworld.rules import ACTIONS, TILE
from craftworld.rules.constants import RUNES, SIDE
from craftworld_leaderboard.website.pictures import draw_map, png

ROWS, COLUMNS = 11, 15  # tiles in the picture
_STEPS_BEFORE, _STEPS_AFTER = 14, 3
_LONGEST_MESSAGE = 24


class Caption(NamedTuple):
    """Words beside an agent. `left` and `top` place its tile's centre, in percent."""

    kind: str  # says, sees or does
    text: str
    left: float
    top: float


class Film(NamedTuple):
    """Consecutive `steps` of an episode, in a picture that is centred on the agents at work."""

    steps: range
    seat: int  # one of those agents
    captions: list[list[Caption]]  # for each step
    strip: bytes  # a PNG of all the steps, side by side
    lock_step: int | None  # the step at which a rune lock opens, if the film shows one

    @property
    def poster(self) -> int:
        """The index of the picture to show while the film stands still: its busiest."""
        return max(range(len(self.steps)), key=lambda index: len(self.captions[index]))


def make_film(replay: Replay) -> Film:
    """Return the steps around the first rune lock that `replay` opens, or else its first steps."""
    opened = [it for it in replay.events if (it.kind, it.detail) == ("finished", "rune_lock")]
    lock_step = opened[0].step if opened else None
    if lock_step is None:
        climax, crew = min(_STEPS_BEFORE, replay.record.steps), [0]
    else:
        climax, crew = lock_step, [it.seat or 0 for it in opened if it.step == lock_step]
    steps = range(
        max(climax - _STEPS_BEFORE, 0), min(climax + _STEPS_AFTER, replay.record.steps) + 1
    )

    centred = replay.frame(climax).agents[crew]
    top = _start(centred["row"].mean(), ROWS)
    left = _start(centred["column"].mean(), COLUMNS)
    frames = [replay.frame(step) for step in steps]
    window = slice(top, top + ROWS), slice(left, left + COLUMNS)
    pictures = [draw_map(frame, crew[0], *window) for frame in frames]
    captions = [_captions(replay, frame, crew[0], top, left) for frame in frames]
    return Film(steps, crew[0], captions, png(np.concatenate(pictures, axis=1)), lock_step)


def _start(centre: float, size: int) -> int:
    return min(max(round(centre) - size // 2, 0), SIDE - size)


def _captions(replay: Replay, frame: Frame, seat: int, top: int, left: int) -> list[Caption]:
    if frame.step == 0:
        return []
    captions = []
    # A move is shown beside the secret that was in view when it was chosen.
    secrets, turns = (
        replay.frame(frame.step - 1).agents["secret"],
        replay.record.turns(frame.step - 1),
    )
    for agent, secret, turn in zip(frame.agents, secrets, turns, strict=True):
        row, column = int(agent["row"]) - top, int(agent["column"]) - left
        in_picture = 0 <= row < ROWS and 0 <= column < COLUMNS
        if not in_picture or agent["floor"] != frame.agents["floor"][seat]:
            continue
        words = {}
        if turn.message:
            words["says"] = one_line(turn.message)[:_LONGEST_MESSAGE]
        elif turn.signal:
            words["says"] = f"signal {turn.signal}"
        action = ACTIONS[agent["action"]]
        if action.startswith("rune_"):
            words["does"] = f"enters {action.removeprefix('rune_')}"
        if secret and _is_at_tablet(frame, agent):
            words["sees"] = f"sees {RUNES[secret - 1]}"
        place = round(100 * (column + 0.5) / COLUMNS, 1), round(100 * (row + 0.5) / ROWS, 1)
        captions += [Caption(kind, text, *place) for kind, text in words.items()]
    return captions


def _is_at_tablet(frame: Frame, agent: np.void) -> bool:
    """Elsewhere a secret may be a causeway's lane, and not a rune."""
    tiles = frame.floors[int(agent["floor"])]["tiles"]
    return bool(tiles[agent["row"], agent["column"]] == TILE["tablet"])
