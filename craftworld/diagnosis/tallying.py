"""Everything that is counted in one episode."""

from craftworld.diagnosis.counts import EpisodeCounts
from craftworld.diagnosis.deaths import count_left_down, find_deaths
from craftworld.diagnosis.faults import count_faults, count_illegal_fault
from craftworld.diagnosis.history import resimulated
from craftworld.diagnosis.illegal import count_illegal_actions
from craftworld.diagnosis.losses import blame_loss
from craftworld.diagnosis.missions import count_fates, count_uses
from craftworld.diagnosis.secrets import judge_speech
from craftworld.diagnosis.tasks import (
    REQUEST,
    RESCUE,
    count_requests,
    count_rescues,
    count_tasks,
    tasks_that_matter,
)
from craftworld.replay import Record
from craftworld.replay.tries import FAILURES
from craftworld.rules.drills import Ending


def tally(record: Record, *, messages_known: bool = True, name: str = "") -> EpisodeCounts:
    """Play `record` again and count what happened. It needs no frames, and may be unfinished.

    Set `messages_known` to False if messages were left out of the record, so that its knowers are
    not taken for silent. `name` stands for the episode in examples and errors; by default it is
    the seed, after the drill or the mission if there is one.
    """
    drill, mission = record.settings.drill, record.settings.mission
    name = name or "/".join(filter(None, (drill, mission, str(record.seed))))
    history = resimulated(record, name)
    counts = EpisodeCounts(name, record.seed)
    counts.add("episodes")
    counts.add("unfinished", count=not record.complete)
    counts.add("steps", count=record.steps)
    counts.add("turns", count=record.actions.size)
    count_tasks(history, counts)
    if REQUEST in tasks_that_matter(history):
        count_requests(history, counts)
    if RESCUE in tasks_that_matter(history):
        count_rescues(history, counts)
    if mission:
        counts.add("missions")
        count_fates(history, counts)
        count_uses(history, counts)
    count_illegal_actions(history, counts)

    speech = dict(judge_speech(history, messages_known))
    for attempt, key in speech.items():
        counts.add("speech", key, at=(attempt.step, attempt.knower or 0))
        counts.add("right", key, count=attempt.result not in FAILURES)
    deaths = list(find_deaths(history))
    for death in deaths:
        counts.add("death", death.cause, at=(death.step, death.seat))
    count_illegal_fault(history, counts)
    if not drill:
        count_left_down(history, counts)
        count_faults(history, speech, deaths, counts)
    elif history.ending != Ending.NONE:
        counts.add("ending", drill, history.ending.name.lower(), at=(record.steps, 0))
        if history.ending != Ending.WON:
            reason, at = blame_loss(history, speech, deaths, counts)
            counts.add("lost", drill, reason, at=at)
    return counts
