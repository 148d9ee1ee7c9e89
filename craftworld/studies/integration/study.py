"""The integration study. A trial is one arm on one variant of each of the nine scenarios."""

import random
from collections.abc import Sequence, Set
from dataclasses import asdict
from typing import Any, ClassVar

from craftworld.errors import UserError
from craftworld.evaluation.players import Context
from craftworld.evaluation.results.statistics import mean_interval
from craftworld.studies.integration import prompts, scripted
from craftworld.studies.integration.arms import ARMS, CONTROLS, Arm, arm_for
from craftworld.studies.integration.scenarios import PLOTS, SCENARIOS, Scenario, scenario
from craftworld.studies.site.crew import Allowance, Builder, Crew
from craftworld.studies.site.features import Link, Move
from craftworld.studies.site.git import find_git, repository
from craftworld.studies.site.grid import GROUND, Edits, Site
from craftworld.studies.site.scripted import scatterer
from craftworld.studies.speakers import Script, speakers
from craftworld.studies.study import LETTERS, chosen, lettered
from craftworld.studies.trials import (
    Outcome,
    Outcomes,
    TextStudy,
    Trial,
    column,
    differences,
    parse_rate,
)

SCRIPTS: dict[str, Script] = {"scripted": scripted.builder, "random": scatterer}
METRICS = ("clean", "conflicts", "wasted_blocks", "scope_leaks", "adapted_consumers")
_COUNTS = (*METRICS, "consumers", "stages", "replies", "unreadable")


class IntegrationStudy(TextStudy):
    """Compares ways to coordinate builders, which are called arms.

    Args:
        team: the players' names, with commas between. They are dealt to the builders in turn.
        context: the run's folder and the players' options.
        allowance: how much each builder may do.
        omitted: the chance that the imperfect arm's planner misses a declaration.
        conditions: the arms to play; None plays all but the merged-* controls.
    """

    name = "integration"
    plotted: ClassVar = {
        "clean": f"Clean integrations, of {len(SCENARIOS)}",
        "conflicts": "Merge conflicts",
        "wasted_blocks": "Wasted blocks",
    }
    stand_ins: ClassVar = {"player": scripted.builder}

    def __init__(
        self,
        team: str,
        context: Context,
        allowance: Allowance,
        omitted: float,
        conditions: Sequence[str] | None = None,
    ) -> None:
        find_git()
        if not 0 <= omitted <= 1:
            raise UserError(f"bad --omitted {omitted!r}: use a chance from 0 to 1")
        self._allowance, self._omitted = allowance, omitted
        names = lettered(team, len(LETTERS), self.name)
        letters = {name: letter for letter, name in names.items()}
        self._seat_letters = "".join(letters[name.strip()] for name in team.split(","))
        arms = chosen(dict.fromkeys([*ARMS, *CONTROLS]), ARMS if conditions is None else conditions)
        settings = {**asdict(allowance), "omitted": omitted, "dealt": self._seat_letters}
        super().__init__(context, speakers(names, SCRIPTS, context), arms, settings)

    async def attempt(self, trial: Trial) -> Outcome:
        """Play all nine scenarios in the arm and seed of `trial`, and return their counts."""
        scenarios = {name: await self._integrate(trial, name) for name in SCENARIOS}
        totals = {key: sum(column(scenarios.values(), key)) for key in _COUNTS}
        return totals | {"scenarios": scenarios}

    def report(self, outcomes: Outcomes) -> dict[str, Any]:
        """Return the tables and notes for each arm's `outcomes`."""
        conditions = {
            arm: {key: mean_interval(column(trials, key)) for key in METRICS}
            | {"stages": sum(column(trials, "stages")) / len(trials)}
            | {"parse_rate": parse_rate(trials)}
            for arm, trials in outcomes.items()
        }
        clean = {
            name: {
                arm: sum(trial["scenarios"][name]["clean"] for trial in trials)
                for arm, trials in outcomes.items()
            }
            for name in SCENARIOS
        }
        pairs = [("reactive", "none"), *(("planned", arm) for arm in ARMS if arm != "planned")]
        pairs += [*(("planned", arm) for arm in CONTROLS), *CONTROLS.items()]
        consumers = next(iter(outcomes.values()))[0]["consumers"]
        return {
            "conditions": conditions,
            "effects": differences(outcomes, pairs, ["clean", "conflicts"]),
            "details": {"clean_variants": clean},
            "notes": [
                f"Figures are totals over the {len(SCENARIOS)} scenarios, which have {consumers} "
                "consumers, averaged over their variants.",
                *_caveats(outcomes.keys()),
            ],
        }

    async def _integrate(self, trial: Trial, name: str) -> Outcome:
        work = scenario(name, trial.seed)
        arm = arm_for(trial.condition, work, self._omitted, random.Random(f"{name} {trial.seed}"))
        builders: dict[int, Builder] = {}
        edits: dict[int, Edits] = {}
        dropped = []
        with repository(work.site) as git:
            for stage in arm.stages:
                base = git.site if arm.merges_between_stages else work.site
                builders |= await self._build(trial, name, arm, base, stage, edits)
                edits |= {seat: builders[seat].copy.changes_from(base) for seat in stage}
                copies = {f"builder-{seat}": builders[seat].copy for seat in stage}
                git.branch(copies, from_first=not arm.merges_between_stages)
                dropped += [seat for seat in stage if not git.merge(f"builder-{seat}")]
            merged = git.site
        outcome = _measure(work, arm, builders, edits, dropped, merged)
        trial.note(
            f"{name}: {'clean' if outcome['clean'] else 'not clean'}. Builders merged in the order "
            f"{outcome['order']}, dropped {outcome['dropped']}, failing {outcome['failing']}:",
            merged.picture(),
        )
        return outcome

    async def _build(
        self,
        trial: Trial,
        name: str,
        arm: Arm,
        base: Site,
        stage: list[int],
        earlier: dict[int, Edits],
    ) -> dict[int, Builder]:
        """Play one stage on copies of `base`, after stages that made the `earlier` edits."""
        items, players = arm.scenario.items, [self.players[it] for it in self._seat_letters]
        briefs = {seat: prompts.brief(seat, len(items), items[seat]) for seat in stage}
        crew = Crew(base, briefs, self._allowance.actions, self._allowance.max_rounds)
        builders = crew.builders
        told: dict[int, list[str]] = {seat: [] for seat in stage}
        while seats := crew.working:
            edits = earlier | {seat: it.copy.changes_from(base) for seat, it in builders.items()}
            for seat in seats:
                others = {other: it for other, it in edits.items() if other != seat}
                fresh = [notice for notice in arm.notices(seat, others) if notice not in told[seat]]
                told[seat] += fresh
                builders[seat].news += ["\n".join(fresh)] if fresh else []
            questions = [
                (f"{name} builder {seat + 1}", players[seat % len(players)], crew.listen(seat))
                for seat in seats
            ]
            crew.step(dict(zip(seats, await trial.ask_all(questions), strict=True)))
        return builders


