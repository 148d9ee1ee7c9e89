"""The one episode runner, for scripted, learned, LLM and human seats."""

import asyncio
import hashlib
import math
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from inspect import isawaitable
from pathlib import Path
from typing import Any

import numpy as np

from craftworld.errors import UserError
from craftworld.evaluation.play.loop import Loop
from craftworld.evaluation.players import Paused, Player, Seat, Unplayed
from craftworld.evaluation.teams.guards import exit_error, read_statistics, refusing_exit
from craftworld.evaluation.teams.team import Team
from craftworld.evaluation.teams.turns import checked_turn
from craftworld.replay.record import Participant, Record, Statistics, Text
from craftworld.replay.recorder import Recorder
from craftworld.settings import MAX_STEPS, Settings, checked_seed, refuse_shuffled
from craftworld.turn import Turn


class Episode:
    """One team in one world. Call `play`, or `decide` and `step` in turn."""

    def __init__(
        self,
        team: Team,
        settings: Settings,
        seed: int,
        key: str | None = None,
        folder: Path | None = None,
        donor: Record | None = None,
        rehearsal: bool = False,
    ):
        """Each `Seat` is told `key`, `folder` and `rehearsal`. `Recorder` explains `donor`."""
        if not (donor or rehearsal):
            refuse_shuffled(settings)
        self.team = team
        self.settings = settings
        self.seed = checked_seed(seed)
        self.players = team.seated(settings.num_agents)
        self.recorder = Recorder(settings, self.seed, donor)
        self.game = self.recorder.game
        key = key or episode_key(settings, self.seed)
        self.seats = [
            replace(seat, episode=key, folder=folder, rehearsal=rehearsal)
            for seat in seats_of(self.players, settings, self.game.observations)
        ]
        with refusing_exit(team.name):
            self.agents = [self.players[seat.index].agent(seat) for seat in self.seats]
        self._loop: Loop | None = None

    @property
    def done(self) -> bool:
        """Whether the game has ended."""
        return self.game.done

    def play(self) -> Record:
        """Play to the end, and return the record."""
        with closing(self):
            self.play_until(math.inf)
            return self.record()

    def play_until(self, deadline: float) -> None:
        """Play until the game ends or `time.perf_counter()` reaches `deadline`."""
        try:
            while not self.game.done and time.perf_counter() < deadline:
                self.step(self.decide())
        except Exception as error:
            error.add_note(f"This was step {self.game.steps} of the episode with seed {self.seed}.")
            raise

    async def play_async(
        self, on_step: Callable[[], None] | None = None, turns: asyncio.Semaphore | None = None
    ) -> Record:
        """Play to the end on the running event loop, calling `on_step` after each step.

        Episodes that share the semaphore `turns` hold it for a step at a time, so they take turns.
        """
        while not self.game.done:
            async with turns or nullcontext():
                if self.team.context.stopping:
                    raise Paused("another episode has stopped the run")
                self.step(await self._settle(self._ask()))
            if on_step:
                on_step()
        return self.record()

    def rehearse(self, record: Record) -> bool:
        """Show the models the episode in `record`. Return False if it rests on a void call."""
        with closing(self):
            for step in range(record.steps):
                turns = record.turns(step)
                others = (seat for seat, it in enumerate(self.players) if it.track != "llm")
                try:
                    self.decide({seat: turns[seat] for seat in others})
                except Unplayed as stop:
                    return not stop.is_void
                self.step(turns)
        return True

    def decide(self, given: Mapping[int, Turn] | None = None) -> list[Turn]:
        """Return each seat's turn, asking the agents of those that are not given."""
        answers = self._ask(given)
        for answer in answers:
            if type(answer) is not Turn and isawaitable(answer):
                self._loop = self._loop or Loop()
                return self._loop.run(self._settle(answers))
        return answers

    def step(self, turns: Sequence[Turn]) -> None:
        """Play one turn for each seat. A bad one is refused before anything changes."""
        if len(turns) != len(self.seats):
            raise UserError(f"a step needs {len(self.seats)} turns, not {len(turns)}")
        actions, signals, texts = [], [], []
        for seat, turn in enumerate(turns):
            try:
                action, signal, text = checked_turn(turn, self.settings.signals)
            except UserError as error:
                raise UserError(
                    f"{self.players[seat].name} (agent_{seat}, step {self.game.steps}): {error}"
                ) from None
            actions.append(action)
            signals.append(signal)
            texts.append(text)
        self.recorder.step(actions, signals, [t or Text() for t in texts] if any(texts) else None)
        if self.game.done:
            self._tell_the_end()

    def record(self) -> Record:
        """Return the episode so far."""
        warned = self.team.context.warned
        return self.recorder.record(
            [
                participant(player, read_statistics(agent, player.name, warned))
                for player, agent in zip(self.players, self.agents, strict=True)
            ]
        )

    def close(self) -> None:
        """End the event loop that `decide` started for async agents, if it did."""
        if self._loop:
            loop, self._loop = self._loop, None
            try:
                loop.run(self.team.context.aclose())
            finally:
                loop.close()

    def _tell_the_end(self) -> None:
        game = self.game
        for seat, agent in enumerate(self.agents):
            if self.players[seat].sequential and hasattr(agent, "finish"):
                view = game.observations[seat].copy(), game.inboxes[seat]
                agent.finish(*view, game.success, game.finished)

    def _ask(self, given: Mapping[int, Turn] | None = None) -> list[Any]:
        observations, inboxes = self.game.observations, self.game.inboxes
        try:
            # A copy, because a row's `base` holds what the other seats see.
            return [
                given[seat]
                if given and seat in given
                else agent.act(observations[seat].copy(), inboxes[seat])
                for seat, agent in enumerate(self.agents)
            ]
        except SystemExit as stop:
            raise exit_error(self.team.name, stop) from stop

    async def _settle(self, answers: list[Any]) -> list[Turn]:
        """Await all seats together. One seat's fault never cancels another's paid call."""

        async def guarded(answer: Awaitable[Turn]) -> Turn:
            with refusing_exit(self.team.name):  # which would stop the whole event loop
                return await answer

        waiting = {seat: guarded(it) for seat, it in enumerate(answers) if isawaitable(it)}
        results = await asyncio.gather(*waiting.values(), return_exceptions=True)
        for seat, result in zip(waiting, results, strict=True):
            if isinstance(result, BaseException):
                raise result
            answers[seat] = result
        return answers


