"""Measure what a step costs on the deep floors, which random teams never reach.

    python benchmarks/deep_floors.py

The scripted team plays some episodes. Each world of a batch then starts from a moment at which the
team was deep, and repeats its next day's moves. Exits 1 if that costs over twice a random step.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from craftworld.envs.speed import Rate, best_rate, vector_round
from craftworld.envs.vector import CraftWorldVector
from craftworld.evaluation.play.schedule import play_episodes
from craftworld.evaluation.teams.team import Team
from craftworld.replay import Record
from craftworld.rules.constants import DAY_LENGTH
from craftworld.settings import Settings
from craftworld.simulation.game import Game

SETTINGS = Settings.of(difficulty="hard")
WORLDS, ROUNDS = 256, 5
SPACING = 10  # steps between the moments kept
MOST = 2


class Moment(NamedTuple):
    depth: int
    state: NDArray[np.uint8]
    moves: NDArray[Any]  # the next day's, shaped [steps, agents, 2]


def moments_of(record: Record, least_depth: int) -> Iterator[Moment]:
    """Play a record again, and keep moments with every agent on a deep floor."""
    moves = np.stack([record.actions, record.signals], axis=-1).astype(np.int64)
    game = Game(record.settings, record.seed)
    for step in range(record.steps - DAY_LENGTH):
        depth = int(game.world.agents["floor"][: SETTINGS.num_agents].min())
        if depth >= least_depth and step % SPACING == 0:
            yield Moment(depth, game._worlds.view(np.uint8).copy(), moves[step : step + DAY_LENGTH])
        game.play(moves[step].tolist())


def rate_from(moments: list[Moment]) -> float:
    env = CraftWorldVector(len(moments), 1, False, observation="bytes", **SETTINGS.model_dump())
    env.reset(seed=0)
    states = np.concatenate([moment.state for moment in moments])
    actions = np.concatenate([moment.moves for moment in moments], axis=1)

    def play() -> int:
        for moves in actions:
            env.step(moves)
        return len(actions) * len(moments)

    rates = []
    for _ in range(ROUNDS):
        env._worlds.view(np.uint8)[:] = states
        rates.append(Rate.of(play).cpu)
    return max(rates)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--episodes", type=int, default=4)
    parser.add_argument("--depth", type=int, default=4, help="the first deep floor; 0 is the top")
    flags = parser.parse_args()

    records = play_episodes(Team.parse("scripted"), SETTINGS, range(flags.episodes))
    found = [moment for record in records for moment in moments_of(record, flags.depth)]
    if len(found) < WORLDS:
        parser.error(f"only {len(found)} deep moments of the {WORLDS} needed: raise --episodes")
    moments = [found[index * len(found) // WORLDS] for index in range(WORLDS)]
    deep, usual = rate_from(moments), best_rate(vector_round(SETTINGS, WORLDS), ROUNDS).cpu

    print("Worlds by floor:", dict(sorted(Counter(moment.depth for moment in moments).items())))
    print("World steps per CPU-second:")
    print(f"{usual:12,.0f}  random teams, from the start")
    print(f"{deep:12,.0f}  the scripted team, deep: {usual / deep:.2f} times the cost")
    return int(usual > MOST * deep)


if __name__ == "__main__":
    sys.exit(main())
