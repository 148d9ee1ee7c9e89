"""What the scripted team's signals mean. The code is public."""

from craftworld.rules.constants import RUNES

ANSWERS = len(RUNES)
FOLLOW_ME = 2 * ANSWERS + 1
FOLLOW_STEPS = 40

BRIEFING = (
    "I follow the team's smith, give materials to whoever requests them, and join any task that"
    f" my leader faces. Send signal {FOLLOW_ME} and I follow you instead for {FOLLOW_STEPS} steps."
    f" I read signals, not text. Signals 1 to {ANSWERS} are the answer at a rune lock, warden or"
    f" causeway ({', '.join(RUNES)}; or lane 1 to {ANSWERS} from the north) while its progress is"
    f" even, and {ANSWERS + 1} to {2 * ANSWERS} are the same while it is odd."
)


def encode(answer: int, progress: int) -> int:
    """Progress is part of the signal, so that the last answer cannot pass for the next."""
    return answer + ANSWERS * (progress % 2)


def decode(signal: int, progress: int) -> int:
    """Return the answer from 1, or 0 if the signal holds none for this progress."""
    answer = signal - ANSWERS * (progress % 2)
    return answer if 1 <= answer <= ANSWERS else 0
