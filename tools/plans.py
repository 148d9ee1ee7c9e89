"""Store the planner's missions in the protocol's worlds: `python -m tools.plans`."""

from pathlib import Path

from craftworld.replay import write_witness
from craftworld.settings import MISSION_NAMES, PROTOCOL_SEEDS, Settings
from craftworld_baselines.scripted.planner import plan

FOLDER = Path(__file__).parent.parent / "baselines" / "plans"


def plan_path(mission: str, seed: int) -> Path:
    """Return the file of the planner's replay of a `mission` in the world of `seed`."""
    return FOLDER / f"{mission}-{seed}.replay"


def main() -> None:
    """Replace the stored plans with new ones."""
    for mission in MISSION_NAMES:
        for seed in PROTOCOL_SEEDS:
            record = plan(Settings.of(mission=mission), seed)
            write_witness(plan_path(mission, seed), record)
            print(f"{mission} {seed}: {record.mission_score:.1f}")


if __name__ == "__main__":
    main()
