"""A result folder: locked while in use, and resumed only by the run that began it."""

import json
import os
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Self

from filelock import Timeout
from pydantic import field_validator

from craftworld.documents import Damaged, Document, Model, first_difference, parse_document
from craftworld.errors import UserError
from craftworld.evaluation.results.suite import SUITES
from craftworld.evaluation.results.summary import Summary
from craftworld.files import MB, is_clutter, read_limited, write_json
from craftworld.locks import locked
from craftworld.private import public_player, public_team
from craftworld.replay.record import SOURCE
from craftworld.replay.replay import EARLIER, find_replays

RUN, SUMMARY, ABLATION, USAGE = "run.json", "summary.json", "ablation.json", "usage.json"
STUDY, CROSSPLAY, PARTIAL = "study.json", "crossplay.json", "partial.json"
JOURNAL = "journal.jsonl"  # a language model's paid calls
# By command, of those that play one team
RESULT_FILES = {"eval": SUMMARY, "ablate": ABLATION} | {it.name: f"{it.name}.json" for it in SUITES}
_RESULTS = (*RESULT_FILES.values(), CROSSPLAY, STUDY)
_MAX_JSON_BYTES = 64 * MB


class Run(Document):
    """What run.json holds: all that must stay the same for the run to resume."""

    later_fields: ClassVar = ("first_max_steps", "fingerprints")

    identity: dict[str, Any]
    first_max_steps: int | None = None  # the limit that it began with, once that has been raised
    fingerprints: list[str] | None = None  # earlier releases stored these, and nothing reads them

    @field_validator("identity")
    @classmethod
    def _keep_private_things_out(cls, identity: dict[str, Any]) -> dict[str, Any]:
        public = dict(identity)
        if isinstance(team := identity.get("team"), str):
            public["team"] = public_team(team)
        if isinstance(players := identity.get("players"), list):
            public["players"] = [public_player(player) for player in players]
        elif isinstance(players, dict):  # a study's, by role
            public["players"] = {role: public_player(player) for role, player in players.items()}
        return public


class Usage(Document):
    """What differs between equal runs, with an item for each time that one was started."""

    runs: list[dict[str, Any]]


