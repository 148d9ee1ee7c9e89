"""All that the page's script knows of the rules, the replay format and the art."""

import math
from collections.abc import Mapping
from enum import IntEnum
from typing import Any

import numpy as np

from craftworld import rules
from craftworld.replay.frames import CHUNK_FRAMES
from craftworld.replay.layout import FLOOR
from craftworld.rules import constants
from craftworld.rules.actions import FIRST_FAILURE
from craftworld.rules.creatures import BOSS
from craftworld.rules.observation import OBSERVATION, Bearing, Status
from craftworld.rules.scoring import SCORES, score
from craftworld.rules.tasks import Method, Stage
from craftworld.settings import MAX_AGENTS
from craftworld.viewer import art, scene, story, theme
from craftworld.viewer.atlas import atlas, seat_colour
from craftworld.viewer.words import OUTCOMES

_COLOURS = ("BACKGROUND", "PANEL", "RAISED", "INK", "MUTED", "PAPER", "DARK_INK")
_ACCENTS = ("GOLD", "GREEN", "RED", "ORANGE", "BLUE", "VIOLET")


def tables() -> dict[str, Any]:
    """Return the tables that the script calls `T`, ready to be written as JSON."""
    sprites = {name: it for name, it in vars(atlas()).items() if isinstance(it, np.ndarray)}
    return {
        **_constants(constants, "SIDE VIEW_ROWS VIEW_COLUMNS DARK_SIGHT DAY_LENGTH NIGHTFALL"),
        **_constants(constants, "STEPS"),
        **_constants(rules, "ACTIONS ROLES TILE GOOD"),
        **_constants(art, "CELL VARIANTS BEACH"),
        **_constants(scene, "LIGHTS DUSK_STEPS"),
        **_constants(theme, "TIMELINE SPEEDS SPEED BUBBLE_STEPS CALLOUT_STEPS TOAST_STEPS"),
        **_constants(theme, "PHASE_STEPS NAMING_RANGE CALLED_OUT ENDINGS REPEAT_STEPS"),
        **_constants(theme, "SECRET_STEPS LABEL_RANKS LABEL_REACH LABEL_COSTS MOST_LABEL_COST"),
        **_constants(theme, "MOST_TALKERS"),
        **_constants(story, "FILTER_LABELS"),
        **{enum.__name__: _members(enum) for enum in (Bearing, Method, Stage, Status)},
        "CHUNK_FRAMES": CHUNK_FRAMES,
        "FIRST_FAILURE": FIRST_FAILURE,
        "BOSS": rules.CREATURE[BOSS],
        "BOSS_TASK": rules.TASK[BOSS],
        "OBSERVATION": _layout(OBSERVATION),
        "FLOOR": _layout(FLOOR),
        "FLOORS": [{"name": it.name, "nights": it.night_danger > 0} for it in rules.FLOORS],
        "GOODS": [good._asdict() for good in rules.GOODS],
        "TASKS": [
            {"name": it.name, "method": it.method, "spot": it.spot, "cost": dict(it.cost)}
            for it in rules.TASKS
        ],
        "OUTCOMES": {
            int(outcome): [wording, [row.name for row in table]]
            for outcome, (wording, table) in OUTCOMES.items()
        },
        # The percent that each achievement adds to each score
        "WORTH": {part: [score([it.name])[part] for it in rules.ACHIEVEMENTS] for part in SCORES},
        "art": {name: table.tolist() for name, table in sprites.items() if name != "sprites"},
        "marks": atlas().marks,
        "colours": {
            **_palette(),
            "seats": [css_colour(seat_colour(seat)) for seat in range(MAX_AGENTS)],
            "kinds": _all_css(theme.KIND_COLOURS),
            "scores": _all_css(theme.SCORE_COLOURS),
            "vitals": _all_css(theme.VITAL_COLOURS),
            "stages": _all_css(theme.STAGE_COLOURS),
        },
    }


def style_variables() -> str:
    """Return the theme's colours as CSS variables."""
    return f":root {{ {' '.join(f'--{name}: {code};' for name, code in _palette().items())} }}\n"


def _palette() -> dict[str, str]:
    return {name.lower(): css_colour(getattr(theme, name)) for name in _COLOURS + _ACCENTS}


def _constants(module: object, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


def _members(enum: type[IntEnum]) -> dict[str, int]:
    return {member.name: member.value for member in enum}


def _layout(dtype: np.dtype) -> dict[str, Any]:
    """Describe a record, so that the script reads its bytes as numpy does."""
    fields = {}
    for name, (kind, offset, *_) in (dtype.fields or {}).items():
        item = _layout(kind.base) if kind.base.names else kind.base.str[1:]
        fields[name] = [offset, item, math.prod(kind.shape) if kind.shape else 0]
    return {"size": dtype.itemsize, "fields": fields}


def css_colour(colour: theme.Colour) -> str:
    """Return `colour` as CSS writes it."""
    return f"#{bytes(colour).hex()}"


def _all_css(colours: Mapping[Any, theme.Colour]) -> dict[Any, str]:
    return {key: css_colour(colour) for key, colour in colours.items()}
