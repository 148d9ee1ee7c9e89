"""Both sides of an information task."""

from craftworld.rules.constants import CODE_LENGTH, RUNES
from craftworld.rules.tasks import Method
from craftworld_baselines.scripted import code
from craftworld_baselines.scripted.grid import WIDTH, gap
from craftworld_baselines.scripted.mind import Mind
from craftworld_baselines.scripted.percept import Job


def attend(mind: Mind, job: Job) -> str | None:
    """Wait on the marked spot or, if a teammate already does, stand guard by it."""
    if any(mate.cell == job.spot for mate in mind.now.mates):
        return "wait" if gap(mind.now.cell, job.spot) <= 2 else mind.maps.approach(job.spot, 2)
    return mind.maps.go([job.spot])


def tell(mind: Mind) -> str:
    """Signal the secret that this seat sees, and wait, as a knower must."""
    now = mind.now
    job = next(job for job in now.jobs if job.spot == now.cell)
    if not mind.muted:
        mind.signal = code.encode(now.secret, job.progress)
    return "wait"


def answer(mind: Mind, job: Job) -> str | None:
    """Give the answer that was heard. With no channel, or no time left to hear one, guess."""
    heard = max((code.decode(mate.signal, job.progress) for mate in mind.now.mates), default=0)
    heard = heard or max(mind.told.values(), default=0)
    attempt = job.key, job.tries, job.progress
    for choice in range(1, code.ANSWERS + 1):  # a signal may come only once
        if choice == heard:
            mind.start_timer((attempt, choice), job.timer + 1)
        if mind.is_timing((attempt, choice)):
            return give_answer(mind, job, choice)
    if mind.muted or job.timer <= (code.ANSWERS if job.rule.method == Method.CROSSING else 1):
        choice = 1 + int(mind.rng.integers(code.ANSWERS))
        mind.start_timer((attempt, choice), job.timer + 1)
        return give_answer(mind, job, choice)
    return "wait"


def give_answer(mind: Mind, job: Job, choice: int) -> str | None:
    """Enter the rune, or step onto the lane, numbered `choice` at the task `job`."""
    if job.rule.method == Method.RUNES:
        return mind.maps.face(job.cell, f"rune_{RUNES[choice - 1]}")
    last_firm = job.cell + choice * WIDTH + CODE_LENGTH.tight - job.goal + job.progress - 1
    return "east" if mind.now.cell == last_firm else mind.maps.go([last_firm])
