"""CPU time to verify results, and to build the site as entries grow.

python benchmarks/submissions.py
"""

import io
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import craftworld
from craftworld.evaluation.results.checking import verified
from craftworld.files import write_atomically
from craftworld.replay.archive import pack
from craftworld_leaderboard.description import Description
from craftworld_leaderboard.entries import read_entries
from craftworld_leaderboard.packing import make_submission
from craftworld_leaderboard.submission import MANIFEST
from craftworld_leaderboard.website.build import build_site


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def time_verifying(folder: Path) -> None:
    summary = craftworld.evaluate(
        "scripted", episodes=60, max_steps=1000, seed=0, out=folder, jobs=1
    )
    steps = sum(episode.steps for episode in summary.episodes)
    seconds = cpu_seconds(verified, folder)
    print(f"verify 60 replays ({steps:,} steps, every frame): {seconds:.1f} s")


def time_building(folder: Path) -> None:
    craftworld.evaluate("random", difficulty="hard", out=folder / "results")
    entry = make_submission([folder / "results"], Description(name="Entry"))
    seconds = {}
    for count in (20, 200):
        for number in range(count):
            write_atomically(folder / f"{count}/{number}.zip", renamed(entry.content, number))
        seconds[count] = cpu_seconds(build, folder / str(count), folder / f"site-{count}")
        print(f"verify and build {count} entries, a trace each: {seconds[count]:.1f} s")
    print(f"200 entries take {seconds[200] / seconds[20]:.1f} times as long as 20")


def renamed(submission: bytes, number: int) -> bytes:
    with zipfile.ZipFile(io.BytesIO(submission)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[MANIFEST] = members[MANIFEST].replace(b'"Entry"', b'"Entry %d"' % number)
    return pack(members)


def build(folder: Path, out: Path) -> None:
    entries = read_entries(folder)
    for entry in entries:
        entry.verify()
    build_site(entries, out, traces=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_verifying(Path(scratch) / "verifying")
        time_building(Path(scratch) / "building")
