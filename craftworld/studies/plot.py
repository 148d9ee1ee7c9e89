"""A study's conditions as a picture: a dot and its 95% interval for each."""

import io
from collections.abc import Mapping

from matplotlib.figure import Figure

from craftworld.evaluation.results.statistics import Interval
from craftworld.printable import escaped
from craftworld.studies.study import Findings

_INK = "#24608f"
_LONGEST_NAME = 70


def plot(findings: Findings, labels: Mapping[str, str]) -> bytes:
    """Return a PNG of `findings`, with a panel for each column that `labels` gives a title."""
    rows = list(findings.conditions)
    size = 1.5 + 3 * len(labels), 1.4 + 0.3 * len(rows) + 0.2 * len(findings.players)
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(labels), sharey=True, squeeze=False)[0]
    for panel, (key, label) in zip(panels, labels.items(), strict=True):
        for place, row in enumerate(rows):
            interval = findings.conditions[row][key]
            assert isinstance(interval, Interval)
            panel.hlines(place, interval.low, interval.high, color=_INK)
            panel.plot(interval.mean, place, "o", color=_INK)
        panel.axvline(0, color="0.6", linewidth=0.8, zorder=0)
        panel.set_xlabel(label)
        panel.grid(axis="x", color="0.92")
        panel.set_axisbelow(True)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(rows)), rows)
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    title = [f"{findings.study}: {len(findings.seeds)} seeds, 95% intervals"]
    title += [
        f"{role}: {escaped(it.name)[:_LONGEST_NAME]}" for role, it in findings.players.items()
    ]
    figure.suptitle("\n".join(title), x=0.02, ha="left", fontsize=10, parse_math=False)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=130)
    return png.getvalue()
