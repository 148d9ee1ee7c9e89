"""CI verifies that each listed entry's actions earn its score. This checks who chose them."""

import pytest

from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld_leaderboard.entries import ENTRIES, read_entries

OURS = [
    pytest.param(entry, id=entry.description.name)
    for entry in read_entries(ENTRIES)
    if entry.runs[0].team in ("random", "scripted")
]


@pytest.mark.parametrize("steps", [600, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("entry", OURS)
def test_our_own_entries_are_what_our_teams_play_today(entry, steps):
    for run in entry.runs:
        listed = entry.record(run, run.seeds[0])
        episode = Episode(Team.parse(run.team), run.settings, listed.seed)
        for _ in range(min(steps, listed.steps)):
            episode.step(episode.decide())
        played = episode.record().header.checkpoints
        assert played == listed.header.checkpoints[: len(played)], "submit this entry again"
