"""The scripted team: a legal player, and the reference for what is possible."""

from craftworld.errors import UserError, suggestion
from craftworld.evaluation.players import Context, FactoryPlayer, Player
from craftworld_baselines.scripted.code import BRIEFING


def scripted(argument: str, context: Context) -> Player:
    if argument:
        raise UserError(f"the team scripted takes no argument: remove ':{argument}'")
    from craftworld_baselines.scripted.drill_player import scripted_agent

    return FactoryPlayer("scripted", scripted_agent, track="scripted", briefing=BRIEFING)


def probe(argument: str, context: Context) -> Player:
    from craftworld_baselines.scripted.probes import PROBES

    if argument not in PROBES:
        raise UserError(f"unknown probe {argument!r}: {suggestion(argument, PROBES)}")
    return FactoryPlayer(f"probe:{argument}", PROBES[argument], track="scripted")
