"""The drills and the missions as Inspect tasks. The model under test plays every seat."""

from collections.abc import Iterable
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from craftworld.envs.chat import ChatWorld
from craftworld.errors import UserError
from craftworld.settings import (
    DEFAULT_DRILL_LEVEL,
    DRILL_NAMES,
    MISSION_NAMES,
    PROTOCOL_SEEDS,
    SUITE_SEEDS,
    checked_seed,
)
from craftworld.text.chat import ChatMessage, CutOff

_CUT_OFF = ("max_tokens", "model_length", "content_filter")


@task
def drills(
    only: str | Iterable[str] = DRILL_NAMES,
    drill_level: int = DEFAULT_DRILL_LEVEL,
    seed: int = SUITE_SEEDS[0],
    episodes: int = len(SUITE_SEEDS),
    settings: dict[str, Any] | None = None,
) -> Task:
    """The drill suite. The arguments are `craftworld drills`' flags, and `chat_env`'s settings."""
    return _suite("drill", only, seed, episodes, {"drill_level": drill_level, **(settings or {})})


@task
def missions(
    only: str | Iterable[str] = MISSION_NAMES,
    seed: int = SUITE_SEEDS[0],
    episodes: int = len(SUITE_SEEDS),
    settings: dict[str, Any] | None = None,
) -> Task:
    """The missions. The arguments are `craftworld missions`' flags, and `chat_env`'s settings."""
    return _suite("mission", only, seed, episodes, settings or {})


@solver
def team() -> Solver:
    """Play a sample's episode."""

    async def ask(agent: str, chat: list[ChatMessage]) -> str:
        system, user = (message["content"] for message in chat)
        output = await get_model().generate(
            [ChatMessageSystem(content=system), ChatMessageUser(content=user)]
        )
        # Inspect turns a refused prompt into an output, but a fault is never played as a move.
        is_refused = output.stop_reason == "model_length" and not output.usage
        if is_refused or output.error or output.stop_reason == "unknown":
            raise RuntimeError(f"the call of {agent} failed: {output.error or output.completion}")
        return CutOff(output.completion) if output.stop_reason in _CUT_OFF else output.completion

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        world = ChatWorld(**state.metadata["settings"])
        state.store.set("percent", await world.play(ask, state.metadata["seed"]))
        return state

    return solve


@scorer(metrics=[mean(), stderr(cluster="seed")])
def percent() -> Scorer:
    """Give the episode's score. One that an Inspect limit stopped has none, and is an error."""

    async def score(state: TaskState, target: Target) -> Score:
        if (value := state.store.get("percent")) is None:
            raise UserError("a limit stopped the episode, so it has no score: raise the limit")
        return Score(value=value)

    return score


def _suite(
    kind: str, only: str | Iterable[str], first: int, episodes: int, settings: dict[str, Any]
) -> Task:
    games: dict[str, Any] = {
        name: settings | {kind: name} for name in ([only] if isinstance(only, str) else only)
    }
    for game in games.values():
        ChatWorld(**game)  # refuses bad settings before any call is paid for
    first = checked_seed(first, episodes)
    samples = [
        Sample(
            f"{name} in world {seed}",
            id=f"{name}/{seed}",
            metadata={"seed": seed, "settings": game, "protocol_world": seed in PROTOCOL_SEEDS},
        )
        for name, game in games.items()
        for seed in range(first, first + episodes)
    ]
    return Task(samples, solver=team(), scorer=percent())
