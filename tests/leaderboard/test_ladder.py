import pytest

from craftworld_leaderboard.ladder import read_ladder
from craftworld_leaderboard.results import RANKED_BY


@pytest.mark.parametrize("budget", ["signals", "missions"])
def test_both_channels_have_the_missions_rungs_in_rising_order(budget):
    rungs = read_ladder().rungs_for(budget, "hard")
    assert [rung.name for rung in rungs] == ["random", "muted", "talking", "planner"]
    means = [rung.scores_under(budget)[RANKED_BY[budget]].mean for rung in rungs]
    assert means == sorted(set(means))


@pytest.mark.parametrize("budget", ["full", "sprint", "drills"])
def test_the_planner_stands_in_no_other_table(budget):
    assert read_ladder().rungs_for(budget, "hard")[-1].name == "talking"
