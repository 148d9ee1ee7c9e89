"""A scripted seat that says what it knows, and acts on an answer given in words."""

from collections import deque
from collections.abc import Hashable, Sequence

import numpy as np

from craftworld.rules.tasks import Method, Stage
from craftworld.settings import Settings
from craftworld.text.reply_form import is_muted
from craftworld.turn import Message, Turn
from craftworld_baselines.scripted.drill_player import scripted_agent
from craftworld_baselines.scripted.grid import gap
from craftworld_baselines.scripted.percept import Percept
from craftworld_baselines.scripted.talking.hearing import stated_answer
from craftworld_baselines.scripted.talking.speech import Speech

HEARS = (
    "I say what I find and plan. Of your words, I read only a plain statement of the answer that I"
    ' must give next, such as "Answer 1 is rune_sun." or "Take lane 3."'
)


class Talking:
    """Adds words to the agent `silent`, which still sends its signals if the game has them."""

    def __init__(self, seat: int, settings: Settings, rng: np.random.Generator) -> None:
        self.silent, self._settings = scripted_agent(seat, settings, rng), settings
        self._speech = None if is_muted(settings) else Speech(self.silent.mind)
        if self._speech:
            self.silent.mind.muted = False  # words carry an answer where signals are too few
        mode, delay = settings.channel
        # Which answer was due on each step since the words that arrive now were sent
        self._due: deque[Hashable] = deque(maxlen=2 + delay * (mode == "delay"))

    def act(self, observation: np.ndarray, inbox: Sequence[Message]) -> Turn:
        """Return this step's move and message, given `observation` and the words in `inbox`."""
        self._listen(Percept(observation, self._settings.num_agents), inbox)
        turn = self.silent.act(observation, inbox)
        message = self._speech.message(str(turn.action)) if self._speech else ""
        return Turn(turn.action, turn.signal * (turn.signal < self._settings.signals), message)

    def _listen(self, now: Percept, inbox: Sequence[Message]) -> None:
        mind = self.silent.mind
        mind.told = dict.fromkeys(mind.told, 0)
        secrets = (it for it in now.jobs if it.rule.family == "information")
        running = (job for job in secrets if job.stage == Stage.ACTIVE)
        job = min(running, key=lambda it: gap(it.cell, now.cell), default=None)
        self._due.append(job and (job.key, job.tries, job.progress))
        if job is None or self._due[0] != self._due[-1]:  # the words are about an earlier answer
            return
        for sender, text in inbox:
            if answer := stated_answer(text, job.rule.method == Method.CROSSING, job.progress + 1):
                mind.told[sender] = answer
