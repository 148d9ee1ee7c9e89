"""The ways to coordinate builders: who starts when, and what each is told."""

import random
from collections.abc import Iterator, Mapping

from craftworld.studies.integration import prompts
from craftworld.studies.integration.planner import Scope, plan
from craftworld.studies.integration.scenarios import HOMES, PLOTS, YARDS, Scenario
from craftworld.studies.site.features import Move
from craftworld.studies.site.grid import Edits, name_of

ARMS = ("none", "reactive", "planned", "informed", "imperfect")
# The unplanned arms again, with the planned arms' advantage of starting from merged work
CONTROLS = {f"merged-{name}": name for name in ("none", "reactive", "informed")}


class Arm:
    """No coordination: builders start in the stages that `scenario` gives them.

    A later stage copies the first site, or the merged work so far if `merges_between_stages`.
    """

    def __init__(self, scenario: Scenario, merges_between_stages: bool = False) -> None:
        self.scenario, self.merges_between_stages = scenario, merges_between_stages
        self.scopes = [item.scope for item in scenario.items]  # as they stand on record
        self.stages = [
            [seat for seat, item in enumerate(scenario.items) if item.stage == stage]
            for stage in sorted({item.stage for item in scenario.items})
        ]
        self.broken_edges: list[tuple[int, int]] = []

    def notices(self, seat: int, edits: Mapping[int, Edits]) -> Iterator[str]:
        """Yield all that `seat` should know by now, given the `edits` of each teammate so far."""
        yield from ()


class Reactive(Arm):
    """A warning for each teammate's edit to the builder's own plots or connection points."""

    def notices(self, seat: int, edits: Mapping[int, Edits]) -> Iterator[str]:
        """Yield a warning for each of the `edits` that touches what `seat` declared."""
        scope = self.scopes[seat]
        for other, changes in edits.items():
            for plot in sorted(scope.writes):
                if changes.keys() & PLOTS[plot]:
                    yield prompts.HAS_BUILT.format(builder=other + 1, plot=plot)
            for cell, block in changes.items():
                if block in scope.consumes:
                    yield prompts.HAS_MOVED.format(
                        builder=other + 1, point=block, cell=name_of(cell)
                    )


class Informed(Arm):
    """Every teammate's intended change, told beforehand, but no plan."""

    def notices(self, seat: int, edits: Mapping[int, Edits]) -> Iterator[str]:
        """Yield what every teammate of `seat` means to do, whatever their `edits` so far."""
        for other, (feature, plot, _) in enumerate(self.scenario.items):
            if other != seat:
                yield prompts.WILL_BUILD.format(builder=other + 1, plot=plot)
                if isinstance(feature, Move):
                    cell = name_of(feature.to)
                    yield prompts.WILL_MOVE.format(
                        builder=other + 1, point=feature.point, cell=cell
                    )


class Planned(Arm):
    """Plots and batches for `scenario`, planned from the scopes that were `declared`.

    A batch copies the site once the last has been merged.
    """

    def __init__(self, scenario: Scenario, declared: list[Scope]) -> None:
        super().__init__(scenario, merges_between_stages=True)
        self.scopes, _, broken, self.stages = plan(declared, HOMES, YARDS)
        self.broken_edges = sorted(broken)

    def notices(self, seat: int, edits: Mapping[int, Edits]) -> Iterator[str]:
        """Yield the plots that the plan gives `seat`. It is told nothing of others' `edits`."""
        for plot in sorted(self.scopes[seat].writes):
            yield prompts.GIVEN_PLOT.format(plot=plot)


def arm_for(name: str, scenario: Scenario, omitted: float, rng: random.Random) -> Arm:
    """Return the arm called `name` for `scenario`.

    The imperfect arm's planner misses each declaration with chance `omitted`, as `rng` decides.
    """

    def recalled(declared: frozenset[str]) -> frozenset[str]:
        return frozenset(name for name in sorted(declared) if rng.random() >= omitted)

    scopes = [item.scope for item in scenario.items]
    if name == "imperfect":
        return Planned(scenario, [Scope(*map(recalled, scope)) for scope in scopes])
    if name == "planned":
        return Planned(scenario, scopes)
    kind = {"none": Arm, "reactive": Reactive, "informed": Informed}[CONTROLS.get(name, name)]
    return kind(scenario, merges_between_stages=name in CONTROLS)
