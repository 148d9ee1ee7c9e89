"""Language models as players."""

from craftworld.evaluation.players import Context, Player
from craftworld.extras import require_extra


def llm(argument: str, context: Context) -> Player:
    """Return the player `llm:ARGUMENT`, where `argument` is MODEL[@URL], for a run's `context`."""
    require_extra("llm", "litellm", "tenacity")
    from craftworld_llm.player import LlmPlayer

    return LlmPlayer(argument, context)
