"""Random play that meets the whole game: rich agents, set down beside a task on any floor."""

import numpy as np

from craftworld.engine.worldgen.whole import make_every_floor
from craftworld.rules import ACTION, ACTION_ROWS, CREATURE, FLOORS, GOODS, TASK, TILES
from craftworld.rules import constants as rule
from craftworld.rules.actions import Effect
from craftworld.rules.observation import as_records
from craftworld.settings import Settings
from craftworld.simulation.game import Game

WALKABLE = np.array([tile.walkable for tile in TILES])
_LIKELY = {Effect.MOVE: 8, Effect.INTERACT: 60, Effect.WAIT: 8, Effect.GIVE: 8, Effect.ACCEPT: 20}
_WEIGHTS = np.array([_LIKELY.get(row.effect, 1) for row in ACTION_ROWS])
_LEAST, _MOST = np.array([(good.name == "health", good.most) for good in GOODS]).T
_RUNES = np.array([0, *(ACTION[f"rune_{rune}"] for rune in rule.RUNES)])
_TO_LANE = np.array([ACTION[way] for way in ("north", "east", "south")])


def rich_game(seed, **settings):
    game = Game(Settings.of(**settings), seed)
    make_every_floor(game._worlds)
    enrich(game.world, np.random.default_rng(seed))
    game.refresh()
    return game


def enrich(world, rng):
    """Fill the packs at random, and move the team to the two ends of a task, or to the stairs."""
    depth = rng.integers(len(FLOORS))
    floor = world.floors[depth]
    task = floor.tasks[rng.choice(np.flatnonzero(floor.tasks["kind"]))]
    ends = (task.row, task.column), (task.spot_row, task.spot_column)
    if rng.random() < 0.15:
        up = floor.up_row, floor.up_column
        ends = up, (floor.down_row, floor.down_column) if floor.down_row else up
    floor.kills = rng.choice([0, FLOORS[depth].kills])
    for agent in world.agents[: world.config.agents]:
        agent.goods[:] = rng.integers(_LEAST, _MOST + 1, size=(2, len(GOODS))).max(axis=0)
        world.floors[agent.floor].occupants[agent.row, agent.column] = CREATURE["nobody"]
        goal = ends[int(agent.seat == 1)]
        free = np.argwhere(WALKABLE[floor.tiles] & (floor.occupants == CREATURE["nobody"]))
        cell = free[np.abs(free - goal).sum(axis=1).argmin()]
        agent.floor, agent.deepest, (agent.row, agent.column) = depth, depth, cell
        agent.facing = np.argmax(np.array(rule.STEPS) @ (goal - cell))
        floor.occupants[tuple(cell)] = CREATURE["agent"]


def lively_actions(masks, rng):
    """Draw an action for each row, mostly legal, and often one that works or trades."""
    chances = np.cumsum(_WEIGHTS * (masks + 0.01), axis=1)
    return (chances < rng.random((len(masks), 1)) * chances[:, -1:]).sum(axis=1)


def team_actions(observations, masks, seats, rng):
    """Like `lively_actions`, but at times a team works a task as one, and it shares its secrets."""
    seen = as_records(observations)
    task = seen["tasks"][:, 0]
    secret = seen["secret"].reshape(-1, seats).max(axis=1).repeat(seats).astype(int)
    misheard = (secret > 0) & (rng.random(len(seen)) < 0.15)
    secret = np.where(misheard, secret % len(rule.RUNES) + 1, secret)
    lane = _TO_LANE[1 + np.sign(secret + task["south"])]
    helpful = np.select(
        [
            (task["kind"] > 0) & (task["spot_south"] == 0) & (task["spot_east"] == 0),
            (secret > 0) & (task["kind"] == TASK["crossing"]),
            secret > 0,
        ],
        [ACTION["wait"], lane, _RUNES[secret]],
        ACTION["interact"],
    )
    eagerness = np.where((secret > 0) | (seen["step"] < 2), 0.9, 0.2)
    as_one = rng.random(len(seen) // seats).repeat(seats) < eagerness
    return np.where(as_one, helpful, lively_actions(masks, rng))


def play(game, steps):
    """Yield before the first step and after each one."""
    rng, seats = np.random.default_rng(game.seed), game.settings.num_agents
    yield game
    while game.steps < steps and not game.done:
        signals = rng.integers(max(game.settings.signals, 1), size=seats)
        game.step(
            team_actions(game.observations, game.masks, seats, rng).tolist(), signals.tolist()
        )
        yield game
