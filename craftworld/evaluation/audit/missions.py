"""The audit of the missions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.metadata import entry_points

from craftworld.errors import UserError
from craftworld.evaluation.audit import game
from craftworld.evaluation.audit.ladder import PLANNER
from craftworld.evaluation.audit.lines import Line
from craftworld.evaluation.play.schedule import play_episodes
from craftworld.evaluation.results.suite import MISSION_SUITE, Suite
from craftworld.evaluation.results.summary import summarise
from craftworld.evaluation.teams.team import Team
from craftworld.extras import load_plugin
from craftworld.replay.record import Record
from craftworld.settings import MISSION_NAMES, Settings

ENTRANTS = ("random", "muted", "talking", PLANNER)
EPISODES_A_SEED = len(ENTRANTS) * len(MISSION_NAMES)


def play(
    settings: Settings, seeds: Sequence[int], jobs: int | None, progress: Callable[[], None]
) -> dict[str, Suite]:
    """Return each entrant's suite, which has one condition. The arguments are `run_audit`'s."""
    plan = _planner()

    def records(name: str, played: Settings) -> Iterator[Record]:
        if name == PLANNER:
            for seed in seeds:
                yield plan(played, seed)
                progress()
        else:
            team = Team.parse(game.ENTRANTS[name].team)
            yield from play_episodes(team, played, seeds, jobs, lambda _: progress())

    suites = {}
    for name in ENTRANTS:
        channel = "full" if name == PLANNER else game.ENTRANTS[name].communication
        changed = settings.model_copy(update={"communication": channel})
        summaries = {
            (channel, mission): summarise(records(name, MISSION_SUITE.playing(changed, mission)))
            for mission in MISSION_NAMES
        }
        suites[name] = Suite.of(summaries)
    return suites


def _planner() -> Callable[[Settings, int], Record]:
    """It sees the whole world, so it plays whole episodes rather than a seat."""
    for entry in entry_points(group="craftworld.references", name=PLANNER):
        return load_plugin(entry)
    raise UserError("the audit cannot find the planner: install craftworld again")


def judge(suites: Mapping[str, Suite]) -> list[Line]:
    """Check `suites`, which holds one for each of ENTRANTS."""
    random, muted, talking, planner = (suites[name].scores for name in ENTRANTS)
    losses, leads = talking.minus(muted).missions, planner.minus(talking).missions
    return [
        line
        for it in MISSION_NAMES
        for line in (
            Line.of("random", it, random.missions[it].mean, "<=", 2),
            Line.of("talking", it, talking.missions[it].mean, ">=", 50),
            Line.of("muted", f"{it} lost", losses[it].mean, ">=", 10),
            Line.of("muted", f"{it} lost, low end of 95%", losses[it].low, ">", 0),
            Line.of(PLANNER, f"{it} above talking, low end of 95%", leads[it].low, ">", 0),
            Line.of(PLANNER, it, planner.missions[it].mean, "<", 90),
        )
    ]
