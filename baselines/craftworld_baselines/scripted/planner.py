"""The planner: a mark for the top of the missions' scale. It is no legal team, and so no TEAM.

It reads the map, every pack and the secrets from the engine, and one mind moves all the seats with
the scripted team's schedule and skills. Its plans are really played, so its records verify.
"""

import functools

import numpy as np

from craftworld.engine import state
from craftworld.replay.record import Participant, Record
from craftworld.replay.recorder import Recorder
from craftworld.rules import ACTION, TASKS
from craftworld.rules.constants import SIDE
from craftworld.rules.drills import step_limit
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Stage
from craftworld.settings import Settings
from craftworld_baselines.scripted import search
from craftworld_baselines.scripted.grid import AHEAD, CELLS, RIM, WIDTH, cell_at
from craftworld_baselines.scripted.maps import ANYWHERE
from craftworld_baselines.scripted.missions import skills
from craftworld_baselines.scripted.missions.meadow import PLOTS, plot_of
from craftworld_baselines.scripted.missions.mind import MissionMind
from craftworld_baselines.scripted.missions.schedule import Goal, Schedule, Style
from craftworld_baselines.scripted.percept import Percept
from craftworld_baselines.scripted.search import Array

PLANNER = Participant(name="planner", details={"knows": "the map, every pack and the secrets"})
# A long search at the start, and then short ones that mend the plan as the day goes
OPENING = Style(haste=10, loyalty=0, pace=100, answer_steps=1, rounds=300_000, heat=6000)
MENDING = OPENING._replace(loyalty=200, rounds=4000, heat=2000)
_REVISION_STEPS = 8


def plan(settings: Settings, seed: int) -> Record:
    """Plan and play the mission that `settings` name, in the world of `seed`."""
    recorder, seats = Recorder(settings, seed), settings.num_agents
    game, floor = recorder.game, recorder.game.world.floors[0]
    minds = [MissionMind(settings, np.random.default_rng(0)) for _ in range(seats)]
    schedule, planned = Schedule(seats, settings.alpha, OPENING), set[int]()
    while not game.done:
        for mind, observation in zip(minds, game.observations, strict=True):
            mind.perceive(observation, Percept(observation, seats))
            _reveal(mind, floor)
        goals, cells = _goals(game.world), {mind.now.seat: mind.now.cell for mind in minds}
        if goals.keys() != planned or game.steps % _REVISION_STEPS == 0:
            up = {seat: cells[seat] for seat in cells if minds[seat].now.status == Status.UP}
            packs = {seat: minds[seat].pack for seat in up}
            walks = functools.partial(_true_walks, minds[0].maps.tiles)
            schedule.revise(goals, up, packs, step_limit(settings) - game.steps, walks)
            schedule.style, planned = MENDING, set(goals)
        for seat, mind in enumerate(minds):
            skills.note_attempt(mind)
            mind.answer = int(floor.tasks[plot_of(mind.job.cell)].secret) if mind.job else 0
            mind.errand = next(iter(schedule.errands_of(seat)), None)
            mind.whereabouts |= cells
        recorder.step([ACTION[skills.choose_action(mind)] for mind in minds], [0] * seats)
    return recorder.record([PLANNER] * seats)


def _reveal(mind: MissionMind, floor: state.Floor) -> None:
    meadow = floor.tiles[state.RIM : state.RIM + SIDE, state.RIM : state.RIM + SIDE]
    mind.maps.tiles.reshape(WIDTH, WIDTH)[RIM:-RIM, RIM:-RIM] = meadow


def _goals(world: state.World) -> dict[int, Goal]:
    left = int(world.team.mission_plots)
    tasks = world.floors[0].tasks[["kind", "stage", "agents", "row", "column"]].tolist()
    return {
        plot: Goal(TASKS[kind], cell_at(row - state.RIM, column - state.RIM), agents)
        for plot, (kind, stage, agents, row, column) in zip(range(PLOTS), tasks, strict=True)
        if left >> plot & 1 and stage != Stage.SEALED
    }


def _true_walks(tiles: Array, cells: Array) -> Array:
    """Return the moves to a cell beside each of `cells` (rows) from each (columns). 0 is unused."""
    walks = np.zeros((len(cells), len(cells)), np.int32)
    costs, queue = np.zeros(CELLS, np.int16), np.zeros(search.QUEUE, np.int16)
    tolls, firsts = np.zeros((2, CELLS), np.uint8)
    for cell in set(cells.tolist()) - {0}:
        search.flood(tiles, tolls, cell, ANYWHERE, costs, firsts, queue)
        walks[:, cells == cell] = costs.take(np.add.outer(cells, AHEAD)).min(axis=1, keepdims=True)
    return walks
