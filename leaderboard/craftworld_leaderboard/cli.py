"""`craftworld submit` and `craftworld leaderboard`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from craftworld.cli.flags import Json
from craftworld.cli.output import (
    complain,
    interval_text,
    print_json,
    progress,
    stdout,
    table,
)
from craftworld.documents import Damaged
from craftworld.errors import UserError
from craftworld.files import size_text, write_atomically
from craftworld.printable import escaped
from craftworld.settings import PROTOCOL_SEEDS
from craftworld_leaderboard.wording import FIGURES, condition_text, figure_text

if TYPE_CHECKING:
    from craftworld.evaluation.summary import Summary
    from craftworld_leaderboard.standings import Row
    from craftworld_leaderboard.submission import Submission

leaderboard = Typer(help="Build or show the leaderboard.", no_args_is_help=True)

Entries = Annotated[
    Path | None,
    Option(metavar="DIR", help="A folder of submissions. Default: leaderboard/entries."),
]


def submit(
    folders: Annotated[
        list[Path], Argument(metavar="DIR", help="Result folders of `eval` or `ablate`.")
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
    json: Json = False,
) -> None:
    """Pack result folders into one file for the leaderboard."""
    from craftworld_leaderboard.description import describe
    from craftworld_leaderboard.standings import NO_TRACK, TRACKS, standings
    from craftworld_leaderboard.submission import (
        looks_like_submission,
        make_submission,
        result_folders,
    )

    described = describe(description, name=name)
    if out.exists() and not looks_like_submission(out):
        raise UserError(f"{out} exists and is not a submission: give --out a new file's name")
    kept, left_out = result_folders(folders)
    for folder in left_out:
        complain(f"Leaving out {folder}: the leaderboard lists only ablations of the channel.")
    submission = make_submission(kept, described, reasoning=reasoning)
    with progress("verifying", submission.episodes) as advance:
        submission.verify(advance)
    write_atomically(out, submission.content)
    size = len(submission.content)
    if json:
        print_json({"path": str(out), "bytes": size, "episodes": submission.episodes})
        return
    print(escaped(f"Wrote {out}: {submission.episodes} episodes in {size_text(size)}."))
    for row in (row for board in standings([submission]) for row in board.rows):
        reasons = f" ({', '.join(row.nonstandard)})" if row.nonstandard else ""
        total = interval_text(row.run.scores.total)
        print(
            escaped(f"{row.difficulty}: Total {total}, listed under {TRACKS[row.track]}{reasons}")
        )
        if NO_TRACK in row.nonstandard:
            print('To choose its track, give --description a file with a line like track = "marl".')


@leaderboard.command()
def build(
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the site.")],
    entries: Entries = None,
    traces: Annotated[
        int, Option(min=0, metavar="N", help="Episodes of each run that get a trace.")
    ] = len(PROTOCOL_SEEDS),
    json: Json = False,
) -> None:
    """Verify every entry, and write a static site."""
    from craftworld_leaderboard.site import build_site, check_destination

    check_destination(out)
    verified = _verified(entries)
    total = sum(len(run.seeds[:traces]) for entry in verified for run in entry.runs)
    with progress("traces", total) as advance:
        build_site(verified, out, traces, advance)
    if json:
        print_json({"path": str(out / "index.html"), "entries": len(verified), "traces": total})
    else:
        print(escaped(f"Wrote {out / 'index.html'} (entries: {len(verified)}, traces: {total})."))


@leaderboard.command()
def show(entries: Entries = None, json: Json = False) -> None:
    """Verify every entry, and print the tables."""
    from craftworld_leaderboard.downloads import standings_json
    from craftworld_leaderboard.standings import TRACKS, standings

    boards = standings(_verified(entries))
    if json:
        print_json(standings_json(boards))
        return
    for board in boards:
        for track, rows in board.tables.items():
            _print_table(f"{board.difficulty}: {TRACKS[track]}", rows)
    if boards:
        stdout.print("Percent, with 95% intervals. Ranks follow Total; = marks a tie within noise.")
    else:
        stdout.print("There are no entries.")


def _verified(folder: Path | None) -> "list[Submission]":
    from craftworld_leaderboard.entries import ENTRIES, read_entries

    try:
        entries = read_entries(folder or ENTRIES)
        with progress("verifying", sum(entry.episodes for entry in entries)) as advance:
            for entry in entries:
                entry.verify(advance)
    except Damaged as fault:
        complain(f"rejected: {fault}")
        raise Exit(1) from None
    return entries


def _print_table(title: str, rows: "list[Row]") -> None:
    grid = table("", "Entry", "Base", "Coordination", "Total", title=title)
    grid.columns[1].justify = "left"
    for row in rows:
        grid.add_row(row.rank_text, escaped(row.name), *_score_cells(row.run))
        for condition, run in row.ablations.items():
            grid.add_row("", condition_text(condition), *_score_cells(run), style="dim")
        reported = ((name, row.reported[name]) for name in FIGURES)
        notes = [f"{FIGURES[n].lower()} {figure_text(n, v)}" for n, v in reported if v is not None]
        if row.nonstandard or notes:
            grid.add_row("", escaped(", ".join([*row.nonstandard, *notes])), style="dim")
    stdout.print(grid)


def _score_cells(run: "Summary") -> list[str]:
    return [interval_text(interval) for _, interval in run.scores]
