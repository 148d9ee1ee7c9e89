"""Answers that an adapter must not play as they read."""

from tests.model_server import Completion, Refusal

WIN = "<action>interact</action>"  # in the drill below
BOULDER = {"drill_level": 0, "max_steps": 2}
CUT_OFF = Completion(WIN, finish_reason="length")
FAULTS = {
    "too long": Refusal(
        400,
        "This model's maximum context length is 512 tokens",
        more={"code": "context_length_exceeded"},
    ),
    "aborted": Completion("", finish_reason="abort"),
}
