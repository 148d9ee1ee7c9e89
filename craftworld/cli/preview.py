"""What `--dry-run` shows: an LLM team's prompt, and what this run and each budget would cost."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from craftworld.cli.output import print_json, stdout, table
from craftworld.errors import UserError
from craftworld.evaluation.teams.team import Team
from craftworld.printable import complain, escaped
from craftworld.private import public_name
from craftworld.settings import DRILL_NAMES, MISSION_NAMES, PROTOCOL_SEEDS, Settings

Figures = dict[str, Any]
Arms = Sequence[tuple[Team, Settings]]
_COLUMNS = {
    "calls": "Calls",
    "tokens": "Tokens",
    "dollars": "Dollars",
    "dollars_with_cache": "With cache",
    "hours": "Hours",
}


def print_preview(
    arms: Arms, seeds: Sequence[int], json: bool, jobs: int | None, budgets: bool = True
) -> None:
    """Show the dry run of `arms` that are each played on `seeds`, as text or `json`.

    `jobs` is the command's flag. With `budgets`, the first arm's team is priced for each of them.
    """
    team = arms[0][0]
    previews = _previews(arms, seeds, jobs)
    if not previews:
        raise UserError(f"--dry-run previews LLM teams, and {team.name} has no prompt to show")
    for budget, plan in _budgets(team).items() if budgets else ():
        for name, preview in _previews(*plan, jobs).items():
            if "this_run" in preview:
                previews[name].setdefault("budgets", {})[budget] = preview["this_run"]
    for name, preview in previews.items():
        if date := preview.get("retired_on"):
            complain(f"warning: litellm lists {public_name(name)} as retired since {date}")
    if json:
        print_json(previews)
        return
    for name, preview in previews.items():
        _print_player(public_name(name), preview)


def _budgets(team: Team) -> dict[str, tuple[Arms, Sequence[int]]]:
    """Return the arms and the seeds of `team` in each ranked budget, and with its ablation."""
    from craftworld.evaluation.sprint import SPRINT_STEPS
    from craftworld.settings import SUITE_SEEDS

    if len(team.players) not in (1, Settings.of().num_agents):
        return {}
    plans: dict[str, tuple[list[dict[str, Any]], Sequence[int]]] = {
        "missions": ([{"mission": name} for name in MISSION_NAMES], SUITE_SEEDS),
        "drills": ([{"drill": name} for name in DRILL_NAMES], SUITE_SEEDS),
        "sprint": ([{"max_steps": SPRINT_STEPS}], PROTOCOL_SEEDS),
        "full": ([{}], PROTOCOL_SEEDS),
    }
    if len(team.players) > 1:
        del plans["missions"]  # their teams differ in size
    return {
        budget + suffix: (
            [
                (team, Settings.of(difficulty="hard", communication=channel, **it))
                for channel in channels
                for it in variants
            ],
            seeds,
        )
        for budget, (variants, seeds) in plans.items()
        for suffix, channels in (("", ["full"]), ("_with_ablation", ["full", "none"]))
    }


def _previews(arms: Arms, seeds: Sequence[int], jobs: int | None) -> dict[str, Figures]:
    """Return what each model says of its first arm, by its name, and its bill for all of them."""
    from craftworld.evaluation.play.episode import seats_of
    from craftworld.evaluation.play.schedule import CONCURRENT_EPISODES
    from craftworld.evaluation.results.summary import added
    from craftworld.simulation.game import Game

    episodes_at_once = min(len(arms) * len(seeds), jobs or CONCURRENT_EPISODES)
    previews: dict[str, Figures] = {}
    bills = defaultdict(list)
    for team, settings in arms:
        players = team.seated(settings.num_agents)
        observations = Game(settings, seeds[0]).observations
        seats = seats_of(players, settings, observations)
        for player in dict.fromkeys(players):
            own = [seat for seat in seats if players[seat.index] is player]
            preview = dict(player.preview(own, len(seeds), observations[own[0].index]))
            if bill := preview.pop("bill", None):  # another package's team may have none
                at_once = min(preview["calls_at_once"], episodes_at_once * len(own))
                preview["calls_at_once"] = at_once
                bills[player.name].append(bill | {"hours": bill["hours"] / at_once})
            if preview:
                previews.setdefault(player.name, preview)
    for name, its_bills in bills.items():
        previews[name]["this_run"] = added(its_bills)
    return previews


def _print_player(name: str, preview: Figures) -> None:
    print("\n".join(map(escaped, str(preview.get("prompt", "")).splitlines())))
    estimates = table(escaped(name), "")
    for key, value in preview.items():
        if key not in ("prompt", "this_run", "budgets"):
            estimates.add_row(
                _label(key), _figure(value, 6 if key.startswith("dollars_per") else 2)
            )
    stdout.print(estimates)
    if "this_run" in preview:
        totals = table("", *_COLUMNS.values())
        for key, bill in {"this_run": preview["this_run"], **preview.get("budgets", {})}.items():
            totals.add_row(_label(key), *(_figure(bill[column]) for column in _COLUMNS))
        stdout.print(totals)
        print(
            "These estimates assume such a call from every agent on every step up to the limit.\n"
            + (
                "They go by the calls that --out holds, and include them."
                if preview.get("measured_calls")
                else "Its tokens are a guess: play a few steps, and repeat this with their --out."
            )
        )


def _label(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _figure(value: object, decimals: int = 2) -> str:
    if isinstance(value, float):
        return f"{value:,.{decimals}f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "unknown" if value is None else escaped(value)
