"""Reads and verifies a submission: a zip of summaries, and of each episode's inputs and hashes."""

import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from craftworld.documents import Damaged, Document, Part, parse_document
from craftworld.errors import short
from craftworld.evaluation.results.channel import check_channel
from craftworld.evaluation.results.checking import verify_summary
from craftworld.evaluation.results.summary import NO_MESSAGES
from craftworld.evaluation.sprint import sprint_summary
from craftworld.files import KB, MB, read_limited, size_text
from craftworld.replay import Record
from craftworld.replay.archive import Archive, Limits
from craftworld.replay.record import RECORD_MEMBERS
from craftworld.replay.verify import Mismatch, verify_record
from craftworld_leaderboard.curves import MAX_CURVES, Curve
from craftworld_leaderboard.description import Description
from craftworld_leaderboard.protocol import (
    Run,
    budget_of,
    check_runs,
    condition_of,
    run_label,
)

MANIFEST = "submission.json"
MAX_RUNS = 120  # each task of a suite is a run
LIMITS = Limits(packed=5 * MB, unpacked=64 * MB, members=6000)
_MAX_MANIFEST_BYTES = 4 * MB
_MAX_PLAYERS_BYTES = 400 * KB  # of one run: they go back into its episodes' headers
_DIRECTORY_BYTES = 800 * KB  # a zip ends with a list of its members, which is at most this long

Tick = Callable[[], None]


class LeftOut(Part):
    """The episodes whose text did not fit in a submission, as `episode_label` names them."""

    messages: list[str] = Field(default_factory=list)
    reasoning: list[str] = Field(default_factory=list)  # only if the entrant asked to publish it


class Manifest(Document):
    """The content of submission.json."""

    later_fields: ClassVar = ("left_out", "curves")

    description: Description
    runs: list[Run] = Field(min_length=1, max_length=MAX_RUNS)
    left_out: LeftOut = LeftOut()
    curves: list[Curve] = Field([], max_length=MAX_CURVES)


