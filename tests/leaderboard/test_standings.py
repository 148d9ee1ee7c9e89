"""Ranks and tracks, on made-up scores."""

from types import SimpleNamespace

import numpy as np
import pytest

from craftworld.evaluation.results.summary import summarise
from craftworld.replay.record import Header, Participant, Score
from craftworld.settings import Settings
from craftworld_leaderboard.description import Description
from craftworld_leaderboard.protocol import Run
from craftworld_leaderboard.standings import standings
from craftworld_leaderboard.website.labels import Box
from craftworld_leaderboard.website.plot import MOST_ENTRIES, WIDTH, Axis, Plot
from craftworld_leaderboard.wording import figure_text

WORLDS = np.linspace(10, 60, 20)
NOISE = np.tile([4, -4], 10)
MODEL = Participant(name="llm:a", track="llm")


def entry(name, totals=WORLDS, players=(MODEL,) * 3, difficulty="hard", **description):
    headers = [
        Header(
            settings=Settings.of(difficulty=difficulty, max_steps=1000),
            seed=seed,
            steps=0,
            complete=True,
            players=list(players),
            score=Score(base=total, coordination=total, total=total),
            achievements=[],
            checkpoints=[],
        )
        for seed, total in enumerate(totals)
    ]
    described = Description(name=name, **description)
    return SimpleNamespace(description=described, runs=[Run.of(summarise(headers))])


def test_entries_within_the_noise_are_tied():
    entries = [entry("C"), entry("A", WORLDS + 5.5 + NOISE), entry("B", WORLDS + 5 + NOISE / 4)]
    (board,) = standings(entries)
    assert [(row.name, str(row.rank)) for row in board.rows] == [
        ("A", "1–2"),
        ("B", "1–2"),
        ("C", "3"),
    ]
    assert [other.name for other in board.rows[0].rank.ties] == ["B"]


def test_difficulties_and_tracks_are_ranked_apart():
    policy = Participant(name="pretrained:a", track="marl")
    boards = standings(
        [entry("A", difficulty="easy"), entry("B", WORLDS + 9), entry("C", players=[policy] * 3)]
    )
    ranks = [(board.difficulty, row.track, str(row.rank)) for board in boards for row in board.rows]
    assert ranks == [("hard", "llm", "1"), ("hard", "marl", "1"), ("easy", "llm", "1")]


def test_the_overall_rank_crosses_tracks_and_passes_over_non_standard_entries():
    policy = Participant(name="pretrained:a", track="marl")
    entries = [
        entry("Tuned", WORLDS + 30 - NOISE, nonstandard=["tuned"]),
        entry("Model", WORLDS + 9 + NOISE),
        entry("Policy", players=[policy] * 3),
    ]
    (board,) = standings(entries)
    ranks = [(row.name, row.rank.place, row.overall and row.overall.place) for row in board.rows]
    assert ranks == [("Tuned", 1, None), ("Model", 1, 1), ("Policy", 1, 2)]


def test_a_lead_in_every_world_decides_a_rank_though_its_interval_has_no_width():
    (board,) = standings([entry("A", [100] * 20), entry("B", [0] * 20), entry("C", [0] * 20)])
    assert [str(row.rank) for row in board.rows] == ["1", "2–3", "2–3"]
    assert board.rows[0].result.minus(board.rows[1].result, "total").significant


def test_a_lead_that_is_within_the_spread_of_training_seeds_is_a_tie():
    lucky, steady = entry("Lucky", WORLDS + 12), entry("Steady", WORLDS + 6)
    for it, other in ((lucky, WORLDS + 1), (steady, WORLDS + 6.1)):
        it.runs.append(Run.of(entry("A", other).runs[0], 1))
    assert [str(standings([it, entry("B")])[0].rows[0].rank) for it in (lucky, steady)] == [
        "1–2",
        "1",
    ]


def test_rounding_error_breaks_no_tie():
    (board,) = standings([entry("A", [0.1 + 0.2] * 20), entry("B", [0.3] * 20)])
    assert [str(row.rank) for row in board.rows] == ["1–2", "1–2"]


