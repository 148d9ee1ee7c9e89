"""A mission with no channel: crews of three gather, and each follows a leader that plans alone."""

from craftworld.rules.actions import Outcome
from craftworld.rules.drills import step_limit
from craftworld.rules.tasks import Method
from craftworld.settings import Settings
from craftworld_baselines.scripted.grid import PLOT_MIDDLES, gap
from craftworld_baselines.scripted.missions.board import CAMP_TREE, REVISION_STEPS
from craftworld_baselines.scripted.missions.meadow import CAMP, plot_of
from craftworld_baselines.scripted.missions.mind import MissionMind
from craftworld_baselines.scripted.missions.schedule import CREW, Errand, Goal, Schedule, Style
from craftworld_baselines.scripted.percept import Job, Mate

_PATIENCE = 14  # steps at a task, before the leader gives it up
_GRACE, _SEARCH = 6, 25  # steps after which the leader looks for a lost follower, and stops
_JOIN = 3  # moves from the leader to a task, within which the others take their places


class SilentCrew:
    """Chooses one seat's errands from what it sees. It passes by the secrets, as guesses fail."""

    def __init__(self, seat: int, settings: Settings, mind: MissionMind) -> None:
        self._mind, self._limit = mind, step_limit(settings)
        self._seats = range(seat - seat % CREW, seat - seat % CREW + CREW)
        self._schedule = Schedule(settings.num_agents, settings.alpha, Style())
        self._goals: dict[int, Goal] = {}

    def errand(self) -> Errand | None:
        """Return what this seat should be doing now."""
        now = self._mind.now
        mates = [mate for mate in now.mates if mate.seat in self._seats and not mate.down]
        leader = min(mates, key=lambda mate: mate.seat, default=None)
        crew = tuple(sorted([now.seat, *(mate.seat for mate in mates)]))
        if leader and leader.seat < now.seat:
            return self._follow(leader, mates, crew)
        return self._lead(mates, crew)

    def _lead(self, mates: list[Mate], crew: tuple[int, ...]) -> Errand | None:
        mind, now = self._mind, self._mind.now
        for mate in mates:
            lost = 0 if mate.cell else mind.streak(("lost", mate.seat))
            if _GRACE * (mate.seat in mind.last_seen) < lost < _SEARCH:
                return self._towards(mind.whereabouts[mate.seat])
        goals = self._known_goals(len(crew))
        if goals != self._goals or now.step % REVISION_STEPS == 0:
            # The crew has done the same tasks, so its packs are much alike.
            cells, packs = dict.fromkeys(crew, now.cell), dict.fromkeys(crew, mind.pack)
            self._schedule.revise(goals, cells, packs, self._limit - now.step)
            self._goals = goals
        if not self._schedule.errands:
            return None
        plot, goal, *_ = self._schedule.errands[0]
        there = goal.kind and min(gap(now.cell, goal.cell), gap(now.cell, goal.spot)) <= 2
        short = now.outcome == Outcome.POOL_SHORT
        if there and (mind.streak(("at", plot), 3) > _PATIENCE or short):
            mind.start_timer(("given up", plot), 2 * _PATIENCE)
        at_spot = gap(now.cell, goal.spot) < gap(now.cell, goal.cell)
        return Errand(plot, goal, crew, now.seat if at_spot else -1)

    def _known_goals(self, size: int) -> dict[int, Goal]:
        mind = self._mind
        unseen = {plot: Goal(None, cell, size) for plot, cell in enumerate(PLOT_MIDDLES)}
        unseen[CAMP] = CAMP_TREE._replace(agents=max(size, 2))
        return {plot: goal for plot, goal in unseen.items() if not mind.is_settled(plot, goal)} | {
            plot: Goal(job.rule, job.cell, max(job.agents, size))
            for plot, job in mind.jobs.items()
            if job.rule.family != "information" and not mind.is_timing(("given up", plot))
        }

    def _follow(self, leader: Mate, mates: list[Mate], crew: tuple[int, ...]) -> Errand:
        mind, now = self._mind, self._mind.now
        lead = mind.whereabouts[leader.seat]
        for plot, job in mind.jobs.items():
            if job.rule.family == "information" or not _is_bound_for(lead, leader.ahead, job):
                continue
            goal = Goal(job.rule, job.cell)
            if job.rule.method != Method.HANDOVER:
                return Errand(plot, goal, crew)
            leads_at_tile = gap(lead, job.cell) <= gap(lead, job.spot)
            end = job.spot if leads_at_tile else job.cell
            rivals = [(gap(m.cell, end), m.seat) for m in mates if m.cell and m is not leader]
            if all((gap(now.cell, end), now.seat) < rival for rival in rivals):
                return Errand(plot, goal, crew, now.seat if leads_at_tile else -1)
        return self._towards(lead)

    def _towards(self, cell: int) -> Errand:
        return Errand(plot_of(cell), Goal(None, cell), (self._mind.now.seat,))


def _is_bound_for(cell: int, ahead: int, job: Job) -> bool:
    """A leader near a free task means to do it. It may pass a site for want of goods."""
    away = min(gap(cell, job.cell), gap(cell, job.spot))
    return ahead == job.cell or away <= (1 if job.rule.cost else _JOIN)
