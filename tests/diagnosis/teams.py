"""The scripted team, and copies of it that were each given one fault."""

import functools

from craftworld import Turn
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.rules.actions import ACTION, Outcome
from craftworld.rules.constants import RUNES
from craftworld.rules.observation import as_records
from craftworld.rules.tasks import Stage
from craftworld.settings import PROTOCOL_SEEDS, Settings
from craftworld_baselines.scripted.drill_player import scripted_agent


class Sound:
    """A subclass spoils the scripted agent's turn, or what it sees."""

    def __init__(self, seat, settings, rng):
        self.seat = seat
        self.agent = scripted_agent(seat, settings, rng)

    def act(self, observation, inbox):
        observation = observation.copy()
        seen = as_records(observation[None])[0]
        self.misread(seen)
        return self.spoil(self.agent.act(observation, inbox), seen)

    def misread(self, seen):
        pass

    def spoil(self, turn, seen):
        return turn


def faces_task(seen):
    south, east = ((-1, 0), (1, 0), (0, 1), (0, -1))[seen["facing"]]
    tasks = seen["tasks"]
    return tasks[(tasks["kind"] > 0) & (tasks["south"] == south) & (tasks["east"] == east)]


class Impatient(Sound):
    """Works a task as soon as it faces one, without waiting for the others."""

    def spoil(self, turn, seen):
        return Turn("interact") if len(faces_task(seen)) else turn


class Dawdling(Sound):
    """Lets a handover's window pass."""

    def spoil(self, turn, seen):
        return Turn("wait") if Stage.ACTIVE in faces_task(seen)["stage"] else turn


class Crankless(Sound):
    """Never turns the crank, and now and then works the well regardless."""

    def spoil(self, turn, seen):
        if len(faces_task(seen)) and seen["step"] % 10 == 0:
            return Turn("interact")
        return Turn("wait") if turn.action == "interact" else turn


class Wasteful(Sound):
    """Spends its stone on blocks, and builds as if it had not."""

    def spoil(self, turn, seen):
        if seen["legal"] >> ACTION["place_block"] & 1:
            return Turn("place_block")
        return turn


class Silent(Sound):
    def spoil(self, turn, seen):
        return turn._replace(signal=0) if seen["secret"] else turn


class Misreading(Sound):
    """As a knower, it passes on the wrong rune."""

    def misread(self, seen):
        if seen["secret"]:
            seen["secret"] = seen["secret"] % len(RUNES) + 1


class Restless(Sound):
    """As a knower, it does not keep still."""

    def spoil(self, turn, seen):
        return turn._replace(action="north") if seen["secret"] else turn


class Absent(Sound):
    """Nobody waits on the marked spot, and whoever faces the task tries it anyway."""

    def spoil(self, turn, seen):
        tasks = seen["tasks"]
        if ((tasks["kind"] > 0) & (tasks["spot_south"] == 0) & (tasks["spot_east"] == 0)).any():
            return Turn("east")
        return Turn("interact") if len(faces_task(seen)) else turn


class Guessing(Sound):
    """Answers at once."""

    def spoil(self, turn, seen):
        opened = seen["outcome"] in (Outcome.STARTED, Outcome.ANSWERED)
        return Turn(f"rune_{RUNES[0]}") if opened else turn


class Slow(Sound):
    """As a knower, it speaks only on the last step, when nothing can arrive in time."""

    def spoil(self, turn, seen):
        if seen["secret"] and 1 not in seen["tasks"]["timer"]:
            return turn._replace(signal=0)
        return turn


class Clumsy(Sound):
    """Crafts with nothing, where it should wait."""

    def spoil(self, turn, seen):
        return turn._replace(action="craft_bow") if turn.action == "wait" else turn


@functools.cache
def played(agent, drill=None, episodes=3, **settings):
    """Return the records of a team in which every seat is an `agent`."""
    settings = Settings.of(**{"difficulty": "hard", "drill": drill, **settings})
    team = Team.parse(agent)
    return [Episode(team, settings, seed).play() for seed in PROTOCOL_SEEDS[:episodes]]


class Idle(Sound):
    def act(self, observation, inbox):
        return Turn("wait")


class Writing(Sound):
    """Passes each rune on as text, with no signal, and waits until it reads one."""

    def act(self, observation, inbox):
        seen = as_records(observation[None])[0]
        turn = super().act(observation, inbox)._replace(signal=0)
        tasks = seen["tasks"][seen["tasks"]["stage"] == Stage.ACTIVE]
        if not len(tasks):
            return turn
        progress = tasks["progress"][0]
        if seen["secret"]:
            return Turn("wait", message=f"{progress} {RUNES[seen['secret'] - 1]}")
        runes = [it.text.split()[1] for it in inbox if it.text.startswith(f"{progress} ")]
        return Turn(f"rune_{runes[0]}" if runes and len(faces_task(seen)) else "wait")