OWN = Participant(name="mine.py:Mine")
MACROS = MODEL.model_copy(update={"details": {"nonstandard": ["macros"]}})


@pytest.mark.parametrize(
    ("players", "description", "track", "reasons"),
    [
        ([MODEL] * 3, {"track": "marl"}, "llm", []),
        ([MACROS] * 3, {}, "other", ["macros"]),
        ([MODEL, MODEL, OWN], {}, "other", ["mixed team"]),
        ([OWN] * 3, {}, "other", ["track not given"]),
        ([OWN] * 3, {"track": "llm"}, "other", ["own agent"]),
        ([OWN] * 3, {"track": "marl"}, "marl", []),
        ([MODEL] * 3, {"nonstandard": ["tuned"]}, "other", ["tuned"]),
    ],
)
def test_non_standard_runs_stand_apart(players, description, track, reasons):
    ((row,),) = (board.rows for board in standings([entry("A", players=players, **description)]))
    assert (row.track, row.nonstandard) == (track, reasons)


def test_reported_figures_add_up_and_an_unknown_cost_is_not_zero():
    counts = {"calls": 10, "parsed": 9, "input_tokens": 20_000, "output_tokens": 500, "cost": None}
    player = MODEL.model_copy(update={"statistics": counts, "details": {"model": "a"}})
    ((row,),) = (board.rows for board in standings([entry("A", players=[player] * 3)]))
    shown = [figure_text(name, row.reported[name]) for name in ("parse_rate", "tokens", "cost")]
    assert (row.reported["model"], shown) == ("a", ["90.0%", "1.23M", "–"])


@pytest.mark.parametrize(("estimated_calls", "mark"), [(0, ""), (2, "about ")])
def test_estimated_tokens_and_cost_are_marked(estimated_calls, mark):
    counts = {
        "input_tokens": 90,
        "output_tokens": 10,
        "cost": 1,
        "estimated_calls": estimated_calls,
    }
    player = MODEL.model_copy(update={"statistics": counts})
    ((row,),) = (board.rows for board in standings([entry("A", players=[player] * 3)]))
    assert [row.figure("tokens"), row.figure("cost")] == [f"{mark}6k", f"{mark}$60.00"]


@pytest.mark.parametrize("spread", [0, 0.1, 3])
def test_every_point_has_a_label_inside_the_plot_and_clear_of_the_rest(spread):
    entries = [entry(f"{'long name ' * 4}{n}", WORLDS + spread * n) for n in range(13)]
    plot = Plot(standings(entries)[0].rows)
    boxes = plot.boxes
    assert len(boxes) == len(plot.points) == MOST_ENTRIES
    assert all(0 <= box.left < box.right <= WIDTH for box in boxes)
    assert not any(a.overlaps(b) for a in boxes for b in boxes if a is not b)
    points = [plot.place(point) for point in plot.points]
    assert not any(box.overlaps(Box(x, x, y, y)) for box in boxes for x, y in points)


def test_long_names_that_differ_at_their_ends_keep_different_labels():
    entries = [entry(f"IPPO with a curriculum of drills, seed {n}") for n in range(3)]
    assert len({point.label for point in Plot(standings(entries)[0].rows).points}) == 3


def test_a_plot_draws_fewer_entries_rather_than_leave_one_unlabelled(monkeypatch):
    monkeypatch.setattr("craftworld_leaderboard.website.plot._LABEL_AREA", Box(0, WIDTH, 0, 150))
    entries = [entry(f"{'名' * 30}{n}", WORLDS * (n + 1) / 8) for n in range(12)]
    plot = Plot(standings(entries)[0].rows)
    assert 0 < len(plot.boxes) == len(plot.points) < 12


@pytest.mark.parametrize(("highest", "last"), [(0, 5), (10, 10), (10.1, 25), (100, 100)])
def test_an_axis_ends_at_the_first_tick_that_holds_every_score(highest, last):
    axis = Axis(highest, 0, 200)
    assert (axis.ticks[-1], axis.at(0), axis.at(last / 4), axis.at(last)) == (last, 0, 100, 200)
