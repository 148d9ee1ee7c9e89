"""Measure the default LLM prompt on the surface, with full history.

The scripted team moves, and each agent is shown the prompt that a model would get, as if every
agent had sent a message and written notes on every step.
"""

import statistics

from craftworld.evaluation.episode import Episode
from craftworld.evaluation.teams import Team
from craftworld.settings import MAX_MESSAGE, Settings
from craftworld.text.parser import MAX_NOTES, Parsed
from craftworld.text.sight import Sight
from craftworld.turn import Turn
from craftworld_llm.memory import AgentMemory
from craftworld_llm.options import PromptStyle
from craftworld_llm.prompt import DEFAULT_TEMPLATE, Prompt

TALK = {"silent": (0, 0), "talkative": (200, 400), "at every limit": (MAX_MESSAGE, MAX_NOTES)}


def prompts(message: int, notes: int, seeds: range, steps: int = 300) -> list[str]:
    """Return the prompts of a team whose messages and notes have these lengths."""
    settings, style = Settings.of(max_steps=steps), PromptStyle.read({})
    system = Prompt(DEFAULT_TEMPLATE, style, Settings.of(), {}).system(depth=0)
    found = []
    for seed in seeds:
        episode = Episode(Team.parse("scripted"), settings, seed)
        game, memories = episode.game, [AgentMemory(style.history) for _ in episode.seats]
        while not episode.done and Sight(game.observations[0]).depth == 0:
            turns = [
                Turn(it.action, it.signal, "m" * message, "n" * notes) for it in episode.decide()
            ]
            for seat, memory in enumerate(memories):
                memory.see(Sight(game.observations[seat]), game.inboxes[seat])
                if game.steps >= style.history:
                    found.append(system + memory.recall())
                memory.record(Parsed(turns[seat]))
            episode.step(turns)
    return found


if __name__ == "__main__":
    for name, lengths in TALK.items():
        sizes = [len(prompt) for prompt in prompts(*lengths, seeds=range(3))]
        print(f"{name}: mean {statistics.fmean(sizes):,.0f} characters, most {max(sizes):,}")
