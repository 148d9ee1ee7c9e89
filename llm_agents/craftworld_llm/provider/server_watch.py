"""Notices when a server changes its model, or cuts prompts, though every call succeeds."""

from collections import defaultdict

from craftworld.private import public_model
from craftworld_llm.journal import Call, Flaw

# A server that cuts prompts counts many lengths as one number of tokens. By chance, a count is
# shared by few lengths, by lengths that are close, and about as often as the counts beside it.
_FEWEST_LENGTHS, _LEAST_SPREAD, _TIMES_USUAL, _BESIDE = 8, 100, 4, 8


class ServerWatch:
    """Hears of all the calls to one model, over every start of a run."""

    def __init__(self) -> None:
        self.answered_by = ""  # the model that the server named first
        self.has_answered = False
        self._lengths: dict[int, set[int]] = defaultdict(set)  # of prompts, by their tokens
        self._cuts: set[int] = set()  # the counts found to be cuts since this start

    def note(self, call: Call) -> None:
        """Remember a `call` of the journal."""
        self.has_answered = True
        if call.flaw == "cut_prompt":
            self._lengths.pop(call.reply.input_tokens, None)
        elif not call.flaw:
            self.answered_by = self.answered_by or call.answered_by
            if call.prompt_length and not call.reply.estimated:
                self._lengths[call.reply.input_tokens].add(call.prompt_length)

    def is_other_model(self, call: Call) -> bool:
        """Return whether another model answered `call` than the run's first."""
        return bool(call.answered_by and self.answered_by not in ("", call.answered_by))

    def is_cut(self, call: Call, words: int) -> bool:
        """Return whether the count of a new `call`, of so many `words`, shows a cut prompt."""
        tokens = call.reply.input_tokens
        if call.reply.estimated or not tokens:
            return False
        if tokens in self._cuts or 4 * tokens < 3 * words:  # a word takes a token or more
            return True
        lengths = self._lengths.get(tokens, set()) | {call.prompt_length}
        near = (it for it in range(tokens - _BESIDE, tokens + _BESIDE + 1) if it != tokens)
        usual = max(len(self._lengths.get(it, ())) for it in near)
        is_spread = max(lengths) - min(lengths) >= _LEAST_SPREAD
        if is_spread and len(lengths) >= max(_FEWEST_LENGTHS, _TIMES_USUAL * usual):
            self._cuts.add(tokens)  # for the calls that are still in flight
        return tokens in self._cuts

    def complaint(self, call: Call, flaw: Flaw) -> str:
        """Return the cause and the remedy of the `flaw` in `call`."""
        if flaw == "other_model":
            first, now = map(public_model, (self.answered_by, call.answered_by))
            return (
                f"{first!r} answered this run's calls, and now {now!r} does: serve the first "
                "again, or to accept a result that is marked as mixed add --mixed-models"
            )
        return (
            f"the server counts a prompt of {call.prompt_length:,} characters as "
            f"{call.reply.input_tokens:,} tokens, so it cuts prompts to fit its context: serve the "
            "model with a larger one, as by OLLAMA_CONTEXT_LENGTH=16384, or if only its counts "
            "are wrong add --no-context-check"
        )
