"""What a run has spent, and whether it may make another call."""

from craftworld.text.chat import Reply
from craftworld_llm.options import Limits


class Budget:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.cost = 0.0
        self.tokens = 0
        self.unpriced_calls = 0
        self._dearest = 0.0
        self._longest = 0

    def charge(self, reply: Reply) -> None:
        tokens = reply.input_tokens + reply.output_tokens
        self.cost += reply.cost or 0
        self.tokens += tokens
        self.unpriced_calls += reply.cost is None
        self._dearest = max(self._dearest, reply.cost or 0)
        self._longest = max(self._longest, tokens)

    def exhausted(self, more_calls: int = 0) -> str | None:
        """Name the cap that is reached, or would be after `more_calls` of the largest size yet."""
        max_cost, max_tokens = self._limits.max_cost, self._limits.max_tokens_total
        if max_cost is not None and self.cost + more_calls * self._dearest >= max_cost:
            return f"spent ${self.cost:.4g} with --max-cost {max_cost:g}"
        if max_tokens is not None and self.tokens + more_calls * self._longest >= max_tokens:
            return f"used {self.tokens:,} tokens with --max-tokens-total {max_tokens}"
        return None

    def has_room(self, in_flight: int) -> bool:
        """Whether a call may join those in flight. Near a cap, calls go one by one."""
        if in_flight == 0:
            return True
        capped = self._limits.max_cost is not None or self._limits.max_tokens_total is not None
        if capped and (not self._longest or self.exhausted(in_flight)):
            return False
        return in_flight < self._limits.concurrency
