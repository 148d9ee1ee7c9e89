"""What each model saw and wrote in a run, or would have, joined to the rewards in its replays."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from craftworld.envs.demonstrations import demonstrations, refuse_for_training
from craftworld.errors import UserError
from craftworld.evaluation.play.episode import episode_key
from craftworld.evaluation.results.folder import JOURNAL, RUN, first_max_steps
from craftworld.replay import Record, find_replays, read_record
from craftworld.replay.recorder import Recorder
from craftworld.replay.simulate import resimulate
from craftworld.rules.missions import MISSION_TASKS
from craftworld.settings import PROTOCOL_SEEDS
from craftworld.text.chat import Reply
from craftworld.text.conversation import read_as_asked
from craftworld.text.prompt import DEFAULT_TEMPLATE, Prompt
from craftworld.text.style import PromptStyle
from craftworld_llm.call_log import ALL_SEATS, LoggedCall, logs_of, read_log, shared_log_path
from craftworld_llm.earlier import model_details

_DEEPEST = 5  # folders between a run and its replay, as in PAIRING/CONDITION/DRILL/episodes/
SeatName = int | str  # a seat's index, or ALL_SEATS


@dataclass
class Transcript:
    """One episode's calls."""

    part: str  # its result folder within the run, such as "full/boulder"; "" in a plain run
    record: Record
    logs: dict[SeatName, list[Path]]  # of each seat that made calls

    @property
    def seats(self) -> list[SeatName]:
        """The seats that have chats, or none if no log is left."""
        return list(self.logs) if any(self.logs.values()) else []

    def made(self, seat: SeatName) -> int:
        """Return how many calls `seat` made, by the count in the replay."""
        return int(self.record.header.players[_index(seat)].statistics.get("calls") or 0)

    def missing(self, seat: SeatName) -> int:
        """Return how many of the calls of `seat` are in no log."""
        return max(self.made(seat) - sum(1 for _ in self._calls(seat)), 0)

    def chats(self, seat: SeatName) -> Iterator[dict[str, Any]]:
        """Yield each call of `seat` as a chat, with its reward and the episode's result.

        A call's reward is what its seat earned from that step until the step of its next call.
        It is None if the run paused before the step was played, or if the next call is missing.
        """
        counted = 0
        calls: Iterator[Any] = chain(self._calls(seat), [None])
        for call, following in pairwise(calls):
            # In a relay, the second model counts its calls from 1 again.
            counted += call.number if not following or following.number == 1 else 0
            if following:
                is_known = following.number in (1, call.number + 1)
            else:
                is_known = counted >= self.made(seat)
            chat = self._chat(seat, call) | self._result(
                seat, call.step, following and following.step
            )
            yield chat if is_known else chat | {"reward": None}

    def _calls(self, seat: SeatName) -> Iterator[LoggedCall]:
        return heapq.merge(*map(read_log, self.logs[seat]), key=lambda call: call.step)

    @cached_property
    def _played(self) -> tuple[np.ndarray, np.ndarray]:
        """The training reward, and whether the action was legal, each by step and seat."""
        record, seats = self.record, self.record.settings.num_agents
        recorder = Recorder(record.settings, record.seed)
        rewards, legal = np.zeros((record.steps, seats)), np.zeros((record.steps, seats), bool)
        for step in resimulate(record, recorder):
            if step:
                rewards[step - 1] = recorder.game.rewards
            if step < record.steps:
                legal[step] = recorder.game.masks[range(seats), record.actions[step]]
        return rewards, legal

    def _chat(self, seat: SeatName, call: LoggedCall) -> dict[str, Any]:
        parsed, legal = self._is_parsed(seat, call), None
        if seat != ALL_SEATS and call.step < self.record.steps:
            legal = parsed is not False and bool(self._played[1][call.step, _index(seat)])
        return {
            "model": call.model or self.record.header.players[_index(seat)].details.get("model"),
            "answered_by": call.answered_by,
            "messages": [*call.messages, {"role": "assistant", "content": call.content or ""}],
            "schema": call.response_schema,
            "thinking": call.thinking,
            "cut_off": call.cut_off,
            "demonstration": False,
            "parsed": parsed,
            "legal": legal,
        }

    def _is_parsed(self, seat: SeatName, call: LoggedCall) -> bool | None:
        """It is None where the reply had a form of its own: a controller's, or an `--agent`'s."""
        details = model_details(self.record.header.players[_index(seat)].details)
        flags = {flag for it in details for flag in it["nonstandard"]}
        if seat == ALL_SEATS or "agent" in flags:
            return None
        style = PromptStyle(structured=call.response_schema is not None, macros="macros" in flags)
        prompt = Prompt(DEFAULT_TEMPLATE, style, self.record.settings, {})
        return read_as_asked(Reply(call.content, cut_off=call.cut_off), prompt).failure is None

    def _result(self, seat: SeatName, step: int, until: int | None) -> dict[str, Any]:
        """Return where the call on `step` was made, and what came of it before the step `until`."""
        record, by_seat = self.record, self._played[0]
        rewards = by_seat.sum(axis=1) if seat == ALL_SEATS else by_seat[:, _index(seat)]
        finished = record.header.finished
        return {
            "part": self.part,
            "seed": record.seed,
            "seat": seat,
            "step": step,
            "protocol_world": record.seed in PROTOCOL_SEEDS,
            "won": record.success if finished is None else len(finished) == len(MISSION_TASKS),
            "reward": _total(rewards[step:until]) if step < record.steps else None,
            "episode_return": _total(rewards),
            "episode_score": record.score["total"],
            "episode_mission_score": record.mission_score,
            "episode_success": record.success,
            "episode_complete": record.complete,
        }


