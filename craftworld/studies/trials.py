"""Text studies as trials, one for each condition and seed, each kept as it ends."""

import asyncio
import copy
import functools
import logging
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, cast

from craftworld.documents import Document
from craftworld.errors import UserError
from craftworld.evaluation.play.schedule import CONCURRENT_EPISODES, run_concurrently
from craftworld.evaluation.players import Context, Paused, Player
from craftworld.evaluation.results.folder import read_document
from craftworld.evaluation.results.statistics import Interval, paired_interval, rate_interval
from craftworld.evaluation.results.summary import added
from craftworld.files import write_atomically, write_json
from craftworld.printable import escaped
from craftworld.private import public_name
from craftworld.replay.record import Statistics
from craftworld.studies.forecast import DryRunPlayer, Forecast, bill
from craftworld.studies.speakers import Script, ScriptedSpeaker
from craftworld.studies.study import LETTERS, Findings, Progress, Study, Table
from craftworld.studies.words import shortened
from craftworld.text.chat import Chat, ChatMessage, Reply

Outcome = dict[str, Any]
Outcomes = Mapping[str, Sequence[Outcome]]  # by condition, in the seeds' order

_log = logging.getLogger(__name__)

CUT_OFF = "Your last reply was cut off before its end, so none of it was used."


class Result(Document):
    """A finished trial, as the result folder keeps it."""

    condition: str
    seed: int
    outcome: Outcome
    statistics: Statistics


class Trial:
    """One attempt at a `condition` and `seed` of a `study`: its conversations, cost and transcript.

    A voice is one conversation, such as a seat's or the grader's. The trial stops when `context`
    says that the run is stopping.
    """

    def __init__(self, study: str, condition: str, seed: int, context: Context) -> None:
        self.condition, self.seed = condition, seed
        self.statistics: Statistics = {}
        self._label, self._context = f"{study}/{condition}/{seed}", context
        self._conversations: dict[str, list[ChatMessage]] = {}
        self._cut_off: set[str] = set()  # the voices whose last reply was cut off
        self._transcript_parts = [f"{study}, {condition}, seed {seed}"]

    @property
    def transcript(self) -> str:
        """All that has been said and noted so far, as plain text."""
        return "\n\n".join(self._transcript_parts) + "\n"

    @property
    def first_prompt(self) -> str:
        """The first thing that any voice was told."""
        return next(iter(self._conversations.values()))[0]["content"]

    def note(self, heading: str, text: str) -> None:
        """Add `text` to the transcript, indented under `heading`."""
        lines = (f"    {escaped(line.expandtabs())}".rstrip() for line in text.splitlines())
        self._transcript_parts.append("\n".join([escaped(heading), *lines]))

    async def ask(self, voice: str, player: Player, prompt: str) -> str:
        """Add `prompt` to the conversation of `voice`, and return what `player` says to it.

        Another player may have spoken for that voice so far. Thoughts reach only the transcript.
        """
        return (await self.ask_all([(voice, player, prompt)]))[0]

    async def ask_all(self, questions: Sequence[tuple[str, Player, str]]) -> list[str]:
        """Ask several `questions` at once, each a voice, player and prompt as for `ask`.

        They are written down in this order, whichever is answered first.
        """
        if self._context.stopping:
            raise Paused("another trial has stopped the run")
        questions = [
            (voice, player, f"{CUT_OFF}\n\n{prompt}" if voice in self._cut_off else prompt)
            for voice, player, prompt in questions
        ]
        calls = (self._call(*question) for question in questions)
        replies = await asyncio.gather(*calls, return_exceptions=True)
        said = []
        for (voice, player, prompt), reply in zip(questions, replies, strict=True):
            if isinstance(reply, BaseException):
                raise reply
            said.append(shortened(reply.text))
            (self._cut_off.add if reply.cut_off else self._cut_off.discard)(voice)
            # Some providers refuse a conversation that holds an empty turn.
            self._conversations[voice].append({"role": "assistant", "content": said[-1] or "..."})
            self.note(f"To {voice}:", prompt)
            speaker = f"{voice} ({public_name(player.name)})"
            if reply.reasoning:
                self.note(f"{speaker} thinks:", reply.reasoning)
            self.note(f"{speaker}{', cut off' * reply.cut_off}:", said[-1])
            if player.track == "llm":
                self.statistics = added([self.statistics, _counts(reply)])
        return said

    async def _call(self, voice: str, player: Player, prompt: str) -> Reply:
        messages = self._conversations.setdefault(voice, [])
        messages.append({"role": "user", "content": prompt})
        return await cast(Chat, player).ask(f"{self._label}/{voice}", messages)


