"""The sprint: the protocol's first 1,000 steps, scored from the records of longer episodes."""

from collections import deque
from collections.abc import Iterable

from craftworld.errors import UserError
from craftworld.evaluation.summary import Summary, summarise
from craftworld.replay.record import Record
from craftworld.replay.recorder import Recorder
from craftworld.replay.simulate import resimulate
from craftworld.settings import Settings

SPRINT_STEPS = 1000


def sprint_summary(records: Iterable[Record], steps: int = SPRINT_STEPS) -> Summary:
    """Score the first `steps` steps of one run's `records`, by playing their inputs again.

    It is the summary of the same run with `--max-steps 1000`, if the team's play does not depend
    on the limit. Agents' statistics are unknown for an episode that went on longer.
    """
    return summarise(first_steps(record, steps) for record in records)


def first_steps(record: Record, steps: int) -> Record:
    """Return the whole episode that the inputs of `record` give when `max_steps` is `steps`."""
    settings = Settings.of(**record.settings.model_dump() | {"max_steps": steps})
    recorder = Recorder(settings, record.seed)
    deque(resimulate(record, recorder), maxlen=0)
    played = recorder.game.steps
    if not recorder.game.done:
        raise UserError(
            f"episode {record.seed} stops at step {played:,}, so its first {steps:,} steps "
            f"cannot be scored: play it with --max-steps {steps} or more"
        )
    players = record.header.players
    if played < record.steps:  # what they counted includes later steps
        players = [
            player.model_copy(update={"statistics": dict.fromkeys(player.statistics)})
            for player in players
        ]
    cut = recorder.record(players)
    texts = {turn: text for turn, text in record.texts.items() if turn[0] < played}
    return Record(cut.header, cut.actions, cut.signals, texts)
