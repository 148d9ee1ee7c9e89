"""From a TEAM as typed to the players in its seats."""

import inspect
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from importlib.metadata import entry_points
from pathlib import Path
from typing import Self

import cloudpickle
import numpy as np

from craftworld.errors import UserError, suggestion
from craftworld.evaluation.players import AgentFactory, Context, FactoryPlayer, Player
from craftworld.evaluation.teams.own_agent import factory_player, import_player, looks_importable
from craftworld.evaluation.teams.policies import MAX_BATCH, BatchedPlayer, BatchPolicy
from craftworld.extras import load_plugin
from craftworld.private import team_name
from craftworld.rules.observation import action_mask
from craftworld.settings import Settings, is_integer
from craftworld.turn import Message, Turn

Member = str | Player | AgentFactory | BatchPolicy


class Team:
    """One player for all seats, or one for each."""

    def __init__(self, members: Sequence[Member], context: Context | None = None):
        """A member is a name, a Player, an agent factory or a batched policy."""
        if not members:
            raise UserError("a team needs at least one player")
        self._load(members, context or Context(), Path.cwd())
        self._refuse_unread_options()

    @classmethod
    def parse(cls, team: Member | Sequence[Member], context: Context | None = None) -> Self:
        """Make a team from comma-separated names, an agent factory, or a list of either."""
        if isinstance(team, str):
            return cls([name.strip() for name in team.split(",")], context)
        return cls(team if isinstance(team, Sequence) else [team], context)

    @property
    def name(self) -> str:
        """The TEAM that names these players."""
        return team_name([player.name for player in self.players])

    @property
    def concurrent(self) -> bool:
        """Whether any player waits on I/O, so that episodes share an event loop."""
        return any(player.concurrent for player in self.players)

    @property
    def sequential(self) -> bool:
        """Whether any player needs the episodes to be played one after another."""
        return any(player.sequential for player in self.players)

    @property
    def journalled(self) -> bool:
        """Whether playing an unfinished episode again is free for every player that waits."""
        return all(player.journalled for player in self.players if player.concurrent)

    @property
    def can_batch(self) -> bool:
        """Whether it has a batched policy, and no player that waits on I/O."""
        waits = self.concurrent or self.sequential
        return not waits and any(hasattr(player, "batch_policy") for player in self.players)

    @property
    def pinned(self) -> bool:
        """Whether its players' names and details decide how it plays."""
        return all(player.pinned for player in self.players)

    def seated(self, num_agents: int) -> tuple[Player, ...]:
        """Return the player of each of `num_agents` seats."""
        if len(self.players) == 1:
            return self.players * num_agents
        if len(self.players) != num_agents:
            raise UserError(
                f"the team names {len(self.players)} players for {num_agents} seats: "
                "give one name for all seats, or one for each"
            )
        return self.players

    def without(self, part: str) -> "Team":
        """Return the team with `part` left out of each player that has it."""
        players = dict.fromkeys(self.players)
        parts = [f"no-{name}" for player in players for name in player.ablations]
        if f"no-{part}" not in parts:
            remedy = suggestion(f"no-{part}", ["none", "scrambled", *dict.fromkeys(parts)])
            raise UserError(f"{self.name} has no condition 'no-{part}': {remedy}")
        lesser = {it: it.without(part) if part in it.ablations else it for it in players}
        players_left = [lesser[player] for player in self.players]
        return self._changed(players_left, players_left)

    def batched(self, size: int | None) -> "Team":
        """Return the team set to play `size` worlds side by side, or itself if `size` is None.

        Its players that have no batched policy are still asked seat by seat.
        """
        if size is None:
            return self
        if not is_integer(size) or not 1 <= size <= MAX_BATCH:
            raise UserError(f"bad batch {size!r}: use a whole number from 1 to {MAX_BATCH}")
        if not self.can_batch:
            raise UserError(
                f"{self.name} cannot be batched, which takes a trained or batched policy and no "
                "player that waits on I/O: leave out --batch"
            )
        policies = (it for it in dict.fromkeys(self.players) if hasattr(it, "batch_policy"))
        able = {player: BatchedPlayer(player, int(size)) for player in policies}
        players = [able.get(player, player) for player in self.players]
        team = self._changed(players, players)
        team.batch = int(size)
        return team

    def lineup(self, places: Sequence[int]) -> "Team":
        """Return a team whose seats hold the players at these `places` of this one."""
        return self._changed([self.members[i] for i in places], [self.players[i] for i in places])

    def pickled(self) -> bytes | None:
        """Return the team for `unpickled` in a worker process, or None if it cannot be sent."""
        context = self.context
        # Workers load named players for themselves, so those need not pickle. But a program may
        # have changed its own agent, as in `Agent.rate = 2`, so that goes with its whole module.
        members = [
            member if player.pinned or context.is_command else player
            for member, player in zip(self.members, self.players, strict=True)
        ]
        own = (it.factory for it in members if isinstance(it, FactoryPlayer) and not it.pinned)
        modules = {inspect.getmodule(getattr(it, "func", it)) for it in own}
        with ExitStack() as stack:
            for module in filter(None, modules):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                return cloudpickle.dumps((members, self._home, context.out, context.options))
            except Exception:  # such as a factory that holds a lock or a socket
                return None

    @classmethod
    def unpickled(cls, content: bytes) -> "Team":
        """Return the team that this run's main process has `pickled` as `content`."""
        members, home, out, options = cloudpickle.loads(content)
        team = cls.__new__(cls)
        team._load(members, Context(out, options), home)
        return team

    def _load(self, members: Sequence[Member], context: Context, home: Path) -> None:
        self.context, self._home = context, home
        self.batch: int | None = None  # how many worlds it plays side by side
        # A class becomes a Player here, once: a worker could not find the source of one that
        # was defined in `__main__`.
        made = {id(it): factory_player(it) for it in _distinct(members) if not isinstance(it, str)}
        self.members = tuple(it if isinstance(it, str) else made[id(it)] for it in members)
        names = dict.fromkeys(member for member in members if isinstance(member, str))
        context.names += names
        named = _load_players(names, context, home)
        self.players = tuple(named[it] if isinstance(it, str) else it for it in self.members)

    def _changed(self, members: Sequence[str | Player], players: Sequence[Player]) -> "Team":
        team = Team.__new__(Team)
        vars(team).update(vars(self), members=tuple(members), players=tuple(players))
        return team

    def _refuse_unread_options(self) -> None:
        read = frozenset().union(*(player.options for player in self.players))
        for option in sorted(self.context.options.keys() - read):
            remedy = suggestion(option, sorted(read)) if read else "leave it out"
            raise UserError(f"no player in {self.name} takes the option {option!r}: {remedy}")


