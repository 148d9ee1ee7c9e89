"""What each model saw and wrote in a run, joined to the rewards in its replays."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from craftworld.errors import UserError
from craftworld.evaluation.episode import episode_key
from craftworld.evaluation.folder import RUN, first_max_steps
from craftworld.replay import Record, find_replays, read_record
from craftworld.replay.recorder import Recorder
from craftworld.replay.simulate import resimulate
from craftworld_llm.call_log import LoggedCall, log_path, read_log
from craftworld_llm.journal import JOURNAL

_DEEPEST = 4  # folders between a run and its replay, as in CONDITION/DRILL/episodes/


@dataclass
class Transcript:
    """One episode's calls."""

    part: str  # its result folder within the run, such as "full/boulder"; "" in a plain run
    record: Record
    logs: dict[int, Path]  # by seat; empty if its prompts were not kept

    def chats(self, seat: int) -> Iterator[dict[str, Any]]:
        """Yield each call of `seat` as a chat, with its reward and the episode's result.

        A call's reward is what its seat earned from that step until the step of its next call.
        It is None if the run paused before the step was played.
        """
        calls: Iterator[Any] = chain(read_log(self.logs[seat]), [None])
        for call, following in pairwise(calls):
            rewards = self._rewards[call.step : following.step if following else None, seat]
            played = call.step < self.record.steps
            yield self._chat(seat, call) | {"reward": _total(rewards) if played else None}

    @cached_property
    def _rewards(self) -> np.ndarray:
        """The training reward, by step and seat."""
        recorder = Recorder(self.record.settings, self.record.seed)
        rows = [recorder.game.rewards for step in resimulate(self.record, recorder) if step]
        return np.array(rows).reshape(-1, self.record.settings.num_agents)

    @cached_property
    def _returns(self) -> list[float]:
        return [_total(column) for column in self._rewards.T]

    def _chat(self, seat: int, call: LoggedCall) -> dict[str, Any]:
        record = self.record
        answer = {"role": "assistant", "content": call.content or ""}
        return {
            "part": self.part,
            "seed": record.seed,
            "seat": seat,
            "step": call.step,
            "model": record.header.players[seat].details.get("model"),
            "messages": [*call.messages, answer],
            "schema": call.response_schema,
            "thinking": call.thinking,
            "cut_off": call.cut_off,
            "episode_return": self._returns[seat],
            "episode_score": record.score["total"],
            "episode_success": record.success,
            "episode_complete": record.complete,
        }


def read_transcripts(path: Path, seed: int | None = None) -> Iterator[Transcript]:
    """Yield a transcript for each episode of a language model under `path`, or only for `seed`.

    `path` is the folder of an `eval`, `ablate` or `drills` run, a folder within it, or a replay.
    """
    run = _run_folder(path)
    replays = [path] if path.is_file() else find_replays(path)
    if not replays:
        raise UserError(
            f"{path} holds no replay yet: repeat its command with --max-tokens-total 0, "
            "which writes them and pays for nothing"
        )
    for replay in replays:
        if seed is not None and replay.stem != str(seed):
            continue
        record, folder = read_record(replay), replay.resolve().parent.parent
        key = episode_key(record.settings, record.seed, first_max_steps(folder))
        logs = {
            seat: log_path(run, key, seat, player.details.get("prompt_hash"))
            for seat, player in enumerate(record.header.players)
            if player.track == "llm"
        }
        part = folder.relative_to(run).as_posix() if run in folder.parents else ""
        yield Transcript(part, record, {seat: log for seat, log in logs.items() if log.is_file()})


def _run_folder(path: Path) -> Path:
    """Return the folder at or above `path` that holds the journal."""
    try:
        full = path.resolve(strict=True)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    for folder in [full, *full.parents][: _DEEPEST + 1]:
        if (folder / JOURNAL).is_file() and (folder / RUN).is_file():
            return folder
    raise UserError(f"{path} holds no calls to a model: name the --out folder of an llm: team")


def _total(rewards: np.ndarray) -> float:
    return round(float(rewards.sum()), 9)