class Submission:
    """An opened submission. Its figures are only claims until `verify` has passed.

    `content` is the zip's bytes, and `name` is what errors call it.
    """

    def __init__(self, content: bytes, name: object):
        self.content = content
        self._archive = Archive(content, name, LIMITS)
        self.source = str(name)
        manifest = parse_document(
            Manifest, self._archive.read(MANIFEST, _MAX_MANIFEST_BYTES), f"{name}: {MANIFEST}"
        )
        for run in manifest.runs:
            if len(run.model_dump_json(include={"players"}).encode()) > _MAX_PLAYERS_BYTES:
                limit = size_text(_MAX_PLAYERS_BYTES)
                raise Damaged(f"{name}: the players of {run_label(run)} pass the limit of {limit}")
        self.description = manifest.description
        self.runs = manifest.runs
        self.left_out = manifest.left_out
        self.curves = manifest.curves

    @classmethod
    def read(cls, path: Path) -> "Submission":
        """Open the submission in the file at `path`."""
        if path.is_file() and path.stat().st_size > LIMITS.packed:
            raise Damaged(f"{path} is larger than the limit of {size_text(LIMITS.packed)}")
        return cls(read_limited(path, LIMITS.packed), path)

    @property
    def episodes(self) -> int:
        """How many episodes it holds."""
        return sum(len(run.episodes) for run in self.runs)

    @functools.cached_property
    def sprints(self) -> dict[str, Run]:
        """The first 1,000 steps of each full run, scored by playing them again, by run label."""
        return {
            run_label(run): Run.of(
                sprint_summary(self.record(run, it) for it in run.seeds), run.repeat
            )
            for run in self.runs
            if budget_of(run) == "full"
        }

    def record(self, run: Run, seed: int) -> Record:
        """Return the inputs and hashes of the episode that `run` played in the world `seed`."""
        record = Record.read(self._archive, member_prefix(run, seed))
        players = record.header.players
        if len(players) != len(run.players) or any(it.details for it in players):
            return record
        return _with_details(record, [it.details for it in run.players])

    def lacks_messages(self, run: Run, seed: int) -> bool:
        """Return whether the messages sent in the world `seed` of `run` were left out for size."""
        return episode_label(run, seed) in self.left_out.messages

    def has_text(self, run: Run) -> bool:
        """Return whether the team of `run` was offered text messages, or sent any."""
        if any(player.track == "llm" for player in run.players):
            return True
        texts = (text for seed in run.seeds for text in self.record(run, seed).texts.values())
        left_out = (self.lacks_messages(run, seed) for seed in run.seeds)
        return any(left_out) or any(text.message for text in texts)

    def verify(self, on_episode: Tick = lambda: None) -> None:
        """Check the protocol, re-simulate each episode and recompute each figure.

        Raises Mismatch at the first fault. `on_episode` is called after each episode.
        """
        check_runs(self.runs, self.source)
        self._check_members()
        for run in self.runs:
            name = f"{self.source}: {run_label(run)}"
            headers = []
            for seed in run.seeds:
                record = self.record(run, seed)
                if record.seed != seed:
                    raise Mismatch(f"{name}: episode {record.seed} is doubled, in place of {seed}")
                if record.texts and self.lacks_messages(run, seed):
                    raise Mismatch(f"{name}: episode {seed} has text that is said to be left out")
                if condition_of(run) == NO_MESSAGES and record.without_reasoning().texts:
                    raise Mismatch(f"{name}: episode {seed} has messages")
                verify_record(record, f"{name}, episode {seed}")
                headers.append(record.header)
                on_episode()
            verify_summary(Run.of(run), headers, name)
        for repeat in {run.repeat for run in self.runs}:
            check_channel((it for it in self.runs if it.repeat == repeat), self.record, self.source)

    def _check_members(self) -> None:
        """Require the zip to hold its runs' episodes, and nothing else."""
        members, episodes = {MANIFEST}, set()
        for run in self.runs:
            for seed in run.seeds:
                if member_prefix(run, seed) + RECORD_MEMBERS[0] not in self._archive:
                    raise Mismatch(f"{self.source}: {run_label(run)}: episode {seed} is missing")
                members.update(member_prefix(run, seed) + member for member in RECORD_MEMBERS)
                episodes.add(episode_label(run, seed))
        for name in self._archive.names():
            if name not in members:
                raise Mismatch(f"{self.source} holds {name}, which belongs to none of its runs")
        for label in (*self.left_out.messages, *self.left_out.reasoning):
            if label not in episodes:
                raise Mismatch(f"{self.source}: left_out names the unknown episode {short(label)}")


def episode_label(run: Run, seed: int) -> str:
    """Return the name of the episode of `run` in the world `seed`: `hard/full/2000000000`."""
    return f"{run_label(run)}/{seed}"


def member_prefix(run: Run, seed: int) -> str:
    """Return the folder in the zip for the episode of `run` in the world `seed`."""
    return episode_label(run, seed).replace(":", "_") + "/"


def episode_members(run: Run, seed: int, record: Record) -> dict[str, bytes]:
    """Return the members that hold `record`. Its players' details are stored once, in `run`."""
    if [it.details for it in record.header.players] == [it.details for it in run.players]:
        record = _with_details(record, [{}] * len(run.players))
    return record.members(member_prefix(run, seed))


def _with_details(record: Record, details: list[dict[str, Any]]) -> Record:
    pairs = zip(record.header.players, details, strict=True)
    players = [player.model_copy(update={"details": it}) for player, it in pairs]
    return dataclasses.replace(record, header=record.header.model_copy(update={"players": players}))


def verify_submission(path: Path, on_episode: Tick) -> int | None:
    """Verify the submission at `path` for `craftworld verify`, and return its count of episodes.

    Returns None if `path` is some other kind of file. `on_episode` is called after each episode.
    """
    if not looks_like_submission(path):
        return None
    submission = Submission.read(path)
    submission.verify(on_episode)
    return submission.episodes


def looks_like_submission(path: Path) -> bool:
    """Return whether `path` is a zip that names a manifest.

    The zip is not opened, because it may be huge or cut off.
    """
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(100)
            file.seek(max(0, file.seek(0, os.SEEK_END) - _DIRECTORY_BYTES))
            return head.startswith(b"PK") and MANIFEST.encode() in head + file.read()
    except OSError:
        return False
