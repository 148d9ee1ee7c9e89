import csv

import pytest

from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.policies.snapshot import Header, Point
from craftworld_baselines.rllib.runs.plotting import (
    _figure,
    band,
    interval,
    seed_groups,
    write_curves,
)

WIDE = {"drills": ",".join(["rune_lock"] * 30), "shaping": 1.0, "features": "notes", "width": 128}


def run(totals, **values):
    config = TrainConfig.of(algorithm="ippo", steps=100, **values)
    won = {"well": 40.0} if config.drill_names() else {}
    curve = tuple(
        Point(steps=steps, base=0, coordination=0, total=total, episode_steps=1, success=won)
        for steps, total in totals.items()
    )
    return Header(recipe=config, steps=max(totals), curve=curve)


def test_only_runs_that_differ_in_seed_alone_share_a_band(tmp_path):
    first, second = run({0: 0, 10: 10, 30: 50}), run({0: 2, 20: 4}, seed=1)
    other = run({0: 0}, seed=2, gamma=0.5)
    assert seed_groups([first, other, second, first]) == [[first, second], [other], [first]]
    steps, totals = band([first, second], "total")
    assert (steps.tolist(), totals.tolist()) == ([0, 10, 20], [[0, 10, 30], [2, 3, 4]])
    write_curves([first, second], tmp_path / "curves.svg")
    assert "20 steps, seeds 0, 1" in (tmp_path / "curves.svg").read_text()


def test_the_axis_counts_steps_in_millions_and_billions(tmp_path):
    write_curves([run({0: 0, 10**9: 9})], tmp_path / "curves.svg")
    drawn = (tmp_path / "curves.svg").read_text()
    assert "<!-- 600M -->" in drawn and "<!-- 1B -->" in drawn


def test_the_table_names_seed_and_aids_and_gives_no_game_score_for_a_drill(tmp_path):
    write_curves([run({5: 9}), run({7: 9}, drill="well", shaping=1.0, seed=3)], tmp_path / "a.csv")
    rows = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert [
        [row[it] for it in ("steps", "seed", "aids", "total", "success_well")] for row in rows
    ] == [
        ["5", "0", "", "9.0", ""],
        ["7", "3", "drill shaping", "", "40.0"],
    ]


def test_a_label_joins_runs_and_their_band_counts_seeds_and_worlds():
    runs = [
        run({0: 0, 10: total}, seed=seed, gamma=seed / 9) for seed, total in enumerate((40, 50, 60))
    ]
    runs = [it.model_copy(update={"label": "$x_ " + "long " * 7}) for it in runs]
    assert seed_groups(runs) == [runs]
    assert interval(runs, "total")[1][-1] == pytest.approx(50 + 4.303 * 10 / 3**0.5, abs=0.01)
    unsure = [Point(**dict(it.curve[-1]) | {"total": 50, "errors": {"total": 2}}) for it in runs]
    alike = [it.model_copy(update={"curve": (at,)}) for it, at in zip(runs, unsure, strict=True)]
    assert interval(alike, "total")[0] == pytest.approx(50 - 1.96 * 2)


def test_the_legend_is_never_clipped():
    runs = [run({0: 0, 9: 9}, gamma=it / 9, **WIDE) for it in range(9)]
    figure = _figure([*runs, runs[0].model_copy(update={"label": "W" * 40 + "$_$"})])
    figure.draw_without_rendering()
    assert all(figure.bbox.contains(*it) for it in figure.legends[0].get_window_extent().corners())


def test_a_panel_compares_runs_on_the_same_drills_only():
    def winning(**success):
        base = run({9: 0}, drill="well")
        return base.model_copy(
            update={"curve": (Point(**dict(base.curve[0]) | {"success": success}),)}
        )

    panels = _figure([winning(well=90.0), winning(well=80.0, hoist=20.0)]).axes
    assert {it.get_title(): [list(line.get_ydata()) for line in it.lines] for it in panels} == {
        "well won %": [[90], [80]],
        "hoist, well won %": [[], [50]],
    }


def test_a_label_does_not_hide_a_different_game():
    games = (
        {"difficulty": "easy"},
        {"difficulty": "hard"},
        {"difficulty": "hard", "mission": "trio"},
    )
    runs = [run({9: 0}, **it).model_copy(update={"label": "A"}) for it in games]
    assert [
        it.get_text().removesuffix(", 9 steps, seed 0") for it in _figure(runs).legends[0].texts
    ] == [
        "A, difficulty=easy",
        "A, difficulty=hard",
        "A, difficulty=hard, mission=trio",
    ]
