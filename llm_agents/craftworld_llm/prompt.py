"""The unchanging part of a prompt, and the form of a reply."""

import codecs
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from craftworld.errors import UserError, suggestion
from craftworld.files import KB, read_limited
from craftworld.rules import FLOORS
from craftworld.rules.observation import OBSERVATION_SIZE
from craftworld.settings import Settings
from craftworld.text.parser import failed
from craftworld.text.reply_form import reply_fields, reply_form
from craftworld.text.rule_book import rule_book
from craftworld.text.sight import Sight
from craftworld.turn import Message, Turn
from craftworld_llm import macros
from craftworld_llm.journal import digest
from craftworld_llm.memory import AgentMemory
from craftworld_llm.options import PromptStyle

DEFAULT_TEMPLATE = "{rule_book}\n\n{reply_form}"
MAX_TEMPLATE = 200 * KB
_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


class Prompt:
    """The system prompt. It changes only when the team reaches a new floor."""

    def __init__(
        self, template: str, style: PromptStyle, settings: Settings, briefings: Mapping[int, str]
    ) -> None:
        self.style = style
        self.settings = settings
        self._template = template
        self._briefings = briefings
        left_out = {
            "reasoning": style.no_reasoning,
            "message": style.no_messages,
            "notes": style.no_scratchpad,
        }
        self.fields = [name for name in reply_fields(settings) if not left_out.get(name)]

    @property
    def can_speak(self) -> bool:
        offered = "message" in self.fields or "signal" in self.fields
        return offered and self.settings.communication not in ("none", "drop:1")

    def system(self, depth: int, form: str | None = None) -> str:
        book = [rule_book(self.settings, depth, self.style.prompt_level)]
        book += [macros.GUIDE] if self.style.macros else []
        for briefing in dict.fromkeys(filter(None, self._briefings.values())):
            seats = [f"agent_{seat}" for seat, it in self._briefings.items() if it == briefing]
            book.append(f"## About {' and '.join(seats)}\n{briefing}")
        parts = {
            "rule_book": "\n\n".join(book),
            "reply_form": form or reply_form(self.settings, self.fields, self.style.structured),
        }
        return _PLACEHOLDER.sub(lambda match: parts[match[1]], self._template)

    def schema(self, legal: list[str]) -> dict[str, Any] | None:
        if not self.style.structured:
            return None
        special: dict[str, dict[str, Any]] = {
            "action": {"type": "string"}
            if self.style.macros
            else {"type": "string", "enum": legal},
            "signal": {"type": "integer", "enum": list(range(self.settings.signals))},
        }
        return {
            "type": "object",
            "properties": {name: special.get(name, {"type": "string"}) for name in self.fields},
            "required": self.fields,
            "additionalProperties": False,
        }


def prompt_hash(template: str, style: PromptStyle) -> str:
    """Fingerprint the wording by what it gives on every floor, and after a made-up step."""
    prompt, memory = Prompt(template, style, Settings.of(), {}), AgentMemory(style.history)
    sight = Sight(np.ones(OBSERVATION_SIZE, np.uint8))  # this has some of everything in it
    memory.see(sight, (Message(1, "heard"),))
    memory.record(failed("empty")._replace(turn=Turn("wait", 1, "said", "noted")))
    memory.see(sight, ())
    systems = [prompt.system(depth) for depth in range(len(FLOORS))]
    return digest(systems, memory.recall(), style.history)[:16]


def read_template(path: Path | None) -> str:
    if path is None:
        return DEFAULT_TEMPLATE
    raw = read_limited(path, MAX_TEMPLATE)
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        template = "\n".join(raw.decode("utf-16" if wide else "utf-8-sig").splitlines()).strip()
    except UnicodeDecodeError:
        template = "\0"
    if "\0" in template:
        raise UserError(f"{path} is not UTF-8 text: save it as UTF-8")
    if not template:
        raise UserError(f"{path} is empty: start from {DEFAULT_TEMPLATE!r}")
    known = _PLACEHOLDER.findall(DEFAULT_TEMPLATE)
    for name in _PLACEHOLDER.findall(template):
        if name not in known:
            raise UserError(
                f"{path} has the unknown placeholder {{{name}}}: {suggestion(name, known)}"
            )
    return template
