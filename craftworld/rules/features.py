"""What world generation stamps onto a plot, drawn as it appears.

The generator clears a walkable ring around each drawing, so no feature can cut a path, and
drawings are at most 7 by 7. A character is a tile's glyph, or one of:

    .  the floor's ground       t  the floor's tree
    X  the task's tile or lair  Y  the task's spot
"""

from typing import NamedTuple

from craftworld.rules.table import ids
from craftworld.rules.tasks import TASKS, Method, Task


class Feature(NamedTuple):
    """What one plot holds: a drawing, and perhaps a task."""

    name: str
    drawing: str  # rows, parted by spaces
    task: str = "none"


_DRAWINGS = {
    Method.SYNC: "... .X. ...",
    Method.HANDOVER: "Y.....X",
    Method.STRIKE: "..... ..... ..X.. ..... .....",
    Method.RUNES: ".Y. ... ... ... ... ... .X.",  # too long for either end to see the other
    Method.CROSSING: "X░░░░░░ -----=░ -----$░ -----=░ -----=░ ░░░░░░░ ..Y....",
}


def _for_task(task: Task) -> Feature:
    return Feature(task.name, _DRAWINGS[task.method], task.name)


FEATURES = (
    Feature("clearing", "."),
    Feature("camp", "t...X ..... ..... ..... *...t", "great_tree"),
    Feature("stairs_up", "... .<. ..."),
    Feature("stairs_down", "... .>. ..."),
    Feature("pond", ".~~. ~~~~ .~~."),
    Feature("grove", "t.t.*.t ....... *.t.t.t ....... t.t.t.*"),
    Feature("quarry", "%%c%%c% ....... i%%c%%i ....... %c%i%%%"),
    Feature("seam", "ci%ic ..... ic%ci"),
    Feature("diamonds", "d%i%d ..... %cdc%"),
    Feature("crystals", "f%r ... r%f"),
    Feature("chest", "$"),
    Feature("altars", "A...Å"),
    *(_for_task(task) for task in TASKS if task.method != Method.NONE),
)
FEATURE = ids(FEATURES)
