"""What the scripted team's signals mean. The code is public."""

from craftworld.rules.constants import RUNES

ANSWERS = len(RUNES)
FOLLOW_ME = 2 * ANSWERS + 1
FOLLOW_STEPS = 40

SIGNALS_ONLY, DEAF = "I read signals, not text.", "I read no text."
_CODE = (
    f"{SIGNALS_ONLY} Signals 1 to {ANSWERS} are the answer at a rune lock, warden or"
    f" causeway ({', '.join(RUNES)}; or lane 1 to {ANSWERS} from the north) while its progress is"
    f" even, and {ANSWERS + 1} to {2 * ANSWERS} are the same while it is odd."
)
BRIEFING = (
    "I follow the team's smith, give materials to whoever requests them, and join any task that"
    f" my leader faces. Send signal {FOLLOW_ME} and I follow you instead for {FOLLOW_STEPS} steps."
    f" {_CODE}"
)
DRILL_BRIEFINGS = {  # by family
    **dict.fromkeys(
        ("sync", "construction"),
        f"I walk to the task, and interact as soon as I see enough agents facing it. {DEAF}",
    ),
    "handover": "I take the crank if I am the best placed for it, and turn it once someone faces"
    f" the other end. Otherwise I wait at the other end. {DEAF}",
    "supply": "As the forager I request stone and offer wood, and as the miner I accept that deal."
    f" With a ration, I revive whoever is down. {DEAF}",
    "combat": f"I walk to the elite, and strike on every step. {DEAF}",
    "information": "I give the answers if I am the best placed for that, and otherwise go to wait"
    f" on the marked spot. {_CODE}",
}


def encode(answer: int, progress: int) -> int:
    """Progress is part of the signal, so that the last answer cannot pass for the next."""
    return answer + ANSWERS * (progress % 2)


def decode(signal: int, progress: int) -> int:
    """Return the answer from 1, or 0 if the signal holds none for this progress."""
    answer = signal - ANSWERS * (progress % 2)
    return answer if 1 <= answer <= ANSWERS else 0
