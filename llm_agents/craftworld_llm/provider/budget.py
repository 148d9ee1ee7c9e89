"""What a run has spent, and whether it may make another call."""

from craftworld.text.chat import Reply
from craftworld_llm.options import Limits


class Budget:
    """Holds a run to the caps in its `limits`."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.cost = 0.0
        self.tokens = 0
        self.unpriced_calls = 0
        self.estimated_calls = 0
        self._dearest = 0.0
        self._longest = 0

    def charge(self, reply: Reply) -> None:
        """Add the tokens and cost of one `reply`."""
        tokens = reply.input_tokens + reply.output_tokens
        self.cost += reply.cost or 0
        self.tokens += tokens
        self.unpriced_calls += reply.cost is None
        self.estimated_calls += reply.estimated
        self._dearest = max(self._dearest, reply.cost or 0)
        self._longest = max(self._longest, tokens)

    def exhausted(self, more_calls: int = 0) -> str | None:
        """Name the cap that is reached, or would be after `more_calls` of the largest size yet."""
        max_cost, max_tokens = self._limits.max_cost, self._limits.max_tokens_total
        about = "an estimated " if self.estimated_calls else ""
        if max_cost is not None and self.cost + more_calls * self._dearest >= max_cost:
            return f"spent {about}${self.cost:.4g} with --max-cost {max_cost:g}"
        if max_tokens is not None and self.tokens + more_calls * self._longest >= max_tokens:
            return f"used {about}{self.tokens:,} tokens with --max-tokens-total {max_tokens}"
        return None

    def has_room(self, in_flight: int) -> bool:
        """Return whether a call may join those `in_flight`. Near a cap, calls go one by one."""
        if in_flight == 0:
            return True
        capped = self._limits.max_cost is not None or self._limits.max_tokens_total is not None
        if capped and (not self._longest or self.exhausted(in_flight)):
            return False
        return in_flight < self._limits.concurrency
