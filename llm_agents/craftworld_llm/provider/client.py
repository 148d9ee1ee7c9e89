"""The one way to a model: through the journal, the budget and the retries."""

import asyncio
import contextlib
import logging
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import tenacity

from craftworld.errors import UserError
from craftworld.evaluation.players import Context, Paused, Unplayed
from craftworld.evaluation.results.folder import JOURNAL
from craftworld.private import public_model
from craftworld.text.chat import ChatMessage, Reply
from craftworld_llm.earlier import EarlierCalls, Start, Witness
from craftworld_llm.journal import (
    WORDING,
    Call,
    Flaw,
    Journal,
    digest,
    read_calls,
    without_system_role,
)
from craftworld_llm.options import Limits, Price
from craftworld_llm.provider.budget import Budget
from craftworld_llm.provider.faults import (
    SAMPLING_TRIES,
    Filtered,
    NoSystemRole,
    OutOfCredit,
    Refused,
    TransientError,
    Unreachable,
)
from craftworld_llm.provider.library import load_litellm
from craftworld_llm.provider.model import Model, length
from craftworld_llm.provider.parse_watch import ParseWatch
from craftworld_llm.provider.server_watch import ServerWatch

LONGEST_BACKOFF = 60
LONGEST_RETRY_AFTER = 600  # a provider that asks for more has run out of quota
_NEW_PRICE = (
    "--price now counts for earlier calls too, but episodes that had finished keep their old cost "
    "in the results: to price those anew for free, copy journal.jsonl and run.json into a new "
    "folder, and repeat this run there"
)

_log = logging.getLogger("craftworld.llm")


class Request(NamedTuple):
    """One question to a model. The first three fields are the arguments of `Chat.ask`."""

    conversation: str
    messages: Sequence[ChatMessage]
    schema: Mapping[str, Any] | None = None
    by_place: bool = False  # an earlier wording's call in the same conversation may answer it
    witness: Witness | None = None  # for that; None if the journal may be another run's
    is_rehearsal: bool = False  # only the journal may answer it


class _Answer(NamedTuple):
    reply: Reply
    answered_by: str
    seconds: float
    faults: list[str]


