"""Language models as players."""

from craftworld.evaluation.players import Context, Player
from craftworld.extras import require_extra


def llm(argument: str, context: Context) -> Player:
    """The kind of team `llm:MODEL[@URL]`."""
    require_extra("llm", "litellm", "tenacity")
    from craftworld_llm.player import LlmPlayer

    return LlmPlayer(argument, context)
