"""Ranks the entries, for each budget and difficulty.

`assign_ranks` holds the rule.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from craftworld.evaluation.results.statistics import Interval, clearly_greater
from craftworld.settings import DIFFICULTIES
from craftworld_leaderboard.entries import slug
from craftworld_leaderboard.protocol import BUDGETS, Budget
from craftworld_leaderboard.results import RANKED_BY, Result, results_of
from craftworld_leaderboard.submission import Submission
from craftworld_leaderboard.training import (
    Policy,
    Training,
    details_of,
    policies_of,
    steps_in,
    training_of,
)
from craftworld_leaderboard.wording import figure_text

TRACKS = {"llm": "LLM", "marl": "MARL", "scripted": "Scripted", "other": "Non-standard"}
NO_TRACK = "track not given"


class Rank(NamedTuple):
    """A row's place among the rows that it is compared with."""

    place: int  # one more than the number that are clearly better
    ties: list["Row"]  # those that are neither clearly better nor clearly worse

    def __str__(self) -> str:
        """Its place, or with ties the range of places that it could hold."""
        return f"{self.place}–{self.place + len(self.ties)}" if self.ties else str(self.place)


@dataclass(eq=False)
class Row:
    """One entry under one budget, at one difficulty."""

    entry: Submission
    result: Result  # what is ranked: with full communication, unless it always plays muted
    ablations: dict[str, Result]  # the same team under other communication settings
    rank: Rank = field(init=False, repr=False)  # within its track
    overall: Rank | None = field(default=None, repr=False)  # among all the standard entries

    @property
    def name(self) -> str:
        """The entry's name."""
        return self.entry.description.name

    @property
    def slug(self) -> str:
        """The name of the entry's folder on the site."""
        return slug(self.name)

    @property
    def track(self) -> str:
        """The key in TRACKS under which it is listed."""
        if self.nonstandard:
            return "other"
        played = self.result.players[0].track
        return str(self.entry.description.track) if played == "custom" else played

    @property
    def nonstandard(self) -> list[str]:
        """The reasons for which it is listed apart, if there are any."""
        description = self.entry.description
        runs = (run for it in (self.result, *self.ablations.values()) for run in it.submitted)
        reasons = [*(it for run in runs for it in run.nonstandard), *description.nonstandard]
        tracks = {player.track for player in self.result.players}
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
        description, counts = self.entry.description, self.result.statistics
        models = dict.fromkeys(str(model) for model in self._details("model"))
        steps = [it for it in self._details("training_steps") if steps_in(it) is not None]
        read, written = counts.get("input_tokens"), counts.get("output_tokens")
        return {
            "model": ", ".join(models) or description.model,
            "training_steps": max(steps, default=description.training_steps),
            "parse_rate": counts.get("parse_rate"),
            "tokens": None if read is None or written is None else read + written,
            "cost": counts.get("cost"),
        }

    @property
    def training(self) -> Training | None:
        """How its policies were trained, if `craftworld train` made them."""
        return training_of(self.result.players)

    @property
    def policies(self) -> list[Policy]:
        """Those of its policies that `craftworld train` made."""
        return policies_of(self.result.players)

    @property
    def earlier_steps(self) -> int:
        """How many of its training steps came before the last stage."""
        return max((policy.earlier_steps for policy in self.policies), default=0)

    @property
    def starts_from(self) -> str | None:
        """The name of the policy whose weights its training began with, if one is given."""
        names = (it.recipe.get("warm_start") for policy in self.policies for it in policy.stages)
        shipped = dict.fromkeys(f"pretrained:{name}" for name in names if name)
        return self.entry.description.starts_from or ", ".join(shipped) or None

    @property
    def is_fine_tuned(self) -> bool:
        """Whether its training began with weights that were learnt in another way."""
        return bool(self.starts_from or self.earlier_steps)

    @property
    def training_seeds(self) -> int | None:
        """How many training seeds its scores rest on, or None if it was not trained."""
        count = len(self.result.repeats)
        tracks = {self.entry.description.track, *(it.track for it in self.result.players)}
        return count if count > 1 or "marl" in tracks else None

    @property
    def is_muted(self) -> bool:
        """Whether it is ranked by a run with no channel."""
        return self.result.communication == "none"

    @property
    def parameters(self) -> list[str]:
        """What was sent to its language models with each prompt, such as `temperature=0.7`."""
        given = (it for it in self._details("parameters") if isinstance(it, dict))
        pairs = (f"{name}={json.dumps(value)}" for it in given for name, value in it.items())
        return list(dict.fromkeys(pairs))

    @property
    def estimated(self) -> bool:
        """Whether its tokens and cost are partly estimates, as its provider gave no counts."""
        return bool(self.result.statistics.get("estimated_calls"))

    @property
    def prompt_wording(self) -> object:
        """Which version of the standard prompt a language model saw. Release 1.0 named none."""
        is_model = any(player.track == "llm" for player in self.result.players)
        return next(iter(self._details("wording")), 1) if is_model else None

    def figure(self, name: str) -> str:
        """Return the reported figure `name` as short text, which says so if it is an estimate."""
        value = self.reported[name]
        estimate = self.estimated and name in ("tokens", "cost") and value is not None
        return "about " * estimate + figure_text(name, value)

    def effect(self, condition: str, measure: str) -> Interval:
        """Return what talking adds to `measure`, compared with the ablation `condition`."""
        return self.result.minus(self.ablations[condition], measure)

    def _details(self, key: str) -> list[Any]:
        found = (details.get(key) for _, details in details_of(self.result.players))
        return [value for value in found if value is not None]


