"""How quickly the viewer opens, seeks and draws a long replay, in CPU time.

    python benchmarks/viewer.py [REPLAY]

Without a replay it plays one: the scripted team, kept alive for all 10,000 steps.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

STEPS, SEED = 10_000, 30  # a world in which the team does not win early
OPENING = """
import sys, pathlib, craftworld.cli.watch
from craftworld.viewer.screen.watch.controls import ViewOptions, Watcher, Window
window = Window("", (1280, 800))
Watcher([pathlib.Path(sys.argv[1])], ViewOptions()).draw(window.canvas)
window.show()
"""


def write_long_replay(path: Path) -> None:
    """Write a replay of STEPS steps to `path`.

    The team is healed at each step, so the replay can be watched but not verified.
    """
    from craftworld.evaluation.play.episode import Episode
    from craftworld.evaluation.teams.team import Team
    from craftworld.replay.archive import pack
    from craftworld.replay.recorder import Recorder
    from craftworld.replay.simulate import encode_frames
    from craftworld.rules import GOOD, GOODS
    from craftworld.settings import Settings

    def keep_alive(game) -> None:
        play = game.play

        def heal_and_play(*moves) -> None:
            game.world.agents["goods"][:, GOOD["health"]] = GOODS[GOOD["health"]].most
            play(*moves)

        game.play = heal_and_play

    settings = Settings.of(difficulty="hard", max_steps=STEPS)
    episode = Episode(Team.parse("scripted"), settings, SEED)
    keep_alive(episode.game)
    record, recorder = episode.play(), Recorder(settings, SEED)
    if record.steps < STEPS:
        sys.exit(f"the episode ended after {record.steps:,} steps: choose another SEED")
    keep_alive(recorder.game)
    members = record.members()
    for chunk in encode_frames(record, recorder):
        members |= chunk
    path.write_bytes(pack(members))


def milliseconds(job: Callable[[float], None], arguments: Iterable[float]) -> str:
    """Return a summary of the CPU time that `job` takes on each of `arguments`."""
    times = []
    for argument in arguments:
        start = time.process_time()
        job(argument)
        times.append(1000 * (time.process_time() - start))
    figures = {"mean": np.mean(times), "99%": np.percentile(times, 99), "most": max(times)}
    return "  ".join(f"{name} {value:5.1f}" for name, value in figures.items()) + " ms"


def opening_seconds(path: Path) -> float:
    """Return the CPU time from starting Python to the first picture of the replay at `path`."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", OPENING, path], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(path: Path) -> None:
    """Print every figure for the replay at `path`."""
    from craftworld.replay import read_replay
    from craftworld.viewer.screen.watch.controls import ViewOptions, Watcher, Window
    from craftworld.viewer.trace import trace_assets, trace_html

    watcher, window = Watcher([path], ViewOptions()), Window("", (1280, 800))
    print(f"{watcher.steps:,} steps in {path.stat().st_size / 1e6:.2f} MB")
    print(f"opening{'':27}{opening_seconds(path):.2f} s")

    def show(position: float) -> None:
        watcher.position = min(float(position), watcher.steps)
        watcher.draw(window.canvas)
        window.show()

    show(0)
    places = np.random.default_rng(0).integers(watcher.steps + 1, size=200)
    print(f"{'seeking':34}{milliseconds(show, places)}")
    for name, zoom, speed in (("team", 3, 8), ("team", 3, 64), ("whole floor", 0, 64)):
        watcher.options.zoom = zoom
        starts = np.linspace(0, watcher.steps, 5, endpoint=False)
        positions = (starts[:, None] + np.arange(120) * speed / 60).ravel()
        print(f"{f'a frame: {name}, {speed} steps/s':34}{milliseconds(show, positions)}")

    trace_assets()
    start = time.process_time()
    page = trace_html(read_replay(path), assets="shared/")
    print(f"a site's trace{'':20}{time.process_time() - start:.2f} s, {len(page) / 1e6:.2f} MB")


def main() -> None:
    """Measure the replay that the command line names, or a new one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", type=Path, nargs="?", help="it is made if it does not exist")
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    with tempfile.TemporaryDirectory() as folder:
        path = parser.parse_args().replay or Path(folder, "long.replay")
        if not path.exists():
            with ProcessPoolExecutor(1) as other:  # a viewer does not have the engine loaded
                other.submit(write_long_replay, path).result()
        measure(path)


if __name__ == "__main__":
    main()
