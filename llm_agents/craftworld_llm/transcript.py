"""What each model saw and wrote in a run, joined to the rewards in its replays."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from craftworld.errors import UserError
from craftworld.evaluation.play.episode import episode_key
from craftworld.evaluation.results.folder import JOURNAL, RUN, first_max_steps
from craftworld.replay import Record, find_replays, read_record
from craftworld.replay.recorder import Recorder
from craftworld.replay.simulate import resimulate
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
        rewards = self._rewards.sum(axis=1) if seat == ALL_SEATS else self._rewards[:, _index(seat)]
        whole, counted = _total(rewards), 0
        calls: Iterator[Any] = chain(self._calls(seat), [None])
        for call, following in pairwise(calls):
            # In a relay, the second model counts its calls from 1 again.
            counted += call.number if not following or following.number == 1 else 0
            if following:
                is_known = following.number in (1, call.number + 1)
            else:
                is_known = counted >= self.made(seat)
            earned = _total(rewards[call.step : following.step if following else None])
            reward = earned if is_known and call.step < self.record.steps else None
            yield self._chat(seat, call) | {"episode_return": whole, "reward": reward}

    def _calls(self, seat: SeatName) -> Iterator[LoggedCall]:
        return heapq.merge(*map(read_log, self.logs[seat]), key=lambda call: call.step)

    @cached_property
    def _rewards(self) -> np.ndarray:
        """The training reward, by step and seat."""
        recorder = Recorder(self.record.settings, self.record.seed)
        rows = [recorder.game.rewards for step in resimulate(self.record, recorder) if step]
        return np.array(rows).reshape(-1, self.record.settings.num_agents)

    def _chat(self, seat: SeatName, call: LoggedCall) -> dict[str, Any]:
        record = self.record
        answer = {"role": "assistant", "content": call.content or ""}
        return {
            "part": self.part,
            "seed": record.seed,
            "seat": seat,
            "step": call.step,
            "model": call.model or record.header.players[_index(seat)].details.get("model"),
            "answered_by": call.answered_by,
            "messages": [*call.messages, answer],
            "schema": call.response_schema,
            "thinking": call.thinking,
            "cut_off": call.cut_off,
            "episode_score": record.score["total"],
            "episode_success": record.success,
            "episode_complete": record.complete,
        }


def read_transcripts(path: Path, seed: int | None = None) -> Iterator[Transcript]:
    """Yield a transcript for each episode under `path`, or only for `seed`.

    `path` is the folder of a run that has a language model, a folder within it, or a replay.
    """
    run = _run_folder(path)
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
