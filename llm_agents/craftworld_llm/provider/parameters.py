"""Works out, with no call, the parameters that litellm will send to a provider."""

from collections.abc import Mapping
from typing import Any

from craftworld.errors import UserError
from craftworld_llm.provider.faults import one_line
from craftworld_llm.provider.library import load_litellm

_NOT_PARAMETERS = ("model", "messages", "contents", "stream", "anthropic_version")
# litellm adds or drops parameters as it writes these providers' requests. For others, writing one
# can call the provider, so their parameters are read a stage earlier.
_REWRITTEN = ("anthropic", "azure_ai", "bedrock", "gemini", "vertex_ai")


def translated(name: str, provider: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return `parameters` in the spelling of `provider` for its model `name`.

    litellm may still add to them or drop some.
    """
    litellm = load_litellm()
    try:
        spelled = litellm.get_optional_params(name, custom_llm_provider=provider, **parameters)
    except (litellm.BadRequestError, TypeError, ValueError) as error:
        raise _refusal(name, provider, error) from None
    return {key: value for key, value in spelled.items() if key != "stream" and value != {}}


def as_sent(name: str, provider: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters in a request, and refuse one of `parameters` that would be dropped.

    The arguments are those of `translated`.
    """
    sent = _in_request(name, provider, parameters)
    for key, value in parameters.items():
        others = {other: it for other, it in parameters.items() if other != key}
        # Leaving out a parameter also changes nothing if it was set to litellm's own default.
        if _in_request(name, provider, others) == sent and not _holds(sent, value):
            raise UserError(f"{provider}/{name} would never be sent {key}: leave it out")
    return sent


def _in_request(name: str, provider: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    litellm, spelled = load_litellm(), translated(name, provider, parameters)
    messages = [{"role": "user", "content": "x"}]
    try:
        if provider == "gemini" or (provider == "vertex_ai" and "gemini" in name):
            from litellm.llms.vertex_ai.gemini.transformation import transform_request_body

            spelled = transform_request_body(messages, name, spelled, provider, {}, None)
        elif provider == "anthropic" or (provider in _REWRITTEN and "claude" in name):
            manager = litellm.utils.ProviderConfigManager
            config = manager.get_provider_chat_config(name, litellm.LlmProviders(provider))
            spelled = config.transform_request(name, messages, spelled, {}, {})
    except (litellm.BadRequestError, ValueError) as error:
        raise _refusal(name, provider, error) from None
    return {key: it for key, it in spelled.items() if key not in _NOT_PARAMETERS and it != {}}


def _holds(sent: Any, value: Any) -> bool:
    nested = isinstance(sent, dict) and any(_holds(it, value) for it in sent.values())
    return nested or sent == value or value == {}


def _refusal(name: str, provider: str, error: Exception) -> UserError:
    return UserError(f"{provider}/{name} refuses its parameters: {one_line(error)}")
