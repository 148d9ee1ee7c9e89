import statistics

from benchmarks.prompt_size import TALK, drill_prompts, mission_prompts, prompts
from craftworld.settings import SUITE_SEEDS


def test_a_default_call_on_the_surface_averages_at_most_12000_characters():
    sizes = [len(prompt) for prompt in prompts(*TALK["talkative"], seeds=range(1), steps=150)]
    assert statistics.fmean(sizes) <= 12_000


def test_the_wordiest_team_that_finishes_no_drill_averages_at_most_6000_characters():
    sizes = [len(prompt) for prompt in drill_prompts(*TALK["at every limit"], SUITE_SEEDS[:1])]
    assert len(sizes) * len(SUITE_SEEDS) <= 14_400
    assert statistics.fmean(sizes) <= 6_000


def test_the_missions_average_at_most_8000_characters_when_everyone_talks():
    sizes = [len(prompt) for prompt in mission_prompts(*TALK["talkative"], SUITE_SEEDS[:1])]
    assert len(sizes) * len(SUITE_SEEDS) <= 12_000
    assert statistics.fmean(sizes) <= 8_000


def test_five_teammates_at_every_limit_cannot_take_a_call_past_11000_characters():
    wordiest = mission_prompts(*TALK["at every limit"], SUITE_SEEDS[:1], ["sextet"])
    assert max(map(len, wordiest)) <= 11_000
