"""Learning curves."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from craftworld.errors import UserError
from craftworld.files import write_atomically
from craftworld.rules.scoring import SCORES
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.policies.snapshot import Header

FORMATS = (".png", ".svg", ".pdf")


def plot_curves(runs: Sequence[Header], path: Path) -> None:
    """Draw each run's evaluations, a panel for each score."""
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"cannot draw {path}: end its name with one of {', '.join(FORMATS)}")
    figure = Figure(figsize=(11, 3.6 + 0.2 * ((len(runs) + 1) // 2)), layout="constrained")
    for panel, score in zip(figure.subplots(1, len(SCORES)), SCORES, strict=True):
        for run in runs:
            steps = [point.steps for point in run.curve]
            panel.plot(steps, [getattr(point, score) for point in run.curve], label=_label(run))
        panel.set(title=f"{score.title()} %", xlabel="world steps", xlim=(0, None), ylim=(0, None))
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.3)
    figure.legend(
        *panel.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2,
        frameon=False,
        title="Each line is one training seed, scored on worlds outside the protocol",
    )
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=110)
    write_atomically(path, picture.getvalue())


def _label(run: Header) -> str:
    """Name a run by its algorithm and difficulty, what else is not the default, and its steps."""
    values = run.recipe.flat()
    named = {name: values[name] for name in ("algorithm", "difficulty", "steps")}
    usual = TrainConfig.of(**named, preset=values["preset"]).flat() | {"preset": "small"}
    unusual = _differences(values, usual)
    parts = [values["algorithm"], str(values["difficulty"]), *unusual, f"{run.steps:,} steps"]
    for stage in run.earlier:  # the curve's first points were scored under these
        changes = _differences(stage.recipe.flat(), values)
        if stage.rules_fingerprint != run.rules_fingerprint:
            changes.append("other rules")
        parts.append(f"until {stage.steps:,}: {' '.join(changes) or 'the same'}")
    return textwrap.fill(", ".join(parts), 70)


def _differences(values: dict[str, Any], others: dict[str, Any]) -> list[str]:
    return [f"{name}={value}" for name, value in values.items() if value != others[name]]
