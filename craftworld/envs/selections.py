"""Checking the arguments that pick worlds, seed them, or say what to do with all those picked."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from craftworld.errors import UserError, short
from craftworld.settings import checked_seed


def as_array(name: str, value: Any) -> NDArray[Any]:
    """Return the argument `name` as an array, or say that its rows differ in length."""
    try:
        return np.asarray(value)
    except ValueError:
        raise UserError(f"bad {name} {short(value)}: its rows have unequal shapes") from None


def reset_options(options: Any) -> dict[str, Any]:
    """Return a copy of `reset`'s options. A mask given in their place must not reset all worlds."""
    if options is not None and not isinstance(options, Mapping):
        raise UserError(f"bad options {short(options)}: give a dict, such as {{'reset_mask': ...}}")
    return dict(options or {})


def world_indices(worlds: Any, count: int) -> NDArray[np.intp]:
    """Return the worlds that an index, a list of them, or a boolean for each world picks."""
    try:
        picked = np.atleast_1d(worlds)
    except ValueError:
        picked = np.array([None])
    if picked.dtype == bool and picked.shape == (count,):
        return np.flatnonzero(picked)
    if picked.ndim != 1 or (picked.size and picked.dtype.kind not in "iu"):
        raise UserError(
            f"bad worlds {short(worlds)}: give a list of indices, or a boolean for each of the "
            f"{count} worlds"
        )
    for index in picked[(picked < 0) | (picked >= count)][:1]:
        raise UserError(f"bad world index {index}: use a whole number from 0 to {count - 1}")
    return picked.astype(np.intp)


def masked_worlds(mask: Any, count: int, seats: int) -> NDArray[np.intp]:
    """Return the worlds that a `reset_mask` picks. It has a boolean for each world, or each row."""
    flags = as_array("reset_mask", mask)
    if flags.dtype != bool or flags.shape not in ((count,), (count * seats,)):
        raise UserError(
            f"bad reset_mask, {flags.dtype} shaped {flags.shape}: give a boolean for each of the "
            f"{count} worlds, or for each of the {count * seats} rows"
        )
    by_world = flags.reshape(count, -1)
    for world in np.flatnonzero(by_world.any(axis=1) != by_world.all(axis=1))[:1]:
        raise UserError(f"bad reset_mask: it picks only some of world {world}'s rows")
    return np.flatnonzero(by_world[:, 0])


def world_seeds(seed: Any, count: int) -> list[int | None]:
    """Return a seed or None for each world, given None, a first seed, or a list of either."""
    if seed is None:
        return [None] * count
    if not isinstance(seed, list | tuple | range) and np.ndim(seed) == 0:
        first = checked_seed(seed, count)
        return list(range(first, first + count))
    if len(seed) != count:
        raise UserError(f"bad seed list of length {len(seed)}: give one for each of {count} worlds")
    return [None if one is None else checked_seed(one) for one in seed]


def refuse_one_for_each_world(settings: Mapping[str, Any]) -> None:
    """Refuse a list of drills, levels or missions, which is a natural guess at how to mix them."""
    for name, one, method in (
        ("drill", "drill's name", "set_drills"),
        ("drill_level", "level", "set_drills"),
        ("mission", "mission's name", "set_missions"),
    ):
        if isinstance(value := settings.get(name), Sized) and not isinstance(value, str):
            raise UserError(
                f"bad {name} {short(value)}: give one {one}; to mix a vector environment's "
                f"worlds, call {method} once for each group"
            )


def checked_switch(name: str, value: Any) -> bool:
    """Return a True or False. A list or a seed in its place would silently count as one of them."""
    if not isinstance(value, bool | np.bool_):
        raise UserError(f"bad {name} {short(value)}: use True or False, for all of these worlds")
    return bool(value)
