"""Choosing episodes among the replays of a result folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from craftworld.errors import UserError, suggestion
from craftworld.evaluation.results.folder import condition_name
from craftworld.replay import Record, read_record
from craftworld.settings import Settings


def choose_episode(
    paths: Sequence[Path],
    where: Path,
    seed: int | None = None,
    drill: str | None = None,
    drill_level: int | None = None,
    condition: str | None = None,
    mission: str | None = None,
) -> int:
    """Return the index of the first of `paths` that fits, or refuse and say what `where` holds.

    `seed`, `drill`, `drill_level`, `condition` and `mission` each narrow the choice, if given.
    """
    fitting = list(range(len(paths)))
    if seed is not None:
        fitting = [it for it in fitting if _seed(paths[it]) == seed]
        if not fitting:
            raise UserError(f"{where} has no episode of seed {seed}: its first is {paths[0].name}")
    if drill is not None or drill_level is not None:
        settings = {it: read_record(paths[it]).settings for it in fitting}
        fitting = _of_drill(settings, where, drill, drill_level)
    if mission is not None:
        settings = {it: read_record(paths[it]).settings for it in fitting}
        fitting = list(_named(settings, where, "mission", mission))
    if condition is None:
        return fitting[0]
    conditions = same_world(paths, fitting[0])
    if condition not in conditions:
        raise UserError(
            f"{where} has no condition {condition!r} for this world: "
            f"{suggestion(condition, conditions)}"
        )
    return conditions[condition]


def same_world(paths: Sequence[Path], index: int) -> dict[str, int]:
    """Return, by condition, the indexes of the `paths` that play the world of the one at `index`.

    That one is among them. A condition is named after its folder, as `ablate` and `drills` do.
    """
    own = read_record(paths[index])
    twins = [
        other
        for other, path in enumerate(paths)
        if other == index or (path.name == paths[index].name and _is_twin(path, own))
    ]
    if len(twins) == 1:
        return {own.settings.communication: index}
    top = Path(os.path.commonpath([paths[it] for it in twins]))
    return {condition_name(Path(paths[it].relative_to(top).parts[0])): it for it in twins}


def _named(
    settings: dict[int, Settings], where: Path, kind: str, name: str | None
) -> dict[int, Settings]:
    """Keep the `settings` whose "drill" or "mission" has this `name`, or any name for None."""
    held = {index: getattr(it, kind) for index, it in settings.items() if getattr(it, kind)}
    if not held:
        raise UserError(
            f"{where} holds no {kind}s: `craftworld {kind}s TEAM --out DIR` writes them"
        )
    if name is not None and name not in held.values():
        hint = suggestion(name, dict.fromkeys(held.values()))
        raise UserError(f"{where} has no {kind} {name!r}: {hint}")
    return {index: settings[index] for index, it in held.items() if name in (None, it)}


def _of_drill(
    settings: dict[int, Settings], where: Path, drill: str | None, level: int | None
) -> list[int]:
    named = _named(settings, where, "drill", drill)
    fitting = [index for index, it in named.items() if level in (None, it.drill_level)]
    if not fitting:
        levels = ", ".join(map(str, sorted({it.drill_level for it in named.values()})))
        raise UserError(f"{where} has no such drill at level {level}: use --drill-level {levels}")
    return fitting


def _seed(path: Path) -> int:
    return int(path.stem) if path.stem.isdecimal() else read_record(path).seed


def _is_twin(path: Path, own: Record) -> bool:
    try:
        other = read_record(path)
    except UserError:  # a damaged neighbour must not keep this replay from opening
        return False
    free = {"communication", "max_steps"}
    worlds = [(it.seed, it.settings.model_dump(exclude=free)) for it in (own, other)]
    return worlds[0] == worlds[1]
