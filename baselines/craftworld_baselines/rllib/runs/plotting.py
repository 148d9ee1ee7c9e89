"""Learning curves, as a picture or as a table."""

import csv
import io
import textwrap
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from scipy import stats

from craftworld.errors import UserError
from craftworld.files import write_atomically
from craftworld.printable import not_a_formula
from craftworld.rules.drills import DRILL
from craftworld.rules.scoring import SCORES
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.episodes import FIGURES
from craftworld_baselines.rllib.policies.snapshot import Header, Point, Stage

FORMATS = (".png", ".svg", ".pdf", ".csv")
TITLES = {name: f"{name.title()} %" for name in SCORES} | {"mission_score": "Mission score %"}
Score = str | tuple[str, ...]  # one of TITLES, or the drills whose mean success it is


def write_curves(runs: Sequence[Header], path: Path) -> None:
    """Write the evaluations of `runs` to `path`, whose suffix chooses among FORMATS."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise UserError(f"cannot draw {path}: end its name with one of {', '.join(FORMATS)}")
    if suffix == ".csv":
        write_atomically(path, _table(runs))
        return
    picture = io.BytesIO()
    _figure(runs).savefig(picture, format=suffix[1:], dpi=110)
    write_atomically(path, picture.getvalue())


def seed_groups(runs: Sequence[Header]) -> list[list[Header]]:
    """Group the `runs` of one label, or that differ only in seed. No group has a seed twice."""
    groups: list[list[Header]] = []
    for run in runs:
        for group in groups:
            is_new_seed = all(other.recipe.seed != run.recipe.seed for other in group)
            if is_new_seed and _experiment(group[0]) == _experiment(run):
                group.append(run)
                break
        else:
            groups.append([run])
    return groups


def band(group: Sequence[Header], score: Score) -> tuple[np.ndarray, np.ndarray]:
    """Return step counts, and each run's `score` at them, over the steps that all of `group` cover.

    Runs are evaluated at slightly different counts, so values between them are interpolated.
    """
    curves = [np.array(_points(run, score)).reshape(-1, 2).T for run in group]
    if not all(curve.size for curve in curves):
        return np.empty(0), np.empty((len(group), 0))
    steps = np.unique(np.concatenate([curve[0] for curve in curves]))
    first, last = max(curve[0, 0] for curve in curves), min(curve[0, -1] for curve in curves)
    steps = steps[(first <= steps) & (steps <= last)]
    return steps, np.array([np.interp(steps, *curve) for curve in curves])


def _points(run: Header, score: Score) -> list[tuple[int, float]]:
    """Leave out the game's scores where they came from a drill's short episodes."""
    if isinstance(score, tuple):
        played = (point for point in run.curve if point.success.keys() >= set(score))
        return [(point.steps, fmean(point.success[it] for it in score)) for point in played]
    is_mission = score == "mission_score"
    games = ((point, _config_at(run, point).settings) for point in run.curve)
    own = (point for point, game in games if not game.drill and bool(game.mission) == is_mission)
    return [(point.steps, value) for point in own if (value := getattr(point, score)) is not None]


def interval(group: Sequence[Header], score: Score) -> tuple[np.ndarray, np.ndarray]:
    """Return the ends of Student's 95% interval at the steps of `band`, over seeds and worlds."""
    steps, values = band(group, score)
    of_seeds, freedom = values.var(0, ddof=1) / len(group), len(group) - 1
    # Every seed plays the same worlds, so more seeds do not shrink that part.
    name = "drill_score" if isinstance(score, tuple) else score
    errors = [np.array([(it.steps, it.errors.get(name, 0)) for it in run.curve]) for run in group]
    of_worlds = np.mean([np.interp(steps, *it.T) ** 2 for it in errors], 0)
    reach = np.sqrt(stats.t.ppf(0.975, freedom) ** 2 * of_seeds + 1.96**2 * of_worlds)
    return (values.mean(0) - reach).clip(0, 100), (values.mean(0) + reach).clip(0, 100)


def _drill_sets(runs: Sequence[Header]) -> list[tuple[str, ...]]:
    """Means over different drills cannot be compared, so each set gets a panel."""
    played = (tuple(sorted(point.success)) for run in runs for point in run.curve)
    return list(dict.fromkeys(filter(None, played)))


def _title(score: Score) -> str:
    if isinstance(score, str):
        return TITLES[score]
    return (
        "Drills won %"
        if len(score) == len(DRILL)
        else textwrap.fill(f"{', '.join(score)} won %", 24)
    )


def _config_at(run: Header, point: Point) -> TrainConfig:
    return next((stage.recipe for stage in run.earlier if point.steps <= stage.steps), run.recipe)


def _steps_tick(steps: float, _position: int | None) -> str:
    return EngFormatter(sep="").format_eng(steps).replace("G", "B")  # a billion, not giga


