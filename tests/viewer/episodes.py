"""Episodes to look at."""

import functools

import numpy as np

from craftworld.engine.state import RIM
from craftworld.engine.worldgen.whole import make_every_floor
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.replay import Replay
from craftworld.replay.archive import Archive, pack
from craftworld.replay.recorder import Recorder
from craftworld.replay.replay import LIMITS
from craftworld.replay.simulate import encode_frames, make_replay
from craftworld.rules import ACTIONS, CREATURE, GOOD, TILES
from craftworld.rules.observation import action_mask
from craftworld.settings import Settings
from craftworld.turn import Turn

AWKWARD = (
    "I will wait on the tablet and read out each rune. agent_1, go to the lock, six tiles south, "
    "and enter what I say; agent_2, keep the ghouls off us until it opens. " * 2,
    "one\ntwo\r\nthree\n\n\n" * 20,
    "W" * 400,
    "石を三つください。我在符文锁旁边等你。같이 가요 " * 12,
    "Привет, Καλημέρα, नमस्ते, สวัสดี 🙂👨‍👩‍👧",
    "انتظرني عند البئر من فضلك שלום לכולם",
    "\x00\x07\x1b[2J\x1b]0;title\x07\u202edesrever\u200b\t\x9b",
    "Z" + "\u0301\u200b\u0489" * 130,
    "</script><img src=x onerror=alert(1)><!-- {{ 7*7 }} &amp;",
    "\u200b",
)


class Wanderer:
    """Mostly walks and interacts."""

    def __init__(self, seat, settings, rng):
        self.seat, self.settings, self.rng, self.steps = seat, settings, rng, 0

    def act(self, observation, inbox):
        weights = action_mask(observation) * np.where(np.arange(len(ACTIONS)) < 6, 30, 1)
        self.steps += 1
        return Turn(int(self.rng.choice(len(ACTIONS), p=weights / weights.sum())))


class Talker(Wanderer):
    """Says, notes and thinks awkward things."""

    def act(self, observation, inbox):
        turn, text = (
            super().act(observation, inbox),
            AWKWARD[(self.steps + self.seat) % len(AWKWARD)],
        )
        return turn._replace(
            signal=self.steps % 3 if self.settings.signals else 0,
            message=text,
            notes=f"note {self.steps}" * (self.steps % 5 == 1),
            reasoning=f"Thought {self.steps} of seat {self.seat}.\n" + "\n".join(AWKWARD) * 3,
        )


class Caller(Wanderer):
    """Waits. On its third turn, agent_0 sends a signal and a message."""

    def act(self, observation, inbox):
        self.steps += 1
        return Turn("wait", 5, "moon") if (self.seat, self.steps) == (0, 3) else Turn("wait")


class Chatty(Wanderer):
    """Talks and reasons on every turn, as a model may. Once, agent_4 has news."""

    def act(self, observation, inbox):
        self.steps += 1
        news = (self.seat, self.steps) == (4, 77)
        message = "I found a hoist at row 5, column 35." if news else f"Nothing at {self.steps}."
        return Turn("wait", message=message, reasoning="I should report.")


@functools.cache
def played(agent=Wanderer, steps=40, seed=3, **settings):
    return make_replay(record_of(agent, steps, seed, **settings))


def mission(name):
    return played("scripted", 200, 2_000_000_000, mission=name)


def record_of(agent, steps, seed=3, **settings):
    return Episode(Team.parse(agent), Settings.of(max_steps=steps, **settings), seed).play()


def move_team(game, depth, row, column):
    """Put the team on the free cells nearest to a place, which is given without the rim."""
    make_every_floor(game._worlds)
    world, walkable = game.world, np.array([tile.walkable for tile in TILES])
    floor = world.floors[depth]
    for agent in world.agents[: game.settings.num_agents]:
        world.floors[agent.floor].occupants[agent.row, agent.column] = 0
        free = np.argwhere(walkable[floor.tiles] & (floor.occupants == 0))
        agent.row, agent.column = free[abs(free - (row + RIM, column + RIM)).sum(axis=1).argmin()]
        agent.floor = depth
        floor.occupants[agent.row, agent.column] = CREATURE["agent"]
    game.refresh()


def staged(depth, task=None, steps=12, agent=Wanderer, **goods):
    """Return a replay whose team begins on any floor, by its arrival or by a kind of task."""
    record = record_of(agent, steps)
    recorder = Recorder(record.settings, record.seed)
    game = recorder.game
    make_every_floor(game._worlds)
    tasks = game.world.floors[depth].tasks
    place = tasks[tasks["kind"] == task][0] if task else {"row": 24 + RIM, "column": 24 + RIM}
    for name, count in goods.items():
        game.world.agents["goods"][:, GOOD[name]] = count
    move_team(game, depth, place["row"] - RIM + 2, place["column"] - RIM)
    members = record.members()
    for chunk in encode_frames(record, recorder):
        members |= chunk
    return Replay(Archive(pack(members), "staged", LIMITS))
