"""The rows of `craftworld compare` as a picture: a dot and its 95% interval for each."""

import io
import textwrap
from collections.abc import Sequence

from matplotlib.figure import Figure

from craftworld.evaluation.comparison import Row
from craftworld.printable import one_line

_LINE = 40  # characters of a title or a name, after which it wraps


def plot(rows: Sequence[Row], form: str) -> bytes:
    """Return a file in the format `form` with a panel for each game in `rows`, such as a level."""
    games = list(dict.fromkeys((row.game, row.seeds) for row in rows))
    # Two unlabelled results may have one name, and each needs a line of its own.
    lines = [
        (row.marked_title, sum(_is_alike(it, row) for it in rows[:place]))
        for place, row in enumerate(rows)
    ]
    names = list(dict.fromkeys(lines))
    size = 3 + 3.2 * len(games), 1.5 + 0.45 * len(names)
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(games), sharey=True, squeeze=False)[0]
    for row, line in zip(rows, lines, strict=True):
        panel, place = panels[games.index((row.game, row.seeds))], names.index(line)
        score, colour = row.score(row.measures[0]), f"C{place % 10}"
        panel.hlines(place, score.low, score.high, color=colour)
        panel.plot(score.mean, place, "o", color=colour, clip_on=False)
        panel.set_title(textwrap.fill(row.heading, _LINE), fontsize=10)
        panel.set_xlabel(f"{row.measures[0].replace('_', ' ').capitalize()} %, 95% interval")
    for panel in panels:
        panel.set_xlim(0, 100)
        panel.grid(axis="x", color="0.92")
        panel.set_axisbelow(True)
        panel.spines[["top", "right"]].set_visible(False)
    labels = [textwrap.fill(one_line(name), _LINE, max_lines=3) for name, _ in names]
    panels[0].set_yticks(range(len(names)), labels, parse_math=False)
    panels[0].set_ylim(len(names) - 0.5, -0.5)
    picture = io.BytesIO()
    figure.savefig(picture, format=form, dpi=130)
    return picture.getvalue()


def _is_alike(first: Row, second: Row) -> bool:
    return len({(row.marked_title, row.game, row.seeds) for row in (first, second)}) == 1
