"""craftworld as the verifiers taskset `craftworld-verifiers`, with an agent for each seat.

It is a package of its own because verifiers imports a taskset by a top-level name.
"""

from collections.abc import Iterator
from typing import Any

import verifiers.v1 as vf
from openai import AsyncOpenAI
from pydantic import Field

from craftworld.envs.chat import ChatWorld
from craftworld.settings import MAX_SEED
from craftworld.simulation.seeds import seed_after
from craftworld.text.chat import ChatMessage, CutOff

__all__ = ["Calls", "Team", "Worlds"]

_LOCAL = vf.AgentConfig(runtime=vf.SubprocessConfig())  # verifiers' default is a hosted sandbox


class WorldData(vf.TaskData):
    """An episode. The task of one call also has that call's prompts."""

    seed: int
    settings: dict[str, Any]


class World(vf.Task[WorldData]):
    """The environment gives its rewards, once the episode is over."""


class WorldsConfig(vf.TasksetConfig):
    """`settings` are the keywords of `chat_env`. `seed` chooses the stream of worlds."""

    settings: dict[str, Any] = Field(default_factory=dict)
    seed: int = Field(0, ge=0, le=MAX_SEED)


class Worlds(vf.Taskset[World, WorldsConfig]):
    """Endless training worlds, none of which is the protocol's."""

    INFINITE = True

    def load(self) -> Iterator[World]:
        """Yield a task for each world."""
        settings, seed = self.config.settings, self.config.seed
        ChatWorld(**settings)  # refuses bad settings before any rollout
        while True:
            seed = seed_after(seed)
            yield World(WorldData(seed=seed, settings=settings), self.config.task)


class Calls(vf.Harness[vf.HarnessConfig]):
    """Sends a task's messages once, from this process."""

    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        """Make the call through verifiers' `endpoint`, which records it on the `trace`."""
        messages: Any = [
            {"role": "system", "content": data.system_prompt},
            {"role": "user", "content": data.prompt},
        ]
        async with AsyncOpenAI(base_url=endpoint, api_key=secret) as client:
            await client.chat.completions.create(model=ctx.model, messages=messages)
        return vf.ProgramResult(0, "", "")


class TeamConfig(vf.EnvConfig):
    """Each seat is an agent, and may have its own model. Those that a game lacks stay idle."""

    agent_0: vf.AgentConfig = _LOCAL
    agent_1: vf.AgentConfig = _LOCAL
    agent_2: vf.AgentConfig = _LOCAL
    agent_3: vf.AgentConfig = _LOCAL
    agent_4: vf.AgentConfig = _LOCAL
    agent_5: vf.AgentConfig = _LOCAL
    agent_6: vf.AgentConfig = _LOCAL
    agent_7: vf.AgentConfig = _LOCAL


class Team(vf.Env[TeamConfig]):
    """Each call is a trace, as no prompt extends the last. All get the episode's score."""

    async def run(self, task: World, agents: vf.Agents) -> None:
        """Play the world of `task` with these `agents`."""
        traces: list[vf.Trace] = []

        async def ask(agent: str, chat: list[ChatMessage]) -> str:
            system, user = (message["content"] for message in chat)
            trace = await getattr(agents, agent).run(
                task.with_data(system_prompt=system, prompt=user)
            )
            if not trace.ok:  # an outage is never played as a move
                raise RuntimeError(f"the call of {agent} failed: {trace.last_error}")
            traces.append(trace)
            return CutOff(trace.last_reply) if trace.is_truncated else trace.last_reply

        percent = await ChatWorld(**task.data.settings).play(ask, task.data.seed)
        for trace in traces:
            trace.record_reward("score", percent / 100)
