"""A replay as a web page. The page holds the replay file itself, and the browser decodes it."""

import base64
import dataclasses
import functools
import json
import zlib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

from craftworld.errors import UserError, suggestion
from craftworld.printable import one_line
from craftworld.replay import Replay, Text
from craftworld.viewer.atlas import atlas
from craftworld.viewer.board import Board
from craftworld.viewer.ending import goal_text
from craftworld.viewer.gauges import own_gauges
from craftworld.viewer.heard import delay_of
from craftworld.viewer.story import MAIN, Story
from craftworld.viewer.trace.tables import css_colour, style_variables, tables
from craftworld.viewer.words import replay_text

__all__ = ["trace_assets", "trace_html"]

_SCRIPTS = ("replay", "terrain", "labels", "map", "panels", "board", "events", "page")
_VIEWS = ("team", "own", "floor")


def trace_html(
    replay: Replay,
    title: str = "",
    back: tuple[str, str] | None = None,
    assets: str | None = None,
    *,
    step: int = 0,
    seat: int = 0,
    view: str | None = None,
    conditions: Mapping[str, str] | None = None,
    download: str = "episode.replay",
) -> str:
    """Return a page, headed `title`, that plays `replay`.

    `back` is the label and address of a link. `assets` is the address of a folder that holds
    `trace_assets()`; without it the page holds them itself. Unless its address says otherwise, the
    page opens at `step`, follows `seat`, and shows the `view`: "team", "own" or "floor". By default
    that is "floor" in a mission, and otherwise "team".
    `conditions` gives, by label, the addresses of this world's pages under other conditions. The
    links to them keep the step and the view. `download` names the replay's file when it is saved.
    """
    if view is None:
        view = "floor" if replay.record.settings.mission else "team"
    if view not in _VIEWS:
        raise UserError(f"bad view {view!r}: {suggestion(view, _VIEWS)}")
    story, record = Story.of(replay), replay.record
    return _template().render(
        title=one_line(title) or "craftworld",
        subtitle=replay_text(record),
        goal=goal_text(record.settings),
        ending=story.lines[-1],
        filters=story.filters(),
        back=back,
        download=download,
        conditions={one_line(label): address for label, address in (conditions or {}).items()},
        folder=None if assets is None else f"{assets.removesuffix('/')}/" if assets else "",
        assets=trace_assets(),
        names={name.rpartition(".")[2]: name for name in trace_assets()},
        opening={"step": step, "seat": seat, "view": view},
        story=_packed(
            json.dumps(_story_data(story, replay), separators=(",", ":")).encode(), level=6
        ),
        steps=record.steps,
        seats=len(record.team),
        replay=base64.b64encode(replay.archive.content).decode(),
    )


def trace_assets() -> dict[str, str]:
    """Return, by name, the files that all pages can share.

    A name follows from the content, so a later release's files never replace what old pages need.
    """
    contents = {"js": _script(), "css": style_variables() + _source("trace.css")}
    return {f"trace-{zlib.crc32(it.encode()):08x}.{kind}": it for kind, it in contents.items()}


def _story_data(story: Story, replay: Replay) -> dict[str, Any]:
    """Return `story` in the compact form that events.js reads: each distinct line only once."""
    texts, lag = replay.record.texts, 1 + delay_of(replay)
    distinct: dict[tuple[Any, ...], int] = {}
    indexes = []
    for line in story.lines:
        fields: list[Any] = list(line[1:])
        if line.kind == "message":  # the page has the replay's messages, so None stands for one
            sent = texts.get((line.step - lag, line.seats[0]), Text()).message
            fields[2], fields[4] = (
                None if it == sent != "" else it for it in (line.text, line.sent)
            )
        indexes.append(distinct.setdefault(tuple(fields), len(distinct)))
    return {
        "lag": lag,
        "legend": story.legend,
        "distinct": list(distinct),
        "indexes": indexes,
        "gaps": np.diff([line.step for line in story.lines], prepend=0).tolist(),
        "stops": story.stops(MAIN, replay.record.steps),
        **_result_data(replay),
    }


def _result_data(replay: Replay) -> dict[str, Any]:
    """Return a mission's board, and a drill's or a mission's gauges at each step."""
    header, board, gauges = replay.record.header, Board.of(replay), []
    for step in range(header.steps + 1):
        ending = header.ending if step == header.steps else None
        if not (shown := own_gauges(header.settings, step, ending, board.count(step))):
            break
        gauges.append([[*it[:2], round(it.share, 3), css_colour(it.colour)] for it in shown])
    return {"board": [dataclasses.asdict(it) for it in board.entries], "gauges": gauges}


def _packed(content: bytes, level: int) -> str:
    return base64.b64encode(zlib.compress(content, level)).decode()


@functools.cache
def _script() -> str:
    packed = {"TABLES": json.dumps(tables()).encode(), "SPRITES": atlas().sprites.tobytes()}
    constants = [
        f'const PACKED_{name} = "{_packed(content, level=9)}";' for name, content in packed.items()
    ]
    return "\n".join(['"use strict";', *constants, *(_source(f"{it}.js") for it in _SCRIPTS)])


@functools.cache
def _template() -> jinja2.Template:
    return jinja2.Template(_source("page.html"), autoescape=True, trim_blocks=True)


@functools.cache
def _source(name: str) -> str:
    return (files(__name__) / name).read_text("utf-8")