def _distinct(members: Sequence[Member]) -> Iterable[Member]:
    return {id(member): member for member in members}.values()


def _load_player(name: str, context: Context) -> Player:
    """Return the player that one name of a TEAM stands for."""
    kind, _, argument = name.partition(":")
    if kind == "random":
        return _random(argument, context)
    kinds = entry_points(group="craftworld.teams")
    if kind in kinds.names:
        return load_plugin(kinds[kind])(argument, context)
    if looks_importable(name):
        return import_player(name)
    remedy = suggestion(kind, ["random", *sorted(kinds.names), "FILE.py:CLASS"])
    raise UserError(f"unknown team {name!r}: {remedy}")


class RandomAgent:
    """Picks evenly among its legal actions, and says nothing."""

    def __init__(self, seat: int, settings: Settings, rng: np.random.Generator):
        self._rng = rng

    def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Turn:
        """Return one of the actions that `observation` shows as legal."""
        (legal,) = action_mask(observation).nonzero()
        return Turn(int(legal[int(self._rng.random() * len(legal))]))


def _random(argument: str, context: Context) -> Player:
    if argument:
        raise UserError(f"the team random takes no argument: remove ':{argument}'")
    return FactoryPlayer("random", RandomAgent, track="scripted")


def _load_players(names: Iterable[str], context: Context, home: Path) -> dict[str, Player]:
    """Load each name from the folder `home`, even if an earlier one's code has left it."""
    players = {}
    for name in names:
        moved_to = Path.cwd()
        os.chdir(home)
        players[name] = _load_player(name, context)
        if Path.cwd() == home:
            os.chdir(moved_to)
    return players
