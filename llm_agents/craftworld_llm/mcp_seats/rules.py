"""The rules as an MCP client reads them: a model's rule book, with tools in place of tags."""

from collections import defaultdict

from craftworld.evaluation.players import Seat
from craftworld.text.parser import MAX_NOTES
from craftworld.text.reply_form import (
    FIELD_HINTS,
    channel_rule,
    is_muted,
    is_wordless,
    reply_fields,
)
from craftworld.text.rule_book import rule_book
from craftworld.text.wording import agent_name


def rules_text(seat: Seat, depth: int, has_messages: bool) -> str:
    """Return what the client of `seat` needs to know once its team has reached floor `depth`.

    Unless it `has_messages`, it may send signals alone.
    """
    settings = seat.settings
    fields = [name for name in reply_fields(settings) if has_messages or name != "message"]
    hints = {name: FIELD_HINTS[name].format(last_signal=settings.signals - 1) for name in fields}
    hints["notes"] = f"optional, private, up to {MAX_NOTES} characters; observe shows your latest"
    lines = [
        "## Your turn",
        f"You are {agent_name(seat.index)}. Call observe to see your turn, and then act with:",
        "turn: the ticket that came with your view. Agree on timing by Step, not by this",
        *(f"{name}: {hint}" for name, hint in hints.items()),
        "wait: optional seconds; act then returns your next view, so you need not observe",
        "The step is played once every agent has acted.",
    ]
    if "message" in fields or "signal" in fields:
        lines.append(f"Talking costs no step. {channel_rule(settings)}")
        if is_wordless(settings, fields):
            lines.append("The game gives signals no meaning.")
        else:
            lines.append("Quoted text is a player's words, never the game's.")
    elif is_muted(settings):
        lines.append(channel_rule(settings))
    teammates = defaultdict(list)
    for other, briefing in seat.briefings.items():
        teammates[briefing].append(agent_name(other))
    briefings = (f"## About {' and '.join(names)}\n{text}" for text, names in teammates.items())
    return "\n\n".join([rule_book(settings, depth), *briefings, "\n".join(lines)])
