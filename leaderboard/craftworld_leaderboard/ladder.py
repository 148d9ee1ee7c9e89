"""The ladder: reference teams, from random to a planner, whose scores say what a score means."""

from collections.abc import Sequence
from pathlib import Path

from craftworld.documents import parse_document
from craftworld.evaluation.audit import ladder as audit
from craftworld.evaluation.results.statistics import Interval
from craftworld_leaderboard.protocol import Budget

LADDER_FILE = Path(__file__).with_name("ladder.json")


class Rung(audit.Rung):
    """One reference team, as the audit measured it."""

    def scores_under(self, budget: Budget) -> dict[str, Interval]:
        """Return its scores under `budget` by name, or none if it was not measured there."""
        if budget == "drills":
            return {"score": self.drills} if self.drills else {}
        if budget in ("signals", "missions"):  # no reference team reads text
            return self.missions or {}
        return dict({"full": self.scores, "sprint": self.sprint}.get(budget) or {})


class Ladder(audit.Ladder):
    """The content of ladder.json, which `craftworld audit --ladder` writes."""

    rungs: Sequence[Rung]

    def rungs_for(self, budget: Budget, difficulty: str) -> list[Rung]:
        """Return the rungs that were measured under `budget` at `difficulty`."""
        measured = (rung for rung in self.rungs if rung.scores_under(budget))
        return list(measured) if difficulty == self.difficulty else []


def read_ladder(path: Path = LADDER_FILE) -> Ladder | None:
    """Return the ladder in the file at `path`, or None if there is no such file."""
    return parse_document(Ladder, path.read_bytes(), path) if path.exists() else None
