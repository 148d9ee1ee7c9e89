"""Takes keys, addresses and local paths out of what results say about their players.

Stored documents pass through this as they are made and as they are read, so a result that an
earlier release wrote is as safe to submit as a new one.
"""

import hashlib
import re
from typing import Any

_ADDRESS = re.compile(r"@((?:https?://|localhost)\S*)", re.IGNORECASE)
_SEPARATOR = re.compile(r"[/\\]+")
_LOCAL_PATH = re.compile(r"(^|(?<=[\w:]/))(/|~|\.\.?[/\\]|[A-Za-z]:[/\\]|\\\\)")
_PLAIN_WORD = re.compile(r"[A-Za-z_]{0,16}|hidden:[0-9a-f]{8}")
_STOP_WORDS = ("stop", "stop_sequences", "stopSequences")  # needed to repeat a run
_SECRET_NAME = re.compile(r"key|secret|auth|pass|credential|cookie|token$|user|header", re.I)


def tag(text: str) -> str:
    """Return a short digest, by which a resumed run notices that `text` has changed."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def public_name(name: str) -> str:
    """Return a player's `name` with no server's address, and no folder above a file."""
    return " then ".join(map(_public_member, name.split(" then ")))  # a relay has two


def public_team(team: str) -> str:
    """Return the same as `public_name` for a TEAM of one or more players."""
    return team_name([public_name(name) for name in team.split(",")])


def team_name(names: list[str]) -> str:
    """Return the shortest TEAM that puts these names in the seats."""
    return names[0] if len(set(names)) == 1 else ",".join(names)


def public_model(model: str) -> str:
    """Return a `model` that is named by its path, as in `openai//home/me/m`, by its last part."""
    if not (path := _LOCAL_PATH.search(model)):
        return model
    return model[: path.start()] + _last_part(model[path.start() :])


def public_player(player: Any) -> Any:
    """Return the stored form of a `player`, with a public name and public details."""
    if not isinstance(player, dict):
        return player
    name, details = player.get("name"), player.get("details", {})
    if not isinstance(name, str) or not isinstance(details, dict):
        return player
    # Two servers may give their models one name.
    server = {"server": tag(" ".join(urls))} if (urls := _ADDRESS.findall(name)) else {}
    return player | {"name": public_name(name), "details": _public_details(details) | server}


def _public_member(name: str) -> str:
    kind, colon, rest = name.partition(":")
    if kind == "llm":
        return f"llm:{public_model(_ADDRESS.sub('', rest))}"
    if kind == "checkpoint":
        return kind + colon + _last_part(rest)
    return _last_part(name) if ".py:" in name else name


def _last_part(path: str) -> str:
    return _SEPARATOR.split(path.rstrip("/\\"))[-1]


def _public_details(value: Any, name: str = "") -> Any:
    if name in ("parameters", "extra_body"):  # for some providers, litellm merges the two
        return _hidden(value)
    if isinstance(value, dict):
        return {key: _public_details(inner, key) for key, inner in value.items()}
    return public_model(value) if name == "model" and isinstance(value, str) else value


def _hidden(value: Any, is_secret: bool = False) -> Any:
    """Anything can be a key in a free-form body, so only numbers and short words are kept."""
    if isinstance(value, dict):
        return {
            key: inner
            if key in _STOP_WORDS and not is_secret
            else _hidden(inner, is_secret or bool(_SECRET_NAME.search(str(key))))
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return [_hidden(inner, is_secret) for inner in value]
    if not isinstance(value, str):
        return value
    is_kept = _PLAIN_WORD.fullmatch(value) and (value.startswith("hidden:") or not is_secret)
    return value if is_kept else f"hidden:{tag(value)}"
