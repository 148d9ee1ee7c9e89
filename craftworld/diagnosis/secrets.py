"""Whether the knower spoke in time for each secret, and whether the actor heard it.

Any signal or message counts as speaking: what it said is not read.
"""

from collections.abc import Iterator

from craftworld.diagnosis.history import History
from craftworld.replay.tries import Place, Result, Try

HEARD, GARBLED, UNHEARD = "heard", "garbled", "unheard"
SPOKE_LATE, SILENT, RUSHED, UNKNOWN = "spoke_late", "silent", "rushed", "unknown"

_POSES = (Result.STARTED, Result.ANSWERED)
_SETTLES = (Result.ANSWERED, Result.FINISHED, Result.WRONG, Result.LATE)


def judge_speech(history: History, messages_known: bool) -> Iterator[tuple[Try, str]]:
    """Yield each try in `history` that answered a secret or let it lapse, with a key of SPEECH.

    Unless `messages_known`, the record may lack text that was sent, and every key is "unknown".
    """
    posed: dict[Place, int] = {}
    for attempt in history.tries:
        if attempt.knower is None:
            continue
        if attempt.result in _SETTLES:
            shown = posed[attempt.place]
            speech = _speech(history, attempt, attempt.knower, shown) if messages_known else UNKNOWN
            yield attempt, speech
        if attempt.result in _POSES:
            posed[attempt.place] = attempt.step


def _speech(history: History, attempt: Try, knower: int, shown: int) -> str:
    """The knower first saw the secret in frame `shown`.

    The last move was chosen from frame `attempt.step - 1`. What is said from one frame arrives in
    the next at the earliest.
    """
    record, chosen = history.record, attempt.step - 1
    if shown == chosen:
        return RUSHED

    def spoke(step: int) -> bool:
        text = record.texts.get((step, knower))
        return bool(record.signals[step, knower] or (text and text.message))

    if not any(map(spoke, range(shown, chosen))):
        return SPOKE_LATE if spoke(chosen) else SILENT
    channel = record.settings.channel
    delay = channel.amount if channel.mode == "delay" else 0
    arrivals = range(shown + 1 + delay, chosen + 1)  # anything earlier was said before it knew
    actors = [seat for seat in attempt.seats if seat != knower]
    heard = any(_hears(history, step, actor, knower) for step in arrivals for actor in actors)
    if not heard or channel.mode == "noise":
        return UNHEARD
    return GARBLED if channel.mode == "scrambled" else HEARD


def _hears(history: History, step: int, listener: int, speaker: int) -> bool:
    entry = (speaker - listener - 1) % history.frames.shape[1]
    if history.frames["teammates"]["signal"][step, listener, entry]:
        return True
    inbox = history.inboxes[step][listener] if step in history.inboxes else ()
    return any(message.sender == speaker for message in inbox)
