"""The joint-build study: its conditions, one attempt, and its figures."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np

from craftworld.errors import UserError
from craftworld.evaluation.players import Context
from craftworld.evaluation.results.statistics import mean_interval
from craftworld.studies.joint_build import judge, scripted
from craftworld.studies.joint_build.game import LABELS, SETUPS, crew_for, merge_and_check
from craftworld.studies.joint_build.retention import buckets_of, retention
from craftworld.studies.joint_build.tasks import task_for
from craftworld.studies.site.crew import Allowance
from craftworld.studies.site.git import find_git
from craftworld.studies.site.scripted import scatterer
from craftworld.studies.speakers import Script, speakers
from craftworld.studies.study import LETTERS, Table, chosen, lettered, played_by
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

SCRIPTS: dict[str, Script] = {"scripted": scripted.builder, "random": scatterer}


class JointBuildStudy(TextStudy):
    """Compares one builder of two features with a pair that builds one each.

    Args:
        team: the players' names, with commas between. Each is paired with itself.
        context: the run's folder and the players' options.
        allowance: how much each builder may do.
        judge: a player that names the fault of each failed pair, or None.
        conditions: those to play, in full or by their first words; None plays all.
    """

    name = "joint-build"
    plotted: ClassVar = {"success": "Both features pass", "conflict": "Merges that conflict"}
    stand_ins: ClassVar = {"player": scripted.builder}

    def __init__(
        self,
        team: str,
        context: Context,
        allowance: Allowance,
        judge: str | None = None,
        conditions: Sequence[str] | None = None,
    ) -> None:
        find_git()
        if judge in SCRIPTS:
            raise UserError(f"{judge} cannot judge a dialogue: use --judge llm:MODEL")
        names = lettered(team, len(LETTERS), self.name)
        self._letters, self._allowance = list(names), allowance
        lineups = {
            played_by(setup, letter, self._letters): (setup, letter)
            for letter in names
            for setup in SETUPS
        }
        self._lineups = chosen(lineups, conditions)
        players = speakers(names | ({"judge": judge} if judge else {}), SCRIPTS, context)
        super().__init__(context, players, self._lineups, asdict(allowance))

    async def attempt(self, trial: Trial) -> Outcome:
        """Play the condition and seed of `trial`, and return its outcome."""
        (setup, letter), task = self._lineups[trial.condition], task_for(trial.seed)
        crew, player = crew_for(task, setup, self._allowance), self.players[letter]
        while seats := crew.working:
            questions = [(f"builder {seat + 1}", player, crew.listen(seat)) for seat in seats]
            crew.step(dict(zip(seats, await trial.ask_all(questions), strict=True)))
        builders = crew.builders.values()
        verdict = merge_and_check(task, [builder.copy for builder in builders])
        trial.note(
            f"{'Success' if verdict.success else 'Failure: ' + ', '.join(verdict.labels)}. "
            f"The site after a {'union' if verdict.conflict else 'plain'} merge, with "
            f"{verdict.merged.spent_since(task.site)} blocks used of {task.stock}:",
            verdict.merged.picture(),
        )
        actions = sum(builder.actions for builder in builders)
        outcome = {
            "success": verdict.success,
            "union_success": verdict.union_success,
            "conflict": verdict.conflict,
            "labels": verdict.labels,
            "message_share": len(crew.dialogue) / max(actions, 1),
            "actions": actions,
            "replies": sum(builder.replies for builder in builders),
            "unreadable": sum(builder.unreadable for builder in builders),
        }
        if "judge" in self.players and setup == "pair" and not verdict.success:
            question = judge.prompt(task, crew, verdict)
            outcome["fault"] = judge.fault_in(
                await trial.ask("judge", self.players["judge"], question)
            )
        return outcome

    def report(self, outcomes: Outcomes) -> dict[str, Any]:
        """Return the tables and notes for each condition's `outcomes`."""
        conditions = {
            name: {
                **{key: share(trials, key) for key in ("success", "union_success", "conflict")},
                "message_share": mean_interval(column(trials, "message_share")),
                "parse_rate": parse_rate(trials),
            }
            for name, trials in outcomes.items()
        }
        pairs = [
            (played_by(first, letter, self._letters), played_by(second, letter, self._letters))
            for letter in self._letters
            for first, second in (("solo", "pair"), ("solo", "muted"), ("pair", "muted"))
        ]
        details = {
            "failures": {
                name: {label: sum(label in it["labels"] for it in trials) for label in LABELS}
                for name, trials in outcomes.items()
            },
            "model_labelled_faults": self._faults(outcomes),
            "retention": self._retention(outcomes),
        }
        return {
            "conditions": conditions,
            "effects": differences(outcomes, pairs, ["success", "conflict"]),
            "details": {title: table for title, table in details.items() if table},
        }

    def _faults(self, outcomes: Outcomes) -> Table:
        faults = (*judge.FAULTS, judge.UNREADABLE)
        return {
            name: {fault: sum(it.get("fault") == fault for it in trials) for fault in faults}
            for name, trials in outcomes.items()
            if "judge" in self.players and self._lineups[name][0] == "pair"
        }

    def _retention(self, outcomes: Outcomes) -> Table:
        letters = [it for it in self._letters if {f"solo-{it}", f"pair-{it}"} <= outcomes.keys()]
        if len(letters) < 2:
            return {}
        solo, pair = (
            np.array(
                [column(outcomes[f"{setup}-{letter}"], "success") for letter in letters], float
            )
            for setup in ("solo", "pair")
        )
        rows = dict(zip(letters, zip(solo, pair, strict=True), strict=True))
        rows["pooled"] = solo.mean(axis=0), pair.mean(axis=0)
        return {
            name: {"retention": retention(buckets_of(solo), *row)} for name, row in rows.items()
        }
