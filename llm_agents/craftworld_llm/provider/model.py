"""One model at one endpoint, and a single call to it through litellm."""

import asyncio
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

from craftworld.errors import UserError
from craftworld.private import tag
from craftworld.text.chat import ChatMessage, Reply
from craftworld_llm.options import Price, Sampling
from craftworld_llm.provider.credentials import api_key
from craftworld_llm.provider.faults import TransientError, classified
from craftworld_llm.provider.library import load_litellm
from craftworld_llm.provider.replies import Answer, RawBody, read_response, refuse_if_hollow
from craftworld_llm.provider.usage import count_tokens, is_cost, upstream_cost

_SERVE_CLAUDE = ("anthropic", "azure_ai", "bedrock", "databricks", "openrouter", "vertex_ai")
_LEAST_CACHED = 1024  # tokens; OpenAI and Anthropic cache no shorter opening


@dataclass(frozen=True)
class Model:
    """Make one with `Model.named`."""

    label: str  # as the user typed it
    name: str  # as litellm knows it
    api_base: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)  # only those that the user set
    own_price: Price | None = None  # the user's, which replaces litellm's
    key_variable: str | None = None  # the user's, which holds the key

    @classmethod
    def named(cls, text: str, sampling: Sampling | None = None) -> Self:
        """Return the model that `text` names, as MODEL or MODEL@URL, with its `sampling`."""
        given, (name, url) = sampling or Sampling(), split_name(text)
        if not name:
            raise UserError("name a model after llm:, as in llm:openai/gpt-6-luna")
        url = _checked_url(url or given.api_base)
        return cls(text, name, url, given.parameters, given.price, given.api_key_env)

    @property
    def server(self) -> str:
        """A digest of the URL in its name, if any, as two servers' models may share a name."""
        url = split_name(self.label)[1]
        return tag(url) if url else ""

    @functools.cached_property
    def route(self) -> tuple[str, str]:
        """The model's name at its provider, and the provider."""
        litellm = load_litellm()
        try:
            name, provider, *_ = litellm.get_llm_provider(self.name)
        except litellm.BadRequestError:
            raise UserError(
                f"unknown model {self.name!r}: put its provider first, as in openai/{self.name}"
            ) from None
        return name, provider

    @functools.cached_property
    def key(self) -> str | None:
        """The key that its calls carry. Asking for it refuses a missing key, address or library."""
        return api_key(self.name, self.route[1], bool(self.api_base), self.key_variable)

    @functools.cached_property
    def priced(self) -> bool:
        """Whether the cost of a call can be known beforehand."""
        return self.price(1, 1) is not None

    def price(
        self, read: int, written: int, cached: int = 0, cache_writes: int = 0
    ) -> float | None:
        """Return the dollars for the counts that `Price.of` takes, or None if that is unknown."""
        if self.own_price:
            return self.own_price.of(read, written, cached, cache_writes)
        # Asking litellm about a model that is not on its list can make it call the provider.
        if not self.listing:
            return None
        litellm = load_litellm()
        try:
            costs = litellm.cost_per_token(
                self.name,
                read,
                written,
                cache_read_input_tokens=cached,
                cache_creation_input_tokens=cache_writes * self._bills_cache_writes,
            )
        except litellm.exceptions.ModelNotMappedError:
            return None
        return sum(costs) or None

    def cacheable(self, tokens: int) -> int:
        """Return how much of an unchanging opening of so many `tokens` a cache would serve."""
        return tokens * (tokens >= (self.listing.get("prompt_cache_min_tokens") or _LEAST_CACHED))

    @property
    def is_claude(self) -> bool:
        """Whether it is one of the models that cache, and reason, only when they are told to."""
        name, provider = self.route
        return provider in _SERVE_CLAUDE and "claude" in name.lower()

    @property
    def caches_every_prompt(self) -> bool:
        """Whether each call is billed for writing its whole prompt to the provider's cache."""
        return self._bills_cache_writes and not self.is_claude

    @functools.cached_property
    def listing(self) -> Mapping[str, Any]:
        """The model's row in litellm's price list, if it has one."""
        (name, provider), listed = self.route, load_litellm().model_cost
        return listed.get(f"{provider}/{name}") or listed.get(name) or {}

    async def complete(
        self, messages: Sequence[ChatMessage], schema: Mapping[str, Any] | None, timeout: float
    ) -> tuple[Reply, str]:
        """Send `messages` once, holding the reply to any JSON `schema`.

        Return the reply, and the name that the server gives the model which wrote it.
        A failure raises what `faults.classified` makes of it. So do `timeout` seconds of silence.
        """
        raw = RawBody()
        try:
            async with asyncio.timeout(timeout):  # litellm's own limit is per read
                response = await load_litellm().acompletion(
                    self.name,
                    max_retries=0,
                    timeout=timeout + 1,
                    logger_fn=raw,
                    **self._request(messages, schema),
                )
        except TimeoutError:
            raise TransientError("time-out", f"no answer in {timeout:g} s") from None
        except Exception as error:
            if not hasattr(error, "status_code"):
                raise
            if not (answer := raw.answer()):
                path = urlsplit(self.api_base or "").path
                secrets = [self.key or "", path, *_strings(self.parameters.get("extra_body"))]
                fault = classified(error, self.name, self.route[1], bool(self.api_base), secrets)
                raise fault from None
        else:
            answer = read_response(response, raw)
        reply = self._counted(answer, length(messages), raw.body.get("usage"))
        refuse_if_hollow(reply, raw)
        return reply, raw.model

    @property
    def _bills_cache_writes(self) -> bool:
        return bool(self.listing.get("cache_creation_input_token_cost"))

    def _request(
        self, messages: Sequence[ChatMessage], schema: Mapping[str, Any] | None
    ) -> dict[str, Any]:
        sent: list[dict[str, Any]] = [dict(message) for message in messages]
        if self.is_claude and sent[0]["role"] == "system":
            sent[0]["cache_control"] = {"type": "ephemeral"}
        request = {**self.parameters, "messages": sent, "api_key": self.key}
        if schema is not None:
            held_to = {"name": "reply", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": held_to}
        if self.api_base:
            request["api_base"] = self.api_base
        return request

    def _counted(self, answer: Answer, prompt_length: int, raw_usage: Any) -> Reply:
        reply = answer.reply
        written = len(reply.content or "") + len(reply.thinking)
        tokens = count_tokens(answer.usage, prompt_length, written)
        cost = self.price(*tokens[:3], tokens.cache_write_tokens)
        if self.own_price:
            return reply._replace(**tokens._asdict(), cost=cost)
        if (upstream := upstream_cost(raw_usage)) != 0:
            fee, upstream = raw_usage.get("cost"), upstream or cost
            cost = upstream and upstream + (fee if is_cost(fee) else 0)
        elif is_cost(answer.cost):
            # litellm's figure knows of service tiers and cache writes, but trusts any counts.
            counts = answer.usage if isinstance(answer.usage, Mapping) else {}
            trusted = tokens[:2] == (counts.get("prompt_tokens"), counts.get("completion_tokens"))
            if trusted and not tokens.estimated:
                cost = answer.cost
            elif cost is None or not tokens.estimated or counts.get("cost") == answer.cost:
                cost = max(answer.cost, cost or 0)  # unless litellm made it from unsound counts
        return reply._replace(**tokens._asdict(), cost=cost)


def split_name(text: str) -> tuple[str, str | None]:
    """Return the model and the URL in `text`, which is MODEL or MODEL@URL."""
    # Some models have an @ of their own.
    name, *url = re.split(r"@(?=[\w.+-]+:|localhost)", text, maxsplit=1)
    return name, url[0] if url else None


def length(messages: Sequence[ChatMessage]) -> int:
    """Return the characters in `messages`."""
    return sum(len(message["content"]) for message in messages)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _checked_url(url: str | None) -> str | None:
    if url is None:
        return None
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    # A URL may hold a secret, so it is never echoed.
    if "@" in url or parts.query:
        raise UserError(
            "an endpoint's URL may hold no key or query: name its variable with --api-key-env"
        )
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", url):
        raise UserError("bad endpoint: use a URL such as http://localhost:8000/v1")
    try:
        usable = parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UserError("bad endpoint: its port should be a number from 1 to 65535")
    return url
