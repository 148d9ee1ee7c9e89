"""`craftworld submit` and `craftworld leaderboard`."""

import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from craftworld.cli.flags import Json
from craftworld.cli.output import figure_text, print_json, progress, stdout, table
from craftworld.documents import Damaged
from craftworld.errors import UserError
from craftworld.files import size_text, write_atomically
from craftworld.printable import complain, escaped
from craftworld.settings import PROTOCOL_SEEDS
from craftworld_leaderboard.wording import (
    FIGURES,
    condition_text,
    count_text,
    left_out_text,
    measure_text,
)

if TYPE_CHECKING:
    from craftworld_leaderboard.standings import Row
    from craftworld_leaderboard.submission import Submission

leaderboard = Typer(help="Build or show the leaderboard.", no_args_is_help=True)

Entries = Annotated[
    Path | None,
    Option(metavar="DIR", help="A folder of submissions. Default: leaderboard/entries."),
]


def submit(
    folders: Annotated[
        list[Path],
        Argument(
            metavar="DIR",
            help="Result folders of `eval`, `ablate` or a suite, or a submission to add them to.",
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The submission to write, a zip.")],
    name: Annotated[str | None, Option(metavar="TEXT", help="The entry's name.")] = None,
    description: Annotated[
        Path | None,
        Option(metavar="FILE", help="TOML with name, authors, links, method, model and more."),
    ] = None,
    reasoning: Annotated[
        bool, Option("--reasoning", help="Publish agents' notes and reasoning too.")
    ] = False,
    training_seeds: Annotated[
        bool, Option("--training-seeds", help="The folders are training seeds of one method.")
    ] = False,
    curve: Annotated[
        list[Path] | None,
        Option(metavar="FILE.csv", help="A learning curve to show, from `craftworld curves`."),
    ] = None,
    json: Json = False,
) -> None:
    """Pack missions, drills, sprints or full runs into one file for the leaderboard."""
    from craftworld_leaderboard.curves import read_curves
    from craftworld_leaderboard.description import describe
    from craftworld_leaderboard.entries import check_place
    from craftworld_leaderboard.packing import find_sources, make_submission
    from craftworld_leaderboard.submission import Submission, looks_like_submission

    if out.exists() and not looks_like_submission(out):
        raise UserError(f"{out} exists and is not a submission: give --out a new file's name")
    sources, skipped = find_sources(folders)
    earlier = [it for it in sources if isinstance(it, Submission)]
    if len({it.description.model_dump_json() for it in earlier}) > 1 and not description:
        raise UserError("those submissions are described differently: give --description")
    kept = earlier[0] if earlier else None
    if not earlier and out.exists() and (old := Submission.read(out)).description.name == name:
        kept = old
    described = describe(description, name, kept.description if kept else None)
    described = described.model_copy(update={"date": described.date or datetime.date.today()})
    curves = read_curves(curve) if curve else kept.curves if kept else []
    for folder in skipped:
        complain(f"Leaving out {folder}: the leaderboard lists only ablations of the channel.")
    submission = make_submission(
        sources, described, reasoning=reasoning, training_seeds=training_seeds, curves=curves
    )
    check_place(submission, out, [it.content for it in earlier])
    with progress("verifying", submission.episodes) as advance:
        submission.verify(advance)
    write_atomically(out, submission.content)
    size, left_out = len(submission.content), left_out_text(submission)
    if json:
        written = {"path": str(out), "bytes": size, "episodes": submission.episodes}
        print_json(written | ({"left_out": submission.left_out.to_json()} if left_out else {}))
        return
    print(escaped(f"Wrote {out}: {submission.episodes} episodes in {size_text(size)}."))
    if left_out:
        print(left_out)
    _print_listings(submission)


@leaderboard.command()
def build(
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the site.")],
    entries: Entries = None,
    traces: Annotated[
        int, Option(min=0, metavar="N", help="Episodes of each run that get a trace.")
    ] = len(PROTOCOL_SEEDS),
    repository: Annotated[
        str | None,
        Option(metavar="URL", help="The repository that takes entries, for the site to link to."),
    ] = None,
    json: Json = False,
) -> None:
    """Verify every entry, and write a static site."""
    from craftworld_leaderboard.website.build import build_site, check_options

    check_options(out, repository)
    verified = _verified(entries)
    total = sum(len(run.seeds[:traces]) for entry in verified for run in entry.runs)
    with progress("traces", total) as advance:
        build_site(verified, out, traces, advance, repository=repository)
    if json:
        print_json({"path": str(out / "index.html"), "entries": len(verified), "traces": total})
    else:
        print(escaped(f"Wrote {out / 'index.html'} (entries: {len(verified)}, traces: {total})."))


@leaderboard.command()
def show(
    entries: Entries = None,
    name: Annotated[
        str | None, Option(metavar="TEXT", help="Only the budgets that this entry played.")
    ] = None,
    json: Json = False,
) -> None:
    """Verify every entry, and print the table of each budget."""
    from craftworld_leaderboard.downloads import standings_json
    from craftworld_leaderboard.protocol import BUDGETS
    from craftworld_leaderboard.standings import TRACKS, standings

    boards = standings(_verified(entries, name))
    if name is not None:
        boards = [it for it in boards if any(row.name == name for row in it.rows)]
    if json:
        print_json(standings_json(boards))
        return
    for board in boards:
        for track, rows in board.tracks.items():
            _print_table(f"{BUDGETS[board.budget]}, {board.difficulty}: {TRACKS[track]}", rows)
    if boards:
        stdout.print("Percent, with 95% intervals. Ranks follow the first score; a range is a tie.")
    else:
        stdout.print("There are no entries.")


def _verified(folder: Path | None, wanted: str | None = None) -> "list[Submission]":
    from craftworld_leaderboard.entries import ENTRIES, read_entries

    try:
        entries = read_entries(folder or ENTRIES)
        if wanted not in (None, *(names := [it.description.name for it in entries])):
            raise UserError(f"no entry is named {wanted!r}: there are {names}")
        with progress("verifying", sum(entry.episodes for entry in entries)) as advance:
            for entry in entries:
                entry.verify(advance)
    except Damaged as fault:
        complain(f"rejected: {fault}")
        raise Exit(1) from None
    return entries


def _print_listings(submission: "Submission") -> None:
    """Say in which tables a new submission will stand, and with what score."""
    from craftworld_leaderboard.protocol import BUDGETS
    from craftworld_leaderboard.results import RANKED_BY
    from craftworld_leaderboard.standings import NO_TRACK, TRACKS, standings

    rows = [row for board in standings([submission]) for row in board.rows]
    for row in rows:
        result = row.result
        board = f"{BUDGETS[result.budget]}, {result.difficulty}"
        score = f"{measure_text(RANKED_BY[result.budget])} {figure_text(result.headline)}"
        if len(result.repeats) > 1:
            score += f" over {len(result.repeats)} training seeds"
        reasons = f" ({', '.join(row.nonstandard)})" if row.nonstandard else ""
        print(escaped(f"{board}: {score}, listed under {TRACKS[row.track]}{reasons}"))
    if any(NO_TRACK in row.nonstandard for row in rows):
        print('To choose its track, give --description a file with a line like track = "marl".')


def _print_table(title: str, rows: "list[Row]") -> None:
    from craftworld_leaderboard.results import SCORES

    scores = SCORES[rows[0].result.budget]
    grid = table("", "Entry", *map(measure_text, scores), title=title)
    grid.columns[1].justify = "left"
    for column in grid.columns[2:]:
        column.no_wrap = True
    for row in rows:
        cells = (figure_text(row.result.score(it)) for it in scores)
        grid.add_row(str(row.rank), escaped(row.name), *cells)
        for condition, result in row.ablations.items():
            cells = (figure_text(result.score(it)) for it in scores)
            grid.add_row("", condition_text(condition), *cells, style="dim")
        known = (name for name in FIGURES if row.reported[name] is not None)
        notes = [f"{FIGURES[name].lower()} {row.figure(name)}" for name in known]
        if row.is_fine_tuned:
            notes.append("fine-tuned")
        if row.training_seeds:
            notes.append(count_text(row.training_seeds, "training seed"))
        if row.is_muted:
            notes.append("plays muted")
        if row.training and row.training.aids:
            notes.append(count_text(len(row.training.aids), "aid"))
        if row.nonstandard or notes:
            grid.add_row("", escaped(", ".join([*row.nonstandard, *notes])), style="dim")
    stdout.print(grid)
