"""Makes a submission from result folders, or adds them to an earlier submission."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from craftworld.errors import UserError
from craftworld.evaluation.results.folder import (
    PARTIAL,
    condition_folders,
    read_summary,
    suite_folders,
)
from craftworld.evaluation.results.summary import NO_MESSAGES
from craftworld.files import size_text, to_json
from craftworld.replay import Record, episode_path, read_record
from craftworld.replay.archive import pack
from craftworld.settings import MISSION_NAMES
from craftworld_leaderboard.curves import Curve
from craftworld_leaderboard.description import Description
from craftworld_leaderboard.fitting import COMPRESSION, Size, choose, text_size, without_messages
from craftworld_leaderboard.protocol import Run, check_run, check_runs, run_label
from craftworld_leaderboard.submission import (
    LIMITS,
    MANIFEST,
    MAX_RUNS,
    LeftOut,
    Manifest,
    Submission,
    episode_label,
    episode_members,
    looks_like_submission,
)

_NAME = "the submission"
_HASH_SLACK = 64  # bytes by which an episode's header may compress worse with other hashes


class _Episode(NamedTuple):
    """Where to read an episode. Its text can be megabytes, so records are not held."""

    run: Run
    seed: int
    source: Path | Submission
    was: Run  # its run there, which may be another repeat
    reasoning: bool  # whether to take that of a folder. A submission's is public already

    @property
    def label(self) -> str:
        return episode_label(self.run, self.seed)

    def read(self) -> Record:
        if isinstance(self.source, Submission):
            return self.source.record(self.was, self.seed)
        record = read_record(episode_path(self.source, self.seed))
        return record if self.reasoning else record.without_reasoning()

    def members(self, record: Record) -> dict[str, bytes]:
        return episode_members(self.run, self.seed, record)

    def lost(self, kind: str) -> bool:
        """Return whether its source had already left out its "messages" or its "reasoning"."""
        earlier = self.source.left_out if isinstance(self.source, Submission) else LeftOut()
        return episode_label(self.was, self.seed) in getattr(earlier, kind)


def find_sources(paths: Sequence[Path]) -> tuple[list[Path | Submission], list[Path]]:
    """Return what `paths` hold to submit, and the folders that must be skipped.

    A path is the folder of an `eval`, an `ablate` or a suite, or an earlier submission. A
    condition such as `no-scratchpad` is skipped, as it changes the agent and not the channel. In
    missions, `no-messages` is a channel of its own.
    """
    sources: list[Path | Submission] = []
    skipped: list[Path] = []
    for path in paths:
        if looks_like_submission(path):
            sources.append(Submission.read(path))
            continue
        if not path.is_dir():
            raise UserError(f"{path} is not a result folder: make one with `eval --out`")
        if (path / PARTIAL).exists():
            raise UserError(
                f"{path} holds a partial result, which cannot be submitted: "
                "repeat its command to finish it"
            )
        parts = suite_folders(path) or {(it.name, ""): it for it in condition_folders(path)}
        if not parts:
            sources.append(path)
        for (condition, task), folder in parts.items():
            is_ranked = condition == NO_MESSAGES and task in MISSION_NAMES
            if is_ranked or not condition.startswith("no-"):
                sources.append(folder)
            elif path / condition not in skipped:
                skipped.append(path / condition)
    return sources, skipped


def make_submission(
    sources: Sequence[Path | Submission],
    description: Description,
    *,
    reasoning: bool = False,
    training_seeds: bool = False,
    curves: Sequence[Curve] = (),
) -> Submission:
    """Pack runs that follow the protocol under `description`. Verifying is left to the caller.

    Each of `sources` is the folder of one run, or a submission whose runs are all taken over.
    Every action is kept, and the messages of as many episodes as fit. With `reasoning`, agents'
    notes and reasoning fill the room that is then left. With `training_seeds`, a run that comes
    again is that of the next training seed.
    """
    found = [(run, source) for source in sources for run in _runs_in(source)]
    runs = [run for run, _ in found]
    if training_seeds:
        runs = _numbered(runs)
    if len(runs) > MAX_RUNS:
        raise UserError(f"a submission holds at most {MAX_RUNS} runs, not {len(runs)}")
    check_runs(runs, _NAME)
    episodes = [
        _Episode(run, seed, source, was, reasoning)
        for run, (was, source) in zip(runs, found, strict=True)
        for seed in run.seeds
    ]
    manifest = Manifest(description=description, runs=runs, curves=list(curves))
    unfit = _what_does_not_fit(manifest, episodes)

    members: dict[str, bytes] = {}
    for episode in episodes:
        record = episode.read()
        if episode.label in unfit.messages:
            record = without_messages(record, f"episode {episode.label}")
        elif episode.label in unfit.reasoning:
            record = record.without_reasoning()
        members |= episode.members(record)
    lost = {kind: {*new, *(it.label for it in episodes if it.lost(kind))} for kind, new in unfit}
    left_out = LeftOut(**{kind: sorted(labels) for kind, labels in lost.items()})
    return Submission(pack(_manifest_member(manifest, left_out) | members, COMPRESSION), _NAME)


def _runs_in(source: Path | Submission) -> list[Run]:
    if isinstance(source, Submission):
        return source.runs
    run = read_summary(source)
    check_run(run, source)
    return [Run.of(run)]


def _numbered(runs: Sequence[Run]) -> list[Run]:
    seen: Counter[str] = Counter()
    numbered = []
    for run in runs:
        label = run_label(Run.of(run))
        numbered.append(Run.of(run, seen[label]))
        seen[label] += 1
    return numbered


def _what_does_not_fit(manifest: Manifest, episodes: list[_Episode]) -> LeftOut:
    # Messages that arrived come first. Then it goes world by world, so that no run loses them all.
    episodes = sorted(episodes, key=lambda it: (it.run.settings.communication != "full", it.seed))
    labels = [episode.label for episode in episodes]
    members: dict[str, bytes] = {}
    messages, thoughts = [], []
    for episode in episodes:
        record = episode.read()
        members |= episode.members(dataclasses.replace(record, texts={}))
        messages.append(text_size(record.without_reasoning()))
        thoughts.append(text_size(record).minus(messages[-1]))

    # Room is set aside for the longest list of what is left out that could be needed.
    members |= _manifest_member(manifest, LeftOut(messages=labels, reasoning=labels))
    slack = _HASH_SLACK * len(episodes)
    bare = Size(len(pack(members, COMPRESSION)) + slack, sum(map(len, members.values())))
    room = Size(LIMITS.packed, LIMITS.unpacked).minus(bare)
    if min(room) < 0 or len(members) > LIMITS.members:
        raise UserError(
            f"even without messages the submission would take more than {size_text(LIMITS.packed)} "
            f"or {LIMITS.members:,} members: submit fewer conditions or difficulties"
        )

    has_messages, room = choose(messages, room)
    # Reasoning is of little use without the messages that it is about.
    offered = [
        size if kept else Size(0, 0) for size, kept in zip(thoughts, has_messages, strict=True)
    ]
    has_thoughts, _ = choose(offered, room)
    return LeftOut(
        messages=[label for index, label in enumerate(labels) if not has_messages[index]],
        reasoning=[
            label
            for index, label in enumerate(labels)
            if any(thoughts[index]) and not (has_messages[index] and has_thoughts[index])
        ],
    )


def _manifest_member(manifest: Manifest, left_out: LeftOut) -> dict[str, bytes]:
    return {
        MANIFEST: to_json(manifest.model_copy(update={"left_out": left_out}).to_json()).encode()
    }
