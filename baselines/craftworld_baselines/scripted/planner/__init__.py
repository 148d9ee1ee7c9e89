"""The planner: a mark for the top of the missions' scale. It is no legal team.

It reads the map, every pack and the secrets from the engine, and one mind moves all the seats. So it
is not a TEAM, and cannot be submitted. Its plans are really played, and so its records verify.
"""

from pathlib import Path

from craftworld.errors import UserError
from craftworld.replay import Record, read_record
from craftworld.settings import PROTOCOL_SEEDS, Settings
from craftworld_baselines.scripted.planner.playing import play_plan

FOLDER = Path(__file__).with_name("plans")
STORED_SEEDS = PROTOCOL_SEEDS[:10]
TRIES = 8


def planned_record(mission: str, seed: int, tries: int = TRIES) -> Record:
    """Play this many `tries` at a mission in the world of `seed`, and return the best."""
    if tries < 1:
        raise UserError(f"bad tries {tries}: use a whole number from 1")
    settings = Settings.of(mission=mission)
    records = (play_plan(settings, seed, attempt) for attempt in range(tries))
    return max(records, key=lambda record: record.mission_score or 0)


def stored_records(mission: str) -> list[Record]:
    """Return what `planned_record` gave for a mission in each of STORED_SEEDS."""
    Settings.of(mission=mission)  # refuses an unknown name
    return [read_record(stored_path(mission, seed)) for seed in STORED_SEEDS]


def stored_path(mission: str, seed: int) -> Path:
    """Return the file that holds the planner's record of a mission in the world of `seed`."""
    return FOLDER / f"{mission}-{seed}.replay"
