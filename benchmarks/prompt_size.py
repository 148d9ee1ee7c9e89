"""Measure the default LLM prompt: on the surface with full history, and in the two suites.

Each agent is shown the prompt that a model would get, as if every agent had sent a message and
written notes on every step. On the surface the scripted team moves. In the drills everyone waits,
so that none is finished and each makes the most calls that it can. In the missions the scripted
team moves and signals, so that tasks and teammates come into view.
"""

import statistics
from collections.abc import Iterator, Sequence

from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.rules.drills import DRILL
from craftworld.settings import MAX_MESSAGE, MISSION_NAMES, SUITE_SEEDS, Settings
from craftworld.text.parser import MAX_NOTES, Parsed
from craftworld.text.prompt import DEFAULT_TEMPLATE, Prompt
from craftworld.text.sight import Sight
from craftworld.text.style import PromptStyle
from craftworld.turn import Turn

TALK = {"silent": (0, 0), "talkative": (200, 400), "at every limit": (MAX_MESSAGE, MAX_NOTES)}


def prompts(message: int, notes: int, seeds: range, steps: int = 300) -> list[str]:
    """Return the surface prompts of a team whose messages and notes have these lengths."""
    settings, history = Settings.of(max_steps=steps), PromptStyle().history
    episodes = (Episode(Team.parse("scripted"), settings, seed) for seed in seeds)
    return [text for it in episodes for step, text in _shown(it, message, notes) if step >= history]


def drill_prompts(message: int, notes: int, seeds: Sequence[int]) -> list[str]:
    """Return all the prompts of the suite on `seeds`, for such a team that only waits."""
    drills = [Settings.of(drill=name, difficulty="hard") for name in DRILL]
    episodes = (Episode(Team.parse(_Waiter), drill, seed) for drill in drills for seed in seeds)
    return [text for it in episodes for _, text in _shown(it, message, notes)]


def mission_prompts(
    message: int, notes: int, seeds: Sequence[int], names: Sequence[str] = MISSION_NAMES
) -> list[str]:
    """Return all the prompts of the missions of these `names` on `seeds`, for such a team."""
    missions = [Settings.of(mission=name) for name in names]
    episodes = (Episode(Team.parse("scripted"), it, seed) for it in missions for seed in seeds)
    return [text for it in episodes for _, text in _shown(it, message, notes)]


class _Waiter:
    def __init__(self, seat: int, settings: Settings, rng: object) -> None: ...

    def act(self, observation: object, inbox: object) -> Turn:
        return Turn("wait")


def _shown(episode: Episode, message: int, notes: int) -> Iterator[tuple[int, str]]:
    game, prompt = episode.game, Prompt(DEFAULT_TEMPLATE, PromptStyle(), episode.settings, {})
    memories = [prompt.new_memory() for _ in episode.seats]
    while not episode.done and Sight(game.observations[0]).depth == 0:
        turns = [Turn(it.action, it.signal, "m" * message, "n" * notes) for it in episode.decide()]
        for seat, memory in enumerate(memories):
            sight = Sight(game.observations[seat])
            memory.see(sight, game.inboxes[seat])
            yield game.steps, prompt.system(0, sight.achievements) + prompt.user(memory)
            memory.record(Parsed(turns[seat]))
        episode.step(turns)


if __name__ == "__main__":
    for name, lengths in TALK.items():
        measured = {
            "surface": prompts(*lengths, seeds=range(3)),
            "drills": drill_prompts(*lengths, seeds=SUITE_SEEDS[:2]),
            **{it: mission_prompts(*lengths, SUITE_SEEDS, [it]) for it in MISSION_NAMES},
        }
        measured["missions"] = [text for it in MISSION_NAMES for text in measured[it]]
        for where, texts in measured.items():
            sizes = [len(text) for text in texts]
            print(
                f"{where}, {name}: {len(sizes):,} calls, mean {statistics.fmean(sizes):,.0f} "
                f"characters, most {max(sizes):,}"
            )
