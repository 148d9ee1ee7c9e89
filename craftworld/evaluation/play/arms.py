"""Plays the arms of a run into result folders that resume.

An arm is one team under one set of settings. An `eval` has one, an ablation has one for each
condition, and a suite has one for each task under each condition.
"""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from craftworld.documents import Document, first_difference
from craftworld.errors import UserError
from craftworld.evaluation.play.episode import Episode, episode_key, first_limit, participant
from craftworld.evaluation.play.lockstep import batches
from craftworld.evaluation.play.schedule import Job, Played, play_jobs
from craftworld.evaluation.players import Context, Paused, Player
from craftworld.evaluation.results.channel import check_channel, donor_seed, lacks_channel
from craftworld.evaluation.results.folder import (
    PARTIAL,
    RESULT_FILES,
    RUN,
    SUMMARY,
    ResultFolder,
    part_path,
)
from craftworld.evaluation.results.partial import Partial, partial_score
from craftworld.evaluation.results.summary import Summary, setup, summarise
from craftworld.evaluation.teams.team import Team
from craftworld.files import write_atomically, write_json
from craftworld.printable import escaped
from craftworld.replay import episode_path, read_record
from craftworld.replay.record import SOURCE, Header, Record
from craftworld.replay.verify import verify_record
from craftworld.settings import SHUFFLED, Settings, refuse_shuffled

Result = TypeVar("Result", bound=Document)
Progress = Callable[[int, str], None]  # given the episodes just finished, and a note
Part = tuple[str, ...]  # an arm's folder within the run's: (), (condition,) or (condition, task)

_log = logging.getLogger(__name__)


class Arm(NamedTuple):
    """One team under one set of settings."""

    team: Team
    settings: Settings


class Arms(NamedTuple):
    """All that one command plays."""

    command: str  # it names the result's file
    whole: Arm  # the team and settings as the user gave them. A resumed run must repeat them
    parts: Mapping[Part, Arm]
    fixed: Mapping[str, Any] = {}  # anything else that it must repeat, as JSON values