class ResultFolder:
    """A context manager that locks a folder, and refuses one that holds another run."""

    def __init__(
        self,
        path: Path,
        identity: Mapping[str, Any],
        *,
        ignored: Collection[str] = (),
        extends: bool = False,
        fixed_by: str | None = None,
        first_max_steps: int | None = None,
    ):
        """
        Args:
            path: the folder, which is made if need be.
            identity: all that decides the results, as JSON values.
            ignored: keys, anywhere in the identity, whose values may have changed.
            extends: whether `settings.max_steps` in the identity may be raised.
            fixed_by: the name of a player that refuses that all the same.
            first_max_steps: the first limit of the run that it is part of, or has the journal of.
        """
        self.path = Path(path).absolute()
        self.first_max_steps = first_max_steps
        self._identity = json.loads(json.dumps(identity))
        self._ignored = ignored
        self._extends, self._fixed_by = extends, fixed_by

    def __enter__(self) -> Self:
        try:
            if self.path.exists() and not self.path.is_dir():
                raise UserError(f"{self.path} is a file: give --out a folder")
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock = locked(self.path)
        except Timeout:
            raise UserError(f"another run is using {self.path}: wait, or change --out") from None
        except OSError as error:
            raise UserError(f"cannot write to {self.path}: {error.strerror}") from None
        try:
            self._claim()
        except BaseException:
            self._lock.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.close()

    def refuse_narrower(self, parts: Collection[Sequence[str]], seeds: Sequence[int]) -> None:
        """Refuse a command whose result would leave out any episode or trial that is kept here.

        `parts` are the folders within this one that the command plays, each on all of `seeds`.
        """
        wanted = {part_path(Path(), part) for part in parts}
        for top in (self.path, self.path / EARLIER):
            for path in _played(top):
                inner = path.parent.relative_to(top)
                part = inner.parent if inner.name == "episodes" else Path(inner.name)
                if part not in wanted:
                    raise UserError(
                        f"{self.path} also holds {part.as_posix()}, which this result would leave "
                        "out: ask for all of its conditions and tasks, or change --out"
                    )
                if path.stem.isdecimal() and int(path.stem) not in seeds:
                    raise UserError(
                        f"{self.path} holds more episodes, as {path.stem} is not among the "
                        f"{len(seeds)} asked for: raise --episodes, or change --out"
                    )

    def set_aside(self, unfinished: Sequence[Path]) -> None:
        """Before a finished run grows, keep its whole result in a subfolder.

        Then remove the summaries that are about to be outdated: its own, and those of the
        `unfinished` result folders within it.
        """
        if _is_finished(self.path):
            _keep_earlier(self.path)
        for path in (*map(self.path.joinpath, _RESULTS), *(it / SUMMARY for it in unfinished)):
            path.unlink(missing_ok=True)

    def start_afresh(self) -> int:
        """Set aside all that has been played, and return how many episodes or trials that is."""
        played = len(_played(self.path))
        if played and (_is_finished(self.path) or not _is_finished(self.path / EARLIER)):
            _keep_earlier(self.path)
        for path in reversed(_result_files(self.path)):
            path.unlink()
        return played

    def finish(self, name: str, result: Document) -> None:
        """Write the run's `result` as the file `name`, and remove what it outdates."""
        write_json(self.path / name, result.to_json())
        (self.path / PARTIAL).unlink(missing_ok=True)
        _forget_earlier(self.path)

    @contextmanager
    def noting_usage(self, usage: Callable[[], Mapping[str, Any]]) -> Iterator[None]:
        """Add the time taken and `usage()` to usage.json, however the work ends."""
        path = self.path / USAGE
        earlier = read_document(Usage, path).runs if path.exists() else []
        started, clock = datetime.now(UTC).isoformat(timespec="seconds"), time.perf_counter()
        try:
            yield
        finally:
            run = {"started": started, "seconds": round(time.perf_counter() - clock, 2), **usage()}
            write_json(path, Usage(runs=[*earlier, run]).to_json())

    def _claim(self) -> None:
        path = self.path / RUN
        if path.exists():
            stored = read_document(Run, path)
            # A run that failed before it had anything to keep does not hold the folder.
            if self._holds_results():
                self._resume(stored)
        elif any((self.path / name).exists() for name in (*RESULT_FILES.values(), USAGE)):
            raise UserError(f"{self.path} holds results but no {RUN} to resume: change --out")
        run = Run(identity=self._identity, first_max_steps=self.first_max_steps)
        write_json(path, run.to_json())

    def _resume(self, stored: Run) -> None:
        identity, old, new = (
            stored.identity,
            _max_steps(stored.identity),
            _max_steps(self._identity),
        )
        is_raised = self._extends and 0 < old < new
        if is_raised:
            identity = identity | {"settings": identity["settings"] | {"max_steps": new}}
        difference = first_difference(
            *(_without(it, self._ignored) for it in (identity, self._identity))
        )
        if self._extends and 0 < new < old and _differ_in_limit_alone(identity, self._identity):
            is_paid = (self.path / JOURNAL).exists() and not self._fixed_by
            raise UserError(
                f"{self.path} holds another run, whose {difference}, and a limit cannot be "
                f"lowered: keep --max-steps {old}, or change --out"
                + f". To keep the paid calls, copy {JOURNAL} into the new folder"
                * is_paid
            )
        if difference and _without(identity, [SOURCE]) == _without(self._identity, [SOURCE]):
            raise UserError(
                f"{self.path} was played before your agent's file was edited: "
                "undo the edit to resume it, or change --out"
            )
        if difference:
            raise UserError(
                f"{self.path} holds another run, whose {difference}: "
                "repeat that run to resume it, or change --out"
            )
        if is_raised and self._fixed_by:
            raise UserError(
                f"{self.path} cannot be extended, as {self._fixed_by} would play its first steps "
                f"anew: keep --max-steps {old}, or change --out"
            )
        first = stored.first_max_steps or (old if is_raised else None)
        self.first_max_steps = self.first_max_steps or first

    def _holds_results(self) -> bool:
        return any(
            path.is_file() and path.name not in (RUN, USAGE) and path.stat().st_size
            for path in self.path.rglob("*")
            if not is_clutter(path.relative_to(self.path))
        )


def _without(value: Any, keys: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _without(inner, keys) for key, inner in value.items() if key not in keys}
    return [_without(inner, keys) for inner in value] if isinstance(value, list) else value


def _max_steps(identity: Mapping[str, Any]) -> int:
    settings = identity.get("settings")
    steps = settings.get("max_steps") if isinstance(settings, dict) else None
    return steps if isinstance(steps, int) else 0


