"""Writes the static site, which works from a folder or any server and requests nothing outside."""

import datetime
import functools
import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from craftworld.diagnosis import CAUSES, SPEECH, Diagnosis, tally
from craftworld.errors import UserError
from craftworld.evaluation.sprint import SPRINT_STEPS
from craftworld.files import is_clutter, size_text, write_atomically, write_json
from craftworld.replay.simulate import first_steps, make_replay
from craftworld.rules import ACHIEVEMENTS, Achievement
from craftworld.rules.drills import DRILLS
from craftworld.rules.missions import MISSION_TASKS
from craftworld.settings import DIFFICULTIES, PROTOCOL_SEEDS, RULES_VERSION, SUITE_SEEDS
from craftworld.viewer.trace import trace_assets
from craftworld_leaderboard import wording
from craftworld_leaderboard.downloads import CSV_FILES, standings_csv, standings_json
from craftworld_leaderboard.entries import slug
from craftworld_leaderboard.ladder import Rung, read_ladder
from craftworld_leaderboard.protocol import BUDGETS, FULL_STEPS, SUITE_OF, run_label
from craftworld_leaderboard.results import FAMILIES_OF, RANKED_BY, SCORES, TEAM_FAMILIES, Result
from craftworld_leaderboard.standings import TRACKS, Board, Row, standings
from craftworld_leaderboard.submission import LIMITS, Submission
from craftworld_leaderboard.website import film, guide, plot, repeating
from craftworld_leaderboard.website.comparison import comparison_script
from craftworld_leaderboard.website.pictures import icons
from craftworld_leaderboard.website.traces import (
    choose_featured,
    section_name,
    trace_name,
    trace_page,
)

_HERE = Path(__file__).parent
_SITE_MARKER = ".craftworld-site"  # it lists the files that builds have written
_ENTRY_PAGES = "teams"
_ENTRY_FILE = re.compile(
    r".*/(index\.html|submission\.zip|(none|easy|medium|hard)-.*-\d{10}\.html)"
)
# It goes into a command that visitors paste, so it may hold nothing that a shell would act on.
_REPOSITORY = re.compile(r"https?://[\w.-]+(:\d+)?(/[\w.~%/+-]*)?", re.ASCII)


def check_options(out: Path, repository: str | None = None) -> None:
    """Refuse an `out` in which a build could replace somebody's files, or an odd `repository`."""
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file: give --out a folder")
    visible = out.exists() and any(not is_clutter(Path(path.name)) for path in out.iterdir())
    if visible and not (out / _SITE_MARKER).exists():
        raise UserError(f"{out} holds files that are not a built site: give --out a new folder")
    if repository is not None and not _REPOSITORY.fullmatch(repository):
        raise UserError(
            "bad --repository: give a plain address like https://example.org/craftworld"
        )


def build_site(
    entries: Sequence[Submission],
    out: Path,
    traces: int = len(PROTOCOL_SEEDS),
    on_trace: Callable[[], None] = lambda: None,
    *,
    repository: str | None = None,
) -> None:
    """Write the site for the verified `entries` into the folder `out`.

    The first `traces` episodes of each run get a trace, and `on_trace` is called after each.
    `repository` is the address at which visitors get the code and send their entries.
    """
    check_options(out, repository)
    out.mkdir(parents=True, exist_ok=True)
    # The site stays as it was until all of the new one is written.
    with tempfile.TemporaryDirectory(prefix=".building-", dir=out) as draft:
        _write_site(entries, Path(draft), traces, on_trace, repository)
        _publish(Path(draft), out)


def _publish(draft: Path, out: Path) -> None:
    """Move the site in `draft` into `out`, and remove only what earlier builds left there."""
    marker = out / _SITE_MARKER
    listed = set(marker.read_text().splitlines()) if marker.exists() else set()
    found = {path.relative_to(out).as_posix() for path in out.glob(f"{_ENTRY_PAGES}/*/*")}
    # Only entries' pages go out of use. A marker that lists none is from before there was a list.
    earlier = found & listed if listed else set(filter(_ENTRY_FILE.fullmatch, found))
    names = [path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file()]
    write_atomically(marker, "\n".join(sorted({*earlier, *names})))
    for name in sorted(names, key=lambda it: -it.count("/")):  # the first pages link to the rest
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(out / name)
    for name in earlier.difference(names):
        (out / name).unlink()
        with suppress(OSError):  # it still holds something
            (out / name).parent.rmdir()
    write_atomically(marker, "\n".join(sorted(names)))


