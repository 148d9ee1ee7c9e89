"""The standard agent: one call a step, with recent history, notes and messages."""

import numpy as np

from craftworld.text.chat import ChatMessage
from craftworld.text.conversation import Conversation
from craftworld.text.prompt import Prompt
from craftworld.turn import Message, Turn
from craftworld_llm.agents.tally import Tally


class LlmAgent:
    """Plays one seat for one episode, as `prompt` words it. Its calls go through `tally`."""

    def __init__(self, prompt: Prompt, tally: Tally) -> None:
        self._conversation = Conversation(prompt)
        self._tally = tally

    async def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Turn:
        """Return the turn for this step's `observation` and `inbox`, asking the model if needed."""
        conversation, tally = self._conversation, self._tally
        conversation.see(observation, inbox)
        if turn := conversation.unasked_turn():
            return turn
        tally.step = conversation.sight.step
        reply = await tally.ask(conversation.messages(), conversation.prompt.schema())
        # In wording 1, which a reply from the journal may answer, talk stopped every macro.
        answer = conversation.answer(reply, until_talk=tally.wording == 1)
        tally.count(answer.parsed.failure)
        tally.illegal_actions += not answer.legal
        return answer.turn

    def watch(self, observation: np.ndarray, inbox: tuple[Message, ...], turn: Turn) -> None:
        """Remember another player's `turn` as its own, so that it can take the seat over."""
        self._conversation.see(observation, inbox)
        self._conversation.adopt(turn)

    def first_messages(self, observation: np.ndarray) -> list[ChatMessage]:
        """Return the prompt for an episode's first `observation`, and make no call."""
        self._conversation.see(observation, ())
        return self._conversation.messages()

    def statistics(self) -> dict[str, float | None]:
        """Return this seat's calls, tokens, cost and failures so far."""
        return self._tally.statistics()
