"""What a study is, and running one in a result folder that resumes."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from craftworld.documents import Document
from craftworld.errors import UserError, suggestion
from craftworld.evaluation.play.arms import claim
from craftworld.evaluation.play.episode import participant
from craftworld.evaluation.players import Context, Player
from craftworld.evaluation.results.folder import STUDY
from craftworld.evaluation.results.statistics import Interval
from craftworld.replay.record import Participant, Statistics
from craftworld.studies.forecast import Forecast

T = TypeVar("T")
Figure = Interval | int | float | None
Table = dict[str, dict[str, Figure]]  # by row, then by column
Progress = Callable[[int, str], None]

LETTERS = "ABCDEFGH"


class Findings(Document):
    """What a study found. An effect is one condition minus another, paired by seed."""

    study: str
    players: dict[str, Participant]  # by letter, and the grader or judge
    settings: dict[str, Any]
    seeds: list[int]
    conditions: Table
    effects: Table
    details: dict[str, Table] = {}  # noqa: RUF012 (pydantic copies defaults)
    statistics: Statistics
    notes: list[str]
    trials: dict[str, list[dict[str, Any]]]  # each condition's outcomes, in the seeds' order


class Study(ABC):
    """A protocol that plays the same seeds under several conditions, and compares them.

    Args:
        context: the run's folder and the players' options.
        players: by role, which is a letter, `grader` or `judge`.
        conditions: the names of those to play.
        settings: all else that decides the results, as JSON values.
    """

    name: ClassVar[str]
    plotted: ClassVar[dict[str, str]]  # the columns of the plot, with their axis labels
    version: ClassVar[int] = 1  # raise it whenever prompts or tasks change

    def __init__(
        self,
        context: Context,
        players: Mapping[str, Player],
        conditions: Iterable[str],
        settings: Mapping[str, Any],
    ) -> None:
        self.context, self.players, self.conditions = context, dict(players), list(conditions)
        self.settings = {"version": self.version, "conditions": self.conditions, **settings}

    @abstractmethod
    def play(self, seeds: Sequence[int], jobs: int | None, progress: Progress) -> Findings:
        """Play those `seeds` that the folder does not hold yet, and report on all of them.

        `jobs` and `progress` are as for `run`.
        """

    @abstractmethod
    def forecast(self, seeds: Sequence[int]) -> Forecast:
        """Estimate what its models would cost on `seeds`. Nothing is called or written."""

    def identity(self, seeds: Sequence[int]) -> dict[str, Any]:
        """Return what must stay the same for a run of `seeds` to resume. It may gain trials."""
        players = {role: participant(it).to_json() for role, it in self.players.items()}
        settings = {name: value for name, value in self.settings.items() if name != "conditions"}
        command = f"study {self.name}"
        return {"command": command, "players": players, "settings": settings, "seed": seeds[0]}

    def run(
        self, seeds: Sequence[int], jobs: int | None = None, progress: Progress | None = None
    ) -> Findings:
        """Play the study, and keep the findings in the context's folder if it has one.

        Args:
            seeds: those that every condition plays.
            jobs: how many trials to play at once; None takes the default.
            progress: is called with the number of trials just finished, and a note.
        """
        out = self.context.out
        with contextlib.ExitStack() as stack:
            if out:
                parts, players = [(name,) for name in self.conditions], self.players.values()
                folder = stack.enter_context(
                    claim(out, self.identity(seeds), players, self.context, parts, seeds)
                )
            findings = self.play(seeds, jobs, progress or (lambda count, note: None))
            if out:
                folder.finish(STUDY, findings)
        return findings

    def findings(self, seeds: Sequence[int], notes: Iterable[str] = (), **found: Any) -> Findings:
        """Return the findings on `seeds`, from `notes` and the other fields that were `found`."""
        notes = list(notes)
        if estimated := found["statistics"].get("estimated_calls"):
            notes.append(
                f"Tokens and cost are estimates: {estimated:,} calls came with no usable counts."
            )
        if any(player.track == "scripted" for player in self.players.values()):
            notes.append("Scripted players show that the apparatus works, not how models behave.")
        players = {role: participant(player) for role, player in self.players.items()}
        head: dict[str, Any] = {"study": self.name, "players": players, "settings": self.settings}
        return Findings(**head, seeds=list(seeds), notes=notes, **found)


def lettered(team: str, most: int, study: str) -> dict[str, str]:
    """Return the different names in `team` as A, B and so on. The `study` takes `most` of them."""
    names = list(dict.fromkeys(name.strip() for name in team.split(",")))
    if len(names) > most:
        raise UserError(f"the {study} study takes at most {most} players, not {len(names)}")
    return dict(zip(LETTERS, names, strict=False))


def played_by(setup: str, letter: str, letters: Sequence[str]) -> str:
    """Return the name of `setup` as player `letter` plays it. A lone player adds no letter.

    `letters` are those of all the players.
    """
    return setup if len(letters) == 1 else f"{setup}-{letter}"


def chosen(conditions: Mapping[str, T], wanted: Sequence[str] | None) -> dict[str, T]:
    """Return those `conditions` that `wanted` names, in full or by first words; None is all."""
    if wanted is None:
        return dict(conditions)
    kept = set()
    for name in wanted:
        if not (named := {it for it in conditions if f"{it}-".startswith(f"{name}-")}):
            raise UserError(f"unknown condition {name!r}: {suggestion(name, conditions)}")
        kept |= named
    return {name: condition for name, condition in conditions.items() if name in kept}


def checked_relays(
    relays: Sequence[int] | None, usual: Sequence[int], players: int, length: int
) -> Sequence[int]:
    """Return the turns after which a second player takes over an attempt.

    Args:
        relays: those that the user asked for, or None.
        usual: the default, for when there are two players.
        players: how many there are.
        length: the most turns that an attempt has.
    """
    if relays is None:
        return [turns for turns in usual if players == 2 and turns < length]
    if players == 1:
        raise UserError("a relay needs two players: name the opener and its successor, as A,B")
    if not all(0 < turns < length for turns in relays):
        raise UserError(f"bad --relay: the handover must come after turn 1 to {length - 1}")
    return relays
