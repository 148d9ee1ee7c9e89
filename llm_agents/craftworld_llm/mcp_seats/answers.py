"""The tools' answers. A client may show its model only the text, or only the fields.

So each text is put together from the fields, and says nothing that they do not.
"""

from collections.abc import Mapping
from typing import Any

from mcp.types import CallToolResult, TextContent

from craftworld.rules.missions import MISSION_TASKS
from craftworld.text.quoting import quoted

_NEXT = {
    "your_turn": "Episode {episode}. Call act with turn={turn}.",
    "waiting": "Waiting for the other seats to act. Call observe again.",
    "sitting_out": "This seat sits this episode out. Play any others that you hold, then observe.",
    "over": "The run is over. There is nothing more to play.",
}
_NEW_RULES = "\nThere are rules that you have not read: call rules first."


def rules_answer(rules: str) -> CallToolResult:
    """Return the answer that gives these `rules`."""
    return _answer(rules, {"rules": rules})


def observe_answer(state: Mapping[str, Any]) -> CallToolResult:
    """Return the answer that shows a seat's `state`."""
    return _answer(*_view(state))


def act_answer(turn: int, repeated: bool, state: Mapping[str, Any] | None) -> CallToolResult:
    """Return the receipt for `turn`, which may be `repeated`, with any `state` that followed."""
    receipt = f"Turn {turn} {'had been accepted already' if repeated else 'is accepted'}."
    fields = {"accepted": turn, "repeated": repeated, "receipt": receipt}
    if state is None:
        advice = "Call observe for the next."
        return _answer(f"{receipt} {advice}", fields | {"next": advice})
    text, shown = _view(state)
    return _answer(f"{receipt}\n\n{text}", fields | shown)


def _answer(text: str, fields: dict[str, Any]) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=fields)


def _view(state: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    advice = _NEXT[state["status"]].format_map(state) + _NEW_RULES * state.get("new_rules", False)
    fields = {**state, "next": advice}
    lines = [advice, state.get("observation")]
    if notes := state.get("notes"):
        lines.append(f"Your notes: {quoted(notes)}")
    text = "\n".join(filter(None, lines))
    if ending := state.get("last_episode"):
        fields["last_episode"] = ending | {"outcome": (outcome := _outcome(ending))}
        text = f"{outcome} Its last view:\n{ending['observation']}\n\n{text}"
    return text, fields


def _outcome(ending: Mapping[str, Any]) -> str:
    how = {True: "was won", False: "was lost", None: "has ended"}[ending["success"]]
    if ending["finished"] is not None:
        count = f"{len(ending['finished'])} of {len(MISSION_TASKS)} tasks finished"
        how += f" with {count}, a score of {ending['mission_score']:.1f}%"
    return f"Episode {ending['episode']} {how}."
