"""The static site. It works from a folder or any web server, and requests nothing outside."""

import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from craftworld.errors import UserError
from craftworld.evaluation.summary import MEASURES, Summary
from craftworld.files import write_atomically, write_json
from craftworld.replay.simulate import make_replay
from craftworld.rules import ACHIEVEMENTS, FAMILIES, Achievement
from craftworld.settings import PROTOCOL_SEEDS, RULES_VERSION
from craftworld.viewer.trace import trace_assets, trace_html
from craftworld_leaderboard import plot
from craftworld_leaderboard.downloads import standings_csv, standings_json
from craftworld_leaderboard.entries import slug
from craftworld_leaderboard.protocol import run_label
from craftworld_leaderboard.standings import TRACKS, standings
from craftworld_leaderboard.submission import Submission
from craftworld_leaderboard.wording import FIGURES, condition_text, figure_text

_HERE = Path(__file__).parent
_MARK = ".craftworld-site"
_PAGES = "teams"


def check_destination(out: Path) -> None:
    """Refuse a folder in which a build could replace somebody's own files."""
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file: give --out a folder")
    visible = out.exists() and any(not path.name.startswith(".") for path in out.iterdir())
    if visible and not (out / _MARK).exists():
        raise UserError(f"{out} holds files that are not a built site: give --out a new folder")


def build_site(
    entries: Sequence[Submission],
    out: Path,
    traces: int = len(PROTOCOL_SEEDS),
    on_trace: Callable[[], None] = lambda: None,
) -> None:
    """Write the site for verified entries, with a trace for each run's first `traces` episodes."""
    check_destination(out)
    boards = standings(entries)
    pages = _environment()
    write_atomically(out / _MARK, "")
    write_atomically(out / ".nojekyll", "")
    shutil.rmtree(out / _PAGES, ignore_errors=True)  # an entry that was withdrawn leaves no page
    for asset in (_HERE / "static").iterdir():
        write_atomically(out / asset.name, asset.read_bytes())
    for name, content in trace_assets().items():
        write_atomically(out / name, content)
    for entry in entries:
        folder = out / _PAGES / slug(entry.description.name)
        rows = [row for board in boards for row in board.rows if row.entry is entry]
        page = pages.get_template("entry.html").render(entry=entry, rows=rows, traces=traces)
        write_atomically(folder / "index.html", page)
        write_atomically(folder / "submission.zip", entry.content)
        for run in entry.runs:
            for seed in run.seeds[:traces]:
                write_atomically(folder / trace_name(run, seed), _trace(entry, run, seed))
                on_trace()
    write_json(out / "results.json", standings_json(boards))
    write_atomically(out / "results.csv", standings_csv(boards))
    write_atomically(out / "index.html", pages.get_template("index.html").render(boards=boards))


def trace_name(run: Summary, seed: int) -> str:
    return f"{re.sub('[/:]', '-', run_label(run))}-{seed}.html"


def _trace(entry: Submission, run: Summary, seed: int) -> str:
    difficulty, communication = run.settings.difficulty, run.settings.communication
    return trace_html(
        make_replay(entry.record(run, seed)),
        title=f"{difficulty}, {condition_text(communication)}",
        back=(entry.description.name, f"index.html#{difficulty}"),
        assets="../../",
    )


def _environment() -> Environment:
    pages = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    pages.tests["web_address"] = lambda link: bool(re.fullmatch(r"https?://[^\s<>\"']+", link))
    pages.globals.update(
        {
            "ACHIEVEMENTS": ACHIEVEMENTS,
            "FAMILIES": FAMILIES,
            "FIGURES": FIGURES,
            "MEASURES": MEASURES,
            "RULES": RULES_VERSION,
            "SEEDS": PROTOCOL_SEEDS,
            "TRACKS": TRACKS,
            "condition_text": condition_text,
            "earned": _episodes_that_earned,
            "figure_text": figure_text,
            "plot": plot,
            "trace_name": trace_name,
        }
    )
    return pages


def _episodes_that_earned(run: Summary, achievement: Achievement) -> int:
    return sum(achievement.name in episode.achievements for episode in run.episodes)
