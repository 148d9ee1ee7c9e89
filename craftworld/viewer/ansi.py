"""The `ansi` render mode: each agent's window and state, as text for a terminal."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from craftworld.printable import one_line
from craftworld.rules import CREATURES, FLOORS, GOODS, ROLES, TILES
from craftworld.rules.constants import FACINGS, VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.observation import Bearing, Status
from craftworld.text.wording import agent_name
from craftworld.turn import Message
from craftworld.viewer.gauges import Gauge, point_gauges
from craftworld.viewer.words import last_move

_GROUP_STYLES = {
    "ground": "2",
    "path": "33",
    "wall": "37",
    "plant": "32",
    "ore": "93",
    "liquid": "34",
    "fixture": "36",
    "task": "1;95",
}
_TEXT_WIDTH = 54  # what is left of 80 columns


def to_ansi(
    agents: np.ndarray, inboxes: Sequence[Sequence[Message]], gauges: Sequence[Gauge] = ()
) -> str:
    """Describe in coloured text the OBSERVATION records `agents`, with their `inboxes`.

    Any `gauges` take the place of the score.
    """
    scores = (f"{it.label.lower()} {it.text}" for it in gauges or point_gauges(agents[0]))
    lines = ["  ".join([f"step {agents['step'][0]}", *scores])]
    for agent, inbox in zip(agents, inboxes, strict=True):
        facts = [line for fact in _facts(agent, inbox) for line in textwrap.wrap(fact, _TEXT_WIDTH)]
        window = _window(agent)
        window += [" " * (2 * VIEW_COLUMNS - 1)] * (len(facts) - len(window))
        facts += [""] * (len(window) - len(facts))
        lines += [
            "",
            *(f"{row}   {fact}".rstrip() for row, fact in zip(window, facts, strict=True)),
        ]
    return "\n".join(lines) + "\n"


def _window(agent: Any) -> list[str]:
    cells = [
        [
            _styled(CREATURES[occupant].glyph, "1;31")
            if occupant
            else _styled(TILES[tile].glyph, _GROUP_STYLES[TILES[tile].group])
            for tile, occupant in zip(tiles, occupants, strict=True)
        ]
        for tiles, occupants in zip(agent["tiles"], agent["occupants"], strict=True)
    ]
    row, column = VIEW_ROWS // 2, VIEW_COLUMNS // 2
    cells[row][column] = _styled("@", "1;7")
    for mate in agent["teammates"][agent["teammates"]["bearing"] == Bearing.IN_VIEW]:
        cells[row + mate["south"]][column + mate["east"]] = _styled(str(mate["seat"]), "1")
    return [" ".join(line) for line in cells]


def _facts(agent: Any, inbox: Sequence[Message]) -> list[str]:
    held = list(zip(GOODS, agent["goods"], strict=True))
    status = Status(agent["status"]).name.lower()
    return [
        f"{agent_name(agent['seat'])}, {ROLES[agent['role']]}, {status}",
        f"{FLOORS[agent['floor']].name} row {agent['row']} column {agent['column']}, "
        f"facing {FACINGS[agent['facing']]}",
        ", ".join(f"{good.name} {count}" for good, count in held if good.section == "vitals"),
        ", ".join(f"{good.name} {n}" for good, n in held if n and good.section != "vitals"),
        f"last: {last_move(agent)}",
        *(
            f"{agent_name(it['seat'])} signals {it['signal']}"
            for it in agent["teammates"]
            if it["signal"]
        ),
        *(f"{agent_name(sender)} says: {one_line(text)}" for sender, text in inbox),
    ]


def _styled(glyph: str, style: str) -> str:
    return f"\x1b[{style}m{glyph}\x1b[0m"
