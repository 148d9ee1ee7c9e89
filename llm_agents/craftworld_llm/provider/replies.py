"""From what a server answered to the words of a `Reply`."""

import json
import re
from typing import Any, NamedTuple

from craftworld.text.chat import Reply
from craftworld.text.quoting import storable
from craftworld_llm.provider.faults import TransientError
from craftworld_llm.provider.library import load_litellm

# litellm reports these as an ordinary stop.
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource", "network_error")
_CUT_OFF = ("length", "model_length", "max_tokens", "max_output_tokens", "content_filter")
_THOUGHT_PARTS = ("thinking", "reasoning", "reasoning_text", "redacted_thinking")
_LONGEST_NAME = 500
_NOTHING_READ = re.compile(r'"(prompt_tokens|input_?tokens|promptTokenCount)":\s*0\b', re.I)
_ANY_ENDING = re.compile(r'"((finish|stop|done|block)_?reason|status)":\s*"[^"]', re.IGNORECASE)


class Answer(NamedTuple):
    """A server's answer, before its tokens are counted."""

    reply: Reply
    usage: Any = None
    cost: Any = None  # as litellm or the provider worked it out


class RawBody:
    """Keeps the body of a response, when given to litellm as its `logger_fn`.

    litellm refuses or mangles some replies that were paid for: content in parts, and odd counts.
    """

    def __init__(self) -> None:
        self.text = ""

    def __call__(self, details: dict[str, Any]) -> None:
        body = details.get("original_response")
        if isinstance(body, str) and body.lstrip().startswith("{"):
            self.text = body

    @property
    def body(self) -> dict[str, Any]:
        """The body as a JSON object, or an empty one if it is none."""
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return {}

    @property
    def model(self) -> str:
        """The model that the server says has answered, if it says."""
        body = self.body
        name = body.get("model") or body.get("modelVersion")
        return storable(name[:_LONGEST_NAME]) if isinstance(name, str) else ""

    def answer(self, only_in_parts: bool = False) -> Answer | None:
        """Read the body as a model's answer, or return None if it is not a sound one.

        With `only_in_parts`, also return None unless it is a chat completion whose content is a
        list.
        """
        try:
            body = self.body
            if only_in_parts and "choices" not in body:
                return None
            message, ending = _message_and_ending(body)
            content = message.get("content")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None
        if body.get("error") or not isinstance(content, list if only_in_parts else _CONTENT):
            return None
        thinking = _text(message.get("reasoning_content") or message.get("reasoning"))
        if isinstance(content, list):
            thoughts = [part for part in content if _is_thought(part)]
            thinking = "\n".join(filter(None, [thinking, *map(_text, thoughts)]))
            content = _text([part for part in content if not _is_thought(part)])
        usage = body.get("usage") or body.get("usageMetadata")
        cost = usage.get("cost") if isinstance(usage, dict) else None
        # Each provider has its own words for a cut-off, and litellm knows them.
        common = load_litellm().litellm_core_utils.core_helpers.map_finish_reason(
            str(ending or "stop")
        )
        return Answer(_reply(content, thinking, common, ending), usage, cost)


_CONTENT = (list, str, type(None))


def read_response(response: Any, raw: RawBody) -> Answer:
    """Return the answer in litellm's `response`, whose body is `raw`."""
    cost = response._hidden_params.get("response_cost")
    if in_parts := raw.answer(only_in_parts=True):
        return in_parts._replace(cost=cost)
    counts = getattr(response, "usage", None)
    usage = counts.model_dump() if counts else None
    if not response.choices:
        return Answer(Reply(None), usage, cost)
    choice = response.choices[0]
    native = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    thinking = getattr(choice.message, "reasoning_content", None) or ""
    reply = _reply(choice.message.content, thinking, choice.finish_reason, native)
    return Answer(reply, usage, cost)


def refuse_if_hollow(reply: Reply, raw: RawBody) -> None:
    """Raise TransientError for a `reply` with no words, if `raw` has no reason or read nothing.

    The model never ran, so playing it as `wait` would charge the team with the provider's fault.
    """
    wrote = (reply.content or "").strip() or reply.thinking or reply.output_tokens
    if wrote or reply.cut_off or not raw.text:
        return
    if not _ANY_ENDING.search(raw.text):
        raise TransientError("broken reply", "it was empty, and gave no reason")
    if reply.estimated and _NOTHING_READ.search(raw.text):
        raise TransientError("broken reply", "it was empty, and the model read no tokens")


def _message_and_ending(body: Any) -> tuple[Any, Any]:
    """Return the part of `body` that holds "content", and the reason why the model stopped."""
    if "choices" in body:
        return body["choices"][0]["message"], body["choices"][0].get("finish_reason")
    if "candidates" in body:  # Gemini
        candidate = body["candidates"][0]
        return {"content": candidate["content"]["parts"]}, candidate.get("finishReason")
    if "stopReason" in body:  # Bedrock
        return body["output"]["message"], body["stopReason"]
    return {"content": body["content"]}, body["stop_reason"]  # Anthropic


def _reply(content: str | None, thinking: str, ending: Any, native_ending: Any) -> Reply:
    if str(native_ending).lower() in _BROKEN_OFF:
        raise TransientError("broken reply", f"the provider ended it with {native_ending!r}")
    cut_off = ending in _CUT_OFF or str(native_ending).lower() in _CUT_OFF
    return Reply(content and storable(content), storable(thinking), cut_off)


def _is_thought(part: Any) -> bool:
    return isinstance(part, dict) and (part.get("type") in _THOUGHT_PARTS or part.get("thought"))  # type: ignore[return-value]


def _text(part: Any) -> str:
    """Return all the text in a part of a reply, which may hold parts of its own."""
    if isinstance(part, list):
        return "".join(map(_text, part))
    if isinstance(part, dict):
        return _text([part.get(key) for key in ("text", "thinking", "reasoning", "summary")])
    return part if isinstance(part, str) else ""
