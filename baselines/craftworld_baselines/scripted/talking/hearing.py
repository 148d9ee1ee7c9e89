"""Reads the answer at a rune lock, warden or causeway out of a teammate's words."""

import re

from craftworld.rules.constants import RUNES

_COUNTS = ("one", "two", "three", "four", "five", "six")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_NUMBERS = {word: it for words in (_COUNTS, _ORDINALS) for it, word in enumerate(words, 1)}
_COUNT, _ORDINAL = rf"[0-9]{{1,3}}|{'|'.join(_COUNTS)}", "|".join(_ORDINALS)
_RUNE = re.compile(rf"\b({'|'.join(RUNES)})\b")
_LANE = re.compile(rf"\blane (?:is |number )?({_COUNT})\b|\b({_ORDINAL}) lane\b")
_WHICH = re.compile(
    rf"\b(?:answer|rune) ({_COUNT})\b|\b({_ORDINAL}) (?:answer|rune)\b",
)
_DOUBT = re.compile(
    r"n['\u2019]t\b|\b(?:not|cannot|never|avoid|off|wrong|unsafe|fail\w*|was|maybe|guess|if)\b"
)
_SENTENCE = re.compile(r"[^.;!?\n]+\??")


def stated_answer(text: str, lanes: bool, due: int) -> int:
    """Return the rune, or with `lanes` the lane, that `text` states for answer number `due`.

    Both count from 1. It is 0 if the text states none or several: a wrong answer costs a try.
    """
    stated: dict[int, set[int]] = {}  # by the answer's number, or 0 where none is given
    for sentence in _SENTENCE.findall(re.sub(r"[ _*`:#]+", " ", text.lower())):
        if sentence.endswith("?"):
            continue
        meant = _numbers(_WHICH, sentence) or {0}
        for clause in sentence.split(","):
            meant = _numbers(_WHICH, clause) or meant
            if not _DOUBT.search(clause):
                runes = {RUNES.index(name) + 1 for name in _RUNE.findall(clause)}
                for which in meant:
                    stated.setdefault(which, set()).update(
                        _numbers(_LANE, clause) if lanes else runes
                    )
    answers = stated.get(due) or stated.get(0, set())
    return min(answers) if len(answers) == 1 and min(answers) <= len(RUNES) else 0


def _numbers(pattern: re.Pattern[str], text: str) -> set[int]:
    words = (match[1] or match[2] for match in pattern.finditer(text))
    return {_NUMBERS.get(word) or int(word) for word in words}
