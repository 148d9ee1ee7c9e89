"""`compare` with any number of results."""

import csv
import json
import shutil

import pytest

from tests.cli.running import craftworld
from tests.model_server import ModelServer


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    for name, team, label in (("a", "scripted", "=Best"), ("b", "random", "$x$")):
        for level in (0, 5):
            flags = "--only", "well", "--drill-level", level, "--label", label, "--jobs", 1
            assert (
                craftworld("drills", team, *flags, "--out", folder / f"{name}{level}").status == 0
            )
    return folder


def test_results_at_two_levels_give_one_table_one_plot_and_a_csv(results, tmp_path):
    paths = [results / name for name in ("a0", "a5", "b0", "b5")]
    shown = craftworld("compare", *paths, "--csv", tmp_path / "t.csv", "--plot", tmp_path / "p.svg")
    assert shown.status == 0 and shown.out.count("=Best") == 2
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [(it["name"], it["level"]) for it in rows] == [
        (name, level) for level in "05" for name in ("'=Best", "$x$")
    ]
    best, worst = rows[2:]
    assert float(worst["difference_mean"]) == float(worst["mean"]) - float(best["mean"]) <= -90
    assert float(worst["difference_p"]) < 0.01 and best["difference_p"] == ""
    assert all(text in (tmp_path / "p.svg").read_text() for text in ("level 0", "level 5", "$x$"))


def test_an_edited_result_is_rejected(results, tmp_path):
    edited = shutil.copytree(results / "b5/full/well", tmp_path / "edited")
    summary = json.loads((edited / "summary.json").read_text())
    for episode in summary["episodes"]:
        episode["ending"] = "won"
    (edited / "summary.json").write_text(json.dumps(summary))
    refused = craftworld("compare", edited, results / "b5/full/well")
    assert (refused.status, refused.out) == (1, "")


def test_results_with_one_label_are_runs_whose_spread_counts(tmp_path):
    for team in ("scripted", "random"):
        craftworld("drills", team, "--only", "well", "--label", "Ours", "--out", tmp_path / team)
    paths = [tmp_path / name for name in ("scripted", "random", "random")]
    (row,) = craftworld("compare", *paths, "--json").json["rows"]
    assert (row["runs"], row["low"], row["high"]) == (2, 0, 100)


def test_training_seeds_that_score_alike_both_count(tmp_path):
    idle = "tests.evaluation.agents:Chatty"
    for name, team in (("a", "scripted"), ("b", idle), ("c", idle)):
        craftworld("drills", team, "--only", "rune_lock", "--label", "Us", "--out", tmp_path / name)
    (row,) = craftworld("compare", *(tmp_path / it for it in "abcc"), "--json").json["rows"]
    assert (row["runs"], row["mean"]) == (3, pytest.approx(100 / 3))


def test_one_label_does_not_join_two_channels_or_two_harnesses(tmp_path):
    small = "--episodes", 1, "--max-steps", 1, "--only", "trio", "--label", "M"
    with ModelServer(lambda request: "<action>wait</action>") as server:
        for name, flags in {"a": [], "b": ["--no-messages"], "c": ["--macros"]}.items():
            craftworld("missions", server.team, *small, *flags, "--out", tmp_path / name)
    rows = craftworld("compare", *(tmp_path / it for it in "abc"), "--json").json["rows"]
    assert [(it["condition"], it["nonstandard"]) for it in rows] == [
        ("full", ""),
        ("no-messages", ""),
        ("full", "macros"),
    ]


@pytest.mark.parametrize("flag", ["--plot", "--csv"])
def test_an_output_of_another_kind_is_not_overwritten(results, flag):
    assert (
        "name a" in craftworld("compare", results / "a0", flag, results / "a0/drills.json").refusal
    )
