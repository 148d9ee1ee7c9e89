"""Verifying result folders: every episode is re-simulated, and every figure recomputed."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from craftworld.documents import first_difference
from craftworld.errors import UserError, first_fault
from craftworld.evaluation.crossplay import MAX_TEAMS, Cell, Crossplay, cell_name, cells
from craftworld.evaluation.drills import Suite
from craftworld.evaluation.folder import (
    ABLATION,
    CROSSPLAY,
    DRILLS,
    condition_folders,
    condition_name,
    drill_folders,
    read_document,
    read_summary,
    unfinished,
)
from craftworld.evaluation.summary import Ablation, Summary, summarise
from craftworld.replay import episode_path, find_replays
from craftworld.replay.record import Header
from craftworld.replay.verify import Mismatch, verify_file


def verify_results(path: Path, on_episode: Callable[[], None] = lambda: None) -> list[Summary]:
    """Verify the folder of an `eval`, `ablate`, `drills` or `crossplay`, and return its summaries.

    `on_episode` is called after each episode.
    """
    if (path / CROSSPLAY).exists():
        return _verify_crossplay(path, on_episode)
    if (path / DRILLS).exists() or drill_folders(path):
        return _verify_drills(path, on_episode)
    folders = condition_folders(path)
    if not folders:
        return [_verify_folder(path, on_episode)]
    summaries = {condition_name(folder): _verify_folder(folder, on_episode) for folder in folders}
    if not (path / ABLATION).exists():
        raise unfinished(path)
    _verify_ablation(path / ABLATION, summaries)
    return list(summaries.values())


def _verify_crossplay(path: Path, on_episode: Callable[[], None]) -> list[Summary]:
    stored = read_document(Crossplay, path / CROSSPLAY)
    if not 2 <= len(stored.teams) <= MAX_TEAMS:
        raise Mismatch(f"{path / CROSSPLAY}: it should name 2 to {MAX_TEAMS} teams")
    summaries = []
    results: dict[Cell, Summary | Suite] = {}
    for cell in cells(len(stored.teams)):
        if not (folder := path / cell_name(cell)).is_dir():
            raise Mismatch(f"{folder} is missing")
        if stored.drills:
            summaries += _verify_drills(folder, on_episode)
            results[cell] = read_document(Suite, folder / DRILLS)
        else:
            summaries.append(_verify_folder(folder, on_episode))
            results[cell] = summaries[-1]
    try:
        recomputed = Crossplay.of(stored.teams, results, stored.labels)
    except UserError as error:
        raise Mismatch(f"{path}: {error}") from None
    if difference := first_difference(stored.to_json(), recomputed.to_json()):
        raise Mismatch(f"{path / CROSSPLAY}: {difference} as the episodes give")
    return summaries


def _verify_drills(path: Path, on_episode: Callable[[], None]) -> list[Summary]:
    if not (path / DRILLS).exists():
        raise unfinished(path)
    suite, folders = read_document(Suite, path / DRILLS), drill_folders(path)
    summaries: dict[str, dict[str, Summary]] = {}
    for condition, scores in suite.conditions.items():
        for drill in scores.drills:
            if not (folder := folders.get(condition, {}).get(drill)):
                raise Mismatch(f"{path}: the folder {condition}/{drill} is missing")
            summaries.setdefault(condition, {})[drill] = _verify_folder(folder, on_episode)
    verify_suite(suite, summaries, path / DRILLS)
    return [summary for by_drill in summaries.values() for summary in by_drill.values()]


def verify_suite(
    suite: Suite, summaries: Mapping[str, Mapping[str, Summary]], name: object
) -> None:
    """Check that `suite` is what these verified `summaries` give. An error begins with `name`."""
    try:
        recomputed = Suite.of(summaries)
    except UserError as error:
        raise Mismatch(f"{name}: {error}") from None
    if difference := first_difference(suite.to_json(), recomputed.to_json()):
        raise Mismatch(f"{name}: {difference} as the episodes give")


def _verify_folder(folder: Path, on_episode: Callable[[], None]) -> Summary:
    summary = read_summary(folder)
    paths = [episode_path(folder, seed) for seed in summary.seeds]
    found = set(find_replays(folder / "episodes"))
    for path in sorted(found.symmetric_difference(paths))[:1]:
        fault = "is not in the summary" if path in found else "is missing"
        raise Mismatch(f"{path} {fault}")
    headers = []
    for path in paths:
        headers.append(verify_file(path).header)
        on_episode()
    verify_summary(summary, headers, folder)
    return summary


def verify_summary(summary: Summary, headers: Sequence[Header], name: object) -> None:
    """Check that a summary is what the scorer makes of the `headers` of verified episodes.

    An error begins with `name`.
    """
    if summary.partial:
        raise Mismatch(f"{name}: it is the partial score of a paused run")
    refuse_doubles(summary.seeds, name)
    refuse_doubles((header.seed for header in headers), name)
    for header in headers:
        if not header.complete:
            raise Mismatch(f"{name}: episode {header.seed} stops before the game has ended")
    try:
        recomputed = summarise(headers, summary.label)
    except UserError as error:
        raise Mismatch(f"{name}: {error}") from None
    except ValidationError as error:  # counts that add up to more than a summary can hold
        raise Mismatch(f"{name}: {first_fault(error)}") from None
    if difference := first_difference(summary.to_json(), recomputed.to_json()):
        raise Mismatch(f"{name}: the summary's {difference} as its episodes give")


def refuse_doubles(seeds: Iterable[int], name: object) -> None:
    """Refuse a seed that comes twice, in an error that begins with `name`."""
    for seed, count in Counter(seeds).items():
        if count > 1:
            raise Mismatch(f"{name}: episode {seed} is doubled")


def _verify_ablation(path: Path, summaries: dict[str, Summary]) -> None:
    stored = read_document(Ablation, path)
    for condition in ("full", *stored.conditions):
        if condition not in summaries:
            raise Mismatch(f"{path}: the folder of the condition {condition} is missing")
        played = summaries[condition].settings.communication
        if played != condition and not condition.startswith("no-"):
            raise Mismatch(f"{path}: the condition {condition} was played with {played}")
    recomputed = Ablation.of({name: summaries[name] for name in ("full", *stored.conditions)})
    if difference := first_difference(stored.to_json(), recomputed.to_json()):
        raise Mismatch(f"{path}: {difference} as the episodes give")
