"""What it means to talk to a language model, for code that does not care which one."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, Self, TypedDict, runtime_checkable

from craftworld.text.tags import REASONING
from craftworld.text.thoughts import READING, split_reply


class ChatMessage(TypedDict):
    """One message of a conversation, in the form that chat APIs take."""

    role: Literal["system", "user", "assistant"]
    content: str


class CutOff(str):
    """A reply that met a token limit. Any action in it may be a draft, so it is not played."""

    def __new__(cls, text: str) -> Self:
        return super().__new__(cls, text)


class Reply(NamedTuple):
    """A model's answer, and what it cost."""

    content: str | None  # as sent, think blocks and all; None if the model wrote nothing
    thinking: str = ""  # reasoning that the provider sent apart from the content
    cut_off: bool = False  # a token limit or a filter ended it
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0  # the part of the input that the provider's cache served
    estimated: bool = False  # the provider gave no token counts
    cost: float | None = None  # US dollars; None when the price is unknown
    reasoning_tokens: int = 0  # the part of the output that the provider counted as reasoning
    cache_write_tokens: int = 0  # the part of the input that was written to the provider's cache
    reading: int = READING  # how thoughts are told from the answer

    @property
    def text(self) -> str:
        """What the model said, without its reasoning. A reply that was cut off says nothing."""
        return "" if self.cut_off else self._joined(None)

    @property
    def reasoning(self) -> str:
        """All that is not `text`. What was cut off may have been a passing thought."""
        thought = (self.content or "") if self.cut_off else self._joined(REASONING)
        return f"{self.thinking}\n{thought}".strip()

    @property
    def spending(self) -> dict[str, float | None]:
        """This call's part of a run's statistics. Rare counts are left out at 0."""
        rare = {name: getattr(self, name) for name in ("reasoning_tokens", "cache_write_tokens")}
        return {
            "calls": 1,
            "input_tokens": self.input_tokens,
            "cached_tokens": self.cached_tokens,
            "output_tokens": self.output_tokens,
            "estimated_calls": int(self.estimated),
            "cost": self.cost,
            **{name: count for name, count in rare.items() if count},
        }

    def _joined(self, tag: str | None) -> str:
        parts = split_reply(self.content or "", (), self.reading)
        return "\n".join(part.text.strip() for part in parts if part.tag == tag).strip()


@runtime_checkable
class Chat(Protocol):
    """Anything that answers a conversation: a model, a script or a user's function."""

    async def ask(
        self,
        conversation: str,
        messages: Sequence[ChatMessage],
        schema: Mapping[str, Any] | None = None,
    ) -> Reply:
        """Return the model's reply to `messages`, held to the JSON `schema` if there is one.

        Asking the same messages under the same `conversation` label gives the journalled reply,
        so independent samples need labels of their own. A provider's fault raises.
        """
