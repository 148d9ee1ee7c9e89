"""The scripted team as a member of a TEAM."""

from craftworld.evaluation.players import Agent, AgentFactory, FactoryPlayer, Seat
from craftworld.rules.constants import CODE_LENGTH, RUNES, TRIES
from craftworld.rules.drills import DRILL, DRILLS
from craftworld.settings import Settings
from craftworld_baselines.scripted.code import BRIEFING, DEAF, DRILL_BRIEFINGS, SIGNALS_ONLY
from craftworld_baselines.scripted.drill_player import scripted_agent
from craftworld_baselines.scripted.missions import code as mission_code
from craftworld_baselines.scripted.player import Scripted
from craftworld_baselines.scripted.talking.player import HEARS, Talking

_WORTH_A_GUESS = 0.05  # below this chance, a task's points do not pay for its time and wounds


class ScriptedPlayer(FactoryPlayer):
    """Muted, a wholly scripted team walks past the secrets that it could hardly guess.

    Beside other partners it still takes its place at them, as they may want to try.
    """

    def __init__(self, name: str = "scripted", factory: AgentFactory = scripted_agent) -> None:
        super().__init__(name, factory, track="scripted", briefing=BRIEFING)

    def briefing_in(self, settings: Settings) -> str:
        """Return what partners are told of its ways in a game with these `settings`."""
        if settings.mission:
            return mission_code.BRIEFING
        return DRILL_BRIEFINGS[DRILLS[DRILL[settings.drill]].family] if settings.drill else BRIEFING

    def agent(self, seat: Seat) -> Agent:
        """Return a new agent for `seat`."""
        agent, alpha = super().agent(seat), seat.settings.alpha
        mover = agent.silent if isinstance(agent, Talking) else agent
        if isinstance(mover, Scripted) and mover.mind.muted:
            alike = [self.briefing_in(seat.settings)] * (seat.settings.num_agents - 1)
            own_kind = list(seat.briefings.values()) == alike
            chance = TRIES.at(alpha) / len(RUNES) ** CODE_LENGTH.at(alpha)
            mover.skips_secrets = own_kind and chance < _WORTH_A_GUESS
        return agent


class TalkingPlayer(ScriptedPlayer):
    """The same team with words."""

    def __init__(self) -> None:
        super().__init__("scripted:talking", Talking)

    def briefing_in(self, settings: Settings) -> str:
        """Return what partners are told of its ways in a game with these `settings`."""
        ways = super().briefing_in(settings).replace(SIGNALS_ONLY, "I read signals too.")
        return f"{ways.removesuffix(DEAF).strip()} {HEARS}"
