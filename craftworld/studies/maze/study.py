"""The maze study: its conditions, one attempt, and its figures."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, ClassVar, NamedTuple

from craftworld.errors import UserError
from craftworld.evaluation.players import Context, Player
from craftworld.evaluation.results.statistics import mean_interval
from craftworld.studies.maze import prompts, scripted
from craftworld.studies.maze.game import SETUPS, MazeGame, check_protocol
from craftworld.studies.maze.grading import Move, Reading, best_reading, parse_route
from craftworld.studies.maze.grid import MazeShape
from craftworld.studies.speakers import Script, ScriptedSpeaker, speakers
from craftworld.studies.study import checked_relays, chosen, lettered, played_by
from craftworld.studies.trials import (
    Outcome,
    Outcomes,
    TextStudy,
    Trial,
    column,
    differences,
    parse_rate,
    share,
)

SCRIPTS: dict[str, Script] = {"scripted": scripted.solver, "random": scripted.wanderer}
RELAYS = (2, 4, 6, 8)


class Lineup(NamedTuple):
    """Who plays one condition."""

    setup: str
    seats: str  # the letter of each seat's player
    relay: int = 0  # A speaks for both seats during this many turns

    def letter(self, game: MazeGame) -> str:
        """Return the letter of the player who speaks next in `game`."""
        return "A" if len(game.said) < self.relay else self.seats[game.speaker]


class MazeStudy(TextStudy):
    """Compares one agent that sees a whole maze with two that each see half.

    Args:
        team: one player's name, or two with a comma between.
        context: the run's folder and the players' options.
        shape: the kind of maze.
        mode: `dialogue` or `checked`.
        max_turns: the turns after which an attempt stops.
        grader: who reads the dialogues; None takes the team's first model.
        relays: the turns after which the second player takes over; None takes RELAYS.
        conditions: those to play, in full or by their first words; None plays all.
    """

    name = "maze"
    plotted: ClassVar = {"success": "Mazes solved", "outcome": "Weighted outcome"}
    stand_ins: ClassVar = {"player": scripted.solver, "grader": scripted.grader}

    def __init__(
        self,
        team: str,
        context: Context,
        shape: MazeShape,
        mode: str,
        max_turns: int,
        grader: str | None = None,
        relays: Sequence[int] | None = None,
        conditions: Sequence[str] | None = None,
    ) -> None:
        check_protocol("pair", mode, max_turns)
        names = lettered(team, 2, self.name)
        self._letters, self._shape, self._protocol = list(names), shape, (mode, max_turns)
        lineups = _lineups(self._letters, checked_relays(relays, RELAYS, len(names), max_turns))
        self._lineups = chosen(lineups, conditions)
        if any(lineup.relay for lineup in self._lineups.values()):
            self._lineups = chosen(lineups, [*self._lineups, "pair-B"])  # their K = 0
        roles = names | _grader_role(list(names.values()), mode, grader)
        settings = {"mode": mode, "max_turns": max_turns, **asdict(shape)}
        super().__init__(context, speakers(roles, SCRIPTS, context), self._lineups, settings)
        if mode == "dialogue" and "grader" not in roles:
            raise UserError(
                "only a model can grade these dialogues: use --grader llm:MODEL, or --mode checked"
            )

    async def attempt(self, trial: Trial) -> Outcome:
        """Play the condition and seed of `trial`, and return its outcome."""
        lineup, maze = self._lineups[trial.condition], self._shape.maze(trial.seed)
        game = MazeGame(maze, lineup.setup, *self._protocol)
        trial.note("The whole maze:", maze.drawn())
        while not game.over:
            seat, player = game.speaker, self.players[lineup.letter(game)]
            game.say(await trial.ask(f"player {seat + 1}", player, game.listen(seat)))
        outcome: Outcome = {"replies": len(game.said)}
        if game.checked:
            reading = Reading(game.path, None)
            outcome["unreadable"] = game.unreadable
        else:
            route = await self._route(trial, game)
            reading = best_reading(maze, route or [])
            convention = str(reading.convention) if reading.convention else None
            outcome |= {"graded": route is not None, "convention": convention}
            outcome["unplaced"] = bool(route) and convention is None
        last = reading.path[-1]
        trial.note(
            f"Weighted outcome {maze.outcome(last):.2f}, by (row, column) from 0 at the top left:",
            " ".join(map(str, reading.path)),
        )
        walked = {"success": last == maze.goal, "outcome": maze.outcome(last)}
        return walked | outcome | {"path": [list(cell) for cell in reading.path]}

    def report(self, outcomes: Outcomes) -> dict[str, Any]:
        """Return the tables and notes for each condition's `outcomes`."""
        conditions = {name: self._figures(trials) for name, trials in outcomes.items()}
        pairs = [
            (played_by(first, letter, self._letters), played_by(second, letter, self._letters))
            for letter in self._letters
            for first, second in (("solo-full", "pair"), ("solo-halves", "pair"), ("pair", "muted"))
        ]
        pairs.append(("mixed-AB", "mixed-BA"))
        pairs += [(name, "pair-B") for name, lineup in self._lineups.items() if lineup.relay]
        notes, attempts = [], [it for trials in outcomes.values() for it in trials]
        if failed := sum(not it.get("graded", True) for it in attempts):
            notes.append(
                f"The grader gave no readable route for {failed} dialogues, which count as 0 and "
                "so bias these figures: use a stronger --grader, or --mode checked."
            )
        if unplaced := sum(it.get("unplaced", False) for it in attempts):
            notes.append(
                f"{unplaced} routes begin at the start under no known convention, and count as 0. "
                "Read their transcripts: the players may have numbered the cells in another way."
            )
        effects = differences(outcomes, pairs, ["success", "outcome"])
        return {"conditions": conditions, "effects": effects, "notes": notes}

    async def _route(self, trial: Trial, game: MazeGame) -> list[Move] | None:
        for prompt in (game.grader_prompt(), prompts.GRADE_AGAIN):
            route = parse_route(await trial.ask("grader", self.players["grader"], prompt))
            if route is not None:
                return route
        return None

    def _figures(self, trials: Sequence[Outcome]) -> dict[str, Any]:
        figures = {
            "success": share(trials, "success"),
            "outcome": mean_interval(column(trials, "outcome")),
            "turns": sum(column(trials, "replies")) / len(trials),
        }
        if "grader" in self.players:
            return figures | {"graded": sum(column(trials, "graded")) / len(trials)}
        return figures | {"parse_rate": parse_rate(trials)}


def _lineups(letters: Sequence[str], relays: Sequence[int]) -> dict[str, Lineup]:
    lineups = {
        played_by(setup, letter, letters): Lineup(setup, 2 * letter)
        for letter in letters
        for setup in SETUPS
    }
    if len(letters) == 2:
        lineups |= {f"mixed-{seats}": Lineup("pair", seats) for seats in ("AB", "BA")}
    return lineups | {f"relay-{turns}": Lineup("pair", "BB", turns) for turns in relays}


def _grader_role(names: list[str], mode: str, grader: str | None) -> dict[str, str | Player]:
    if mode == "checked":
        if grader:
            raise UserError("checked mode needs no grader: leave out --grader")
        return {}
    unscripted = [name for name in names if name not in SCRIPTS]
    grader = grader or next((name for name in unscripted if name.startswith("llm:")), None)
    if grader and grader not in SCRIPTS:
        return {"grader": grader}
    if unscripted or grader == "random":
        return {}  # the scripted grader would score every dialogue but its own players' as 0
    return {"grader": ScriptedSpeaker("scripted", scripted.grader)}