def episode_key(settings: Settings, seed: int, first_max_steps: int | None = None) -> str:
    """Return the key of an episode, by which a journal finds its calls.

    A run whose `max_steps` has been raised keeps the keys of `first_max_steps`, its first limit.
    """
    return next(_keys(settings, [seed], first_max_steps))


def first_limit(keys: set[str], games: Sequence[Settings], seeds: Sequence[int]) -> int | None:
    """Return the limit in another run's episode `keys`, if it is not that of `games`."""
    for limit in (None, *range(1, MAX_STEPS + 1)):
        if any(keys.intersection(_keys(settings, seeds, limit)) for settings in games):
            return limit
    return None


def _keys(settings: Settings, seeds: Sequence[int], limit: int | None) -> Iterator[str]:
    if limit:
        settings = settings.model_copy(update={"max_steps": limit})
    game = settings.model_dump_json()
    return (hashlib.sha256(f"{game} {seed}".encode()).hexdigest()[:16] for seed in seeds)


def seats_of(players: Sequence[Player], settings: Settings, observations: np.ndarray) -> list[Seat]:
    """Return what each seat is told as its episode begins, given each one's first observation."""
    notes = {index: player.briefing_in(settings) for index, player in enumerate(players)}
    seats = []
    for index, observation in enumerate(observations):
        briefings = {other: note for other, note in notes.items() if note and other != index}
        seats.append(Seat(index, settings, seat_rng(index, observation), briefings=briefings))
    return seats


def seat_rng(index: int, first_seen: np.ndarray) -> np.random.Generator:
    """Return a seat's generator. Its seed is what it sees anyway, so it tells the seat nothing."""
    sight = hashlib.sha256(bytes([index]) + first_seen.tobytes())
    return np.random.default_rng(int.from_bytes(sight.digest()))


def participant(player: Player, statistics: Statistics | None = None) -> Participant:
    """Return what a record says of `player`, with what its agent counted as `statistics`."""
    return Participant(
        name=player.name, track=player.track, details=player.details(), statistics=statistics or {}
    )
