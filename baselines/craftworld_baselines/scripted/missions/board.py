"""What the whole team knows. Each seat keeps a copy, and writes on it only what all can hear.

So the copies agree, and each seat works out the same schedule without being told it.
"""

from collections import deque
from collections.abc import Iterable, Mapping

from craftworld.rules import GOOD, GOODS
from craftworld.rules.drills import step_limit
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Task
from craftworld.settings import Settings
from craftworld_baselines.scripted.grid import PLOT_MIDDLES, WIDTH, offset
from craftworld_baselines.scripted.missions import code
from craftworld_baselines.scripted.missions.meadow import CAMP, KINDS, PROOFS, STOCK, plot_of
from craftworld_baselines.scripted.missions.schedule import Goal, Schedule, Style
from craftworld_baselines.scripted.percept import Percept

CAMP_TREE = Goal(KINDS[0], PLOT_MIDDLES[CAMP] - 3 * WIDTH + 3, 2)  # to within two cells
REVISION_STEPS = 4  # between revisions, when only places have changed


class Board:
    """`goals` holds, by plot, the tasks that are left and the plots that nobody has looked into."""

    def __init__(self, settings: Settings) -> None:
        seats = range(settings.num_agents)
        self.goals = {plot: Goal(None, cell) for plot, cell in enumerate(PLOT_MIDDLES)}
        self.goals[CAMP] = CAMP_TREE
        self.finished: set[int] = set()  # plots
        self.cells: dict[int, int] = {}  # by seat: its last report, and its errands since
        self.packs = {seat: [0] * len(STOCK) for seat in seats}
        self.answers: dict[int, int] = {}  # that came in this step, by seat
        self.schedule = Schedule(len(seats), settings.alpha, Style())
        self._listeners = [code.Listener() for _ in seats]
        self._limit = step_limit(settings)
        # Where each seat was bound, in each of the steps that a place takes to arrive
        self._courses: deque[dict[int, int]] = deque(maxlen=code.LENGTH + settings.channel.amount)

    def update(self, now: Percept, own_signal: int) -> None:
        """Take in the signals that arrive `now`, this seat's own among them."""
        before, self.answers = dict(self.goals), {}
        errands = reversed(self.schedule.errands)  # so that each seat's first one stands
        self._courses.append(course := {seat: it.post(seat) for it in errands for seat in it.crew})
        self.cells = {seat: _walked(seat, cell, [course]) for seat, cell in self.cells.items()}
        signals = {mate.seat: mate.signal for mate in now.mates} | {now.seat: own_signal}
        for seat, listener in enumerate(self._listeners):
            if report := listener.hear(signals[seat]):
                self._note(seat, report)
        for plot, (kind, *_) in list(self.goals.items()):
            if kind and kind.name in PROOFS and now.earned(PROOFS[kind.name]):
                self._finish(plot, kind)
        if self.goals != before or now.step % REVISION_STEPS == 0:
            statuses = {mate.seat: mate.status for mate in now.mates} | {now.seat: now.status}
            down = {seat for seat, status in statuses.items() if status == Status.DOWN}
            cells = {seat: self.cells[seat] for seat in sorted(self.cells.keys() - down)}
            self.schedule.revise(self.goals, cells, self.packs, self._limit - now.step)

    def _note(self, seat: int, report: code.Report) -> None:
        if report.topic == code.MORE:
            if report.rest[0] == code.PACK:
                self.packs[seat] = [signal - 1 for signal in report.rest[1:]]
            elif report.rest[0] < code.NEVER_MIND:
                self.answers[seat] = report.rest[0]
        elif report.topic == code.HERE:
            self.cells[seat] = _walked(seat, report.cell, self._courses)
        elif (plot := plot_of(report.cell)) in self.finished:
            pass
        elif report.topic != code.NOTHING_AT:
            kind = KINDS[report.topic - 1]
            cell = PLOT_MIDDLES[plot] if kind.creature else report.cell  # a creature strays
            self.goals[plot] = Goal(kind, cell, kind.most_agents)
        elif (goal := self.goals.get(plot)) and goal.kind and goal.cell == report.cell:
            self._finish(plot, goal.kind)
        elif goal and not goal.kind:
            del self.goals[plot]

    def _finish(self, plot: int, kind: Task) -> None:
        """Suppose that the crew which was sent did it. Whoever knows better reports its pack."""
        del self.goals[plot]
        self.finished.add(plot)
        for crew in [errand.crew for errand in self.schedule.errands if errand.plot == plot]:
            for seat in crew:
                for index, good in enumerate(STOCK):
                    change = kind.gives.get(good, 0) - kind.cost.get(good, 0) // len(crew)
                    held = self.packs[seat][index] + change
                    self.packs[seat][index] = min(max(held, 0), GOODS[GOOD[good]].most)


def _walked(seat: int, cell: int, courses: Iterable[Mapping[int, int]]) -> int:
    """Return where `seat` is after a move on each course. Walks go north or south first."""
    for course in courses:
        south, east = offset(cell, course.get(seat, cell))
        cell += WIDTH * ((south > 0) - (south < 0)) or (east > 0) - (east < 0)
    return cell
