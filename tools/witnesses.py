"""Find scripted episodes that together earn every achievement: `python -m tools.witnesses`."""

from pathlib import Path

from craftworld import ACHIEVEMENTS
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.replay import write_witness
from craftworld.replay.record import Record
from craftworld.settings import Settings

FOLDER = Path(__file__).parent.parent / "tests" / "witnesses"
MOST_SEEDS = 100


def find_witnesses() -> list[Record]:
    """Play scripted episodes until some between them earn every achievement."""
    missing, witnesses = {achievement.name for achievement in ACHIEVEMENTS}, []
    team, settings = Team.parse("scripted"), Settings.of(difficulty="hard")
    for seed in range(MOST_SEEDS):
        record = Episode(team, settings, seed).play()
        if new := missing.intersection(record.achievements):
            witnesses.append(record)
            missing -= new
            print(f"seed {seed} adds {len(new)}; {len(missing)} to go")
        if not missing:
            return witnesses
    raise SystemExit(f"no witness in {MOST_SEEDS} seeds for {', '.join(sorted(missing))}")


def main() -> None:
    """Replace the stored witnesses with new ones."""
    witnesses = find_witnesses()  # first, so that a search that fails leaves the old ones
    for old in FOLDER.glob("*.replay"):
        old.unlink()
    for record in witnesses:
        write_witness(FOLDER / f"hard-{record.seed}.replay", record)


if __name__ == "__main__":
    main()
