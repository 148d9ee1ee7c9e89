"""The ladder: reference teams, from random to talking, whose scores say what a score means."""

from pathlib import Path

from craftworld.documents import Part, parse_document
from craftworld.evaluation.statistics import Interval
from craftworld.evaluation.summary import Scores
from craftworld_leaderboard.protocol import Budget

LADDER_FILE = Path(__file__).with_name("ladder.json")


class Rung(Part):
    """One reference team, and what it scored under the budgets for which it was measured."""

    name: str
    team: str
    communication: str
    meaning: str
    scores: Scores  # in the full game
    sprint: Scores | None = None
    drills: Interval | None = None

    def scores_under(self, budget: Budget) -> dict[str, Interval]:
        """Return its scores under `budget` by name, or none if it was not measured there."""
        if budget == "drills":
            return {"score": self.drills} if self.drills else {}
        return dict((self.scores if budget == "full" else self.sprint) or {})


class Ladder(Part):
    """The content of ladder.json."""

    difficulty: str
    episodes: int
    rungs: list[Rung]
    drill_episodes: int | None = None  # the worlds in which each drill was played

    def rungs_for(self, budget: Budget, difficulty: str) -> list[Rung]:
        """Return the rungs that were measured under `budget` at `difficulty`."""
        measured = (rung for rung in self.rungs if rung.scores_under(budget))
        return list(measured) if difficulty == self.difficulty else []


def read_ladder(path: Path = LADDER_FILE) -> Ladder | None:
    """Return the ladder in the file at `path`, or None if there is no such file."""
    return parse_document(Ladder, path.read_bytes(), path) if path.exists() else None