def _caveats(arms: Set[str]) -> list[str]:
    """Return what a reader must know before taking the planned arms' lead as a finding."""
    notes = []
    if "planned" in arms:
        notes.append(
            "The plan removes every overlap that these scenarios have, so builders that do their "
            f"own work as told get {len(SCENARIOS)} of {len(SCENARIOS)} under it by construction."
        )
    if arms & {"planned", "imperfect"} and (unmerged := arms & set(CONTROLS.values())):
        notes.append(
            f"Later builders start from merged work under a plan, but not in "
            f"{', '.join(sorted(unmerged))}, so those differences are not the plan's alone. "
            "For arms that all start from merged work, use --conditions planned,merged."
        )
    return notes


def _measure(
    work: Scenario,
    arm: Arm,
    builders: dict[int, Builder],
    edits: dict[int, Edits],
    dropped: list[int],
    merged: Site,
) -> Outcome:
    features = [item.feature for item in work.items]
    failing = [seat for seat, feature in enumerate(features) if not feature.holds(merged)]
    useful = {
        cell
        for seat in builders.keys() - {*dropped, *failing}
        for cell, block in edits[seat].items()
        if block == merged[cell] != GROUND
    }
    scopes = [{cell for plot in scope.writes for cell in PLOTS[plot]} for scope in arm.scopes]
    # A consumer is judged against the move that was asked for, whatever its producer then did.
    moves = [feature for feature in features if isinstance(feature, Move)]
    consumers = [seat for seat, feature in enumerate(features) if isinstance(feature, Link)]
    adapted = [
        seat
        for seat in consumers
        if all(features[seat].holds(move.made(builders[seat].copy)) for move in moves)
    ]
    return {
        "clean": not dropped and not failing,
        "conflicts": len(dropped),
        "wasted_blocks": sum(builder.placed for builder in builders.values()) - len(useful),
        "scope_leaks": sum(not scopes[seat].issuperset(edits[seat]) for seat in builders),
        "adapted_consumers": len(adapted),
        "consumers": len(consumers),
        "stages": len(arm.stages),
        "replies": sum(builder.replies for builder in builders.values()),
        "unreadable": sum(builder.unreadable for builder in builders.values()),
        "order": [[seat + 1 for seat in stage] for stage in arm.stages],
        "dropped": [seat + 1 for seat in dropped],
        "failing": [seat + 1 for seat in failing],
        "broken_edges": [[producer + 1, consumer + 1] for producer, consumer in arm.broken_edges],
    }