class Client:
    """Makes all the calls of one run, whichever seat, model or condition they are for.

    Args:
        context: the run's. Its folder holds the journal.
        limits: the caps, and how calls are retried.
    """

    def __init__(self, context: Context, limits: Limits) -> None:
        self.folder = context.folder()
        self.start = Start.of(self.folder)
        self._is_spare = context.is_spare
        self._limits = limits
        self._journal: Journal | None = None
        self._budget = Budget(limits)
        self._prices: dict[tuple[str, str], Price] = {}  # the user's, by model and server
        self._seconds: list[float] = []
        self._faults: Counter[str] = Counter()
        self._warned: set[str] = set()
        self._reused: set[str] = set()
        self._has_cuts = False
        self._no_system_role: set[str] = set()  # the labels of such models
        self._servers: dict[tuple[str, str], ServerWatch] = defaultdict(ServerWatch)
        self._watches: dict[str, ParseWatch] = defaultdict(
            lambda: ParseWatch(limits.min_parse_rate)
        )
        self._reset_loop_state()

    def admit(self, model: Model) -> None:
        """Hear of a `model` of the team, before any call, so that its price counts for them all."""
        if model.own_price:
            self._prices[model.name, model.server] = model.own_price
            self._prices.setdefault((model.name, ""), model.own_price)

    async def ask(self, model: Model, request: Request) -> Call:
        """Return the journal's line for this `request` to `model`, making the call if it is new."""
        key = digest(model.label, model.parameters, *request[:3])
        paid = self._opened().find(key)
        if paid is None and request.by_place:
            paid = self._earlier.take(key, model.name, request.conversation, request.witness)
        if paid and not self._forbids(paid.flaw):
            self._reused.add(paid.key)
            return self._priced(paid)
        if request.is_rehearsal:
            raise Unplayed(is_void=paid is not None)
        if key not in self._calls:
            request = request._replace(messages=list(request.messages))
            self._calls[key] = asyncio.create_task(self._call(key, model, request))
        # A caller that is cancelled must not take a paid call down with it.
        outcome = await asyncio.shield(self._calls[key])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def wants_rehearsal(self) -> bool:
        """Return whether it matters which calls the folder's stored episodes have used."""
        if not (self.folder / JOURNAL).exists():
            return False
        self._opened()
        return bool(self._earlier) or (self._has_cuts and self._forbids("cut_prompt"))

    @cached_property
    def episodes(self) -> set[str]:
        """The keys of the episodes that the journal held when this was first asked."""
        return {call.conversation.partition("/")[0] for call in read_calls(self.folder / JOURNAL)}

    def is_other_model(self, call: Call) -> bool:
        """Return whether `call` was answered by another model than its player's first call."""
        return self._servers[call.model, call.server].is_other_model(call)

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
        if (self.folder / JOURNAL).exists():
            self._opened()
        seconds, servers = self._seconds or [0], self._servers.values()
        journal = {
            "paid_calls": len(self._seconds),
            "answered_by": sorted({public_model(it.answered_by) for it in servers} - {""}),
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
        return {"calls_read_from_journal": len(self._reused), "all_starts": journal}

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
            journal = Journal(self.folder / JOURNAL)
            self._earlier = EarlierCalls(journal.find)
            for call in journal.open():
                priced = self._priced(call)
                self._count(priced)
                self._earlier.add(call)
                if priced.reply.cost != call.reply.cost:
                    self._warn_once("price", _NEW_PRICE)
            self._journal = journal
            if self._is_spare:
                _log.warning("keeping paid calls; to resume, add --out %s", self.folder)
        return self._journal

    def _priced(self, call: Call) -> Call:
        """A price that is given or corrected on resuming also counts the calls made before."""
        reply, price = call.reply, self._prices.get((call.model, call.server))
        if price is None:
            return call
        cached = reply.cached_tokens, reply.cache_write_tokens
        cost = price.of(reply.input_tokens, reply.output_tokens, *cached)
        return call.model_copy(update={"reply": reply._replace(cost=cost)})

    def _count(self, call: Call) -> None:
        self._budget.charge(call.reply)
        self._seconds.append(call.seconds)
        self._faults.update(call.faults)
        self._servers[call.model, call.server].note(call)
        self._has_cuts |= call.flaw == "cut_prompt"

    def _forbids(self, flaw: Flaw | None) -> bool:
        limits = self._limits
        waived = {"cut_prompt": limits.no_context_check, "other_model": limits.mixed_models}
        return flaw is not None and not waived[flaw]

    async def _call(self, key: str, model: Model, request: Request) -> Call | Exception:
        """Return the call, or what stopped the run. The first fault stops every other call."""
        try:
            self._check(model)
            await self._wait_for_turn(model)
            try:
                as_user, answer = await self._send(model, list(request.messages), request.schema)
                call = Call(
                    key=key,
                    model=model.name,
                    conversation=request.conversation,
                    wording=WORDING,
                    system_as_user=as_user,
                    server=model.server,
                    prompt_length=length(request.messages),
                    **answer._asdict(),
                )
                self._keep(call, sum(len(it["content"].split()) for it in request.messages))
            finally:
                self._in_flight -= 1
                self._changed.set()
        except Exception as error:
            self._stop(error)
            return self._cause
        finally:
            del self._calls[key]
        return call

    def _keep(self, call: Call, words: int) -> None:
        """Journal a `call` whose prompt had so many `words`, and pause if it must not be played."""
        server = self._servers[call.model, call.server]
        found: dict[Flaw, bool] = {
            "other_model": server.is_other_model(call),
            "cut_prompt": server.is_cut(call, words),
        }
        flaw = next((it for it in found if found[it] and self._forbids(it)), None)
        call = call.model_copy(update={"flaw": flaw})
        self._opened().add(call)
        self._count(call)
        if flaw:
            raise self._paused(f"{call.model}: {server.complaint(call, flaw)}")

    def _check(self, model: Model) -> None:
        model.key  # noqa: B018 (it refuses a missing one)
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
    ) -> tuple[bool, _Answer]:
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
    ) -> _Answer:
        faults: list[str] = []
        server, first = self._servers[model.name, model.server], self._limits.retry_wait
        backoff = tenacity.wait_exponential(first, LONGEST_BACKOFF)
        jitter = tenacity.wait_random(0, first)

        def pause(state: Any) -> float:
            # Calls that were throttled together must not all come back at the moment named.
            return max(backoff(state), state.outcome.exception().retry_after) + jitter(state)

        def is_worth_retrying(error: BaseException) -> bool:
            if isinstance(error, Refused):  # the first calls are sent before any has succeeded
                may_work = server.has_answered or self._in_flight > 1
                return may_work and faults.count(error.kind) + 1 < SAMPLING_TRIES
            if isinstance(error, Unreachable):
                return server.has_answered
            return isinstance(error, TransientError) and error.retry_after <= LONGEST_RETRY_AFTER

        async def once() -> _Answer:
            start = time.monotonic()
            try:
                reply, answered_by = await model.complete(messages, schema, self._limits.timeout)
            except Filtered as refusal:
                # A resumed run would send the same prompt, so stopping would block it for good.
                self._warn_once("filter", f"a content filter cost {model.name} a turn ({refusal})")
                reply, answered_by = Reply(None, cut_off=True, cost=0.0), ""
            return _Answer(reply, answered_by, round(time.monotonic() - start, 3), faults)

        def note(state: Any) -> None:
            fault = state.outcome.exception()
            faults.append(fault.kind)
            if server.has_answered or not isinstance(fault, Refused):
                self._warn_once(fault.kind, f"retrying {model.name} after {fault}")

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(is_worth_retrying),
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
            if fault.remedy and not server.has_answered:
                raise UserError(f"{cause}; {fault.remedy}") from None
            raise self._paused(f"{cause}; {fault.remedy or 'wait for it'}") from None
        except Unreachable as fault:
            raise self._paused(str(fault)) if server.has_answered else fault from None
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
        return Paused(f"{cause}, then run again with --out {self.folder}")
