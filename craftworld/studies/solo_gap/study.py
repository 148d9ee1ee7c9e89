"""The solo-gap study. Each condition is an ordinary evaluation, in a folder of its own."""

from collections.abc import Sequence
from typing import Any, ClassVar

from craftworld.errors import UserError
from craftworld.evaluation.play.episode import seats_of
from craftworld.evaluation.players import Context, Player
from craftworld.evaluation.results.summary import MEASURES, Summary, added, effects
from craftworld.evaluation.run import run
from craftworld.evaluation.teams.team import Team
from craftworld.files import write_atomically
from craftworld.replay import episode_path, read_record
from craftworld.replay.record import Record, Statistics
from craftworld.rules import ACTIONS
from craftworld.rules.constants import DAY_LENGTH
from craftworld.settings import Settings
from craftworld.simulation.game import Game
from craftworld.studies.forecast import Forecast, bill
from craftworld.studies.solo_gap.players import Controlled, Relay
from craftworld.studies.study import (
    Findings,
    Progress,
    Study,
    checked_relays,
    chosen,
    lettered,
    played_by,
)
from craftworld.studies.trials import transcript_path
from craftworld.text.quoting import quoted

RELAYS = (50,)


class SoloGapStudy(Study):
    """Compares one controller of all seats with a team, in the ordinary game.

    Args:
        team: one player's name, or two with a comma between.
        context: the run's folder and the players' options.
        settings: the game's. A drill or a mission is refused.
        relays: the steps after which the second player takes over; None takes RELAYS.
        conditions: those to play, in full or by their first words; None plays all.
    """

    name = "solo-gap"
    plotted: ClassVar = {measure: f"{measure.capitalize()} %" for measure in MEASURES}

    def __init__(
        self,
        team: str,
        context: Context,
        settings: Settings,
        relays: Sequence[int] | None = None,
        conditions: Sequence[str] | None = None,
    ) -> None:
        if settings.task:
            raise UserError(
                "solo-gap compares points in the ordinary game, and not in a drill or a mission: "
                "leave out --drill and --mission"
            )
        names = lettered(team, 2, self.name)
        players = dict(zip(names, Team(list(names.values()), context).players, strict=True))
        self._pairs, lineups = [], {}
        for letter, player in players.items():
            solo, together = (played_by(setup, letter, list(names)) for setup in ("solo", "team"))
            lineups[solo] = _solo(player, settings)
            lineups[together] = player, settings
            self._pairs.append((solo, together))
        for steps in checked_relays(relays, RELAYS, len(players), settings.max_steps):
            lineups[f"relay-{steps}"] = Relay(players["A"], players["B"], steps), settings
            self._pairs.append((f"relay-{steps}", "team-B"))
        self._lineups = chosen(lineups, conditions)
        if any(name.startswith("relay") for name in self._lineups):
            self._lineups = chosen(lineups, [*self._lineups, "team-B"])  # their K = 0
        super().__init__(context, players, self._lineups, settings.model_dump())

    def play(self, seeds: Sequence[int], jobs: int | None, progress: Progress) -> Findings:
        """Evaluate each condition on `seeds`, `jobs` episodes at once, telling `progress`."""
        summaries = {name: self._summary(name, seeds, jobs, progress) for name in self.conditions}
        conditions = {
            name: dict(summary.scores) | {"parse_rate": summary.statistics.get("parse_rate")}
            for name, summary in summaries.items()
        }
        statistics = added(summary.statistics for summary in summaries.values())
        notes = [
            f"{player.name} has no controller of all seats, so its solo is its team with full "
            "communication. Its gap is 0 unless --communication hinders the team."
            for player in self.players.values()
            if not _can_control(player)
        ]
        return self.findings(
            seeds,
            ["Figures are percent of the points on offer.", *notes],
            conditions=conditions,
            effects={
                f"{first} - {second}": dict(effects(summaries[first], summaries[second]))
                for first, second in self._pairs
                if first in summaries and second in summaries
            },
            statistics=statistics,
            trials={name: it.to_json()["episodes"] for name, it in summaries.items()},
        )

    def forecast(self, seeds: Sequence[int]) -> Forecast:
        """Price `seeds` for episodes that last one day of the game, and for the longest."""
        longest = self.settings["max_steps"]
        shortest = min(DAY_LENGTH, longest)
        prompts: list[str] = []
        low, high = {}, {}
        for name, lineup in self._lineups.items():
            shown, low[name] = _forecast(*lineup, seeds, shortest)
            _, high[name] = _forecast(*lineup, seeds, longest)
            prompts += shown
        assumptions = f"Low: episodes last {shortest:,} steps. High: they last {longest:,}."
        return Forecast(prompts[0] if prompts else "", low, high, assumptions)

    def _summary(
        self, condition: str, seeds: Sequence[int], jobs: int | None, progress: Progress
    ) -> Summary:
        (player, settings), out = self._lineups[condition], self.context.out
        # A team refuses options that it does not read, and these may be meant for the other player.
        # The study has already set aside what may not be reused.
        team = Team([player], self.context if player.options else Context(resume=True))
        summary = run(team, settings, seeds, out / condition if out else None, jobs, progress)
        for seed in seeds:
            if out and not (path := transcript_path(out, condition, seed)).exists():
                write_atomically(
                    path, _transcript(read_record(episode_path(out / condition, seed)))
                )
        return summary


def _solo(player: Player, settings: Settings) -> tuple[Player, Settings]:
    """A controller gets no channel: it needs none, and so can never be submitted as a team."""
    solo, channel = (Controlled(player), "none") if _can_control(player) else (player, "full")
    return solo, Settings.of(**settings.model_dump() | {"communication": channel})


def _can_control(player: Player) -> bool:
    return hasattr(player, "controller")


def _forecast(
    player: Any, settings: Settings, seeds: Sequence[int], steps: int
) -> tuple[list[str], Statistics]:
    """Return the first prompt of each model in a lineup, and the bill for episodes this long."""
    observations = Game(settings, seeds[0]).observations
    seats = seats_of([player] * settings.num_agents, settings, observations)
    if isinstance(player, Controlled) and player.track == "llm":
        shown, call = player.player.typical_control(seats, observations)
        return [shown], bill(call.spending, len(seeds) * steps)
    stints = {player: steps}
    if isinstance(player, Relay):
        opening = min(player.steps, steps)
        stints = dict(zip(player.players, (opening, steps - opening), strict=True))
    prompts, bills = [], [bill({}, 0)]
    for model, count in stints.items():
        if model.track == "llm":
            shown, call = model.typical_call(seats[0], observations[0])
            prompts.append(shown)
            bills.append(bill(call.spending, len(seeds) * len(seats) * count))
    return prompts, added(bills)


def _transcript(record: Record) -> str:
    lines = [f"Seed {record.seed}, achievements: {', '.join(record.achievements) or 'none'}"]
    for step in range(record.steps):
        turns = record.turns(step)
        moves = (
            ACTIONS[int(it.action)] + f" (signal {it.signal})" * bool(it.signal) for it in turns
        )
        lines.append(f"{step}: {', '.join(moves)}")
        for seat, turn in enumerate(turns):
            texts = {"thinks": turn.reasoning, "notes": turn.notes, "says": turn.message}
            lines += [f"    agent_{seat} {verb} {quoted(it)}" for verb, it in texts.items() if it]
    return "\n".join(lines) + "\n"
