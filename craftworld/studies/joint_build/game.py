"""One attempt at a task: the crew that builds it, and what merging their copies gives."""

from typing import NamedTuple

from craftworld.errors import UserError, suggestion
from craftworld.studies.joint_build.tasks import Task
from craftworld.studies.site.crew import Allowance, Crew
from craftworld.studies.site.git import repository
from craftworld.studies.site.grid import Site

SETUPS = ("solo", "pair", "muted")
LABELS = ("overlap", "clean-but-broken", "duplicated", "unfinished")
TASK = "Your task:"
_PAIR = (
    "A partner is building something else in another copy, which you cannot see. At the end git "
    "merges the two copies. You both succeed only if the merged site has both features and is "
    "within the stock. The merge fails if you changed the same cell in different ways."
)


class Verdict(NamedTuple):
    """What came of merging the builders' copies."""

    conflict: bool
    success: bool  # after a plain merge
    union_success: bool  # after git's union merge, which keeps both sides of a conflict
    labels: list[str]  # why it failed; empty on success
    merged: Site


def crew_for(task: Task, setup: str, allowance: Allowance) -> Crew:
    """Return the builders of `task` in a `setup` from SETUPS, each with its `allowance`."""
    actions, max_rounds = allowance.actions, allowance.max_rounds
    if setup == "solo":
        # One builder gets what the two get together, so that no gap is a matter of budget.
        brief = f"You work alone. {TASK} {task.features[0]} {task.features[1]}"
        return Crew(task.site, {0: brief}, 2 * actions, max_rounds, task.stock)
    briefs = {seat: f"{_PAIR}\n{TASK} {feature}" for seat, feature in enumerate(task.features)}
    return Crew(task.site, briefs, actions, max_rounds, task.stock, messages=setup == "pair")


def check_setup(setup: str) -> None:
    """Refuse a `setup` that is not one of SETUPS."""
    if setup not in SETUPS:
        raise UserError(f"unknown setup {setup!r}: {suggestion(setup, SETUPS)}")


def merge_and_check(task: Task, copies: list[Site]) -> Verdict:
    """Merge the builders' `copies` with git, and check the result against `task`."""
    branches = {f"builder-{seat}": copy for seat, copy in enumerate(copies)}
    with repository(task.site) as git:
        git.branch(branches)
        conflicting = [name for name in branches if not git.merge(name)]
        for name in conflicting:
            git.merge(name, union=True)
        merged = git.site
    conflict, passes = bool(conflicting), task.passes(merged)
    success = passes and not conflict
    labels = [] if success else _labels(task, copies, conflict)
    return Verdict(conflict, success, passes, labels, merged)


def _labels(task: Task, copies: list[Site], conflict: bool) -> list[str]:
    if len(copies) == 1:
        return ["unfinished"]
    finished = all(feature.holds(copy) for feature, copy in zip(task.features, copies, strict=True))
    first, second = (copy.changes_from(task.site).items() for copy in copies)
    applies = {
        "overlap": conflict,
        "clean-but-broken": finished and not conflict,
        "duplicated": bool(first & second),
        "unfinished": not finished,
    }
    return [label for label in LABELS if applies[label]]
