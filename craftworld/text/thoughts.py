"""Finds the thoughts that a server left in a reply, so that none is played or sent.

The markers are those that the reasoning parsers of vLLM (`vllm/reasoning`) and llama.cpp
(`common/parsers`) look for. Each model's name stands beside its own.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from craftworld.text.tags import REASONING, Segment, find_tags, split_tags

# How replies are read. A journalled reply keeps the reading that it was played by, as the paid
# calls after it answer what came of that. Reading 1 knows only the tags of `split_tags`, and until
# reading 3 each opening tag inside a thought needed a closing of its own.
READING = 3
_NEVER = "(?!)"
_THOUGHT_TAGS = ("think", "thinking", "thought", "thoughts")


class _Markers(NamedTuple):
    """The patterns with which one family of models marks a thought."""

    opens: str
    closes: str  # all before it was a thought, as the chat template may have opened one
    ends: str = _NEVER  # it ends an open thought, but may also follow an answer
    leads: str = _NEVER  # plain words, which open a thought only at the start of a reply


def _tag(name: str) -> _Markers:
    """Allow the spelling that `find_tags` allows, and a prefix or suffix as in <seed:think>."""
    body = rf"(?:\w{{1,20}}[:|]|longcat_)?(?i:{name})(?::\w{{1,20}}|_fast|_faster)?"
    rest = rf"\s{{0,9}}{body}(?:\s\w{{1,20}}=[^<>]{{0,80}}[^<>/])?\s{{0,9}}\\?>"
    opens, closes = rf"\\?<{rest}", rf"\\?<\s{{0,9}}/{rest}"
    if name == "think":
        opens, closes = rf"{opens}|\[(?i:think)\]|◁think▷", rf"{closes}|\[/(?i:think)\]|◁/think▷"
    return _Markers(opens, closes)


def _tokens(opens: str, closes: str) -> _Markers:
    return _Markers(re.escape(opens), re.escape(closes))


_HEADER_END = r"(?:[^<]{0,60}(?:<\|constrain\|>[^<]{0,20})?<\|message\|>)?"
_FAMILIES = (
    # DeepSeek, Qwen, GLM, Kimi K2, Nemotron, OLMo and most others; Seed-OSS <seed:think>;
    # MiniMax M3 <mm:think>; Hunyuan <think:ID>; K2 Horizon <ifm|think>; Mistral [THINK]
    *map(_tag, _THOUGHT_TAGS),
    _Markers(  # gpt-oss, also from a server that drops special tokens
        opens=rf"<\|channel\|>\s?analysis{_HEADER_END}",
        closes=rf"<\|channel\|>\s?final{_HEADER_END}|assistantfinal(?: ?json)?",
        ends=r"<\|end\|>",
        leads=r"(?:assistant)?analysis(?![\sa-z:,.])",
    ),
    _Markers(  # Muse, likewise
        opens=r"to=self<\|message\|>",
        closes=r"to=user<\|message\|>|assistant to=user(?:<\|message\|>)?",
        ends=r"<\|eom\|>",
        leads=r"to=self(?:<\|message\|>)?",
    ),
    _Markers(r"<\|channel>(?:thought)?", r"<channel\|>"),  # Gemma 4
    _Markers(  # Kimi K3
        r"<\|open\|>\s?think\s?<\|sep\|>",
        r"<\|close\|>\s?think\s?<\|sep\|>|<\|open\|>\s?response\s?<\|sep\|>",
    ),
    _Markers(r"<\|content_thinking\|>", r"<\|content_text\|>", r"<\|end_message\|>"),  # Inkling
    _Markers(r"<\|think\|>", r"<\|content\|>", r"<\|end\|>"),  # Solar Open
    _tokens("<|think:start|>", "<|think:end|>"),  # Solar Open 2
    _tokens("<|START_THINKING|>", "<|END_THINKING|>"),  # Cohere Command
    _tokens("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
    _tokens("<|plamo:begin_think:plamo|>", "<|plamo:end_think:plamo|>"),  # PLaMo
    _tokens("[unused16]", "[unused17]"),  # Pangu
    _Markers(_NEVER, r"<\|im_end\|>\n<\|im_start\|>assistant", leads=r"/think\n"),  # HyperCLOVA X
    _Markers(_NEVER, r"\[BEGIN FINAL RESPONSE\]", leads="Here are my reasoning steps:"),  # Apriel
    _Markers(  # Granite 3
        opens=_NEVER,
        closes=_NEVER,
        ends=r"Here(?: is|'s) my response:",
        leads=r"Here(?: is|'s) my thought process:",
    ),
)
# What the same models put around an answer. It is dropped, so that JSON inside it can be read.
_FRAMING = (
    rf"<\|channel\|>\s?commentary{_HEADER_END}",
    r"<\|(?:start|begin)\|>assistant",
    r"<\|close\|>\s?\w{1,20}\s?<\|sep\|>",
    r"<\|[\w:]{1,40}\|>|<turn\|>",
    r"</?(?:answer|response)>|\[END FINAL RESPONSE\]",
)
_OPENING = "|".join(f"(?P<opens_{n}>{it.opens})" for n, it in enumerate(_FAMILIES))
_CLOSING = "|".join(it.closes for it in _FAMILIES)
# The look-ahead lists how markers begin, which spares trying them all at every character.
_ANY_MARKER = re.compile(
    rf"(?=[\\<\[◁]|to=|assistant)(?:{_OPENING}|(?P<closes>{_CLOSING})|{'|'.join(_FRAMING)})"
)
_LEADING_WORDS = [re.compile(rf"\s*(?:{it.leads})") for it in _FAMILIES]
_INSIDE_THOUGHT = [re.compile(f"(?P<opens>{it.opens})|{it.closes}|{it.ends}") for it in _FAMILIES]


def split_reply(reply: str, names: Collection[str], reading: int = READING) -> list[Segment]:
    """Return a whole reply's thoughts as reasoning, and then the rest as `split_tags` cuts it.

    Args:
        reply: the content, as the server sent it.
        names: the tags that the reader asks for. A marker inside one is only quoted.
        reading: see READING.
    """
    thoughts, answer = split_thoughts(reply, names, reading)
    parts = split_tags(answer, names, thoughts_nest=reading < 3)
    return [Segment(REASONING, thought) for thought in thoughts] + parts


def split_thoughts(
    text: str, names: Collection[str] = (), reading: int = READING, *, whole_reply: bool = True
) -> tuple[list[str], str]:
    """Return the thoughts in `text`, and what is left of it.

    As in vLLM, a thought ends at its first closing marker. An unclosed one runs to the end.

    Args:
        text: what a model wrote.
        names: tags whose content is left as it is, if they are closed. One that is not closed
            may be a thought's passing mention, so markers after it still count.
        reading: see READING.
        whole_reply: False for a part of a reply, whose first words open no thought.
    """
    if reading == 1:
        return [], text
    thoughts: list[str] = []
    answer: list[str] = []
    start = 0
    for family, words in enumerate(_LEADING_WORDS if whole_reply else ()):
        if lead := words.match(text):
            thought, start = _read_thought(text, lead.end(), family, reading)
            thoughts.append(thought)
    quotations = _closed_tags(text, {*names, REASONING})
    position = start
    while marker := _ANY_MARKER.search(text, position):
        while quotations and (quotations[-1][0] < position or quotations[-1][1] <= marker.start()):
            quotations.pop()
        if quotations and quotations[-1][0] < marker.start():
            position = quotations.pop()[1]
            continue
        answer.append(text[start : marker.start()])
        start = marker.end()
        role, _, number = (marker.lastgroup or "").partition("_")
        if role == "opens":
            thought, start = _read_thought(text, start, int(number), reading)
            thoughts.append(thought)
        elif role == "closes":
            thoughts += answer
            answer.clear()
        position = start
    answer.append(text[start:])
    return _stripped(thoughts), "\n".join(_stripped(answer))


def _read_thought(text: str, start: int, family: int, reading: int) -> tuple[str, int]:
    """Return the thought that begins at `start`, and where the text goes on after it."""
    depth, nests = 1, reading < 3 and family < len(_THOUGHT_TAGS)
    for marker in _INSIDE_THOUGHT[family].finditer(text, start):
        depth += nests if marker["opens"] else -1
        if depth == 0:
            return text[start : marker.start()], marker.end()
    return text[start:], len(text)


def _closed_tags(text: str, names: Collection[str]) -> list[tuple[int, int]]:
    """Return where each closed tag among `names` starts and ends, the last to start first."""
    opened: defaultdict[str, list[int]] = defaultdict(list)
    spans = []
    for name, closes, tag in find_tags(text):
        if name in names and not closes:
            opened[name].append(tag.start())
        elif opened[name]:
            spans.append((opened[name].pop(), tag.end()))
    return sorted(spans, reverse=True)


def _stripped(pieces: list[str]) -> list[str]:
    return [piece.strip() for piece in pieces if piece.strip()]