def play_arms(
    arms: Arms,
    seeds: Sequence[int],
    conclude: Callable[[dict[Part, Summary]], Result],
    out: Path | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Play every arm on every seed, apart from what `out` holds already, and return the result.

    Args:
        arms: what to play.
        seeds: the worlds.
        conclude: makes the result from each arm's summary.
        out: the result folder, if the results are to be kept.
        jobs: how many episodes to play at once.
        progress: is told how the run goes.
    """
    refuse_shuffled(arms.whole.settings)
    is_shuffled = any(part[:1] == (SHUFFLED,) for part in arms.parts)
    if is_shuffled and len(seeds) < 2:
        raise UserError("shuffled takes its signals from another world: raise --episodes")
    out = out and Path(out).absolute()  # as an agent may change the working directory
    kept = {
        part: _Episodes(arm, out and part_path(out, part), is_read_again=is_shuffled)
        for part, arm in arms.parts.items()
    }
    for team, settings in arms.parts.values():
        for seat, player in enumerate(team.seated(settings.num_agents)):
            player.expect(seat)
    with _locked(arms, kept, seeds, out) as folder:
        wanted = {part: episodes.missing(seeds) for part, episodes in kept.items()}
        # Seed by seed, so that a paused run has the same worlds in every arm.
        order = [(part, seed) for seed in seeds for part in kept if seed in wanted[part]]
        if folder and order:
            folder.set_aside([part_path(folder.path, part) for part in kept if wanted[part]])
        if reused := len(kept) * len(seeds) - len(order):
            _log.warning(
                "reused %d of %d episodes in %s", reused, reused + len(order), escaped(out)
            )
        report = progress or (lambda count, note: None)
        report(reused, "")

        if pause := _play(order, kept, seeds, jobs, report):
            partial = _pause(kept, seeds, arms.whole.settings.max_steps, out)
            asks_for_word = out and not arms.whole.team.pinned
            raise Paused(f"{pause}{' (and --resume)' if asks_for_word else ''}", partial)

        summaries = {part: episodes.score() for part, episodes in kept.items()}
        readers = {id(summaries[part]): episodes.read for part, episodes in kept.items()}
        name = out or arms.whole.team.name
        check_channel(summaries.values(), lambda run, seed: readers[id(run)](seed), name)
        result = conclude(summaries)
        if folder:
            folder.finish(RESULT_FILES[arms.command], result)
        return result


@contextmanager
def claim(
    out: Path,
    identity: Mapping[str, Any],
    players: Collection[Player],
    context: Context,
    parts: Collection[Part],
    seeds: Sequence[int],
    **extension: Any,
) -> Iterator[ResultFolder]:
    """Lock the folder `out` for a run with this `identity`, and keep only what may be reused.

    Args:
        out: the run's result folder.
        identity: all that a resumed run must repeat.
        players: all who play in it.
        context: theirs.
        parts: the folders within `out` that it plays.
        seeds: the worlds of each.
        **extension: for `ResultFolder`.
    """
    afresh = not context.resume and not all(player.pinned for player in players)
    # An edited agent may start afresh too, unless it could take over paid calls by their place.
    may_be_edited = afresh and not any(player.journalled for player in players)
    # A study's runs share one client, whose counts belong in the study's own folder.
    is_inner = context.out in out.parents
    with (
        ResultFolder(out, identity, ignored=[SOURCE] * may_be_edited, **extension) as folder,
        folder.noting_usage(dict if is_inner else context.usage),
    ):
        folder.refuse_narrower(parts, seeds)
        if afresh and (count := folder.start_afresh()):
            _log.warning(
                "playing the %d episodes in %s again, as your agent may have changed. "
                "--resume keeps those of an agent that has not",
                count,
                escaped(out),
            )
        yield folder


@contextmanager
def _locked(
    arms: Arms, kept: Mapping[Part, "_Episodes"], seeds: Sequence[int], out: Path | None
) -> Iterator[ResultFolder | None]:
    """Lock the run's folder, and that of each arm within it."""
    if out is None:
        yield None
        return
    team = arms.whole.team
    identity = {
        "command": arms.command,
        **_setup(arms.whole, is_whole=True),
        "seed": seeds[0],
        **arms.fixed,
    }
    # A short task's prompt names its limit, so there a new limit would mean new calls.
    is_short = any(arm.settings.task for arm in arms.parts.values())
    fixed_by = next((it.name for it in team.players if is_short and it.journalled), None)
    first = None
    # A journal that was copied from another run may have been keyed under another limit.
    if not (is_short or (out / RUN).exists()) and (keys := team.context.journalled_episodes()):
        first = first_limit(keys, [arm.settings for arm in arms.parts.values()], seeds)
    with ExitStack() as stack:
        top = stack.enter_context(
            claim(
                out,
                identity,
                team.players,
                team.context,
                kept,
                seeds,
                extends=True,
                fixed_by=fixed_by,
                first_max_steps=first,
            )
        )
        for part, episodes in kept.items():
            episodes.first_max_steps = top.first_max_steps
            if part:
                own = {"command": "eval", **episodes.setup, "seed": seeds[0]}
                inner = ResultFolder(
                    part_path(out, part),
                    own,
                    ignored=[SOURCE],  # the whole run's identity has it
                    extends=True,
                    first_max_steps=top.first_max_steps,
                )
                stack.enter_context(stack.enter_context(inner).noting_usage(dict))
        yield top


def _play(
    order: Sequence[tuple[Part, int]],
    kept: Mapping[Part, "_Episodes"],
    seeds: Sequence[int],
    at_once: int | None,
    report: Progress,
) -> Paused | None:
    """Play each arm and seed in `order` into what is `kept`, and return the pause if one comes."""
    steps = 0

    def job(part: Part, seed: int) -> Job:
        if part[:1] != (SHUFFLED,):
            return kept[part].job(seed)
        donor = kept["full", *part[1:]].read(donor_seed(seeds, seed)).without_reasoning()
        return kept[part].job(seed)._replace(donor=donor)

    def keep(played: Played) -> None:
        kept[turn[played.job][0]].add(played.record, played.replay)
        report(played.record.complete, "")

    def count_step() -> None:
        nonlocal steps
        steps += 1
        report(0, f"{steps:,} steps")

    replays = any(episodes.folder for episodes in kept.values())
    for is_shuffled in (False, True):  # those hear what the others have sent
        turn = [(part, seed) for part, seed in order if (part[:1] == (SHUFFLED,)) == is_shuffled]
        todo = [job(part, seed) for part, seed in turn]
        if pause := play_jobs(todo, keep, at_once=at_once, replays=replays, on_step=count_step):
            return pause
    return None


class _Episodes:
    """The furthest that one arm has come in each world, in its folder or else in memory."""

    def __init__(self, arm: Arm, folder: Path | None, is_read_again: bool):
        self.arm, self.folder = arm, folder
        # Without a folder, records are held only where a pause or a check may need them.
        self._holds_records = is_read_again or arm.team.concurrent or lacks_channel(arm.settings)
        self.setup = _setup(arm)
        self.first_max_steps: int | None = None  # the limit that an extended run began with
        self.headers: dict[int, Header] = {}
        self._records: dict[int, Record] = {}

    def missing(self, seeds: Sequence[int]) -> set[int]:
        """Read what an earlier start left, and return the seeds that are still to be played."""
        if self.folder:
            self._load(self.folder, seeds)
        # A batch's episodes share their random draws, so it is played whole or not at all.
        unfinished = (
            batch
            for batch in batches(seeds, self.arm.team.batch)
            if not all(map(self._is_finished, batch))
        )
        return {seed for batch in unfinished for seed in batch}

    def job(self, seed: int) -> Job:
        key = episode_key(self.arm.settings, seed, self.first_max_steps)
        return Job(*self.arm, seed, key, self.folder)

    def add(self, record: Record, replay: bytes | None) -> None:
        """Keep an episode that has ended or paused, as a replay if the arm has a folder."""
        self._require_setup(record, "the team changed during the run")
        earlier = self.headers.get(record.seed)
        if earlier and not record.complete and record.steps <= earlier.steps:
            return
        if self.folder and replay:
            write_atomically(episode_path(self.folder, record.seed), replay)
        elif self._holds_records:
            self._records[record.seed] = record.without_reasoning()
        self.headers[record.seed] = record.header

    def readable(self) -> dict[int, Header]:
        """Return the headers of the episodes that `read` can give."""
        return self.headers if self.folder else {s: it.header for s, it in self._records.items()}

    def read(self, seed: int) -> Record:
        return read_record(episode_path(self.folder, seed)) if self.folder else self._records[seed]

    def has_finished(self, seeds: Sequence[int]) -> bool:
        return all(map(self._is_finished, seeds))

    def score(self) -> Summary:
        """Return the arm's summary, which is also written if it has a folder."""
        summary = summarise(self.headers.values(), self.arm.team.context.label)
        if self.folder:
            write_json(self.folder / SUMMARY, summary.to_json())
        return summary

    def _is_finished(self, seed: int) -> bool:
        header = self.headers.get(seed)
        return header is not None and header.complete and header.settings == self.arm.settings

    def _load(self, folder: Path, seeds: Sequence[int]) -> None:
        """Each episode is re-simulated before it is believed."""
        for seed in seeds:
            if not (path := episode_path(folder, seed)).exists():
                continue
            try:
                record = read_record(path)
                if record.seed != seed:
                    raise UserError(f"{path} is not the episode of that seed")
                self._require_setup(record, f"{path} is from another run")
                verify_record(record, path)
            except UserError as error:
                raise UserError(f"{error}; delete it to play that episode again") from None
            if self._stands(record):
                self.headers[record.seed] = record.header

    def _stands(self, record: Record) -> bool:
        team = self.arm.team
        if team.sequential or not team.context.wants_rehearsal():
            return True
        return Episode(*self.job(record.seed), rehearsal=True).rehearse(record)

    def _require_setup(self, record: Record, cause: str) -> None:
        """The record's limit may be lower than the arm's, as a run can be extended."""
        played = setup(record.settings, record.header.players)
        played["settings"]["max_steps"] = max(
            record.settings.max_steps, self.arm.settings.max_steps
        )
        if difference := first_difference(played, self.setup):
            raise UserError(f"{cause}: {difference}")


def _pause(
    kept: Mapping[Part, _Episodes], seeds: Sequence[int], max_steps: int, out: Path | None
) -> Partial | None:
    """Write the summaries of the arms that have finished, and the partial score of the run."""
    for episodes in kept.values():
        if episodes.has_finished(seeds):
            episodes.score()
    named = {"/".join(part) or ".": episodes for part, episodes in kept.items()}
    headers = {name: episodes.readable() for name, episodes in named.items()}
    partial = partial_score(headers, seeds, max_steps, lambda name, seed: named[name].read(seed))
    if out and partial:
        write_json(out / PARTIAL, partial.to_json())
    return partial


def _setup(arm: Arm, is_whole: bool = False) -> dict[str, Any]:
    # A suite's own settings name no mission, and so say nothing of the seats.
    players = (
        arm.team.players
        if is_whole and len(arm.team.players) > 1
        else arm.team.seated(arm.settings.num_agents)
    )
    described = {player: participant(player) for player in players}
    return setup(arm.settings, [described[player] for player in players])