@dataclass
class Demonstration(Transcript):
    """An episode of any team, as if a model with prompts of this `style` had played each seat."""

    style: PromptStyle

    @property
    def seats(self) -> list[SeatName]:
        """Every seat."""
        return list(range(self.record.settings.num_agents))

    def chats(self, seat: SeatName) -> Iterator[dict[str, Any]]:
        """Yield each call that `seat` would have made, with the keys of a real one."""
        index = _index(seat)
        same = {"model": self.record.team[index], "answered_by": None, "schema": None}
        rest = {"thinking": "", "cut_off": False, "demonstration": True}
        calls: Iterator[Any] = chain(demonstrations(self.record, index, self.style), [None])
        for call, following in pairwise(calls):
            until = following and following["step"]
            yield same | call | rest | self._result(seat, call["step"], until)


def has_calls(path: Path) -> bool:
    """Return whether `path` is in a run that has a language model, or holds a replay of one."""
    if _run_folder(path):
        return True
    players = (it for replay in find_replays(path) for it in read_record(replay).header.players)
    return any(it.statistics.get("calls") for it in players)


def read_demonstrations(path: Path, seed: int | None, style: PromptStyle) -> Iterator[Transcript]:
    """Yield a demonstration in `style` for each replay under `path`, or only for `seed`."""
    replays = [it for it in find_replays(path) if seed in (None, read_record(it).seed)]
    if not replays:
        raise UserError(f"no replay in {path} matches: name a run's --out folder, and check --seed")
    for replay in replays:  # before anything is written
        refuse_for_training(read_record(replay))
    for replay in replays:
        folder = replay.parent.parent
        part = folder.relative_to(path).as_posix() if path in folder.parents else ""
        yield Demonstration(part, read_record(replay), {}, style)


def read_transcripts(path: Path, seed: int | None = None) -> Iterator[Transcript]:
    """Yield a transcript for each episode under `path`, or only for `seed`.

    `path` is the folder of a run that has a language model, a folder within it, or a replay.
    """
    if (run := _run_folder(path)) is None:
        raise UserError(
            f"{path} holds no calls to a model: name the --out folder of an llm: team, "
            "or make chats from its replays with --demonstrations"
        )
    replays = [path] if path.is_file() else find_replays(path)
    if not replays and (run / "transcripts").is_dir():
        raise UserError(
            f"{path} is a study in text, which has no episodes: its conversations are in "
            f"{run / 'transcripts'}, with each reply under its model's name"
        )
    if not replays:
        raise UserError(
            f"{path} holds no replay yet: repeat its command with --max-tokens-total 0, "
            "which writes them and pays for nothing"
        )

    @cache
    def writers() -> Counter[Path]:
        """Count the episodes that wrote each shared log. If several did, it holds only one's."""
        episodes = map(_opened, find_replays(run))
        return Counter(
            log for it in episodes for logs in _shared_logs(run, *it[1:]) for log in logs
        )

    for replay in replays:
        if seed is not None and replay.stem != str(seed):
            continue
        folder, key, record = _opened(replay)
        logs: dict[SeatName, list[Path]] = {}
        for index, shared in enumerate(_shared_logs(run, key, record)):
            player = record.header.players[index]
            if player.track == "llm" and player.statistics.get("calls"):
                seat = ALL_SEATS if logs_of(folder, key, ALL_SEATS) else index
                earlier = [log for log in shared if log.is_file() and writers()[log] == 1]
                logs[seat] = [*earlier, *logs_of(folder, key, seat)]
        part = folder.relative_to(run).as_posix() if run in folder.parents else ""
        yield Transcript(part, record, logs)


def _opened(replay: Path) -> tuple[Path, str, Record]:
    """Return the result folder of a `replay`, its episode's key, and its record."""
    record, folder = read_record(replay), replay.resolve().parent.parent
    return folder, episode_key(record.settings, record.seed, first_max_steps(folder)), record


def _shared_logs(run: Path, key: str, record: Record) -> list[list[Path]]:
    """Return, by seat, where wording 2 would have logged the episode in `record`."""
    return [
        [shared_log_path(run, key, seat, it["prompt_hash"]) for it in model_details(player.details)]
        for seat, player in enumerate(record.header.players)
    ]


def _index(seat: SeatName) -> int:
    """A controller of all seats keeps its counts in the first."""
    return 0 if isinstance(seat, str) else seat


def _run_folder(path: Path) -> Path | None:
    """Return the folder at or above `path` that holds the journal, if one does."""
    try:
        full = path.resolve(strict=True)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    for folder in [full, *full.parents][: _DEEPEST + 1]:
        if (folder / JOURNAL).is_file() and (folder / RUN).is_file():
            return folder
    return None


def _total(rewards: np.ndarray) -> float:
    return round(float(rewards.sum()), 9)
