"""Every prompt and reply of one seat in one episode, which `craftworld transcript` reads."""

import copy
import gzip
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from craftworld.documents import Damaged, Document, parse_document
from craftworld.errors import UserError
from craftworld.files import MB, size_text
from craftworld.private import public_model
from craftworld.text.chat import ChatMessage
from craftworld_llm.journal import WORDING, Call

CALLS = "calls"
MAX_LINE = 64 * MB
ALL_SEATS = "all"  # the seat of one model that controls the whole team


class LoggedCall(Document):
    """One line of a call log."""

    step: int
    number: int = 0  # among its agent's calls, from 1; `read_log` counts lines that have none
    model: str | None = None
    answered_by: str | None = None
    messages: list[dict[str, Any] | None]  # None stands for the same message as in the call before
    response_schema: dict[str, Any] | None = None
    content: str | None
    thinking: str = ""
    cut_off: bool = False


def log_path(folder: Path, episode: str, seat: int | str, player: str) -> Path:
    """Return where the result `folder` logs one `seat` of the episode with the key `episode`.

    `player` is a tag of the model, as a relay has two in a seat.
    """
    return folder / CALLS / f"{episode}.{seat}.{player}.{WORDING}.jsonl.gz"


def logs_of(folder: Path, episode: str, seat: int | str, player: str = "*") -> list[Path]:
    """Return the logs that `log_path` has named for these arguments, in any wording."""
    return sorted((folder / CALLS).glob(f"{episode}.{seat}.{player}.*.jsonl.gz"))


def shared_log_path(run: Path, episode: str, seat: int | str, prompt_hash: object) -> Path:
    """Return where a `run` in wording 2 logged a `seat` of an `episode`, whatever the team.

    `prompt_hash` is the player's. It keeps apart the conditions that differ only in their prompts.
    """
    style = prompt_hash if isinstance(prompt_hash, str) and prompt_hash.isalnum() else "own"
    return run / CALLS / f"{episode}-{style}-{seat}.jsonl.gz"


class CallLog:
    """Writes gzipped JSON lines to `path`, one gzip member for each, so a kill tears only one.

    A resumed episode logs its calls again from the first. What is there already stays untouched.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._end = 0
        self._before: list[ChatMessage] = []

    def add(
        self,
        step: int,
        number: int,
        messages: Sequence[ChatMessage],
        schema: Mapping[str, Any] | None,
        paid: Call,
    ) -> None:
        """Log that `messages` and `schema` were sent on `step`, as the `paid` call `number`."""
        messages, reply = paid.as_sent(messages), paid.reply
        call = {
            **Document().to_json(),
            "step": step,
            "number": number,
            "model": public_model(paid.model),
            "answered_by": public_model(paid.answered_by) or None,
            "messages": [
                None if [message] == self._before[place : place + 1] else message
                for place, message in enumerate(messages)
            ],
            "response_schema": schema,
            **{name: getattr(reply, name) for name in ("content", "thinking", "cut_off")},
        }
        member = gzip.compress(json.dumps(call).encode() + b"\n", 6, mtime=0)
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a+b") as file:
                file.seek(self._end)
                if file.read(len(member)) != member:
                    file.truncate(self._end)
                    file.write(member)
        except OSError as error:
            raise UserError(f"cannot write {self._path}: {error.strerror}") from None
        self._end += len(member)
        self._before = copy.deepcopy(list(messages))


def read_log(path: Path) -> Iterator[LoggedCall]:
    """Yield the calls in the log at `path`, with every repeated message filled in."""
    before: list[dict[str, Any] | None] = []
    for number, line in enumerate(_whole_lines(path), 1):
        call = parse_document(LoggedCall, line, f"line {number} of {path}")
        if None in call.messages[len(before) :]:
            raise Damaged(f"line {number} of {path} repeats a message that is not there")
        before = [before[place] if it is None else it for place, it in enumerate(call.messages)]
        yield call.model_copy(update={"messages": before, "number": call.number or number})


def _whole_lines(path: Path) -> Iterator[bytes]:
    try:
        with gzip.open(path) as file:
            while (line := file.readline(MAX_LINE)).endswith(b"\n"):
                yield line
    except EOFError:
        return  # a kill tore the last line
    except (OSError, zlib.error) as error:
        raise Damaged(f"cannot read {path}: {error}") from None
    if len(line) == MAX_LINE:
        raise Damaged(f"{path} has a line longer than the limit of {size_text(MAX_LINE)}")
