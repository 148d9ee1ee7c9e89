"""What `--dry-run` shows: an LLM team's prompt, and what this run and each budget would cost."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from craftworld.cli.output import print_json, stdout, table
from craftworld.errors import UserError
from craftworld.evaluation.teams import Team
from craftworld.printable import escaped
from craftworld.settings import PROTOCOL_SEEDS, Settings

Figures = dict[str, Any]
_COLUMNS = {
    "calls": "Calls",
    "tokens": "Tokens",
    "dollars": "Dollars",
    "dollars_with_cache": "With cache",
    "hours": "Hours",
}


class _Part(NamedTuple):
    """Episodes of one team under one set of settings."""

    team: Team
    settings: Settings
    episodes: int


def print_preview(
    team: Team,
    settings: Settings,
    seed: int,
    episodes: int,
    json: bool,
    jobs: int | None = None,
    out: Path | None = None,
) -> None:
    """Show the dry run of so many `episodes` of `team`, from world `seed`, as text or `json`.

    `jobs` and `out` are the command's flags of those names.
    """
    _print_parts([_Part(team, settings, episodes)], seed, json, jobs, out)


def print_drills_preview(
    arms: Mapping[Any, tuple[Team, Settings]],
    seeds: Sequence[int],
    json: bool,
    jobs: int | None = None,
    out: Path | None = None,
) -> None:
    """Show the dry run of a suite whose `arms` are each played on `seeds`, as text or `json`.

    `jobs` and `out` are the command's flags of those names.
    """
    _print_parts([_Part(*arm, len(seeds)) for arm in arms.values()], seeds[0], json, jobs, out)


def _print_parts(
    parts: Sequence[_Part], seed: int, json: bool, jobs: int | None, out: Path | None
) -> None:
    from craftworld.evaluation.folder import JOURNAL

    team = parts[0].team
    previews = _previews(parts[0], seed)
    if not previews:
        raise UserError(f"--dry-run previews LLM teams, and {team.name} has no prompt to show")
    if len(parts) > 1:  # these figures would be of the first part alone
        for preview in previews.values():
            for key in [key for key in preview if "_if_episodes_last_" in key]:
                del preview[key]
    if out and (out / JOURNAL).is_file():
        logging.getLogger(__name__).warning(
            "these estimates include the calls already paid for in %s, which cost nothing more",
            escaped(out),
        )
    for name, totals in _totals(parts, seed, jobs).items():
        previews[name]["calls_at_once"] = _at_once(previews[name], name, parts, jobs)
        previews[name]["this_run"] = totals
    for budget, its_parts in _budgets(team).items():
        for name, totals in _totals(its_parts, PROTOCOL_SEEDS[0], jobs).items():
            previews[name].setdefault("budgets", {})[budget] = totals
    if json:
        print_json(previews)
        return
    for name, preview in previews.items():
        _print_player(name, preview)


def _budgets(team: Team) -> dict[str, list[_Part]]:
    """Return what `team` would play for each of the three ranked budgets, and its ablation."""
    from craftworld.evaluation.drills import SUITE_SEEDS
    from craftworld.evaluation.sprint import SPRINT_STEPS
    from craftworld.rules.drills import DRILL

    if len(team.players) not in (1, Settings.of().num_agents):
        return {}
    plans: dict[str, tuple[list[dict[str, Any]], int]] = {
        "drills": ([{"drill": name} for name in DRILL], len(SUITE_SEEDS)),
        "sprint": ([{"max_steps": SPRINT_STEPS}], len(PROTOCOL_SEEDS)),
        "full": ([{}], len(PROTOCOL_SEEDS)),
    }
    return {
        budget + suffix: [
            _Part(team, Settings.of(difficulty="hard", communication=channel, **it), episodes)
            for channel in channels
            for it in variants
        ]
        for budget, (variants, episodes) in plans.items()
        for suffix, channels in (("", ["full"]), ("_with_ablation", ["full", "none"]))
    }


def _previews(part: _Part, seed: int) -> dict[str, Figures]:
    """Return what each player that has a prompt says of its seats, by its name."""
    from craftworld.evaluation.episode import seats_of
    from craftworld.simulation.game import Game

    players = part.team.seated(part.settings.num_agents)
    observations = Game(part.settings, seed).observations
    seats = seats_of(players, part.settings, seed, observations)
    previews = {}
    for player in dict.fromkeys(players):
        own = [seat for seat in seats if players[seat.index] is player]
        if preview := player.preview(own, part.episodes, observations[own[0].index]):
            previews[player.name] = dict(preview)
    return previews


def _seats(part: _Part, name: str) -> int:
    return sum(player.name == name for player in part.team.seated(part.settings.num_agents))


def _at_once(preview: Figures, name: str, parts: Sequence[_Part], jobs: int | None) -> int:
    """Return how many calls the player called `name` has in flight while `parts` are played."""
    from craftworld.evaluation.batch import CONCURRENT_EPISODES

    episodes = min(sum(part.episodes for part in parts), jobs or CONCURRENT_EPISODES)
    return min(preview["calls_at_once"], episodes * max(_seats(part, name) for part in parts))


def _totals(parts: Sequence[_Part], seed: int, jobs: int | None) -> dict[str, Figures]:
    """Return each model's bill if every one of its seats calls on every step up to the limit."""
    from craftworld.evaluation.summary import added
    from craftworld.rules.drills import step_limit

    bills: dict[str, list[Figures]] = {}
    for part in parts:
        for name, it in _previews(part, seed).items():
            if "seconds_per_call" not in it:
                continue  # a kind of team from another package, with figures of its own
            calls = _seats(part, name) * part.episodes * step_limit(part.settings)
            at_once = _at_once(it, name, parts, jobs)
            written = it["output_tokens_per_call_without_hidden_reasoning"]
            each = {
                "calls": 1,
                "tokens": it["input_tokens_per_call"] + written,
                "dollars": it["dollars_per_call"],
                "dollars_with_cache": it["dollars_per_call_with_cache"],
                "hours": it["seconds_per_call"] / at_once / 3600,
            }
            bills.setdefault(name, []).append({key: n and calls * n for key, n in each.items()})
    return {name: added(its_bills) for name, its_bills in bills.items()}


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
            "Hidden reasoning can multiply the output, and with it the dollars and the hours."
        )


def _label(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _figure(value: object, decimals: int = 2) -> str:
    if isinstance(value, float):
        return f"{value:,.{decimals}f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "unknown" if value is None else escaped(value)
