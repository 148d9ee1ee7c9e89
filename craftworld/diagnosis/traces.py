"""Writing the traces that a diagnosis's examples link to."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from craftworld.diagnosis.counts import Moment
from craftworld.diagnosis.runs import Run
from craftworld.files import write_atomically
from craftworld.replay import read_record, read_replay
from craftworld.replay.simulate import make_replay
from craftworld.viewer.trace import trace_assets, trace_html


def write_traces(runs: Sequence[Run], folder: Path) -> int:
    """Write into `folder` a page for each episode that `runs` point to, and return how many."""
    for name, content in trace_assets().items():
        write_atomically(folder / name, content)
    count = 0
    for run in runs:
        for episode in dict.fromkeys(moment.episode for moment in run.examples()):
            path, has_frames = run.sources[episode]
            replay = read_replay(path) if has_frames else make_replay(read_record(path))
            page = _page(run, episode)
            write_atomically(folder / page, trace_html(replay, assets="../" * page.count("/")))
            count += 1
    return count


def trace_link(run: Run, moment: Moment, folder: Path) -> str:
    """Return the address of one of `run`'s moments, among the traces written to `folder`."""
    page = (folder / _page(run, moment.episode)).absolute()
    return f"{page.as_uri()}#step={moment.step}&agent={moment.seat}"


def _page(run: Run, episode: str) -> str:
    return posixpath.join(run.name, f"{episode}.html")
