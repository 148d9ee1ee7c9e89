"""What each command plays: an evaluation, an ablation or a suite, as a set of arms."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from craftworld.errors import UserError, suggestion
from craftworld.evaluation.play.arms import Arm, Arms, Progress, play_arms
from craftworld.evaluation.players import Context
from craftworld.evaluation.results.suite import Kind, Suite
from craftworld.evaluation.results.summary import Ablation, Summary
from craftworld.evaluation.teams.team import Member, Team
from craftworld.settings import PROTOCOL_SEEDS, Settings, checked_seed, is_integer

MAX_EPISODES = 10_000


def evaluate(
    team: Member | Sequence[Member],
    *,
    episodes: int = len(PROTOCOL_SEEDS),
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    batch: int | None = None,
    options: Mapping[str, Any] | None = None,
    label: str | None = None,
    resume: bool = False,
    **settings: Any,
) -> Summary:
    """Play a team and return its scores, as `craftworld eval` does.

    Args:
        team: a TEAM as the command takes it, an agent class, a batched policy, or a list with
            one of those for each seat.
        episodes: how many to play. Episode i plays world `seed + i`.
        seed: the first world; by default the protocol's.
        out: a folder for the summary and replays. Calling again with it resumes the run.
        jobs: episodes at once; by default one a core, 8 for async agents, and 1 for your own.
        batch: how many worlds to play side by side, for a policy that acts on a batch.
        options: for the kind of team, such as `{"api_base": URL}`.
        label: a name for the team in tables and plots.
        resume: keep the episodes in `out`, though the team cannot be checked against them.
        **settings: as for the environments, such as `difficulty="hard"`.
    """
    checked, seeds = Settings.of(**settings), seed_range(seed, episodes)
    context = Context(None if out is None else Path(out), options, resume=resume, label=label)
    return run(Team.parse(team, context).batched(batch), checked, seeds, context.out, jobs)


def seed_range(seed: int | None, episodes: int) -> range:
    """Return the seeds of `episodes` worlds, from `seed` or else from the protocol's first."""
    if not is_integer(episodes) or not 1 <= episodes <= MAX_EPISODES:
        raise UserError(f"bad episodes {episodes!r}: use a whole number from 1 to {MAX_EPISODES}")
    first = PROTOCOL_SEEDS[0] if seed is None else checked_seed(seed, episodes)
    return range(first, first + episodes)


def run(
    team: Team,
    settings: Settings,
    seeds: Sequence[int],
    out: Path | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Play `team` on each of `seeds` that the folder `out` does not hold yet, and score them all.

    `jobs` is how many episodes to play at once, and `progress` is told how the run goes.
    """
    arm = Arm(team, settings)
    return play_arms(Arms("eval", arm, {(): arm}), seeds, lambda it: it[()], out, jobs, progress)


def ablate(
    team: Team,
    settings: Settings,
    seeds: Sequence[int],
    conditions: Sequence[str] = ("none",),
    out: Path | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Ablation:
    """Play the same worlds with full communication and under each of `conditions`.

    The other arguments are those of `run`.
    """
    by_name = ablation_arms(team, settings, conditions)
    arms = Arms("ablate", by_name["full"], {(name,): arm for name, arm in by_name.items()})

    def conclude(summaries: Mapping[tuple[str, ...], Summary]) -> Ablation:
        return Ablation.of({name: summaries[name,] for name in by_name})

    return play_arms(arms, seeds, conclude, out, jobs, progress)


def suite_arms(
    kind: Kind,
    team: Team,
    settings: Settings,
    only: Iterable[str] | None = None,
    conditions: Sequence[str] = (),
    level: int | None = None,
) -> Arms:
    """Return the arms of a `kind` of suite: each task, or `only` some, under each condition.

    `settings` name no task, and are on `hard` unless they were given a difficulty. `level` is the
    drills'.
    """
    if settings.task:
        remedy = f"use --only {settings.task}" if settings.task in kind.tasks else "leave it out"
        raise UserError(f"the suite sets the {kind.setting} itself: {remedy}")
    if "difficulty" not in settings.model_fields_set:
        settings = settings.model_copy(update={"difficulty": "hard"})
    names = list(kind.tasks if only is None else only)
    for name in names or [""]:
        if name not in kind.tasks:
            raise UserError(f"unknown {kind.setting} {name!r}: {suggestion(name, kind.tasks)}")
    by_condition = {settings.communication: Arm(team, settings)}
    if set(conditions) - {"full"}:
        by_condition = ablation_arms(team, settings, conditions)
    arms: dict[tuple[str, ...], Arm] = {
        (condition, task): Arm(arm.team, kind.playing(arm.settings, task, level))
        for task in kind.tasks
        if task in names
        for condition, arm in by_condition.items()
    }
    fixed = {} if level is None else {"drill_level": int(level)}
    return Arms(kind.name, Arm(team, settings), arms, fixed)


def run_suite(
    arms: Arms,
    seeds: Sequence[int],
    out: Path | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Suite:
    """Play the `arms` that `suite_arms` gave. The other arguments are those of `run`."""
    return play_arms(arms, seeds, Suite.of, out, jobs, progress)


def ablation_arms(team: Team, settings: Settings, conditions: Sequence[str]) -> dict[str, Arm]:
    """Return each condition's team and settings by its name, `full` first.

    A condition is a communication setting, or `no-PART` for a part of the players to leave out.
    """
    if settings.communication != "full":
        raise UserError(
            "an ablation sets communication itself: "
            f"use --conditions {settings.communication} instead of --communication"
        )
    arms = {"full": Arm(team, settings)}
    for name in conditions:
        if name.startswith("no-"):
            arms[name] = Arm(team.without(name.removeprefix("no-")), settings)
        else:
            changed = Settings.of(**settings.model_dump() | {"communication": name})
            arms[changed.communication] = Arm(team, changed)
    if len(arms) == 1:
        raise UserError("an ablation needs a condition besides full, such as none or scrambled")
    return arms
