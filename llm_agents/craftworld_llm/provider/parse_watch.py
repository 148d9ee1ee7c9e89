"""Notices when nearly all of a model's replies fail, so that a useless run stops early."""

from collections import Counter, deque

WINDOW = 60  # the latest replies that are judged
_CUT_OFF = (
    "were cut off by a token limit or a content filter",
    "raise --max-tokens or lower --reasoning-effort",
)
_EMPTY = ("were empty", "raise --max-tokens, or check the server's reasoning parser")
_UNREADABLE = ("named no single action in the required form", "try --structured or another model")
_CAUSES = {
    "cut_off": _CUT_OFF,
    "null": _EMPTY,
    "empty": _EMPTY,
    "not_json": ("were not JSON", "leave out --structured, as the server ignores schemas"),
}


class ParseWatch:
    """Keeps one model's latest failures. `least` is the lowest parse rate that may go on."""

    def __init__(self, least: float) -> None:
        self._least = least
        self._latest: deque[str | None] = deque(maxlen=WINDOW)

    def note(self, failure: str | None) -> None:
        """Count one reply: `failure` is a key of the parser's FAILURES, or None if it parsed."""
        self._latest.append(failure)

    def problem(self) -> str | None:
        """Return the commonest cause and its remedy, if too few of the latest replies parsed."""
        parsed = self._latest.count(None)
        if len(self._latest) < WINDOW or parsed >= self._least * WINDOW:
            return None
        ((failure, count),) = Counter(filter(None, self._latest)).most_common(1)
        cause, remedy = _CAUSES.get(failure, _UNREADABLE)
        return (
            f"only {parsed} of the last {WINDOW} replies could be played, and {count} {cause} "
            f"(failed_{failure}); see them with `craftworld transcript`, and {remedy} in a new "
            "folder, or to go on as it is add --min-parse-rate 0"
        )
