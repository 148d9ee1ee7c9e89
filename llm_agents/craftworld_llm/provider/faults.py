"""Decides what a provider's error means: retry, pause, play on, or stop and tell the user.

Statuses alone do not tell. A spent quota shares 429 with a rate limit, and a content filter shares
400 with a bad parameter, so the providers' own wordings are matched too.
"""

import email.utils
import os
import re
import socket
import ssl
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from craftworld.errors import UserError
from craftworld_llm.provider.credentials import credential_advice, library_advice

# The 4xx statuses that are retried. Errors with any other class of status are retried too.
_TRANSIENT_STATUSES = (408, 409, 424, 425, 429, 498, 499)
_REMEDIES = {
    403: "check that the API key may use this model",
    404: "check the model's name and the endpoint's URL",
    **dict.fromkeys((301, 302, 303, 307, 308, 405, 501, 505), "check the endpoint's URL"),
}
SAMPLING_TRIES = 3  # of a call whose refusal may be about what the model happened to write
_OF_PYTHON = (ValueError, TypeError, LookupError, AttributeError)
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD")


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_NO_CREDIT = _any_of(
    r"insufficient[_ ](quota|balance|credits?|funds)",  # OpenAI, DeepSeek, OpenRouter
    r"credit balance is too low|reached your (specified )?(workspace )?API usage limits",
    r"billing[_ ](hard[_ ]limit|not[_ ]active)|spending (limit|cap)|credits are depleted",
    r"key limit exceeded|budget has been exceeded",  # OpenRouter, a litellm proxy
    r"(Requests|Tokens?)\w*PerDay|free-models-per-day",  # Gemini, OpenRouter
)
_OVER_QUOTA = _any_of("exceeded your current quota")  # Gemini also says it of a minute's quota
_FILTERED = _any_of(
    r"content[_ ](policy|filter|management policy|moderation)|ResponsibleAIPolicy",
    r"violat\w+ (of )?(our |the )?usage (polic|guideline)|safety system",  # OpenAI, xAI
    r"requires moderation|input was flagged|moderation block",  # OpenRouter
    r"content exists risk|data_?inspection_?failed|inappropriate content|considered high risk",
    r"PROHIBITED_CONTENT",  # Gemini
    r"content for safety reasons|flagged for possible|cyber_policy",  # OpenAI's reasoning models
    r"unsafe or sensitive content",  # Z.ai
)
_NO_SYSTEM_ROLE = _any_of(
    r"system['\"]? (role|messages?|prompts?|instructions?) (is |are )?not (supported|allowed)",
    r"role ['\"]?system['\"]? is not supported|(not|n't) support (the )?['\"]?system",
    r"roles must alternate|only user.{0,30} roles are supported",  # chat templates
    r"developer instruction is not enabled",  # Gemma at Google
)
_TOO_LONG = _any_of(  # some servers give these the status 500
    r"ContextWindowExceededError|exceeds? the (available |model's )?(max\w* )?context",
    r"context (size|length|window) (has been |is |was )?exceeded|maximum context length",
)
_CANNOT_SERVE = _any_of(
    r"requires more system memory|unable to load model|unknown model architecture",  # Ollama
    r"chat template (is )?not|does not support (chat|generate|thinking)",
)
_NO_CREDENTIALS = _any_of(
    r"missing credentials|api_key client option must be set|missing \w+( \w+)? api key",
    r"DefaultCredentialsError|default credentials were not found|RefreshError",
    r"requires? an api_base|api_base is required|could not resolve project",
)
# litellm's words for a success whose body it cannot read, to which it may give the status 422
_UNREADABLE = _any_of(
    "Error converting to valid response block|Unable to get json response",
    "Empty or invalid response from LLM endpoint",
)
_RETRY_DELAY = re.compile(r"""retryDelay\\*["']: *\\*["']([0-9]+(?:\.[0-9]+)?)s""")


class TransientError(Exception):
    """The provider failed in a way that another try may mend.

    Args:
        kind: the name under which such faults are counted.
        detail: what the provider said.
        retry_after: the seconds for which it asked us to wait.
        remedy: what the user should check, if the cause may be on their side. From a model that
            has never answered, such a fault is taken for a mistake, and not for an outage.
    """

    def __init__(self, kind: str, detail: str, retry_after: float = 0, remedy: str = "") -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind = kind
        self.retry_after = retry_after
        self.remedy = remedy


class OutOfCredit(Exception):
    """The account's credit or quota is spent, which no retry mends."""


class Filtered(Exception):
    """A content filter refused this one prompt."""


class Refused(UserError):
    """A call was refused as bad. Once others have succeeded, that may be one bad sample."""

    kind = "status 400"
    retry_after = 0


