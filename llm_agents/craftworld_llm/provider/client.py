"""The one way to a model: through the journal, the budget and the retries."""

import asyncio
import contextlib
import logging
import os
import statistics
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tenacity

from craftworld.errors import UserError
from craftworld.evaluation.players import Context, Paused
from craftworld.text.chat import ChatMessage, Reply
from craftworld_llm.journal import JOURNAL, Call, Journal, digest, without_system_role
from craftworld_llm.options import Limits
from craftworld_llm.provider.budget import Budget
from craftworld_llm.provider.faults import Filtered, NoSystemRole, OutOfCredit, TransientError
from craftworld_llm.provider.library import load_litellm
from craftworld_llm.provider.model import Model
from craftworld_llm.provider.parse_watch import ParseWatch
from craftworld_llm.wording import wording_of

LONGEST_BACKOFF = 60
LONGEST_RETRY_AFTER = 600  # a provider that asks for more has run out of quota
_NEW_PRICE = (
    "--price now counts for earlier calls too, but episodes that had finished keep their old cost "
    "in the results: to price those anew for free, copy journal.jsonl and run.json into a new "
    "folder, and repeat this run there"
)

_log = logging.getLogger("craftworld.llm")


class Client:
    """Makes all the calls of one run, whichever seat, model or condition they are for.

    Args:
        context: the run's. Its folder holds the journal; with none, one is made in the cache.
        limits: the caps, and how calls are retried.
    """

    def __init__(self, context: Context, limits: Limits) -> None:
        self.wording = wording_of(context.out)
        self._context = context
        self._folder = context.out or _spare_folder()
        self._limits = limits
        self._journal: Journal | None = None
        self._budget = Budget(limits)
        self._seconds: list[float] = []
        self._faults: Counter[str] = Counter()
        self._warned: set[str] = set()
        self._reused = 0
        self._no_system_role: set[str] = set()  # the labels of such models
        self._watches: dict[str, ParseWatch] = defaultdict(
            lambda: ParseWatch(limits.min_parse_rate)
        )
        self._reset_loop_state()

    async def ask(
        self,
        model: Model,
        conversation: str,
        messages: Sequence[ChatMessage],
        schema: Mapping[str, Any] | None = None,
    ) -> Call:
        """Return the journal's line for this request to `model`, making the call if it is new.

        The other arguments are those of `Chat.ask`.
        """
        key = digest(model.label, model.parameters, conversation, messages, schema)
        if (paid := self._opened().find(key)) is not None:
            self._reused += 1
            return self._priced(paid)
        if key not in self._calls:
            call = self._call(key, model, conversation, list(messages), schema)
            self._calls[key] = asyncio.create_task(call)
        # A caller that is cancelled must not take a paid call down with it.
        outcome = await asyncio.shield(self._calls[key])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def note_reply(self, model: Model, failure: str | None) -> None:
        """Hear the `failure` of a reply of `model`, or None. If nearly all fail, the run pauses."""
        self._watches[model.label].note(failure)

    async def aclose(self) -> None:
        """Start no more calls, and journal those in flight."""
        self._stop(Paused("the run was interrupted"))
        if self._in_flight:
            _log.warning("waiting for %d calls in flight; Ctrl-C abandons them", self._in_flight)
        await asyncio.gather(*self._calls.values())
        if self._connected:
            await load_litellm().close_litellm_async_clients()
        self._reset_loop_state()

    def usage(self) -> dict[str, Any]:
        """Return figures for usage.json.

        They are summed over the whole journal, so they include any earlier start of this run that
        was killed before it could write its own.
        """
        if (self._folder / JOURNAL).exists():
            self._opened()
        seconds = self._seconds or [0]
        journal = {
            "paid_calls": len(self._seconds),
            "tokens": self._budget.tokens,
            "estimated_calls": self._budget.estimated_calls,
            "cost": None if self._budget.unpriced_calls else round(self._budget.cost, 9),
            "retries": self._faults.total(),
            "retries_by_cause": dict(sorted(self._faults.items())),
            "latency_seconds": {
                "mean": round(statistics.fmean(seconds), 3),
                "median": round(statistics.median(seconds), 3),
                "max": max(seconds),
            },
        }
        return {"calls_read_from_journal": self._reused, "all_starts": journal}

    def _reset_loop_state(self) -> None:
        """Each batch of episodes has its own event loop, and these belong to one."""
        self._calls: dict[str, asyncio.Task[Call | Exception]] = {}
        self._in_flight = 0
        self._connected = False
        self._queue = asyncio.Lock()
        self._changed = asyncio.Event()
        self._stopped = asyncio.Event()
        self._cause = Exception()

    def _opened(self) -> Journal:
        # Opened late: a dry run writes nothing, and a real one locks its folder first.
        if self._journal is None:
            journal = Journal(self._folder / JOURNAL)
            for call in journal.open():
                priced = self._priced(call)
                self._count(priced)
                if priced.reply.cost != call.reply.cost:
                    self._warn_once("price", _NEW_PRICE)
            self._journal = journal
            if self._context.out is None:
                self._context.adopt_folder(self._folder)
                _log.warning("keeping paid calls; to resume, add --out %s", self._folder)
        return self._journal

    def _priced(self, call: Call) -> Call:
        """A price that is given or corrected on resuming also counts the calls made before."""
        reply, price = call.reply, self._limits.price
        if price is None:
            return call
        cost = price.of(reply.input_tokens, reply.output_tokens, reply.cached_tokens)
        return call.model_copy(update={"reply": reply._replace(cost=cost)})

    def _count(self, call: Call) -> None:
        self._budget.charge(call.reply)
        self._seconds.append(call.seconds)
        self._faults.update(call.faults)

    async def _call(
        self,
        key: str,
        model: Model,
        conversation: str,
        messages: list[ChatMessage],
        schema: Mapping[str, Any] | None,
    ) -> Call | Exception:
        """Return the call, or what stopped the run. The first fault stops every other call."""
        try:
            self._check(model)
            await self._wait_for_turn(model)
            try:
                as_user, (reply, seconds, faults) = await self._send(model, messages, schema)
                call = Call(
                    key=key,
                    model=model.name,
                    conversation=conversation,
                    reply=reply,
                    seconds=round(seconds, 3),
                    faults=faults,
                    wording=self.wording,
                    system_as_user=as_user,
                )
                self._opened().add(call)
                self._count(call)
            finally:
                self._in_flight -= 1
                self._changed.set()
        except Exception as error:
            self._stop(error)
            return self._cause
        finally:
            del self._calls[key]
        return call

    def _check(self, model: Model) -> None:
        model.check_key()
        if self._limits.max_cost is not None and not model.priced:
            raise UserError(
                f"--max-cost cannot be kept, as the price of {model.name} is unknown: "
                "give it with --price IN,OUT, or use --max-tokens-total"
            )

    async def _wait_for_turn(self, model: Model) -> None:
        async with self._queue:
            while not self._stopped.is_set() and not self._budget.has_room(self._in_flight):
                self._changed.clear()
                await self._changed.wait()
            if self._stopped.is_set():
                raise self._cause
            if cap := self._budget.exhausted():
                raise self._paused(f"{cap}; raise the cap")
            if problem := self._watches[model.label].problem():
                raise self._paused(f"{model.name}: {problem}")
            self._in_flight += 1
            self._connected = True

    async def _send(
        self, model: Model, messages: list[ChatMessage], schema: Mapping[str, Any] | None
    ) -> tuple[bool, tuple[Reply, float, list[str]]]:
        """Send `messages`. If the system role is refused, merge it into the user's and send again.

        Return whether it was merged, and the call's result.
        """
        merged = without_system_role(messages)
        if model.label not in self._no_system_role or merged == messages:
            try:
                return False, await self._call_with_retries(model, messages, schema)
            except NoSystemRole:
                if merged == messages:
                    raise
        outcome = await self._call_with_retries(model, merged, schema)
        self._no_system_role.add(model.label)
        self._warn_once(
            "system", f"{model.name} takes no system message, so the rules go in the user message"
        )
        return True, outcome

    async def _call_with_retries(
        self, model: Model, messages: list[ChatMessage], schema: Mapping[str, Any] | None
    ) -> tuple[Reply, float, list[str]]:
        """Return a reply, the seconds that it took, and the faults that came before it."""
        faults: list[str] = []
        first = self._limits.retry_wait
        backoff = tenacity.wait_exponential(first, LONGEST_BACKOFF)
        jitter = tenacity.wait_random(0, first)

        def pause(state: Any) -> float:
            # Calls that were throttled together must not all come back at the moment named.
            return max(backoff(state), state.outcome.exception().retry_after) + jitter(state)

        async def once() -> tuple[Reply, float, list[str]]:
            start = time.monotonic()
            try:
                reply = await model.complete(messages, schema, self._limits.timeout)
            except Filtered as refusal:
                # A resumed run would send the same prompt, so stopping would block it for good.
                self._warn_once("filter", f"a content filter cost {model.name} a turn ({refusal})")
                reply = Reply(None, cut_off=True, cost=0.0)
            return reply, time.monotonic() - start, faults

        def note(state: Any) -> None:
            fault = state.outcome.exception()
            faults.append(fault.kind)
            self._warn_once(fault.kind, f"retrying {model.name} after {fault}")

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(_is_worth_waiting_for),
            stop=tenacity.stop_after_attempt(self._limits.retries + 1),
            wait=pause,
            sleep=self._sleep,
            before_sleep=note,
            reraise=True,
        )
        try:
            return await retrying(once)
        except TransientError as fault:
            asked = f", and asks for {fault.retry_after:.0f} s" if fault.retry_after else ""
            cause = f"{model.name} still fails at try {len(faults) + 1} ({fault}){asked}"
            raise self._paused(f"{cause}; {fault.remedy}") from None
        except OutOfCredit as fault:
            raise self._paused(f"{fault}; add credit, or wait for the quota to renew") from None

    def _warn_once(self, kind: str, warning: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            _log.warning("%s", warning)

    async def _sleep(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)
        if self._stopped.is_set():
            raise self._cause

    def _stop(self, cause: Exception) -> None:
        if not self._stopped.is_set():
            self._cause = cause
            self._stopped.set()
            self._changed.set()

    def _paused(self, cause: str) -> Paused:
        return Paused(f"{cause}, then run again with --out {self._folder}")


def _is_worth_waiting_for(error: BaseException) -> bool:
    return isinstance(error, TransientError) and error.retry_after <= LONGEST_RETRY_AFTER


def _spare_folder() -> Path:
    """Return a new folder for a run that named none, so that its calls are kept all the same."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return (
        cache / "craftworld" / "runs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
    )
