"""One model at one endpoint: a single call through litellm, with its faults sorted."""

import asyncio
import email.utils
import functools
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

from craftworld.errors import UserError
from craftworld.text.chat import ChatMessage, Reply
from craftworld.text.quoting import storable

CHARACTERS_PER_TOKEN = 3.2  # of the game's prompts, with GPT-4's tokenizer; for estimates only
# Without these, importing litellm downloads a price list and reads any .env file.
_OFFLINE = {
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
_REMEDIES = {
    401: "check the provider's API key",
    402: "check the account's credit",
    403: "check that the API key may use this model",
    404: "check the model's name and the endpoint's URL",
}
_PASSING_STATUSES = (408, 409, 425, 429)
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")  # litellm calls these "stop"
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD")


class TransientError(Exception):
    """The provider failed in a way that another try may mend."""

    def __init__(self, kind: str, detail: str, retry_after: float = 0) -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind = kind
        self.retry_after = retry_after


@dataclass(frozen=True)
class Model:
    label: str  # as the user typed it
    name: str  # as litellm knows it
    api_base: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)  # only those that the user set

    @classmethod
    def named(cls, text: str, api_base: str | None, parameters: Mapping[str, Any]) -> Self:
        """Return the model that MODEL or MODEL@URL names. Some models have an @ of their own."""
        name, *url = re.split(r"@(?=[\w.+-]+:|localhost)", text, maxsplit=1)
        if not name:
            raise UserError("name a model after llm:, as in llm:openai/gpt-5-mini")
        return cls(text, name, _checked_url(url[0] if url else api_base), parameters)

    def sent_parameters(self) -> dict[str, Any]:
        """Return the parameters as litellm translates them for this provider."""
        litellm = _litellm()
        name, provider = self._route
        try:
            sent = litellm.get_optional_params(
                name, custom_llm_provider=provider, **self.parameters
            )
        except (litellm.BadRequestError, TypeError, ValueError) as error:
            raise UserError(f"{self.name} refuses its parameters: {_one_line(error)}") from None
        return {key: value for key, value in sent.items() if key != "stream" and value != {}}

    def check_key(self) -> None:
        """Refuse a missing key now: litellm would report it as a server's fault."""
        if self._missing_keys and not self.api_base:
            raise UserError(
                f"{self.name} needs a key: set {' or '.join(self._missing_keys)}, "
                "or name your own server with --api-base"
            )

    @functools.cached_property
    def priced(self) -> bool:
        return self.price(1, 1) is not None

    def price(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float | None:
        """Return the dollars that a call would cost at list prices, if litellm knows them."""
        litellm = _litellm()
        name, provider = self._route
        # Asking litellm about a model that is not on its list can make it call the provider.
        if not {name, f"{provider}/{name}"} & litellm.model_cost.keys():
            return None
        try:
            costs = litellm.cost_per_token(
                self.name, input_tokens, output_tokens, cache_read_input_tokens=cached_tokens
            )
        except litellm.exceptions.ModelNotMappedError:
            return None
        return sum(costs) or None

    async def complete(
        self, messages: Sequence[ChatMessage], schema: Mapping[str, Any] | None, timeout: float
    ) -> Reply:
        """Make one call. Raise TransientError if it is worth making again, or else UserError."""
        litellm = _litellm()
        request = {**self.parameters, "messages": self._with_cache_mark(messages)}
        if schema is not None:
            held_to = {"name": "reply", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": held_to}
        if self.api_base:
            request["api_base"] = self.api_base
            if self._missing_keys:
                request["api_key"] = "none"  # a local server needs none, but the client does
        try:
            async with asyncio.timeout(timeout):  # litellm's own limit is per read
                response = await litellm.acompletion(
                    self.name, max_retries=0, timeout=timeout + 1, **request
                )
        except TimeoutError:
            raise TransientError("time-out", f"no answer in {timeout:g} s") from None
        except Exception as error:
            if not hasattr(error, "status_code"):
                raise
            raise self._sorted(error) from None
        return self._reply(response, messages)

    @functools.cached_property
    def _route(self) -> tuple[str, str]:
        litellm = _litellm()
        try:
            name, provider, *_ = litellm.get_llm_provider(self.name)
        except litellm.BadRequestError:
            raise UserError(
                f"unknown model {self.name!r}: put its provider first, as in openai/{self.name}"
            ) from None
        return name, provider

    @functools.cached_property
    def _missing_keys(self) -> list[str]:
        missing = _litellm().validate_environment(self.name)["missing_keys"]
        # Providers that want more than a key also find credentials in other places.
        return missing if all(name.endswith("_API_KEY") for name in missing) else []

    def _with_cache_mark(self, messages: Sequence[ChatMessage]) -> list[dict[str, Any]]:
        """Most providers cache a repeated opening unasked; Claude models must be told to."""
        marked: list[dict[str, Any]] = [dict(message) for message in messages]
        name, provider = self._route
        told = provider in ("anthropic", "bedrock", "vertex_ai", "openrouter") and "claude" in name
        if told and marked[0]["role"] == "system":
            marked[0]["cache_control"] = {"type": "ephemeral"}
        return marked

    def _sorted(self, error: Any) -> Exception:
        status, detail = error.status_code, _one_line(error)
        if not 400 <= status < 500 or status in _PASSING_STATUSES:
            headers = getattr(error, "litellm_response_headers", None) or {}
            return TransientError(f"status {status}", detail, _seconds(headers.get("retry-after")))
        remedy = _REMEDIES.get(status, "check the model's name, parameters and context size")
        if isinstance(error, _litellm().ContextWindowExceededError):
            remedy = "serve it with a larger context, or choose flags that shorten the prompts"
        return UserError(f"{self.name} refused the call with status {status} ({detail}): {remedy}")

    def _reply(self, response: Any, messages: Sequence[ChatMessage]) -> Reply:
        usage = response.usage
        if response.choices:
            choice = response.choices[0]
            fields = getattr(choice, "provider_specific_fields", None) or {}
            if (ending := fields.get("native_finish_reason")) in _BROKEN_OFF:
                raise TransientError("broken reply", f"the provider ended it with {ending!r}")
            thinking = getattr(choice.message, "reasoning_content", None) or ""
            cut_off = choice.finish_reason in ("length", "content_filter")
            content = choice.message.content
            reply = Reply(content and storable(content), storable(thinking), cut_off)
        elif usage.completion_tokens:
            reply = Reply(None)  # the model did run, and spent its tokens on nothing visible
        else:
            raise TransientError("broken reply", "the provider sent no choices")
        if not usage.total_tokens:
            read = estimate_tokens(sum(len(message["content"]) for message in messages))
            written = estimate_tokens(len(reply.content or "") + len(reply.thinking))
            return reply._replace(
                input_tokens=read,
                output_tokens=written,
                estimated=True,
                cost=self.price(read, written),
            )
        read, written = usage.prompt_tokens, usage.completion_tokens
        cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
        # A call that litellm leaves unpriced must still count towards --max-cost.
        cost = response._hidden_params.get("response_cost") or self.price(read, written, cached)
        return reply._replace(
            input_tokens=read, output_tokens=written, cached_tokens=cached, cost=cost
        )


def estimate_tokens(characters: int) -> int:
    return round(characters / CHARACTERS_PER_TOKEN)


async def close_connections() -> None:
    await _litellm().close_litellm_async_clients()


@functools.cache
def _litellm() -> Any:
    for name, value in _OFFLINE.items():
        os.environ.setdefault(name, value)
    import litellm

    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    return litellm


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
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise UserError(f"bad endpoint {url!r}: use a URL such as http://localhost:8000/v1")
    return url


def _one_line(error: Exception) -> str:
    """Return a provider's complaint as printable text, less any key that it echoed."""
    text = str(error)
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value) >= 8:
            text = text.replace(value, f"${name}")
    text = re.sub(r"^(litellm\.)?(\w+(Error|Exception)(: | - ))+", "", text.strip())
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:300]


def _seconds(retry_after: str | None) -> float:
    """Read a Retry-After header, which holds either seconds or a date."""
    if retry_after and re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return max(0, email.utils.mktime_tz(date) - time.time()) if date else 0