class Unreachable(UserError):
    """The call never reached a server. Once others have, that is an outage."""

    kind = "unreachable"
    retry_after = 0


class NoSystemRole(UserError):
    """The model's chat template refuses a system message."""


def classified(
    error: Any, model: str, provider: str, has_url: bool = False, secrets: Iterable[str] = ()
) -> Exception:
    """Return what litellm's `error` means, for a call to `model` at `provider`.

    `has_url` says whether the user named the endpoint, and `secrets` are never echoed.
    The result is one of this module's exceptions, or a UserError if only the user can mend it.
    """
    causes = list(_causes(error))
    # litellm changes some statuses, such as Bedrock's 424 to 400, and keeps the real one below.
    statuses = [getattr(cause, "status_code", None) for cause in causes]
    status = 424 if 424 in statuses else statuses[0] if isinstance(statuses[0], int) else 500
    detail = one_line(error, secrets)
    said = " ".join([*(type(it).__name__ for it in causes), _message(error), _body(error)])
    wait = retry_after(getattr(error, "litellm_response_headers", None) or {}, said)
    refusal = f"{model} refused the call with status {status} ({detail})"
    client_fault = 400 <= status < 500

    if any(isinstance(cause, ImportError) for cause in causes):
        return UserError(f"{model} needs a library ({detail}): {library_advice(provider)}")
    if any(isinstance(cause, ConnectionRefusedError) for cause in causes):
        remedy = "start the server, or check the URL's host and port"
        return TransientError("connection refused", "nothing listens at its URL", remedy=remedy)
    if any(isinstance(cause, socket.gaierror | ssl.SSLError) for cause in causes):
        remedy = "check the network, the URL's host, and whether it takes http or https"
        return Unreachable(f"{model} cannot be reached ({detail}): {remedy}")
    if status in (422, 500) and _UNREADABLE.search(said):
        return TransientError("broken reply", detail, remedy="check the endpoint's URL")
    spent = _NO_CREDIT.search(said) or (_OVER_QUOTA.search(said) and not wait)
    if status == 402 or (client_fault and spent):
        return OutOfCredit(f"{model} has no credit or quota left ({detail})")
    if status == 401 or _NO_CREDENTIALS.search(said):
        return UserError(
            f"{model} cannot sign in ({detail}): {credential_advice(provider, has_url)}"
        )
    if _NO_SYSTEM_ROLE.search(said):
        return NoSystemRole(f"{refusal}: check the server's chat template")
    if status != 429 and _TOO_LONG.search(said):
        remedy = "serve it with a larger context, or choose flags that shorten the prompts"
        return UserError(f"{refusal}: {remedy}")
    if _CANNOT_SERVE.search(said):
        return UserError(f"{refusal}: check how the model is served")
    if status in _REMEDIES and not client_fault:
        return UserError(f"{refusal}: {_REMEDIES[status]}")
    if status == 500 and any(isinstance(cause, _OF_PYTHON) for cause in causes):
        # litellm could not write the request, or what answered is no model server.
        return TransientError("broken reply", detail, remedy="check the URL and the parameters")
    if not client_fault or status in _TRANSIENT_STATUSES:
        return TransientError(f"status {status}", detail, wait)
    if "ContentPolicyViolationError" in said or _FILTERED.search(said):
        return Filtered(detail)
    remedy = _REMEDIES.get(status, "check the model's name, parameters and context size")
    return (Refused if status in (400, 422) else UserError)(f"{refusal}: {remedy}")


def one_line(error: Exception, secrets: Iterable[str] = ()) -> str:
    """Return a provider's complaint as printable text, less any key or `secrets` that it echoed."""
    text = _message(error)
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value.strip()) >= 8:
            text = text.replace(value.strip(), f"${name}")
    for secret in secrets:
        text = text.replace(secret, "[hidden]") if len(secret) >= 8 else text
    text = re.sub(r"^((litellm\.)?\w+(Error|Exception)(: | - ))+", "", text.strip())
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:300]


def retry_after(headers: Mapping[str, str], body: str = "") -> float:
    """Return the seconds of waiting that a refusal's `headers` or `body` ask for, or 0."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", headers.get(name) or ""):
            return float(headers[name]) / per_second
    if date := email.utils.parsedate_tz(headers.get("retry-after")):
        try:
            return max(0, email.utils.mktime_tz(date) - time.time())
        except (OverflowError, ValueError):
            return 0
    delay = _RETRY_DELAY.search(body)
    return float(delay[1]) if delay else 0


def _message(error: Exception) -> str:
    return str(error).partition("Traceback (most recent call last)")[0]


def _body(error: Any) -> str:
    return str(getattr(error, "body", None) or "")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and those that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
