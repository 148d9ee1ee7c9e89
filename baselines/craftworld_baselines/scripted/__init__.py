"""The scripted team: a legal player, and the reference for what is possible."""

from craftworld.errors import UserError, suggestion
from craftworld.evaluation.players import Context, FactoryPlayer, Player


def scripted(argument: str, context: Context) -> Player:
    """Return `scripted`, or with that `argument` `scripted:talking`. It needs no `context`."""
    if argument not in ("", "talking"):
        raise UserError(f"unknown team scripted:{argument}: use scripted or scripted:talking")
    from craftworld_baselines.scripted.team import ScriptedPlayer, TalkingPlayer

    return TalkingPlayer() if argument else ScriptedPlayer()


def probe(argument: str, context: Context) -> Player:
    """Return the team `probe:ARGUMENT`. It needs nothing of the `context`."""
    from craftworld_baselines.scripted.probes import PROBES

    if argument not in PROBES:
        raise UserError(f"unknown probe {argument!r}: {suggestion(argument, PROBES)}")
    return FactoryPlayer(f"probe:{argument}", PROBES[argument], track="scripted")
