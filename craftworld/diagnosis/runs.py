"""Diagnosing the replays in a folder, with a diagnosis for each team and condition."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from craftworld.diagnosis.counts import EpisodeCounts, Moment
from craftworld.diagnosis.report import Diagnosis
from craftworld.diagnosis.tallying import tally
from craftworld.documents import Damaged
from craftworld.errors import UserError
from craftworld.replay import Record, find_replays
from craftworld.replay.replay import has_frames, open_archive

# These differ between one run's episodes: by drill, or while a run is being extended.
_VARYING = ("drill", "max_steps")


class Source(NamedTuple):
    """The file of one episode."""

    path: Path
    has_frames: bool  # if not, it is a witness, which `watch` cannot show


class Run(NamedTuple):
    """The episodes that one team played under one condition."""

    name: str  # its folder, relative to the one that was diagnosed; "" for that folder itself
    team: str
    settings: dict[str, Any]
    diagnosis: Diagnosis
    sources: dict[str, Source]  # by the episode's name in examples

    def command(self, moment: Moment) -> str | None:
        """Return a command that writes a trace which opens at `moment`; None for a witness."""
        source = self.sources[moment.episode]
        if not source.has_frames:
            return None
        path = f"./{source.path}" if str(source.path).startswith("-") else str(source.path)
        place = f"--steps {moment.step} --seat {moment.seat}"
        return f"craftworld watch {shlex.quote(path)} {place} --export trace.html"

    def examples(self) -> Iterator[Moment]:
        """Yield every moment that the diagnosis points to."""
        return _moments(self.diagnosis)


def replays_at(path: Path) -> list[Path]:
    """Return the replay at `path`, or those in the folder there, or refuse if there are none."""
    if not path.exists():
        raise UserError(f"cannot read {path}: there is no such file or folder")
    if not (replays := find_replays(_root(path) if path.suffix == ".json" else path)):
        raise UserError(f"{path} holds no replays: `craftworld eval TEAM --out DIR` writes them")
    return replays


def diagnose_runs(
    path: Path, replays: Sequence[Path], advance: Callable[[], None] | None = None
) -> list[Run]:
    """Diagnose the `replays` that were found at `path`, calling `advance` after each.

    Episodes are added up only if they share a folder, a team and settings, though a suite's drills
    are taken together. Its missions are not.
    """
    groups: dict[tuple[Any, ...], dict[str, tuple[Source, EpisodeCounts]]] = {}
    for replay in replays:
        archive = open_archive(replay)
        record = Record.read(archive)
        folder, episode = _names(replay.relative_to(_root(path)), record)
        team = record.team[0] if len(set(record.team)) == 1 else ",".join(record.team)
        dump = record.settings.model_dump()
        settings = tuple(item for item in dump.items() if item[0] not in _VARYING)
        group = groups.setdefault((folder, team, settings, bool(record.settings.drill)), {})
        if episode in group:  # a loose copy, beside the folder `episodes`
            episode = replay.relative_to(_root(path)).as_posix()
        try:
            group[episode] = Source(replay, has_frames(archive)), tally(record, name=episode)
        except Damaged:
            raise Damaged(f"{replay} does not play out as it says: run `verify` on it") from None
        if advance:
            advance()
    return [
        Run(
            folder,
            team,
            dict(settings),
            Diagnosis.of(counts for _, counts in group.values()),
            {episode: source for episode, (source, _) in group.items()},
        )
        for (folder, team, settings, _), group in groups.items()
    ]


def _root(path: Path) -> Path:
    return path.parent if path.is_file() else path


def _names(replay: Path, record: Record) -> tuple[str, str]:
    """Return the names of a replay's run and episode, from its path inside the given folder."""
    folders, episode = list(replay.parent.parts), [replay.stem]
    if folders[-1:] == ["episodes"]:
        folders.pop()
    if folders[-1:] == [record.settings.drill]:
        episode.insert(0, folders.pop())
    return "/".join(folders), "/".join(episode)


def _moments(value: Any) -> Iterator[Moment]:
    if isinstance(value, Moment):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _moments(item)
    elif isinstance(value, dict) or hasattr(value, "model_dump"):
        yield from _moments(list(dict(value).values()))