class TextStudy(Study):
    """A study that is played in text, as one trial for each condition and seed."""

    stand_ins: ClassVar[dict[str, Script]]  # who stands in for a "player" or a helper in a dry run

    @abstractmethod
    async def attempt(self, trial: Trial) -> Outcome:
        """Play one `trial`, and return its outcome as JSON values."""

    @abstractmethod
    def report(self, outcomes: Outcomes) -> dict[str, Any]:
        """Return the `conditions`, `effects`, and any `details` and `notes` for `outcomes`."""

    def play(self, seeds: Sequence[int], jobs: int | None, progress: Progress) -> Findings:
        """Play each trial of `seeds` that is not kept yet, `jobs` at once, telling `progress`."""
        kept = (self._path(condition, seed) for seed in seeds for condition in self.conditions)
        if reused := sum(1 for path in kept if path and path.exists()):
            _log.warning("reused %d of %d trials", reused, len(seeds) * len(self.conditions))
        # Seed by seed, so that a paused run has all its conditions equally far.
        trials = (
            functools.partial(self._result, condition, seed, progress)
            for seed in seeds
            for condition in self.conditions
        )
        results = run_concurrently(trials, jobs or CONCURRENT_EPISODES, self.context)
        outcomes = {
            condition: [result.outcome for result in results if result.condition == condition]
            for condition in self.conditions
        }
        statistics = added(result.statistics for result in results)
        found = self.report(outcomes)
        notes = [*found.pop("notes", ()), *_silence_warning(statistics)]
        return self.findings(seeds, notes, statistics=statistics, trials=outcomes, **found)

    def forecast(self, seeds: Sequence[int]) -> Forecast:
        """Price `seeds` by playing the first with stand-ins, once quickly and once in full."""
        quick, endless = (self._dry_run(seeds[0], scripts) for scripts in (self.stand_ins, {}))
        low, high = (
            {trial.condition: bill(trial.statistics, len(seeds)) for trial in trials}
            for trials in (quick, endless)
        )
        assumptions = (
            "Low: models finish as soon as scripted players do. High: they use every turn."
        )
        return Forecast(quick[0].first_prompt, low, high, assumptions)

    def _dry_run(self, seed: int, scripts: Mapping[str, Script]) -> list[Trial]:
        """Play one seed of each condition with stand-ins. One with no script never finishes."""
        dry = copy.copy(self)
        dry.players = {
            role: player
            if isinstance(player, ScriptedSpeaker)
            else DryRunPlayer(player, scripts.get("player" if role in LETTERS else role))
            for role, player in self.players.items()
        }
        trials = [Trial(self.name, condition, seed, self.context) for condition in self.conditions]
        run_concurrently([functools.partial(dry.attempt, it) for it in trials], 1, Context())
        return trials

    def _path(self, condition: str, seed: int) -> Path | None:
        return self.context.out and self.context.out / "trials" / condition / f"{seed}.json"

    async def _result(self, condition: str, seed: int, progress: Progress) -> Result:
        out, path = self.context.out, self._path(condition, seed)
        if path and path.exists():
            result = _read_result(path, condition, seed)
        else:
            trial = Trial(self.name, condition, seed, self.context)
            outcome = await self.attempt(trial)
            result = Result(
                condition=condition, seed=seed, outcome=outcome, statistics=trial.statistics
            )
            if out and path:
                write_atomically(transcript_path(out, condition, seed), trial.transcript)
                write_json(path, result.to_json())
        progress(1, "")
        return result


def transcript_path(out: Path, condition: str, seed: int) -> Path:
    """Return where the result folder `out` keeps the transcript of a `condition` and `seed`."""
    return out / "transcripts" / condition / f"{seed}.txt"


def column(outcomes: Iterable[Outcome], key: str) -> list[Any]:
    """Return the value of `key` in each of `outcomes`."""
    return [outcome[key] for outcome in outcomes]


def share(outcomes: Sequence[Outcome], key: str) -> Interval:
    """Return the share of `outcomes` in which `key` is true, with its exact interval."""
    return rate_interval(column(outcomes, key), whole=1)


def parse_rate(outcomes: Sequence[Outcome]) -> float:
    """Return the share of the replies in `outcomes` that could be read."""
    return 1 - sum(column(outcomes, "unreadable")) / sum(column(outcomes, "replies"))


def differences(outcomes: Outcomes, pairs: Iterable[tuple[str, str]], keys: Iterable[str]) -> Table:
    """Return first minus second in each of `keys`, for the `pairs` that `outcomes` holds."""
    return {
        f"{first} - {second}": {
            key: paired_interval(column(outcomes[first], key), column(outcomes[second], key))
            for key in keys
        }
        for first, second in pairs
        if first in outcomes and second in outcomes
    }


def _read_result(path: Path, condition: str, seed: int) -> Result:
    try:
        result = read_document(Result, path)
        if (result.condition, result.seed) != (condition, seed):
            raise UserError(f"{path} holds another trial")
    except UserError as error:
        raise UserError(f"{error}; delete it to play that trial again") from None
    return result


def _counts(reply: Reply) -> Statistics:
    empty = not reply.text and not reply.cut_off
    return reply.spending | {"cut_off": int(reply.cut_off), "empty": int(empty)}


def _silence_warning(statistics: Statistics) -> list[str]:
    """Warn of them, as free text has no parse rate in which they would show."""
    if not (statistics.get("cut_off") or statistics.get("empty")):
        return []
    return [
        "Of {calls:,} replies, {cut_off:,} were cut off and {empty:,} empty. They count as "
        "silence, and so bias these figures: check --max-tokens.".format(**statistics)
    ]
