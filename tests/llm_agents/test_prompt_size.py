import statistics

from benchmarks.prompt_size import TALK, drill_prompts, prompts
from craftworld.evaluation.results.suite import SUITE_SEEDS


def test_a_default_call_on_the_surface_averages_at_most_12000_characters():
    sizes = [len(prompt) for prompt in prompts(*TALK["talkative"], seeds=range(1), steps=150)]
    assert statistics.fmean(sizes) <= 12_000


def test_the_wordiest_team_that_finishes_no_drill_averages_at_most_6000_characters():
    sizes = [len(prompt) for prompt in drill_prompts(*TALK["at every limit"], SUITE_SEEDS[:1])]
    assert len(sizes) * len(SUITE_SEEDS) <= 14_400
    assert statistics.fmean(sizes) <= 6_000
