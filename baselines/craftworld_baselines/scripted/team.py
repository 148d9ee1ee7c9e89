"""The scripted team as a member of a TEAM."""

from craftworld.evaluation.players import Agent, FactoryPlayer, Seat
from craftworld.rules.constants import CODE_LENGTH, RUNES, TRIES
from craftworld.rules.drills import DRILL, DRILLS
from craftworld.settings import Settings
from craftworld_baselines.scripted.code import BRIEFING, DRILL_BRIEFINGS
from craftworld_baselines.scripted.drill_player import scripted_agent
from craftworld_baselines.scripted.missions import code as mission_code
from craftworld_baselines.scripted.player import Scripted

_WORTH_A_GUESS = 0.05  # below this chance, a task's points do not pay for its time and wounds


class ScriptedPlayer(FactoryPlayer):
    """Muted, a wholly scripted team walks past the secrets that it could hardly guess.

    Beside other partners it still takes its place at them, as they may want to try.
    """

    def __init__(self) -> None:
        super().__init__("scripted", scripted_agent, track="scripted", briefing=BRIEFING)

    def briefing_in(self, settings: Settings) -> str:
        """Return what partners are told of its ways in a game with these `settings`."""
        if settings.mission:
            return mission_code.BRIEFING
        return DRILL_BRIEFINGS[DRILLS[DRILL[settings.drill]].family] if settings.drill else BRIEFING

    def agent(self, seat: Seat) -> Agent:
        """Return a new agent for `seat`."""
        agent, alpha = super().agent(seat), seat.settings.alpha
        if isinstance(agent, Scripted) and agent.mind.muted:
            own_kind = list(seat.briefings.values()) == [BRIEFING] * (seat.settings.num_agents - 1)
            chance = TRIES.at(alpha) / len(RUNES) ** CODE_LENGTH.at(alpha)
            agent.skips_secrets = own_kind and chance < _WORTH_A_GUESS
        return agent
