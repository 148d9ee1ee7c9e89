"""Entries as ranked tables, by difficulty and track."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from craftworld.evaluation.statistics import clearly_greater
from craftworld.evaluation.summary import Scores, Summary, effects
from craftworld.replay.record import MAX_COUNT
from craftworld.settings import DIFFICULTIES
from craftworld_leaderboard.entries import slug
from craftworld_leaderboard.submission import Submission

TRACKS = {"llm": "LLM", "marl": "MARL", "scripted": "Scripted", "other": "Non-standard"}
NO_TRACK = "track not given"


@dataclass(eq=False)
class Row:
    """One entry at one difficulty."""

    entry: Submission
    run: Summary  # with full communication
    ablations: dict[str, Summary]
    effects: dict[str, Scores]  # the run minus each ablation
    rank: int = 0  # one more than the rows of its table that are clearly better
    ties: list["Row"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.entry.description.name

    @property
    def slug(self) -> str:
        return slug(self.name)

    @property
    def difficulty(self) -> str:
        return str(self.run.settings.difficulty)

    @property
    def rank_text(self) -> str:
        return f"={self.rank}" if self.ties else str(self.rank)

    @property
    def track(self) -> str:
        if self.nonstandard:
            return "other"
        played = self.run.players[0].track
        return str(self.entry.description.track) if played == "custom" else played

    @property
    def nonstandard(self) -> list[str]:
        """The reasons for which it is listed apart."""
        description = self.entry.description
        reasons = [*self.run.nonstandard, *description.nonstandard]
        tracks = {player.track for player in self.run.players}
        if len(tracks) > 1:
            reasons.append("mixed team")
        elif tracks == {"custom"} and description.track is None:
            reasons.append(NO_TRACK)
        # A policy may come from any trainer, but models compare only under one prompt.
        elif tracks == {"custom"} and description.track == "llm":
            reasons.append("own agent")
        return list(dict.fromkeys(reasons))

    @property
    def reported(self) -> dict[str, Any]:
        """What the entrant's own run counted, which no re-simulation can check."""
        description, counts = self.entry.description, self.run.statistics
        models = dict.fromkeys(str(model) for model in self._details("model"))
        claimed = self._details("training_steps")
        steps = [it for it in claimed if type(it) is int and 0 <= it <= MAX_COUNT]
        read, written = counts.get("input_tokens"), counts.get("output_tokens")
        return {
            "model": ", ".join(models) or description.model,
            "training_steps": max(steps, default=description.training_steps),
            "parse_rate": counts.get("parse_rate"),
            "tokens": None if read is None or written is None else read + written,
            "cost": counts.get("cost"),
        }

    def _details(self, key: str) -> list[Any]:
        found = (player.details.get(key) for player in self.run.players)
        return [value for value in found if value is not None]


@dataclass
class Board:
    """All rows of one difficulty."""

    difficulty: str
    tables: dict[str, list[Row]]  # by track, best Total first

    @property
    def rows(self) -> list[Row]:
        return [row for table in self.tables.values() for row in table]


def standings(entries: Iterable[Submission]) -> list[Board]:
    """Return a board for each difficulty that has an entry, the hardest first."""
    groups: dict[tuple[str, str], list[Row]] = {}
    for entry in entries:
        for row in _rows(entry):
            groups.setdefault((row.difficulty, row.track), []).append(row)
    boards = [
        Board(level, {t: _ranked(groups[level, t]) for t in TRACKS if (level, t) in groups})
        for level in reversed(DIFFICULTIES)
    ]
    return [board for board in boards if board.tables]


def _rows(entry: Submission) -> Iterable[Row]:
    for run in entry.runs:
        if run.settings.communication == "full":
            ablations = {
                other.settings.communication: other
                for other in entry.runs
                if other is not run and other.settings.difficulty == run.settings.difficulty
            }
            losses = {name: effects(run, other) for name, other in ablations.items()}
            yield Row(entry, run, ablations, losses)


def _ranked(rows: Sequence[Row]) -> list[Row]:
    rows = sorted(rows, key=lambda row: (-row.run.scores.total.mean, row.name))
    beats = clearly_greater([row.run.values("total") for row in rows])
    for index, row in enumerate(rows):
        row.rank = 1 + int(beats[:, index].sum())
        tied = ~(beats[index] | beats[:, index])
        row.ties = [rows[other] for other in tied.nonzero()[0] if other != index]
    return rows
