"""The recipes and commands that repeat a result, as far as its players' details tell."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from craftworld.evaluation.results.summary import NO_MESSAGES
from craftworld.evaluation.sprint import SPRINT_STEPS
from craftworld.printable import one_line
from craftworld.settings import MISSION_NAMES
from craftworld_leaderboard.protocol import SUITE_OF, Run, budget_of
from craftworld_leaderboard.standings import Row
from craftworld_leaderboard.training import Policy, policies_of, steps_in

_OWN_FLAGS = ("temperature", "max_tokens", "reasoning_effort")  # the rest go by --param


class Recipe(NamedTuple):
    """The settings of one stage of training, as a file for `craftworld train --config`."""

    file: str
    text: str
    steps: int | None  # the count at which the stage ended


def recipes(row: Row) -> list[Recipe]:
    """Return the recipe of each stage of the policies of `row`. One that they share comes once."""
    found: dict[str, Recipe] = {}
    for policy in policies_of(row.result.runs[0].players):
        for number, stage in enumerate(policy.stages, 1):
            earlier = f"-stage-{number}" * (number < len(policy.stages))
            name = f"{row.slug}{earlier}" if earlier else _name(row, policy, "-")
            found.setdefault(text := _toml(stage.recipe), Recipe(f"{name}.toml", text, stage.steps))
    return list(found.values())


def training_commands(row: Row) -> list[str]:
    """Return the commands that train the policies of `row` from their `recipes`.

    A policy that went on from another run has none, as its details do not say where that is.
    """
    policies, lines = policies_of(row.result.runs[0].players), []
    if row.entry.description.starts_from or any(policy.stages[1:] for policy in policies):
        return []
    seeds = ",".join(map(str, row.training.seeds)) if row.training else ""
    for policy in policies:
        ((recipe, steps),) = policy.stages
        words = ["train", "--config", f"{_name(row, policy, '-')}.toml", *_network(policy)]
        words += ["--seed", seeds] * (len(row.result.repeats) > 1)
        if steps is not None and steps < (steps_in(recipe.get("steps")) or 0):
            words += ["--stop-at", str(steps)]
        lines.append(_line(*words, "--out", f"runs/{_name(row, policy, '/')}"))
    return lines


def playing_commands(row: Row) -> list[str]:
    """Return the command that plays each training seed of `row`, unless its harness was changed."""
    runs = row.result.submitted
    if any(run.nonstandard for run in runs):
        return []
    firsts = {run.repeat: run for run in reversed(runs)}
    return list(dict.fromkeys(_line(*_playing(row, firsts[it])) for it in sorted(firsts)))


def _playing(row: Row, run: Run) -> Iterator[str]:
    budget, policies, details = budget_of(run), policies_of(run.players), run.players[0].details
    yield SUITE_OF[budget].name if budget in SUITE_OF else "ablate" if row.ablations else "eval"
    if run.team.startswith("checkpoint:") and policies:  # results keep no path
        seed = "".join(f"/seed-{it}" for it in policies[0].seeds[-1:] if row.result.repeats[1:])
        yield f"checkpoint:runs/{row.slug}{'/{mission}' * bool(policies[0].mission)}{seed}"
        yield from _network(policies[0])
    else:
        yield run.team
    yield from ("--difficulty", row.result.difficulty)
    yield from ("--drill-level", "0") * (budget == "drills-0")
    yield from ("--max-steps", str(SPRINT_STEPS)) * (budget == "sprint")
    yield from ("--no-messages",) * (row.result.communication == NO_MESSAGES)
    yield from ("--communication", "none") * row.is_muted
    yield from ("--conditions", ",".join(row.ablations)) * bool(row.ablations)
    yield from ("--batch", str(details.get("batch"))) * ("batch" in details)
    parameters = details.get("parameters")
    for name, value in parameters.items() if isinstance(parameters, dict) else ():
        if name in _OWN_FLAGS:
            yield from (f"--{name.replace('_', '-')}", str(value))
        else:
            yield from ("--param", f"{name}={json.dumps(value)}")


def _name(row: Row, policy: Policy, joint: str) -> str:
    return row.slug + f"{joint}{policy.mission}" * (policy.mission in MISSION_NAMES)


def _network(policy: Policy) -> list[str]:
    own = policy.stages[-1].recipe.get("network")
    return ["--network", f"FILE.py:{own}"] if own else []


def _line(*words: str) -> str:
    """Visitors paste it into a shell, and its words are the entrant's, so each is quoted."""
    return shlex.join(["craftworld", *map(one_line, words)])


def _toml(values: dict[str, Any]) -> str:
    return "\n".join(_pairs(values))


def _pairs(values: dict[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        name = key if re.fullmatch(r"\w+", key, re.ASCII) else json.dumps(key)
        if isinstance(value, dict):
            yield from (f"{name}.{pair}" for pair in _pairs(value))
        elif value is not None:
            yield f"{name} = {json.dumps(value)}"
