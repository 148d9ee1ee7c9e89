"""The unchanging part of a prompt, and the form of a reply."""

import codecs
import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from craftworld.errors import UserError, suggestion
from craftworld.files import KB, read_limited
from craftworld.rules import ACTIONS
from craftworld.settings import Settings
from craftworld.text import macros
from craftworld.text.memory import SUITE_TALK_PER_STEP, TALK_PER_STEP, AgentMemory
from craftworld.text.reply_form import is_wordless, reply_cue, reply_fields, reply_form
from craftworld.text.rule_book import rule_book
from craftworld.text.style import PromptStyle

DEFAULT_TEMPLATE = "{rule_book}\n\n{reply_form}"
MAX_TEMPLATE = 200 * KB
_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
_KNOWN = _PLACEHOLDER.findall(DEFAULT_TEMPLATE)


class Prompt:
    """The system prompt. It changes only when the team earns an achievement.

    Args:
        template: its text, with the placeholders of DEFAULT_TEMPLATE.
        style: what the agent is shown and asked for.
        settings: the episode's.
        briefings: what the agent is told about its teammates, by their seat.
    """

    def __init__(
        self,
        template: str,
        style: PromptStyle,
        settings: Settings,
        briefings: Mapping[int, str],
    ) -> None:
        self.style = style
        self.settings = settings
        in_suite = settings.drill or settings.mission
        self.talk_per_step = SUITE_TALK_PER_STEP if in_suite else TALK_PER_STEP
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
        """Whether anything that the agent sends can reach a teammate."""
        return "message" in self.fields or "signal" in self.fields

    def new_memory(self) -> AgentMemory:
        """Return an empty memory, whose user messages go with this system prompt."""
        listed_here = self.settings.drill or "{rule_book}" in self._template
        return AgentMemory(self.style.history, not listed_here, self.talk_per_step, self.settings)

    def system(self, depth: int, earned: Collection[str] = (), form: str | None = None) -> str:
        """Return the text for a team that has reached floor `depth` and `earned` these.

        `form` replaces the usual form of a reply.
        """
        book = [rule_book(self.settings, depth, self.style.prompt_level, earned)]
        book += [macros.guide(is_wordless(self.settings, self.fields))] if self.style.macros else []
        for briefing in dict.fromkeys(filter(None, self._briefings.values())):
            seats = [f"agent_{seat}" for seat, it in self._briefings.items() if it == briefing]
            book.append(f"## About {' and '.join(seats)}\n{briefing}")
        parts = {
            "rule_book": "\n\n".join(book),
            "reply_form": form or reply_form(self.settings, self.fields, self.style.structured),
        }
        return _PLACEHOLDER.sub(lambda match: parts[match[1]], self._template)

    def user(self, memory: AgentMemory) -> str:
        """Return the user message of an agent with this `memory`."""
        return f"{memory.recall()}\n\n{reply_cue(self.fields, self.style.structured)}"

    def schema(self) -> dict[str, Any] | None:
        """Return the JSON schema of a reply under `--structured`, or else None.

        It lists every action, as a schema of the legal ones would defeat providers' caches.
        """
        if not self.style.structured:
            return None
        special: dict[str, dict[str, Any]] = {
            "action": {"type": "string"}
            if self.style.macros
            else {"type": "string", "enum": list(ACTIONS)},
            "signal": {"type": "integer", "enum": list(range(self.settings.signals))},
        }
        return {
            "type": "object",
            "properties": {name: special.get(name, {"type": "string"}) for name in self.fields},
            "required": self.fields,
            "additionalProperties": False,
        }


def read_template(path: Path | None) -> str:
    """Return the template in the user's file at `path`, or the default one for None."""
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
    for typed in _PLACEHOLDER.findall(template):
        if typed not in _KNOWN:
            raise UserError(
                f"{path} has the unknown placeholder {{{typed}}}: {suggestion(typed, _KNOWN)}"
            )
    for typed, meant in _near_misses(template):
        raise UserError(f"{path} has {typed!r}, which would be sent as it is: write {{{meant}}}")
    return template


def _near_misses(template: str) -> Iterator[tuple[str, str]]:
    """Yield each text that looks meant as a placeholder, with that placeholder's name."""
    rest = _PLACEHOLDER.sub("", template)
    for braced in re.finditer(r"\{\s*([\w\\ .-]{1,30}?)\s*\}", rest):
        for meant in difflib.get_close_matches(braced[1].lower(), _KNOWN, 1, 0.7):
            yield braced[0], meant
    for meant in _KNOWN:  # such as $rule_book, <RULE_BOOK> or {rule_book
        if f"{{{meant}}}" not in template and (bare := re.search(rf"(?i)\S?{meant}\S?", rest)):
            yield bare[0], meant
