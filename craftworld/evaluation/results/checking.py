"""Verifying result folders: every episode is re-simulated, and every figure recomputed."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from craftworld.documents import Document, first_difference
from craftworld.errors import UserError, first_fault
from craftworld.evaluation.results.channel import check_channel
from craftworld.evaluation.results.folder import (
    ABLATION,
    CROSSPLAY,
    RESULT_FILES,
    condition_folders,
    condition_name,
    read_document,
    read_summary,
    suite_folders,
    unfinished,
)
from craftworld.evaluation.results.matrix import MAX_TEAMS, Crossplay, cell_name, cells
from craftworld.evaluation.results.statistics import bootstrapped
from craftworld.evaluation.results.suite import SUITES, Suite
from craftworld.evaluation.results.summary import Ablation, Summary, summarise
from craftworld.replay import episode_path, find_replays, read_record
from craftworld.replay.record import Header
from craftworld.replay.verify import Mismatch, verify_file

Result = Summary | Ablation | Suite | Crossplay
Tick = Callable[[], None]


def verified(path: Path, on_episode: Tick = lambda: None) -> Result:
    """Verify the result folder of any command but `study`, and return what its episodes give.

    `path` may also be its result's file. `on_episode` is called after each episode.
    """
    if path.name in (*RESULT_FILES.values(), CROSSPLAY) and path.is_file():
        path = path.parent
    unseen = set(find_replays(path)) if path.is_dir() else set()

    def verify(replay: Path) -> Header:
        header = verify_file(replay).header
        unseen.discard(replay)
        on_episode()
        return header

    result = _verified(path, verify)
    for replay in sorted(it for it in unseen if it.parent.name == "episodes"):
        verify(replay)  # the result leaves it out, but it is in the folder all the same
    return result


def _verified(path: Path, verify: Callable[[Path], Header]) -> Result:
    if (path / CROSSPLAY).exists():
        return _crossplay(path, verify)
    suites = [it for kind in SUITES if (it := path / RESULT_FILES[kind.name]).exists()]
    if suites or suite_folders(path):
        summaries = _summaries(suite_folders(path), path, verify)
        if not suites:
            raise unfinished(path)
        suite = read_document(Suite, suites[0])
        parts = [(name, task) for name, it in suite.conditions.items() for task in it.tasks]
        return _agreeing(suite, suites[0], lambda: Suite.of(_picked(summaries, parts)))
    if folders := {(condition_name(it),): it for it in condition_folders(path)}:
        summaries = _summaries(folders, path, verify)
        if not (path / ABLATION).exists():
            raise unfinished(path)
        stored = read_document(Ablation, path / ABLATION)
        return _agreeing(stored, path / ABLATION, lambda: _ablation(stored, summaries))
    summaries = _summaries({(): path}, path, verify)
    return summaries[()]


def _crossplay(path: Path, verify: Callable[[Path], Header]) -> Crossplay:
    stored = read_document(Crossplay, path / CROSSPLAY)
    if not 2 <= len(stored.teams) <= MAX_TEAMS:
        raise Mismatch(f"{path / CROSSPLAY}: it should name 2 to {MAX_TEAMS} teams")
    results: dict[Any, Any] = {}
    for cell in cells(len(stored.teams)):
        if not (folder := path / cell_name(cell)).is_dir():
            raise Mismatch(f"{folder} is missing")
        results[cell] = _verified(folder, verify)
        if not isinstance(results[cell], Suite if stored.drills else Summary):
            raise Mismatch(f"{folder} is not a pairing of this run")
    return _agreeing(
        stored, path / CROSSPLAY, lambda: Crossplay.of(stored.teams, results, stored.labels)
    )


def _ablation(stored: Ablation, summaries: Mapping[Any, Summary]) -> Ablation:
    picked = _picked(summaries, [(name,) for name in ("full", *stored.conditions)])
    for (condition,), summary in picked.items():
        played = summary.settings.communication
        if played != condition and not condition.startswith("no-"):
            raise UserError(f"the condition {condition} was played with {played}")
    return Ablation.of({name: summary for (name,), summary in picked.items()})


def _picked(summaries: Mapping[Any, Summary], parts: Sequence[Any]) -> dict[Any, Summary]:
    for part in parts:
        if part not in summaries:
            raise UserError(f"the folder {'/'.join(part)} is missing")
    return {part: summaries[part] for part in parts}


def _summaries(
    folders: Mapping[Any, Path], run: Path, verify: Callable[[Path], Header]
) -> dict[Any, Summary]:
    """Return the verified summary of each of the `folders` of one `run`, under the same keys."""
    summaries = {}
    for part, folder in folders.items():
        stored = read_summary(folder)
        paths = [episode_path(folder, seed) for seed in stored.seeds]
        found = set(find_replays(folder / "episodes"))
        for path in sorted(found.symmetric_difference(paths))[:1]:
            raise Mismatch(f"{path} {'is not in the summary' if path in found else 'is missing'}")
        summaries[part] = verify_summary(stored, [verify(path) for path in paths], folder)
    homes = {id(summaries[part]): folder for part, folder in folders.items()}
    check_channel(
        summaries.values(), lambda it, seed: read_record(episode_path(homes[id(it)], seed)), run
    )
    return summaries


def verify_summary(summary: Summary, headers: Sequence[Header], name: object) -> Summary:
    """Return what the `headers` of verified episodes give, having checked `summary` against it.

    An error begins with `name`.
    """
    if summary.partial:
        raise Mismatch(f"{name}: it is the partial score of a paused run")
    refuse_doubles(summary.seeds, name)
    refuse_doubles((header.seed for header in headers), name)
    for header in headers:
        if not header.complete:
            raise Mismatch(f"{name}: episode {header.seed} stops before the game has ended")
    return _agreeing(summary, name, lambda: summarise(headers, summary.label), "the summary's ")


def _agreeing(stored: Document, name: object, compute: Callable[[], Any], whose: str = "") -> Any:
    """Return the result that `compute` gives, if the `stored` one called `name` agrees with it."""
    try:
        result = compute()
    except UserError as error:
        raise Mismatch(f"{name}: {error}") from None
    except ValidationError as error:  # counts that add up to more than a summary can hold
        raise Mismatch(f"{name}: {first_fault(error)}") from None
    found = stored.to_json()
    difference = first_difference(found, result.to_json())
    if difference and first_difference(found, bootstrapped(result).to_json()):
        raise Mismatch(f"{name}: {whose}{difference} as the episodes give")
    return result


def refuse_doubles(seeds: Iterable[int], name: object) -> None:
    """Refuse a seed that comes twice, in an error that begins with `name`."""
    for seed, count in Counter(seeds).items():
        if count > 1:
            raise Mismatch(f"{name}: episode {seed} is doubled")