def _write_site(
    entries: Sequence[Submission],
    out: Path,
    traces: int,
    on_trace: Callable[[], None],
    repository: str | None,
) -> None:
    boards = standings(entries)
    pages = _environment(boards=boards, traces=traces, repository=repository, ladder=read_ladder())
    for name, content in _shared_files(boards).items():
        write_atomically(out / name, content)
    write_json(out / "results.json", standings_json(boards))

    for entry in entries:
        folder = out / _ENTRY_PAGES / slug(entry.description.name)
        rows = [row for board in boards for row in board.rows if row.entry is entry]
        page = pages.get_template("entry.html").render(entry=entry, rows=rows)
        write_atomically(folder / "index.html", page)
        write_atomically(folder / f"{folder.name}.zip", entry.content)
        sections = {
            run_label(run): section_name(result.budget, result.difficulty)
            for row in reversed(rows)
            for result in (*row.ablations.values(), row.result)
            for run in result.submitted
        }
        for run in entry.runs:
            for seed in run.seeds[:traces]:
                trace = trace_page(entry, run, seed, sections[run_label(run)])
                write_atomically(folder / trace_name(run, seed), trace)
                on_trace()

    featured, clip = choose_featured(boards, traces), None
    if featured:
        clip = film.make_film(make_replay(featured.row.entry.record(featured.run, featured.seed)))
        write_atomically(out / "pictures" / "film.png", clip.strip)
    for name in ("compare.html", "submit.html", "index.html"):
        write_atomically(out / name, pages.get_template(name).render(featured=featured, clip=clip))


def _shared_files(boards: Sequence[Board]) -> dict[str, str | bytes]:
    return {
        ".nojekyll": "",
        **{path.name: path.read_bytes() for path in (_HERE / "static").iterdir()},
        **trace_assets(),
        **{f"pictures/{name}": content for name, content in icons().items()},
        **{name: standings_csv(boards, budget) for budget, name in CSV_FILES.items()},
        "comparison-data.js": comparison_script(boards),
    }


def _environment(**site: Any) -> Environment:
    """Return the templates, which may all use the values in `site`."""
    pages = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    pages.tests["web_address"] = lambda link: bool(re.fullmatch(r"https?://[^\s<>\"']+", link))
    pages.filters["commas"] = "{:,}".format
    pages.globals.update(
        site,
        ACHIEVEMENTS=ACHIEVEMENTS,
        BUDGETS=BUDGETS,
        CAUSES=CAUSES,
        CSV_FILES=CSV_FILES,
        DIFFICULTIES=list(DIFFICULTIES),
        DRILLS=DRILLS,
        FAMILIES=TEAM_FAMILIES,
        FAMILIES_OF=FAMILIES_OF,
        MISSION_TASKS=MISSION_TASKS,
        SUITE_OF=SUITE_OF,
        FULL_STEPS=FULL_STEPS,
        RANKED_BY=RANKED_BY,
        RULES=RULES_VERSION,
        SCORES=SCORES,
        SEEDS=PROTOCOL_SEEDS,
        SIZE_LIMIT=size_text(LIMITS.packed),
        SPEECH=SPEECH,
        SPRINT_STEPS=SPRINT_STEPS,
        SUITE_SEEDS=SUITE_SEEDS,
        TRACKS=TRACKS,
        diagnosis_of=functools.cache(_diagnosis),
        VERSION=version("craftworld"),
        film=film,
        guide=guide,
        repeating=repeating,
        slug=slug,
        today=datetime.date.today(),
        percent_earning=_percent_earning,
        plot=plot,
        scale_top=_scale_top,
        section_name=section_name,
        trace_name=trace_name,
        words=wording,
    )
    return pages


def _diagnosis(entry: Submission, result: Result) -> Diagnosis:
    """Diagnose the episodes of `result`. Each example names its episode by its trace's file."""
    tallies = []
    for run in result.submitted:
        for seed in run.seeds:
            record = entry.record(run, seed)
            if result.cut_from:
                record = first_steps(record, SPRINT_STEPS)
            known = not entry.lacks_messages(run, seed)
            tallies.append(tally(record, messages_known=known, name=trace_name(run, seed)))
    return Diagnosis.of(tallies)


def _scale_top(rows: Sequence[Row], rungs: Sequence[Rung]) -> int:
    """Return the score at which the bars of one budget's table end. Sprints score little."""
    budget = rows[0].result.budget
    marks = (rung.scores_under(budget)[RANKED_BY[budget]].mean for rung in rungs)
    highest = max(*(row.result.headline.high for row in rows), *marks, 0)
    return next((top for top in (25, 50) if highest <= top), 100)


def _percent_earning(result: Result, achievement: Achievement) -> float:
    earned = [achievement.name in it.achievements for run in result.runs for it in run.episodes]
    return 100 * sum(earned) / len(earned)
