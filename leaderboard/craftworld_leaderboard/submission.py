"""A submission: one zip with a description, summaries, and each episode's inputs and hashes."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import Field

from craftworld.documents import Damaged, Document, parse_document
from craftworld.errors import UserError
from craftworld.evaluation.checking import verify_summary
from craftworld.evaluation.folder import condition_folders, read_summary
from craftworld.evaluation.summary import Summary
from craftworld.files import KB, MB, read_limited, size_text, to_json
from craftworld.replay import Record, episode_path, read_record
from craftworld.replay.archive import Archive, Limits, pack
from craftworld.replay.record import RECORD_MEMBERS
from craftworld.replay.verify import Mismatch, verify_record
from craftworld.settings import PROTOCOL_SEEDS
from craftworld_leaderboard.description import Description
from craftworld_leaderboard.protocol import check_run, check_runs, run_label

MANIFEST = "submission.json"
MAX_RUNS = 24
LIMITS = Limits(packed=5 * MB, unpacked=64 * MB, members=2000)
_MAX_MANIFEST_BYTES = 4 * MB
_DIRECTORY_BYTES = 500 * KB  # a zip ends with its members' names

Tick = Callable[[], None]


class Manifest(Document):
    description: Description
    runs: list[Summary] = Field(min_length=1, max_length=MAX_RUNS)


class Submission:
    """An opened submission. Its figures are claims until `verify` has passed."""

    def __init__(self, content: bytes, name: object):
        self.content = content
        self._archive = Archive(content, name, LIMITS)
        self.source = str(name)
        manifest = parse_document(
            Manifest, self._archive.read(MANIFEST, _MAX_MANIFEST_BYTES), f"{name}: {MANIFEST}"
        )
        self.description = manifest.description
        self.runs = manifest.runs

    @classmethod
    def read(cls, path: Path) -> "Submission":
        if path.is_file() and path.stat().st_size > LIMITS.packed:
            raise Damaged(f"{path} is larger than the limit of {size_text(LIMITS.packed)}")
        return cls(read_limited(path, LIMITS.packed), path)

    @property
    def episodes(self) -> int:
        return sum(len(run.episodes) for run in self.runs)

    def record(self, run: Summary, seed: int) -> Record:
        return Record.read(self._archive, _prefix(run, seed))

    def verify(self, on_episode: Tick = lambda: None) -> None:
        """Check the protocol, re-simulate each episode and recompute each figure."""
        check_runs(self.runs, self.source)
        self._check_members()
        for run in self.runs:
            name = f"{self.source}: {run_label(run)}"
            headers = []
            for seed in run.seeds:
                record = self.record(run, seed)
                if record.seed != seed:
                    raise Mismatch(f"{name}: episode {record.seed} is doubled, in place of {seed}")
                verify_record(record, f"{name}, episode {seed}")
                headers.append(record.header)
                on_episode()
            verify_summary(run, headers, name)

    def _check_members(self) -> None:
        known = {MANIFEST}
        for run in self.runs:
            for seed in run.seeds:
                if _prefix(run, seed) + RECORD_MEMBERS[0] not in self._archive:
                    raise Mismatch(f"{self.source}: {run_label(run)}: episode {seed} is missing")
                known.update(_prefix(run, seed) + member for member in RECORD_MEMBERS)
        for name in self._archive.names():
            if name not in known:
                raise Mismatch(f"{self.source} holds {name}, which belongs to none of its runs")


def result_folders(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """Return the folders to submit, and those that ablate the agent rather than the channel."""
    kept, left_out = [], []
    for path in paths:
        if not path.is_dir():
            raise UserError(f"{path} is not a result folder: make one with `eval --out`")
        conditions = condition_folders(path)
        left_out += [folder for folder in conditions if folder.name.startswith("no-")]
        kept += [folder for folder in conditions or [path] if folder not in left_out]
    if len(kept) > MAX_RUNS:
        raise UserError(f"a submission holds at most {MAX_RUNS} runs, not {len(kept)}")
    return kept, left_out


def make_submission(
    folders: Sequence[Path], description: Description, *, reasoning: bool = False
) -> Submission:
    """Pack result folders that follow the protocol. Verifying is left to the caller."""
    runs = [read_summary(folder) for folder in folders]
    for folder, run in zip(folders, runs, strict=True):
        check_run(run, folder)
    check_runs(runs, "the submission")
    members = {MANIFEST: to_json(Manifest(description=description, runs=runs).to_json()).encode()}
    for folder, run in zip(folders, runs, strict=True):
        for seed in PROTOCOL_SEEDS:
            record = read_record(episode_path(folder, seed))
            kept = record if reasoning else record.without_reasoning()
            members |= kept.members(_prefix(run, seed))
            _refuse_size(sum(map(len, members.values())), LIMITS.unpacked, "unpack to", reasoning)
    content = pack(members, level=9)
    _refuse_size(len(content), LIMITS.packed, "take", reasoning)
    return Submission(content, "the submission")


def verify_submission(path: Path, on_episode: Tick) -> int | None:
    """For `craftworld verify`: return the episodes verified, or None for another kind of path."""
    if not looks_like_submission(path):
        return None
    submission = Submission.read(path)
    submission.verify(on_episode)
    return submission.episodes


def looks_like_submission(path: Path) -> bool:
    """Look for the manifest's name without opening the zip, which may be huge or cut off."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(100)
            file.seek(max(0, file.seek(0, os.SEEK_END) - _DIRECTORY_BYTES))
            return head.startswith(b"PK") and MANIFEST.encode() in head + file.read()
    except OSError:
        return False


def _prefix(run: Summary, seed: int) -> str:
    return f"{run_label(run).replace(':', '_')}/{seed}/"


def _refuse_size(size: int, limit: int, verb: str, reasoning: bool) -> None:
    if size > limit:
        remedy = "leave out --reasoning" if reasoning else "submit fewer result folders"
        raise UserError(f"the submission would {verb} more than {size_text(limit)}: {remedy}")