def _figure(runs: Sequence[Header]) -> Figure:
    groups = seed_groups(runs)
    labels = [textwrap.fill(_label(group, runs), 125) for group in groups]
    lines = sum(label.count("\n") + 1 for label in labels)
    scores: list[Score] = [score for score in TITLES if any(_points(run, score) for run in runs)]
    scores = [*scores, *_drill_sets(runs)] or [*SCORES]
    figure = Figure(figsize=(max(11, 2.2 * len(scores)), 3.6 + 0.2 * lines), layout="constrained")
    for panel, score in zip(figure.subplots(1, len(scores), squeeze=False)[0], scores, strict=True):
        for group in groups:
            steps, values = band(group, score)
            (line,) = panel.plot(steps, stats.trim_mean(values, 0.25) if len(steps) else [])
            # A run keeps the worlds' spread only for the mean of all its drills.
            has_spread = isinstance(score, str) or score in _drill_sets(group)
            if len(group) > 1 and len(steps) and has_spread:
                low, high = interval(group, score)
                panel.fill_between(steps, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        panel.set(title=_title(score), xlabel="world steps", xlim=(0, None), ylim=(0, None))
        panel.xaxis.set_major_formatter(_steps_tick)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.3)
    if len(groups) < len(runs):
        title = "A line is the interquartile mean of its training seeds, and a band a 95% interval"
    else:
        title = "Each line is one training seed"
    legend = figure.legend(
        panel.lines,
        labels,
        loc="outside lower center",
        frameon=False,
        title=f"{title}, scored on worlds outside the protocol",
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # a label is the user's text
    width = legend.get_window_extent().width / figure.dpi + 0.3
    figure.set_figwidth(max(figure.get_figwidth(), width))
    return figure


def _table(runs: Sequence[Header]) -> str:
    """Return a row for each evaluation of each run."""
    drills = [name for name in DRILL if any(name in it.success for run in runs for it in run.curve)]
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    missions = ["mission_score"] * any(run.recipe.settings.mission is not None for run in runs)
    table.writerow(
        ["run", "seed", "aids", "steps", *FIGURES, *missions, *(f"success_{it}" for it in drills)]
    )
    for run in runs:
        named = [
            not_a_formula(run.label or _settings_text(run)),
            run.recipe.seed,
            " ".join(run.aids()),
        ]
        for point in run.curve:
            is_drill = _config_at(run, point).settings.drill
            figures = ["" if is_drill and it in SCORES else getattr(point, it) for it in FIGURES]
            won = [point.success.get(name, "") for name in drills]
            table.writerow(
                [*named, point.steps, *figures, *[point.mission_score] * len(missions), *won]
            )
    return text.getvalue()


def _experiment(run: Header) -> list[Any]:
    """Return a run's label, game and warm start, or else all but its seed that shapes it."""
    if run.label:
        return [run.label, run.recipe.settings, run.recipe.warm_start]
    stages: list[Stage | Header] = [*run.earlier, run]
    return [(it.recipe.flat() | {"seed": 0}, it.rules_fingerprint) for it in stages]


def _label(group: Sequence[Header], runs: Sequence[Header]) -> str:
    """A `--label` must not hide that the `runs` were scored in different games."""
    seeds = ", ".join(str(run.recipe.seed) for run in group)
    steps = min(run.steps for run in group)
    own = group[0].recipe.settings.model_dump(exclude={"drill"}, exclude_none=True)
    unlike = (it for run in runs for it in _differences(own, run.recipe.settings.model_dump()))
    name = (
        ", ".join([group[0].label, *dict.fromkeys(unlike)])
        if group[0].label
        else _settings_text(group[0])
    )
    trained = f"{steps:,} steps{group[0].warm_start_text()}"
    return f"{name}, {trained}, seed{'s' * (len(group) > 1)} {seeds}"


def _settings_text(run: Header) -> str:
    """Name a run by its algorithm and difficulty, and by what else is not the default."""
    values = run.recipe.every_setting()
    named = {name: values[name] for name in ("algorithm", "difficulty", "steps", "seed")}
    usual = TrainConfig.of(**named, preset=values["preset"]).every_setting() | {"preset": "small"}
    parts = [values["algorithm"], str(values["difficulty"]), *_differences(values, usual)]
    for stage in run.earlier:  # the curve's first points were scored under these
        changes = _differences(stage.recipe.every_setting(), values)
        if stage.rules_fingerprint != run.rules_fingerprint:
            changes.append("other rules")
        parts.append(f"until {stage.steps:,}: {' '.join(changes) or 'the same'}")
    return ", ".join(parts)


def _differences(values: dict[str, Any], others: dict[str, Any]) -> list[str]:
    return [f"{name}={value}" for name, value in values.items() if value != others.get(name)]
