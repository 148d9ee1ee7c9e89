"""What a seat reports, one signal a step."""

from craftworld_baselines.scripted.grid import gap
from craftworld_baselines.scripted.missions import code
from craftworld_baselines.scripted.missions.board import Board
from craftworld_baselines.scripted.missions.meadow import KINDS
from craftworld_baselines.scripted.missions.mind import MissionMind

# Moves from where the board has it, at which its place is news, and the most urgent news
_ADRIFT, _LOST = 4, 9


class Voice:
    """It tells the team whatever it knows and the board does not, the most urgent first."""

    def __init__(self, mind: MissionMind, board: Board) -> None:
        self._mind, self._board = mind, board
        self._unsent: list[int] = []
        self._told: tuple[int, ...] = ()  # the turn of an attempt whose answer it last sent
        self._primed = False  # it has sent MORE, so that the next answer takes one step

    def signal(self) -> int:
        """Return the signal for this step."""
        self._unsent = self._unsent or self._answer() or self._news()
        return self._unsent.pop(0) if self._unsent else 0

    def _answer(self) -> list[int]:
        now = self._mind.now
        if not now.secret:
            primed, self._primed = self._primed, False
            return [code.NEVER_MIND] * primed
        job = next(job for job in now.jobs if job.spot == now.cell)
        turn = job.cell, job.tries, job.progress
        if self._primed and turn != self._told:
            self._primed, self._told = False, turn
            return [now.secret]
        if self._primed or (turn == self._told and job.progress + 1 == job.goal):
            return [0]
        self._primed = True
        return [code.MORE]

    def _news(self) -> list[int]:
        mind, board = self._mind, self._board
        here, supposed = [code.HERE, *code.place(mind.now.cell)], board.cells.get(mind.now.seat)
        if supposed is None or gap(supposed, mind.now.cell) >= _LOST:
            return here
        settled = [goal for plot, goal in board.goals.items() if mind.is_settled(plot, goal)]
        for goal in settled:
            if goal.kind:
                return [code.NOTHING_AT, *code.place(goal.cell)]
        for plot, job in mind.jobs.items():
            known = board.goals.get(plot)
            if plot not in board.finished and (known is None or known.kind != job.rule):
                return [KINDS.index(job.rule) + 1, *code.place(job.cell)]
        if mind.pack != board.packs[mind.now.seat]:
            return [code.MORE, code.PACK, *(held + 1 for held in mind.pack)]
        if settled:
            return [code.NOTHING_AT, *code.place(settled[0].cell)]
        return here if gap(supposed, mind.now.cell) >= _ADRIFT else []
