"""The byte observation as floats from -1 to 1, for a stock MLP. It loses nothing.

Each byte has a code: a matrix with a row for each of its values. The floats are those rows, joined.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from craftworld import rules
from craftworld.engine.compiler.intrinsics import RUN, copy_run
from craftworld.engine.compiler.jit import entry
from craftworld.rules import constants as rule
from craftworld.rules.actions import Outcome
from craftworld.rules.observation import OBSERVATION, OBSERVATION_SIZE, Bearing, Status, as_records
from craftworld.rules.tasks import Stage
from craftworld.settings import MAX_AGENTS, MAX_SIGNALS

Code = NDArray[np.float32]
_VALUES = np.arange(256)


def _one_hot(count: int, first: int = 0) -> Code:
    return np.eye(256, count, dtype=np.float32)[:, first:]


def _scaled(most: int, signed: bool = False) -> Code:
    values = _VALUES.astype(np.int8) if signed else _VALUES
    return np.clip(values / most, -1, 1).astype(np.float32)[:, None]


def _bits(count: int = 8) -> Code:
    return (_VALUES[:, None] >> np.arange(count) & 1).astype(np.float32)


def _grouped(groups: Sequence[object]) -> Code:
    """Code an id as its group and its place in the group, so that like things look alike."""
    names = list(dict.fromkeys(groups[1:]))
    code = np.zeros((256, len(names) + max(map(groups.count, names))), np.float32)
    for value, group in enumerate(groups[1:], start=1):  # 0, for nothing, stays all zeros
        code[value, [names.index(group), len(names) + groups[1:value].count(group)]] = 1
    return code


def _offset(most: int) -> Code:
    """A distance, and whether it is one step either way, which decides what can be worked."""
    return np.hstack([_scaled(most, signed=True), _one_hot(256)[:, [1, 255]]])


_GOODS = [np.hstack([_scaled(good.most), _scaled(1)]) for good in rules.GOODS]
_TRADED = _one_hot(len(rules.GOODS))[
    :, sorted({rules.GOOD[row.subject] for row in rules.ACTION_ROWS if "request_" in row.name})
]
_CODES: dict[str, Code] = {
    "tiles": _grouped([tile.group for tile in rules.TILES]),
    "occupants": _grouped([creature.temper for creature in rules.CREATURES]),
    "step": _scaled(255),
    "legal": _bits(),
    "achievements": _bits(),
    "seat": _one_hot(MAX_AGENTS),
    "role": _one_hot(len(rules.ROLES)),
    "status": _one_hot(len(Status), first=1),
    "floor": _one_hot(len(rules.FLOORS)),
    "facing": _one_hot(len(rule.FACINGS)),
    "hour": _scaled(rule.DAY_LENGTH // 10),
    "dark": _scaled(1),
    "kills_needed": _scaled(max(floor.kills for floor in rules.FLOORS)),
    "stations": _bits(len(rules.tiles.STATIONS)),
    "action": _one_hot(len(rules.ACTIONS)),
    "outcome": _one_hot(len(Outcome)),
    "detail": _bits(),
    "hurt": _scaled(64),
    "secret": _one_hot(len(rule.RUNES) + 1, first=1),
    "bearing": _one_hot(len(Bearing), first=1),
    "signal": _grouped([value // 16 for value in range(MAX_SIGNALS)]),
    "kind": _one_hot(len(rules.TASKS), first=1),
    "stage": _one_hot(len(Stage), first=1),
    "agents": _scaled(3),
    "timer": _scaled(32),
    "tries": _scaled(rule.TRIES.loose),
    **dict.fromkeys(("row", "column"), _scaled(rule.SIDE)),
    **dict.fromkeys(("request", "offer", "received"), _TRADED),
    **dict.fromkeys(
        ("progress", "goal"), np.hstack([_scaled(100), _scaled(rule.CODE_LENGTH.tight)])
    ),
    **dict.fromkeys(("south", "east", "spot_south", "spot_east"), _offset(12)),
    **{good.name: code for good, code in zip(rules.GOODS, _GOODS, strict=True)},
}


def _coded_bytes(layout: Any, start: int = 0) -> Iterator[tuple[int, Code]]:
    for name, (kind, offset) in layout.fields.items():
        for index in range(0, kind.itemsize, kind.base.itemsize if kind.base.names else 1):
            if kind.base.names:
                yield from _coded_bytes(kind.base, start + offset + index)
            else:
                yield start + offset + index, _GOODS[index] if name == "goods" else _CODES[name]


def _runs() -> tuple[int, NDArray[np.uint32], Code]:
    """Lay the codes end to end, and plan an encoding as copies of RUN floats each.

    A line of the plan holds a byte, where its code starts and how wide it is, and where to write.
    A copy may write too much, which the next then covers.
    """
    starts: dict[int, int] = {}
    codes: list[Code] = []
    plan, size = [], 0
    for byte, code in _coded_bytes(OBSERVATION):
        if id(code) not in starts:
            starts[id(code)] = sum(map(len, codes))
            codes.append(code.ravel())
        start, width = starts[id(code)], code.shape[1]
        plan += [(byte, start + done, width, size + done) for done in range(0, width, RUN)]
        size += width
    return size, np.array(plan, np.uint32), np.concatenate([*codes, np.zeros(RUN, np.float32)])


FLOATS_SIZE, _PLAN, _TABLE = _runs()


@entry()
def _encode(observations: NDArray[np.uint8], floats: NDArray[np.float32], table: Code) -> None:
    for row in range(len(observations)):
        observation, out = observations[row], floats[row]
        for line in range(len(_PLAN)):
            byte, start, width, at = _PLAN[line]
            start += observation[byte] * width
            if at + RUN <= FLOATS_SIZE:
                copy_run(out, at, table, start)
            else:
                for index in range(FLOATS_SIZE - at):
                    out[at + index] = table[start + index]


def to_floats(observations: NDArray[np.uint8], out: Any = None) -> NDArray[np.float32]:
    """Encode byte observations shaped [rows, OBSERVATION_SIZE]."""
    assert observations.shape[1] == OBSERVATION_SIZE
    out = np.empty((len(observations), FLOATS_SIZE), np.float32) if out is None else out
    _encode(observations, out, _TABLE)
    return out


def floats_of(observation: ArrayLike) -> NDArray[np.float32]:
    """Check and encode a user's byte observations, under any leading axes."""
    records = as_records(observation)
    rows = np.array(observation, order="C").reshape(-1, OBSERVATION_SIZE)
    return to_floats(rows).reshape(*records.shape, FLOATS_SIZE)
