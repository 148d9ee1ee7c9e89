"""A replay as a web page. The page holds the replay file itself, and the browser decodes it."""

import base64
import functools
import json
import zlib
from importlib.resources import files

import jinja2

from craftworld.printable import one_line
from craftworld.replay import Replay
from craftworld.viewer.atlas import atlas
from craftworld.viewer.story import event_lines, stops
from craftworld.viewer.trace.tables import style_variables, tables
from craftworld.viewer.words import replay_text

__all__ = ["trace_assets", "trace_html"]

_SCRIPTS = ("replay.js", "terrain.js", "labels.js", "map.js", "panels.js", "page.js")


def trace_html(
    replay: Replay,
    title: str = "",
    back: tuple[str, str] | None = None,
    assets: str | None = None,
    *,
    step: int = 0,
    seat: int = 0,
) -> str:
    """Return a page that plays `replay`, and opens at `step` unless its address names another.

    `back` is the label and address of a link. `assets` is the address of a folder that holds
    `trace_assets()`; without it the page holds them itself.
    """
    events, steps = event_lines(replay.events), replay.record.steps
    return _template().render(
        title=one_line(title) or "craftworld",
        subtitle=replay_text(replay.record),
        back=back,
        folder=None if assets is None else f"{assets.removesuffix('/')}/" if assets else "",
        assets=trace_assets(),
        episode={"events": events, "stops": stops(events, steps), "step": step, "seat": seat},
        steps=steps,
        replay=base64.b64encode(replay.archive.content).decode(),
    )


def trace_assets() -> dict[str, str]:
    """Return, by name, the files that all pages can share."""
    return {"trace.js": _script(), "trace.css": style_variables() + _source("trace.css")}


@functools.cache
def _script() -> str:
    packed = {"TABLES": json.dumps(tables()).encode(), "SPRITES": atlas().sprites.tobytes()}
    constants = [
        f'const PACKED_{name} = "{base64.b64encode(zlib.compress(content, 9)).decode()}";'
        for name, content in packed.items()
    ]
    return "\n".join(['"use strict";', *constants, *map(_source, _SCRIPTS)])


@functools.cache
def _template() -> jinja2.Template:
    return jinja2.Template(_source("page.html"), autoescape=True, trim_blocks=True)


@functools.cache
def _source(name: str) -> str:
    return (files(__name__) / name).read_text("utf-8")
