"""Any team's replays, as the chats in which a model would have made the same moves."""

from collections.abc import Iterator
from typing import Any

from craftworld.errors import UserError
from craftworld.replay import Record
from craftworld.replay.recorder import Recorder
from craftworld.replay.simulate import resimulate
from craftworld.rules import ACTIONS
from craftworld.settings import PROTOCOL_SEEDS, SHUFFLED
from craftworld.text.chat import Reply
from craftworld.text.conversation import Conversation
from craftworld.text.prompt import DEFAULT_TEMPLATE, Prompt
from craftworld.text.style import PromptStyle
from craftworld.turn import Turn


def refuse_for_training(record: Record) -> None:
    """Raise a UserError if no model should learn from the episode in `record`."""
    if record.seed in PROTOCOL_SEEDS:
        raise UserError(
            f"world {record.seed} is one of the protocol's, and training on it would spoil a "
            "score: play the demonstrations in others, as with --seed 1"
        )
    if record.settings.communication == SHUFFLED:
        raise UserError(
            "under shuffled, a replay holds another episode's signals: name another condition's "
            "folder, such as DIR/full"
        )


def demonstrations(record: Record, seat: int, style: PromptStyle) -> Iterator[dict[str, Any]]:
    """Yield the `step`, `messages`, `parsed` and `legal` of each call that `seat` would have made.

    The prompts have this `style`, and are those of a team of models, so they hold no briefing.
    """
    refuse_for_training(record)
    spoke = any(text.message for text in record.texts.values())
    if style.no_messages and spoke:
        raise UserError(f"the team used words in world {record.seed}: leave out --no-messages")
    prompt = Prompt(DEFAULT_TEMPLATE, style, record.settings, {})
    conversation, recorder = Conversation(prompt), Recorder(record.settings, record.seed)
    for step in resimulate(record, recorder):
        if step == record.steps:
            return
        conversation.see(recorder.game.observations[seat], recorder.game.inboxes[seat])
        if conversation.unasked_turn():
            continue
        turn = record.turns(step)[seat]
        turn = turn._replace(action=ACTIONS[int(turn.action)])
        messages, reply = conversation.messages(), _written(turn, prompt.fields)
        answer = conversation.answer(Reply(reply))
        # Words that hold a tag can make a reply read as another move.
        parsed = answer.parsed.failure is None and answer.turn.action == turn.action
        yield {
            "step": step,
            "messages": [*messages, {"role": "assistant", "content": reply}],
            "parsed": parsed,
            "legal": parsed and answer.legal,
        }


def _written(turn: Turn, fields: list[str]) -> str:
    parts = turn._asdict()
    return "\n".join(f"<{name}>{parts[name]}</{name}>" for name in fields if parts[name])
