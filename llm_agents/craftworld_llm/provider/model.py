"""One model at one endpoint, and a single call to it through litellm."""

import asyncio
import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

from craftworld.errors import UserError
from craftworld.text.chat import ChatMessage, Reply
from craftworld_llm.options import Price
from craftworld_llm.provider.credentials import missing_keys, unmet_need
from craftworld_llm.provider.faults import TransientError, classified
from craftworld_llm.provider.library import load_litellm
from craftworld_llm.provider.replies import Answer, RawBody, read_response, refuse_if_hollow
from craftworld_llm.provider.usage import count_tokens

_SERVE_CLAUDE = ("anthropic", "azure_ai", "bedrock", "databricks", "openrouter", "vertex_ai")
_LEAST_CACHED = 1024  # tokens; OpenAI and Anthropic cache no shorter opening
_DEAREST_CALL = 10**6  # dollars; a larger cost is nonsense


@dataclass(frozen=True)
class Model:
    """Make one with `Model.named`."""

    label: str  # as the user typed it
    name: str  # as litellm knows it
    api_base: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)  # only those that the user set
    own_price: Price | None = None  # the user's, which replaces litellm's

    @classmethod
    def named(
        cls,
        text: str,
        api_base: str | None,
        parameters: Mapping[str, Any],
        price: Price | None = None,
    ) -> Self:
        """Return the model that `text` names, as MODEL or MODEL@URL.

        `api_base` is its URL if `text` has none. `parameters` are sent with each call.
        """
        # Some models have an @ of their own.
        name, *url = re.split(r"@(?=[\w.+-]+:|localhost)", text, maxsplit=1)
        if not name:
            raise UserError("name a model after llm:, as in llm:openai/gpt-5-mini")
        return cls(text, name, _checked_url(url[0] if url else api_base), parameters, price)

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

    def check_key(self) -> None:
        """Refuse a missing key, address or library, before anything is sent."""
        if self._unmet_need:
            raise UserError(f"{self.name} needs {self._unmet_need}")

    @functools.cached_property
    def priced(self) -> bool:
        """Whether the cost of a call can be known beforehand."""
        return self.price(1, 1) is not None

    def price(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float | None:
        """Return the dollars that a call with these counts costs, or None if that is unknown."""
        if self.own_price:
            return self.own_price.of(input_tokens, output_tokens, cached_tokens)
        # Asking litellm about a model that is not on its list can make it call the provider.
        if not self._listing:
            return None
        litellm = load_litellm()
        try:
            costs = litellm.cost_per_token(
                self.name, input_tokens, output_tokens, cache_read_input_tokens=cached_tokens
            )
        except litellm.exceptions.ModelNotMappedError:
            return None
        return sum(costs) or None

    def cacheable(self, tokens: int) -> int:
        """Return how much of an unchanging opening of so many `tokens` a cache would serve."""
        return tokens * (tokens >= (self._listing.get("prompt_cache_min_tokens") or _LEAST_CACHED))

    async def complete(
        self, messages: Sequence[ChatMessage], schema: Mapping[str, Any] | None, timeout: float
    ) -> Reply:
        """Send `messages` once, holding the reply to any JSON `schema`.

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
                raise classified(error, self.name, self.route[1]) from None
        else:
            answer = read_response(response, raw)
        reply = self._counted(answer, sum(len(message["content"]) for message in messages))
        refuse_if_hollow(reply, raw)
        return reply

    @functools.cached_property
    def _unmet_need(self) -> str | None:
        return unmet_need(self.name, self.route[1], bool(self.api_base))

    @functools.cached_property
    def _lacks_key(self) -> bool:
        return bool(missing_keys(self.name))

    @functools.cached_property
    def _listing(self) -> Mapping[str, Any]:
        """The model's row in litellm's price list, if it has one."""
        (name, provider), listed = self.route, load_litellm().model_cost
        return listed.get(f"{provider}/{name}") or listed.get(name) or {}

    def _request(
        self, messages: Sequence[ChatMessage], schema: Mapping[str, Any] | None
    ) -> dict[str, Any]:
        sent: list[dict[str, Any]] = [dict(message) for message in messages]
        name, provider = self.route
        # Most providers cache a repeated opening unasked; Claude models must be told to.
        if provider in _SERVE_CLAUDE and "claude" in name.lower() and sent[0]["role"] == "system":
            sent[0]["cache_control"] = {"type": "ephemeral"}
        request = {**self.parameters, "messages": sent}
        if schema is not None:
            held_to = {"name": "reply", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": held_to}
        if self.api_base:
            request["api_base"] = self.api_base
            if self._lacks_key:
                request["api_key"] = "none"  # a local server needs none, but the client does
        return request

    def _counted(self, answer: Answer, prompt_length: int) -> Reply:
        reply = answer.reply
        written = len(reply.content or "") + len(reply.thinking)
        tokens = count_tokens(answer.usage, prompt_length, written)
        cost = self.price(*tokens[:3])
        sound = type(answer.cost) in (int, float) and 0 < answer.cost < _DEAREST_CALL
        if sound and not self.own_price:
            # litellm's figure knows of service tiers and cache writes, but trusts any counts.
            counts = answer.usage if isinstance(answer.usage, Mapping) else {}
            trusted = tokens[:2] == (counts.get("prompt_tokens"), counts.get("completion_tokens"))
            if trusted and not tokens.estimated:
                cost = answer.cost
            elif cost is None or not tokens.estimated or counts.get("cost") == answer.cost:
                cost = max(answer.cost, cost or 0)  # unless litellm made it from unsound counts
        return reply._replace(**tokens._asdict(), cost=cost)


def _checked_url(url: str | None) -> str | None:
    if url is None:
        return None
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    # The URL is recorded with the results, so it must hold no secret, and is not echoed here.
    if "@" in url or parts.query:
        raise UserError(
            "an endpoint's URL may hold no key or query: set the key in the environment"
        )
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", url):
        raise UserError(f"bad endpoint {url!r}: use a URL such as http://localhost:8000/v1")
    try:
        usable = parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UserError(f"bad endpoint {url!r}: its port should be a number from 1 to 65535")
    return url
