"""The site's trace pages: what they are called, which episodes get one, and which is featured."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from craftworld.replay.simulate import make_replay
from craftworld.viewer.trace import trace_html
from craftworld_leaderboard.entries import slug
from craftworld_leaderboard.protocol import Run, condition_of, run_label
from craftworld_leaderboard.standings import Board, Row
from craftworld_leaderboard.submission import Submission
from craftworld_leaderboard.wording import condition_text


class Featured(NamedTuple):
    """The episode that the front page's film shows."""

    row: Row
    run: Run
    seed: int


def trace_name(run: Run, seed: int) -> str:
    """Return the file name of the trace of `run` in the world `seed`."""
    return f"{re.sub('[/:]', '-', run_label(run))}-{seed}.html"


def section_name(budget: str, difficulty: object) -> str:
    """Return the id of the part of an entry's page that is about `budget` at `difficulty`."""
    return str(difficulty) if budget == "full" else f"{budget}-{difficulty}"


def trace_page(entry: Submission, run: Run, seed: int, section: str) -> str:
    """Return the page that plays the world `seed` of `run`, in that `section` of `entry`."""
    settings = run.settings
    title = f"{settings.difficulty}, {condition_text(condition_of(run))}"
    if any(it.repeat for it in entry.runs):
        title += f", training run {run.repeat + 1}"
    if entry.lacks_messages(run, seed):
        title += " (its messages were left out to fit the size limit)"
    same_world = {
        condition_text(condition_of(other)): trace_name(other, seed)
        for other in entry.runs
        if other is not run and run_label(other) == run_label(run, condition_of(other))
    }
    return trace_html(
        make_replay(entry.record(run, seed)),
        title=title,
        back=(entry.description.name, f"index.html#{section}"),
        assets="../../",
        conditions=same_world,
        download=f"{slug(entry.description.name)}-{trace_name(run, seed)[:-5]}.replay",
    )


def choose_featured(boards: Sequence[Board], traces: int) -> Featured | None:
    """Return the episode to feature, from the first `traces` worlds of the rows in `boards`.

    It is the first, going down the tables, in which a team opens a rune lock that it cannot open
    when muted. Failing that it is one with any opened lock, or else the top entry's first.
    """
    candidates = [
        Featured(row, run, seed)
        for board in boards
        for row in board.rows
        for run in row.result.submitted
        for seed in run.seeds[: max(traces, 1)]
    ]
    return max(candidates, key=_interest, default=None)


def _interest(episode: Featured) -> int:
    row, run, seed = episode
    if run.settings.mission or row.entry.lacks_messages(run, seed) or not _opens_lock(run, seed):
        return 0
    muted = row.ablations["none"].submitted if "none" in row.ablations else []
    return 1 + any(
        (it.settings.drill, it.repeat) == (run.settings.drill, run.repeat)
        and not _opens_lock(it, seed)
        for it in muted
    )


def _opens_lock(run: Run, seed: int) -> bool:
    return "open_rune_lock" in run.episodes[run.seeds.index(seed)].achievements
