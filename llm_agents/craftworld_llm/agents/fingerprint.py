"""The hash by which results identify a prompt's wording and flags."""

import numpy as np

from craftworld.rules import FLOORS
from craftworld.rules.drills import DRILLS
from craftworld.rules.observation import OBSERVATION_SIZE
from craftworld.settings import Settings
from craftworld.text.parser import failed
from craftworld.text.prompt import Prompt
from craftworld.text.sight import Sight
from craftworld.text.style import PromptStyle
from craftworld.turn import Message, Turn
from craftworld_llm.journal import digest


def prompt_hash(template: str, style: PromptStyle) -> str:
    """Fingerprint the prompts of these arguments, which are `Prompt`'s, whatever the settings.

    It covers what they give on every floor and in every drill, and after a made-up step.
    """
    prompt = Prompt(template, style, Settings.of(), {})
    systems = [prompt.system(depth) for depth in range(len(FLOORS))]
    for drill in DRILLS:
        settings = Settings.of(drill=drill.name, difficulty="hard")
        systems.append(Prompt(template, style, settings, {}).system(0))
    sight = Sight(np.ones(OBSERVATION_SIZE, np.uint8))  # this has some of everything in it
    memory = prompt.new_memory()
    memory.see(sight, (Message(1, "heard"),))
    memory.record(failed("empty")._replace(turn=Turn("wait", 1, "said", "noted")))
    memory.see(sight, ())
    return digest(systems, prompt.user(memory), style.history)[:16]
