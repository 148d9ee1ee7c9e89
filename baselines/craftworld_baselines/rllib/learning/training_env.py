"""The game as a network meets it: a batch of worlds, as tokens and rewards, with the aids on."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

import craftworld
from craftworld.errors import UserError
from craftworld.rules import ACTIONS
from craftworld.rules.drills import DRILL
from craftworld.rules.observation import OBSERVATION_SIZE, as_records
from craftworld.rules.scoring import SCORES
from craftworld_baselines.rllib.aids import curriculum
from craftworld_baselines.rllib.aids.bonuses import Bonuses
from craftworld_baselines.rllib.aids.curriculum import ORDINARY, UNMOVED, Levels
from craftworld_baselines.rllib.aids.disguise import Disguises
from craftworld_baselines.rllib.aids.shaping import DrillRewards
from craftworld_baselines.rllib.config import BONUSES, TrainConfig
from craftworld_baselines.rllib.features import tokens
from craftworld_baselines.rllib.features.notes import blank_notes, note_tokens
from craftworld_baselines.rllib.learning.episodes import EPISODE, History
from craftworld_baselines.rllib.planning import plan, read_recipe
from craftworld_baselines.rllib.pool import Pool, shares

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
        self._pool, self._shares = Pool(threads), shares(worlds * seats, min(threads, worlds))
        self._disguised = curriculum.disguised(config, self._ranks)
        self._has_rallies = curriculum.rallied(config, self._ranks)
        self.steps, self._history, self._is_started = 0, History(config, {}), False
        self._rng = np.random.default_rng(0)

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
        self._rows = {it: self.columns[it].reshape(-1, *of_seats[it][1]) for it in of_seats}

    def reset(self, seed: int | None = None) -> Arrays:
        """Start every world, world i from `seed + i`. The curriculum goes on where it stood."""
        config, worlds = self.config, self.num_worlds
        seed = training_seed(config, 0, self.steps) if seed is None else seed
        self._rng = np.random.default_rng([seed, 1])
        self._next_drills = np.full(worlds, DRILL.get(config.settings.drill or "", ORDINARY))
        self._next_levels = np.full(worlds, config.settings.drill_level)
        self.follow(self.steps, self._history.levels)
        self._observations, self._infos = self.game.reset(seed=seed)
        self._drills, self._levels = self._next_drills.copy(), self._next_levels.copy()
        self._aids: list[Callable[..., np.ndarray]] = []
        if any(getattr(config, name) for name in BONUSES):
            self._aids.append(Bonuses(config, worlds))
        if config.drill_names():
            self._aids.append(DrillRewards(config, worlds))
        self._notes = blank_notes(worlds * self.num_seats, config.features)
        self._ages, self._returns = np.zeros(worlds, np.int64), np.zeros(worlds)
        self._rallied = np.zeros(worlds, bool)  # at some time in this episode
        self._moving = np.zeros(worlds, bool)  # its team is about to be rallied
        self.ended = np.zeros(worlds, bool)  # its observation is an episode's last
        self._episodes: list[np.ndarray] = []
        self.block[:], self._is_started = 0, True
        self._take_in(np.ones(worlds, bool), is_new=True)
        return self._observe(np.ones(worlds, bool))

    def step(self, moves: Any) -> Arrays:
        """Play each seat's (action, signal) in `moves`, and return what came of it.

        After a world's `terminated` or `truncated`, its next step is not `real`: it only starts
        the next episode, or moves the team to a task.
        """
        config, seats, columns = self.config, self.num_seats, self.columns
        if not self._is_started:
            raise UserError("the worlds have not started: call reset() first")
        if np.shape(moves) != (self.num_worlds, seats, 2):
            raise UserError(
                f"bad moves shaped {np.shape(moves)}: give an action and a signal for each seat, "
                f"shaped {self.num_worlds, seats, 2}"
            )
        if self._unscheduled >= config.horizon:
            self._history.add(self.take_episodes())
            self.follow(self.steps, self._history.levels)
        pairs = np.asarray(moves).reshape(-1, 2)
        self._observations, rewards, terminated, truncated, self._infos = self.game.step(
            pairs if config.settings.signals else pairs[:, 0]
        )
        first, self.ended = self.ended, terminated[::seats] | truncated[::seats]
        rewards = rewards.astype(np.float32).reshape(-1, seats)
        self._ages += 1
        self._returns += rewards.mean(1)
        self._begin(first)
        for reshape in self._aids:
            rewards = reshape(rewards, self._records(), self._drills, first)
        # Every end of a drill or a mission is final. If its time limit bootstrapped while a win did
        # not, then beside the ordinary game's large values, failing would pay better than winning.
        is_short = (self._drills != ORDINARY) | bool(config.settings.mission)
        final = terminated[::seats] | (self.ended & is_short)
        columns["rewards"][:], columns["real"][:] = rewards, ~(first | self._moving)
        self.steps += int(columns["real"].sum())
        self._note_episodes()

        self._rally()
        self._unscheduled += 1
        if config.rally_share and self._unscheduled == config.horizon:
            turn = (self._ages + RALLY_STEPS // 2) % RALLY_STEPS < config.horizon
            self._moving = self._has_rallies & turn & ~is_short & ~self.ended
        # A rally cuts the return, so that the policy does not learn to wait for one.
        columns["terminated"][:] = final
        columns["truncated"][:] = (self.ended & ~final) | self._moving
        secrets = columns["secrets"]
        columns["told"][:] = secrets.max(-1, keepdims=True) * (secrets == 0)
        return self._observe(first)

    def restart(self) -> Arrays:
        """Do at once what the next step would do for the worlds that are terminated or truncated.

        The others do not move. It is for trainers that reset worlds themselves.
        """
        first, self.ended = self.ended, np.zeros(self.num_worlds, bool)
        if first.any():
            self._observations, self._infos = self.game.reset(options={"reset_mask": first})
            self._begin(first)
            self._take_in(first, is_new=True)
        self._rally()
        self.columns["terminated"][:] = self.columns["truncated"][:] = False
        return self._observe(first | self.columns["first"])

    def follow(self, steps: int, levels: Levels) -> None:
        """Choose the next episodes by the schedule at `steps`, and the drills' `levels`.

        It does so itself every `horizon` steps, by its own counts, unless this is called as often.
        """
        self.steps, self._history.levels, self._unscheduled = steps, dict(levels), 0
        if self.config.drill_names():
            chosen = curriculum.assign(self.config, levels, steps, self._ranks, self._rng)
            self._next_drills, self._next_levels = chosen
            self.game.set_episodes(*chosen)

    def take_episodes(self) -> np.ndarray:
        """Return an EPISODE record for each one that has ended since the last call."""
        ended, self._episodes = self._episodes, []
        return np.concatenate([np.empty(0, EPISODE), *ended])

    def figures(self) -> dict[str, float]:
        """Return the latest episodes' scores and the drills' levels, as training logs them."""
        self._history.add(self.take_episodes())
        return self._history.figures(self.steps)

    def _begin(self, first: np.ndarray) -> None:
        if first.any():
            self._ages[first], self._returns[first], self._rallied[first] = 0, 0, False
            self._drills[first] = self._next_drills[first]
            self._levels[first] = self._next_levels[first]

    def _rally(self) -> None:
        moved, self._moving = self._moving & ~self.ended, np.zeros(self.num_worlds, bool)
        if moved.any():
            reach, geared = self._rng.choice(RALLY_REACH), self._rng.random() < GEARED_SHARE
            self._observations, self._infos = self.game.rally(moved, reach, geared)
            self._rallied |= moved
            self._take_in(moved, is_new=False)

    def _take_in(self, worlds: np.ndarray, is_new: bool) -> None:
        """Show the rewards' aids `worlds` that changed without a move, and pay nothing for it."""
        nothing = np.zeros((self.num_worlds, self.num_seats), np.float32)
        drills = np.where(worlds, self._drills, UNMOVED)
        for reshape in self._aids:
            reshape(nothing, self._records(), drills, worlds & is_new)

    def _observe(self, first: np.ndarray) -> Arrays:
        config, columns, rows, true = self.config, self.columns, self._rows, self._observations
        records, disguises = as_records(true), Disguises(self._disguised, self._drills)
        noted = np.concatenate(
            self._pool.map(lambda at: note_tokens(records[at], self._notes[at]), self._shares)
        )
        disguises.lend(noted)
        shown = disguises.observations(true)
        encode = functools.partial(tokens.encode, view=config.view, features=config.features)
        self._pool.map(
            lambda at: encode(shown[at], noted=noted[at], out={n: rows[n][at] for n in rows}),
            self._shares,
        )
        if shown is not true:
            rows["legal"][:] = self._infos["action_mask"]
        if "observations" in rows:
            rows["observations"][:] = shown
        rows["secrets"][:], columns["told"][first] = records["secret"], 0
        columns["first"][:] = disguises.wiped(first)
        return {name: it.copy() for name, it in columns.items()} if self._copy else columns

    def _note_episodes(self) -> None:
        worlds, infos = np.flatnonzero(self.ended), self._infos
        if not len(worlds):
            return
        episodes, rows = np.zeros(len(worlds), EPISODE), worlds * self.num_seats
        for name in SCORES:
            episodes[name] = infos["score"][name][rows]
        episodes["episode_steps"], episodes["return"] = self._ages[worlds], self._returns[worlds]
        episodes["drill"], episodes["level"] = self._drills[worlds], self._levels[worlds]
        episodes["rallied"], episodes["world"] = self._rallied[worlds], worlds
        episodes["achievements"] = infos["achievements"][rows]
        for name in {"success", "mission_score"} & infos.keys():
            episodes[name] = infos[name][rows] * infos[f"_{name}"][rows]
        self._episodes.append(episodes)

    def _records(self) -> np.ndarray:
        return as_records(self._observations).reshape(-1, self.num_seats)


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