@dataclass
class Board:
    """All the rows of one budget and difficulty, the highest score first."""

    budget: Budget
    difficulty: str
    rows: list[Row]

    @property
    def tracks(self) -> dict[str, list[Row]]:
        """The rows of each track that has any."""
        tables = {track: [row for row in self.rows if row.track == track] for track in TRACKS}
        return {track: rows for track, rows in tables.items() if rows}


def standings(entries: Iterable[Submission]) -> list[Board]:
    """Rank verified `entries`. Boards come in the order of BUDGETS, and the hardest first."""
    groups: dict[tuple[Budget, str], list[Row]] = {}
    for entry in entries:
        for results in results_of(entry):
            row = Row(entry, results.pop(next(iter(results))), ablations=results)
            groups.setdefault((row.result.budget, row.result.difficulty), []).append(row)
    boards = []
    for budget in BUDGETS:
        for difficulty in reversed(DIFFICULTIES):
            if rows := groups.get((budget, difficulty)):
                rows.sort(key=lambda row: (-row.result.headline.mean, row.name))
                assign_ranks(rows, RANKED_BY[budget])
                boards.append(Board(budget, difficulty, rows))
    return boards


def assign_ranks(rows: Sequence[Row], measure: str) -> None:
    """Give each of a board's `rows` its rank by `measure`, in its track and overall.

    A row's rank is one more than the number of rows that are clearly better. All play the same
    worlds, so two rows are compared world by world: one is clearly better if its lead earns a
    star, which counts the spread of any training seeds. If neither is clearly better, they are
    tied. So an erratic row, which few beat clearly, can outrank a steady one with a higher mean.
    Non-standard rows are ranked only against each other.
    """
    scores = [row.result.values[measure] for row in rows]
    beats = clearly_greater(scores)
    tracks = np.array([row.track for row in rows])

    def rank(index: int, rivals: np.ndarray) -> Rank:
        better, worse = beats[:, index] & rivals, beats[index] & rivals
        tied = np.flatnonzero(rivals & ~better & ~worse).tolist()
        return Rank(1 + int(better.sum()), [rows[other] for other in tied if other != index])

    for index, row in enumerate(rows):
        row.rank = rank(index, tracks == tracks[index])
        row.overall = None if tracks[index] == "other" else rank(index, tracks != "other")
