"""Lets a run that began in an earlier wording go on, and pay for no call twice.

Its prompts cannot be written again, so its calls are found by their place: the episode, the seat,
and how many calls that seat had made.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from craftworld.errors import UserError
from craftworld.evaluation.results.folder import JOURNAL, RESULT_FILES, RUN, Run, read_document
from craftworld_llm.call_log import CALLS, log_path, logs_of, read_log, shared_log_path
from craftworld_llm.journal import WORDING, Call


class Start(NamedTuple):
    """What a folder's run.json files say of the prompts with which its run began."""

    wording: int = WORDING
    prompt_hashes: dict[tuple[str, ...], str | None] = {}  # noqa: RUF012 (by departures)
    has_one_lineup: bool = False  # it is no cross-play or study

    @classmethod
    def of(cls, out: Path) -> "Start":
        """Read the result folder `out`. One that holds nothing yet begins in today's wording."""
        journal = out / JOURNAL
        has_work = (journal.is_file() and journal.stat().st_size) or any(out.rglob("*.replay"))
        if not (has_work and (out / RUN).is_file()):
            return cls()
        identities = [read_document(Run, it).identity for it in [out / RUN, *out.rglob(RUN)]]
        models = list(model_details(identities))
        wording = models[0].get("wording", 1) if models else WORDING
        if wording == WORDING:
            return cls()
        hashes = {tuple(it["nonstandard"]): it["prompt_hash"] for it in models}
        return cls(wording, hashes, identities[0].get("command") in RESULT_FILES)


def model_details(value: Any) -> Iterator[dict[str, Any]]:
    """Yield the details of each language model anywhere in the JSON `value`."""
    if isinstance(value, dict) and {"prompt_hash", "nonstandard"} <= value.keys():
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from model_details(inner)


class Witness:
    """What the logs of earlier wordings show of one agent's replies.

    Conditions that differ only in their prompts share places, and are played at the same time.
    """

    def __init__(self, own: Iterable[Path] = (), others: Iterable[Path] = ()) -> None:
        self._own, self._others = own, others

    @classmethod
    def of(
        cls,
        start: Start,
        run: Path,
        folder: Path,
        episode: str,
        seat: int | str,
        player: str,
        prompt_hash: str | None,
    ) -> "Witness":
        """Find the logs of a `run` with this `start`. The rest are arguments of the logs' paths."""
        own = set(logs_of(folder, episode, seat, player)) - {
            log_path(folder, episode, seat, player)
        }
        shared = set((run / CALLS).glob(f"{episode}-*-{seat}.*") if start.has_one_lineup else ())
        own |= shared & {shared_log_path(run, episode, seat, prompt_hash)}
        return cls(own, shared - own)

    def choose(self, number: int, calls: list[Call], taken: set[str]) -> Call | None:
        """Return which of the `calls` at one place is the agent's call `number`, if any is.

        Where no log tells, it is the first whose key is not `taken`: other runs that share places
        were played one after another, and are rehearsed in that order.
        """
        own, others = (it[number] for it in self._replies)
        if own:
            return next((it for it in calls if hash(it.reply.content) in own), None)
        free = (it for it in calls if it.key not in taken)
        return next((it for it in free if hash(it.reply.content) not in others), None)

    @cached_property
    def _replies(self) -> list[dict[int, set[int]]]:
        found: list[dict[int, set[int]]] = [defaultdict(set), defaultdict(set)]
        for replies, paths in zip(found, (self._own, self._others), strict=True):
            for call in (call for path in paths for call in read_log(path)):
                replies[call.number].add(hash(call.content))
        return found


class EarlierCalls:
    """A journal's calls in earlier wordings, by place. `find` returns the line with a key."""

    def __init__(self, find: Callable[[str], Call | None]) -> None:
        self._find = find
        self._keys: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._stands_for: dict[str, str] = {}  # the key of today's request, to an earlier one's
        self._taken: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._keys)

    def add(self, call: Call) -> None:
        """Note a `call` of the journal."""
        if call.wording < WORDING and not call.flaw:
            self._keys[call.model, call.conversation].append(call.key)

    def take(self, key: str, model: str, place: str, witness: Witness | None) -> Call | None:
        """Return the call that `model` was paid for at `place`, where today's request has `key`.

        `witness` is None if nothing shows that the journal is of this run.
        """
        if key in self._stands_for:  # equal requests were one call then, too
            return self._find(self._stands_for[key])
        if not (keys := self._keys.get((model, place))):
            return None
        if witness is None:
            raise UserError(
                f"{JOURNAL} holds calls in an earlier wording, and no {RUN} shows that they are "
                "this command's: add --resume if they are, or else change --out"
            )
        calls = [call for it in keys if (call := self._find(it))]
        call = witness.choose(int(place.rpartition("/")[2]), calls, self._taken)
        if call:
            self._stands_for[key] = call.key
            self._taken.add(call.key)
        return call