def _differ_in_limit_alone(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    return {**old, "settings": old["settings"] | {"max_steps": _max_steps(new)}} == new


def first_max_steps(folder: Path) -> int | None:
    """Return the limit that the run in `folder` began with, or None if it was never extended."""
    return read_document(Run, folder / RUN).first_max_steps if (folder / RUN).exists() else None


def _is_finished(folder: Path) -> bool:
    return any((folder / name).exists() for name in _RESULTS)


def _played(folder: Path) -> list[Path]:
    """Return the file of each episode in a result `folder`, and of each trial of a study."""
    episodes = [path for path in find_replays(folder) if path.parent.name == "episodes"]
    return [*episodes, *folder.glob("trials/*/[0-9]*.json")]


def _result_files(folder: Path) -> list[Path]:
    """Return all that a run wrote in `folder` as its result, and the result's own file last."""
    played = _played(folder)
    inner = {place for path in played for place in path.parents if folder in place.parents}
    places = [*sorted(inner, reverse=True), folder]
    documents = (place / name for place in places for name in (PARTIAL, *_RESULTS))
    transcripts = folder.glob("transcripts/*/[0-9]*.txt")
    return [*played, *transcripts, *(path for path in documents if path.exists())]


def _keep_earlier(folder: Path) -> None:
    _forget_earlier(folder)
    for path in _result_files(folder):
        copy = folder / EARLIER / path.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(path, copy)  # safe, as files are replaced and never changed
        except OSError:
            shutil.copyfile(path, copy)


def _forget_earlier(folder: Path) -> None:
    earlier = folder / EARLIER
    for path in reversed(_result_files(earlier)):
        path.unlink()
    for inner in sorted(earlier.glob("**/"), reverse=True):
        with suppress(OSError):  # it holds something else too
            inner.rmdir()


def unfinished(folder: Path) -> Damaged:
    """Return the error for a `folder` whose run has no result yet."""
    hint = f" (its score so far is in {PARTIAL})" if (folder / PARTIAL).exists() else ""
    return Damaged(f"{folder} is an unfinished run{hint}: repeat its command to finish it")


def read_document(model: type[Model], path: Path) -> Model:
    """Return the document of the class `model` in the JSON file at `path`."""
    return parse_document(model, read_limited(path, _MAX_JSON_BYTES), path)


def read_summary(path: Path) -> Summary:
    """Return the summary of a result folder, or the one in a file."""
    if path.is_dir():
        if not (path / SUMMARY).exists():
            conditions = condition_folders(path)
            if conditions:
                raise UserError(f"{path} is an ablation: name a condition, as in {conditions[0]}")
            if tasks := suite_folders(path):
                raise UserError(
                    f"{path} is a suite: name a task, as in {next(iter(tasks.values()))}"
                )
            if (path / CROSSPLAY).exists():
                raise UserError(f"{path} is cross-play: name a pairing, as in DIR/1-with-2")
            if (path / STUDY).exists():
                raise UserError(f"{path} is a study: only solo-gap's DIR/CONDITION holds episodes")
            if (path / RUN).exists():
                raise unfinished(path)
            raise UserError(f"{path} is not a result folder: make one with `eval --out`")
        path = path / SUMMARY
    if path.name == PARTIAL or (summary := read_document(Summary, path)).partial:
        raise Damaged(f"{path} is the partial score of a paused run: finish that run first")
    return summary


def part_path(folder: Path, part: Sequence[str]) -> Path:
    """Return the result folder of a `part`, such as ("full", "boulder"), within `folder`."""
    return folder.joinpath(*(it.replace(":", "_") if os.name == "nt" else it for it in part))


def condition_name(folder: Path) -> str:
    """Return the condition that `part_path` gave this `folder` to."""
    return folder.name.replace("_", ":")  # Windows allows no colon in a folder's name


def condition_folders(path: Path) -> list[Path]:
    """Return the result folders of an ablation, `full` first; none for any other folder."""
    if (path / SUMMARY).exists() or not _is_result(path / "full"):
        return []
    folders = (inner for inner in path.iterdir() if _is_result(inner))
    return sorted(folders, key=lambda folder: (folder.name != "full", folder.name))


def suite_folders(path: Path) -> dict[tuple[str, str], Path]:
    """Return a suite's result folders by condition and task; none for any other folder.

    `full` comes first, and the tasks are in the suite's order.
    """
    if not (_is_result(path) or any((path / RESULT_FILES[it.name]).exists() for it in SUITES)):
        return {}
    conditions = sorted(path.iterdir(), key=lambda inner: (inner.name != "full", inner.name))
    return {
        (condition_name(inner), task): inner / task
        for inner in conditions
        for kind in SUITES
        for task in kind.tasks
        if _is_result(inner / task)
    }


def _is_result(path: Path) -> bool:
    return path.is_dir() and ((path / RUN).exists() or (path / SUMMARY).exists())
