"""The game as a network meets it: a batch of worlds, as tokens and rewards, with the aids on."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import craftworld
from craftworld.errors import UserError
from craftworld.rules import ACTIONS
from craftworld.rules.drills import DRILL
from craftworld.rules.observation import OBSERVATION, OBSERVATION_SIZE, as_records
from craftworld.rules.scoring import SCORES
from craftworld_baselines.rllib.aids import curriculum
from craftworld_baselines.rllib.aids.bonuses import BONUS_STATE, bonus_weights
from craftworld_baselines.rllib.aids.curriculum import ORDINARY, Levels
from craftworld_baselines.rllib.aids.disguise import find_lenders
from craftworld_baselines.rllib.aids.shaping import SHAPING_STATE, shaping_weights
from craftworld_baselines.rllib.config import BONUSES, TrainConfig
from craftworld_baselines.rllib.features import tokens
from craftworld_baselines.rllib.features.vocabulary import known
from craftworld_baselines.rllib.learning.episodes import EPISODE, History
from craftworld_baselines.rllib.learning.processing import (
    ENCODE,
    NOTE,
    SETTLE,
    TAKE_IN,
    Played,
    Worlds,
    processing,
)
from craftworld_baselines.rllib.planning import plan, read_recipe

TRAINING_SEEDS = (2**40, 2**62)  # above the protocol's and the evaluation's
RALLY_STEPS = 48  # from one rally of a team to its next
RALLY_REACH = (0, 0, 1, 1, 2, 3, 4, 6)  # each rally draws one
GEARED_SHARE = 0.7  # of rallies
RESULTS = ("rewards", "terminated", "truncated", "real")  # the columns that are of the last move
Arrays = dict[str, np.ndarray]
VectorEnvFactory = Callable[..., Any]  # called as craftworld.vector_env is


class TrainingEnv:
    """Worlds under a recipe, `config`. Arrays are shaped [worlds, seats, ...], or [worlds].

    Args:
        config: the game, its features and its aids.
        threads: how many share the work.
        copy: if False, each call overwrites the arrays that the last one returned.
        ranks: which of the recipe's worlds these are. A world's rank decides what it plays.
        with_bytes: whether there is a column of byte `observations`.
        make_env: makes the game.
        allocate: returns so many zero bytes, for the one `block` that holds every column.
    """

    def __init__(
        self,
        config: TrainConfig,
        threads: int = 1,
        copy: bool = False,
        ranks: np.ndarray | None = None,
        with_bytes: bool = True,
        make_env: VectorEnvFactory = craftworld.vector_env,
        allocate: Callable[[int], np.ndarray] = lambda size: np.zeros(size, np.uint8),
    ) -> None:
        self.config, self._copy, game = config, copy, config.settings
        self._ranks = shuffled_ranks(config) if ranks is None else ranks
        self.num_worlds, self.num_seats = worlds, seats = len(self._ranks), game.num_agents
        self.vocabulary = tokens.vocabulary(config.view, config.features)
        self.choice_sizes = len(ACTIONS), max(game.signals, 1)
        self.game = make_env(
            num_worlds=worlds, observation="bytes", copy=False, threads=threads, **game.model_dump()
        )
        self._disguised = curriculum.disguised(config, self._ranks)
        self._has_rallies = curriculum.rallied(config, self._ranks)
        self.steps, self._history, self._is_started = 0, History(config, {}), False
        self._rng = np.random.default_rng(0)
        self._episodes: list[bytes] = []
        self._unnoted: Any = None  # the last step's infos

        of_seats = tokens.columns(config.view, config.features)
        of_seats |= {"observations": (np.uint8, (OBSERVATION_SIZE,))} if with_bytes else {}
        of_seats |= {"secrets": (np.uint8, ()), "told": (np.uint8, ()), "rewards": (np.float32, ())}
        kinds = {name: (kind, (worlds, seats, *shape)) for name, (kind, shape) in of_seats.items()}
        kinds |= dict.fromkeys(("first", "terminated", "truncated", "real"), (np.bool_, (worlds,)))
        self.places, size = {}, 0
        for name, (kind, shape) in kinds.items():
            self.places[name] = slice(size, size + np.dtype(kind).itemsize * math.prod(shape))
            size = -(-self.places[name].stop // 64) * 64  # each starts a cache line
        self.block = allocate(size)
        self.columns: Arrays = {
            name: self.block[self.places[name]].view(kind).reshape(shape)
            for name, (kind, shape) in kinds.items()
        }
        self._worlds = self._new_worlds()
        self._process = processing(self._worlds, min(threads, worlds))

    def reset(self, seed: int | None = None) -> Arrays:
        """Start every world, world i from `seed + i`. The curriculum goes on where it stood."""
        seed = training_seed(self.config, 0, self.steps) if seed is None else seed
        self._rng = np.random.default_rng([seed, 1])
        self.follow(self.steps, self._history.levels)
        self._take(self.game.reset(seed=seed)[0])
        self._episodes, self._unnoted = [], None
        self.block[:], self._is_started = 0, True
        self._worlds.ended[:] = self._worlds.moving[:] = self._worlds.began[:] = False
        self._begin(np.ones(self.num_worlds, bool))
        self._process(self._played, NOTE)
        return self._observe()

    def step(self, moves: Any) -> Arrays:
        """Play each seat's (action, signal) in `moves`, and return what came of it.

        After a world's `terminated` or `truncated`, its next step is not `real`: it only starts
        the next episode, or moves the team to a task.
        """
        config, seats, worlds = self.config, self.num_seats, self._worlds
        if not self._is_started:
            raise UserError("the worlds have not started: call reset() first")
        if np.shape(moves) != (self.num_worlds, seats, 2):
            raise UserError(
                f"bad moves shaped {np.shape(moves)}: give an action and a signal for each seat, "
                f"shaped {self.num_worlds, seats, 2}"
            )
        self.note_episodes()
        if self._unscheduled >= config.horizon:
            self._history.add(self.take_episodes())
            self.follow(self.steps, self._history.levels)
        pairs = np.asarray(moves).reshape(-1, 2)
        observations, rewards, terminated, truncated, infos = self.game.step(
            pairs if config.settings.signals else pairs[:, 0]
        )
        self._take(observations, rewards, terminated, truncated)
        is_rallying = np.count_nonzero(worlds.moving)
        self._process(self._played, SETTLE if is_rallying else SETTLE | NOTE)
        self.steps += int(np.count_nonzero(worlds.real))
        self._unnoted = infos
        if is_rallying:
            self._rally()
            self._process(self._played, NOTE)
        self._unscheduled += 1
        if config.rally_share and self._unscheduled == config.horizon:
            turn = (worlds.ages + RALLY_STEPS // 2) % RALLY_STEPS < config.horizon
            worlds.moving[:] = (
                self._has_rallies & turn & (worlds.drills == ORDINARY) & ~worlds.ended
            )
            # A rally cuts the return, so that the policy does not learn to wait for one.
            worlds.truncated[worlds.moving] = True
        return self._observe()

    def restart(self) -> Arrays:
        """Do at once what the next step would do for the worlds that are terminated or truncated.

        The others do not move. It is for trainers that reset worlds themselves.
        """
        self.note_episodes()
        worlds, ended = self._worlds, self._worlds.ended.copy()
        worlds.ended[:] = False
        if ended.any():
            self._take(self.game.reset(options={"reset_mask": ended})[0])
            self._begin(ended)
        self._rally()
        self._process(self._played, NOTE)
        worlds.terminated[:] = worlds.truncated[:] = False
        return self._observe()

    def follow(self, steps: int, levels: Levels) -> None:
        """Choose the next episodes by the schedule at `steps`, and the drills' `levels`.

        It does so itself every `horizon` steps, by its own counts, unless this is called as often.
        """
        self.steps, self._history.levels, self._unscheduled = steps, dict(levels), 0
        if self.config.drill_names():
            chosen = curriculum.assign(self.config, levels, steps, self._ranks, self._rng)
            self._worlds.next_drills[:], self._worlds.next_levels[:] = chosen
            self.game.set_episodes(*chosen)

    def take_episodes(self) -> np.ndarray:
        """Return an EPISODE record for each one that has ended since the last call."""
        self.note_episodes()
        ended, self._episodes = self._episodes, []
        # As bytes, since numpy is slow to find that records are of one kind.
        return np.frombuffer(bytearray().join(ended), EPISODE)

    def figures(self) -> dict[str, float]:
        """Return the latest episodes' scores and the drills' levels, as training logs them."""
        self._history.add(self.take_episodes())
        return self._history.figures(self.steps)

    def _new_worlds(self) -> Worlds:
        config, count, game = self.config, self.num_worlds, self.config.settings
        seats = count, self.num_seats
        notes = tokens.blank_notes(math.prod(seats), config.features)
        noted = tokens.blank_noted(notes)
        unread = np.empty((0, self.num_seats, OBSERVATION_SIZE), np.uint8)
        shown = self.columns.get("observations", unread).view(OBSERVATION).reshape(-1, seats[1])
        flags = "began", "ended", "rallied", "moving", "changed"
        return Worlds(
            full=config.view == "full",
            rich=config.features != "basic",
            has_bonuses=any(getattr(config, name) for name in BONUSES),
            is_mission=bool(game.mission),
            bonus_weights=bonus_weights(config),
            shaping_weights=shaping_weights(config),
            next_drills=np.full(count, DRILL.get(game.drill or "", ORDINARY)),
            next_levels=np.full(count, game.drill_level),
            returns=np.zeros(count),
            bonus_states=np.zeros(seats, BONUS_STATE),
            shaping_states=np.zeros(count, SHAPING_STATE),
            notes=notes.reshape(*seats, notes.shape[1]),
            noted=noted.reshape(*seats, noted.shape[1]),
            dressed=np.zeros(seats, OBSERVATION),
            unpaid=np.zeros(seats, np.float32),
            **{name: np.zeros(count, int) for name in ("drills", "levels", "ages", "lenders")},
            **{name: np.zeros(count, bool) for name in flags},
            **self.columns | {"observations": shown},
        )

    def _take(self, observations: np.ndarray, *results: np.ndarray) -> None:
        """Keep what the game returned: after a move, also the rewards and both flags."""
        records, kinds = as_records(observations), (float, bool, bool)
        arrays = map(np.ascontiguousarray, results or ((), (), ()), kinds)  # kernels check no types
        self._played = Played(records, known(records), *arrays)

    def _begin(self, chosen: np.ndarray) -> None:
        worlds = self._worlds
        worlds.ages[chosen], worlds.returns[chosen], worlds.rallied[chosen] = 0, 0, False
        worlds.drills[chosen] = worlds.next_drills[chosen]
        worlds.levels[chosen] = worlds.next_levels[chosen]
        worlds.began[chosen], worlds.changed[:] = True, chosen
        self._process(self._played, TAKE_IN)

    def _rally(self) -> None:
        worlds = self._worlds
        self.note_episodes()
        moved = worlds.moving & ~worlds.ended
        worlds.moving[:], worlds.changed[:] = False, moved
        if moved.any():
            reach, geared = self._rng.choice(RALLY_REACH), self._rng.random() < GEARED_SHARE
            self._take(self.game.rally(moved, reach, geared)[0])
            worlds.rallied[moved] = True
            self._process(self._played, TAKE_IN)

    def _observe(self) -> Arrays:
        find_lenders(self._disguised, self._worlds.drills, self._worlds.lenders)
        self._process(self._played, ENCODE)
        return (
            {name: it.copy() for name, it in self.columns.items()} if self._copy else self.columns
        )

    def note_episodes(self) -> None:
        """Note those that the last step ended. That is done in any case, but a wait may hide it."""
        worlds, infos, self._unnoted = self._worlds, self._unnoted, None
        if infos is None or not len(ended := worlds.ended.nonzero()[0]):
            return
        episodes, rows = np.zeros(len(ended), EPISODE), ended * self.num_seats
        for name in SCORES:
            episodes[name] = infos["score"][name][rows]
        episodes["episode_steps"], episodes["return"] = worlds.ages[ended], worlds.returns[ended]
        episodes["drill"], episodes["level"] = worlds.drills[ended], worlds.levels[ended]
        episodes["rallied"], episodes["world"] = worlds.rallied[ended], ended
        episodes["achievements"] = infos["achievements"][rows]
        for name in ("success", "mission_score"):
            if name in infos:  # it is 0 in the rows that lack it
                episodes[name] = infos[name][rows]
        self._episodes.append(episodes.tobytes())


def training_env(
    recipe: Any, num_worlds: int | None, threads: int, copy: bool, **settings: Any
) -> TrainingEnv:
    """Return the environment that `craftworld.training_env` describes, with its arguments."""
    # An outside trainer has its own algorithm and schedule.
    values = {"algorithm": "ippo", "steps": 1} | read_recipe(recipe) | settings
    values |= {"minibatches": 1} | ({} if num_worlds is None else {"worlds": num_worlds})
    config, _ = plan(values | {"threads": threads})
    return TrainingEnv(config, threads, copy)


def shuffled_ranks(config: TrainConfig) -> np.ndarray:
    """Return the ranks of all of `config`'s worlds, so that any share of them has each kind."""
    return np.random.default_rng(0).permutation(config.worlds)


def training_seed(config: TrainConfig, runner: int, steps: int) -> int:
    """Return a seed for the worlds of a `runner` that starts after `steps` world steps.

    It differs for each of `config`'s seeds, each runner and each restart: states hold no worlds.
    """
    return int(np.random.default_rng([config.seed, runner, steps]).integers(*TRAINING_SEEDS))
