"""`craftworld watch`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

from typer import Argument, Option

from craftworld.cli.output import progress
from craftworld.errors import UserError
from craftworld.files import size_text, write_atomically
from craftworld.printable import escaped
from craftworld.viewer.screen import require_pygame
from craftworld.viewer.theme import SPEED, ZOOM

if TYPE_CHECKING:
    from craftworld.replay import Replay
    from craftworld.viewer.screen.watch.layout import ViewOptions

_FORMATS = (".gif", ".mp4", ".png", ".html")
_RESULT_FILES = ("summary.json", "partial.json", "ablation.json", "drills.json", "missions.json")
_FRAME_RATES = {".gif": 20, ".mp4": 30}
_LEAST_SIZE, _MOST_SIZE = (480, 360), (3840, 2160)

Size = Annotated[str, Option(metavar="WxH", help="The size of the window or the picture.")]


def _view(text: str, *names: str, **rest: Any) -> Any:
    return Option(*names, help=text, rich_help_panel="View", **rest)


def watch(
    path: Annotated[Path, Argument(metavar="REPLAY", help="A replay, or a result folder.")],
    export: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a .gif, .mp4, .png or .html file; open no window."),
    ] = None,
    steps: Annotated[
        str | None,
        Option(metavar="A:B", help="The steps to export, both included; or one to show."),
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="S", help="Which of a folder's episodes. Default: the first.")
    ] = None,
    drill: Annotated[
        str | None, Option(metavar="NAME", help="Which of a drill suite's drills.")
    ] = None,
    drill_level: Annotated[
        int | None, Option(metavar="N", help="Which level, if the folder holds several.")
    ] = None,
    mission: Annotated[
        str | None, Option(metavar="NAME", help="Which of a mission suite's missions.")
    ] = None,
    condition: Annotated[
        str | None, Option(metavar="NAME", help="Which of an ablation's conditions. Default: full.")
    ] = None,
    size: Size = "1280x800",
    speed: Annotated[float, _view("Steps a second.", min=0.1, max=1000, metavar="N")] = SPEED,
    fps: Annotated[
        int | None, _view("Frames a second. Default: GIF 20, MP4 30.", min=1, max=50, metavar="N")
    ] = None,
    seat: Annotated[int, _view("The agent to follow.", min=0, metavar="N")] = 0,
    zoom: Annotated[
        int | None,
        _view(
            f"1 to 6, or 0 for the whole floor. Default: {ZOOM}; 0 in a mission.",
            min=0,
            max=6,
            metavar="N",
        ),
    ] = None,
    own_view: Annotated[bool, _view("Show only what that agent sees.", "--own-view")] = False,
    bare: Annotated[bool, _view("Show the map without its panels.", "--bare")] = False,
) -> None:
    """Watch a replay in a window, or export it as a video, a picture or a web page."""
    from craftworld.replay import read_replay
    from craftworld.viewer.folders import choose_episode

    if export and export.suffix.lower() not in _FORMATS:
        raise UserError(f"cannot export to {export}: end its name in {', '.join(_FORMATS)}")
    pixels = parse_size(size)
    paths = _replays(path)
    episode = choose_episode(paths, path, seed, drill, drill_level, condition, mission)
    replay = read_replay(paths[episode])
    seats = len(replay.record.team)
    if seat >= seats:
        raise UserError(f"bad --seat {seat}: this episode has seats 0 to {seats - 1}")
    chosen = _parse_steps(steps, replay.record.steps)
    if zoom is None:
        zoom = 0 if replay.record.settings.mission else ZOOM

    if export and export.suffix.lower() == ".html":
        if chosen[-1] != replay.record.steps and len(chosen) > 1:
            raise UserError("a web page holds the whole episode: give --steps one step to open at")
        view = "own" if own_view else "team" if zoom else "floor"
        for page in _export_pages(paths, episode, export, step=chosen[0], seat=seat, view=view):
            _report([page])
        return

    require_pygame("imageio_ffmpeg")
    from craftworld.viewer.screen.watch.layout import ViewOptions

    options = ViewOptions(seat=seat, zoom=zoom, own_view=own_view, panels=not bare)
    if export:
        if export.suffix.lower() == ".png" and steps is None:
            chosen = chosen[-1:]
        _report(_export(replay, export, chosen, options, pixels, speed, fps))
        return

    from craftworld.viewer.screen.watch.controls import Watcher
    from craftworld.viewer.screen.window import NoDisplay, Window

    watcher = Watcher(paths, options, episode, speed)
    watcher.seek(chosen[0])
    watcher.playing = len(chosen) > 1
    try:
        window = Window(f"craftworld: {escaped(path.name)}", pixels)
    except NoDisplay as error:
        raise UserError(f"{error}: use --export trace.html, or a .gif, .mp4 or .png") from None
    with window:
        watcher.run(window)


def parse_size(text: str) -> tuple[int, int]:
    """Return the width and height in `text`, such as "1280x800", or refuse it."""
    if match := re.fullmatch(r"([0-9]{1,5})[xX×]([0-9]{1,5})", text.strip()):
        size = int(match[1]), int(match[2])
        if all(_LEAST_SIZE[axis] <= size[axis] <= _MOST_SIZE[axis] for axis in (0, 1)):
            return size
    least, most = ("{}x{}".format(*it) for it in (_LEAST_SIZE, _MOST_SIZE))
    raise UserError(f"bad --size {text!r}: write WIDTHxHEIGHT, from {least} to {most}")


def _parse_steps(text: str | None, last: int) -> range:
    match = re.fullmatch(r"([0-9]{0,9})(:?)([0-9]{0,9})", ":" if text is None else text.strip())
    if match and (match[1] or match[2]) and (match[2] or not match[3]):
        start = int(match[1] or 0)
        end = int(match[3] or last) if match[2] else start
        if start <= end <= last:
            return range(start, end + 1)
    raise UserError(f"bad --steps {text!r}: write N or A:B, with steps in order from 0 to {last}")


def _replays(path: Path) -> list[Path]:
    from craftworld.replay import find_replays

    if not path.exists():
        raise UserError(f"cannot read {path}: there is no such file or folder")
    paths = find_replays(path.parent if path.name in _RESULT_FILES else path)
    if not paths:
        raise UserError(f"{path} holds no replays: `craftworld eval TEAM --out DIR` writes them")
    return paths


def _export_pages(paths: list[Path], episode: int, export: Path, **opening: Any) -> Iterator[Path]:
    """Write an episode's page, and beside it a page for its world under each other condition."""
    from craftworld.replay import read_replay
    from craftworld.viewer.folders import same_world
    from craftworld.viewer.trace import trace_html

    conditions = same_world(paths, episode)
    pages = {
        name: export
        if index == episode
        else export.with_stem(f"{export.stem}-{name.replace(':', '_')}")
        for name, index in conditions.items()
    }
    for name, page in pages.items():
        links = {other: quote(it.name) for other, it in pages.items() if other != name}
        replay = read_replay(paths[conditions[name]])
        write_atomically(
            page,
            trace_html(replay, f"Condition: {name}" if links else "", conditions=links, **opening),
        )
        yield page


def _export(
    replay: "Replay",
    path: Path,
    steps: range,
    options: "ViewOptions",
    size: tuple[int, int],
    speed: float,
    fps: int | None,
) -> list[Path]:
    from craftworld.viewer.screen.watch.export import Exporter, video_positions

    exporter, suffix = Exporter(replay, options, size), path.suffix.lower()
    if suffix == ".png":
        with progress("drawing", len(steps) if len(steps) > 1 else None) as advance:
            return exporter.write_pngs(path, steps, advance)
    rate = fps or _FRAME_RATES[suffix]
    positions = video_positions(path, steps, speed, rate, replay.record.steps)
    with progress("drawing", len(positions)) as advance:
        exporter.write_video(path, positions, rate, advance)
    return [path]


def _report(paths: list[Path]) -> None:
    names = str(paths[0]) if len(paths) == 1 else f"{paths[0]} to {paths[-1]}"
    print(escaped(f"wrote {names} ({size_text(sum(path.stat().st_size for path in paths))})"))
