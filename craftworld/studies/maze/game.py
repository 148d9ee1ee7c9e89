"""One attempt at a maze: whose turn it is, what each player is told, and where the walker is."""

from craftworld.errors import UserError, suggestion
from craftworld.studies.cells import STEPS, moved
from craftworld.studies.maze import prompts
from craftworld.studies.maze.grading import direction_named
from craftworld.studies.maze.grid import Maze
from craftworld.studies.words import DONE, ends_with, quoted_lines, tagged, untagged

MODES = ("dialogue", "checked")
SETUPS = ("solo-full", "solo-halves", "pair", "muted")
DEFAULT_TURNS, MAX_TURNS = 50, 500


class MazeGame:
    """Players take turns to `listen` and then `say` something, until the game is `over`.

    They cross `maze` in a `setup` from SETUPS and a `mode` from MODES, within `max_turns`.
    """

    def __init__(self, maze: Maze, setup: str, mode: str, max_turns: int) -> None:
        check_protocol(setup, mode, max_turns)
        self.maze, self.setup, self.max_turns = maze, setup, max_turns
        self.checked = mode == "checked"
        self.seats = seats_in(setup)
        self.said: list[str] = []
        self.path = [maze.start]
        self.unreadable = 0  # checked turns that named no single direction
        self.ended = False
        self._named: str | None = None  # the direction that waits to be seconded
        self._news = [[prompts.briefing(maze, setup, mode, max_turns, seat)] for seat in self.seats]

    @property
    def speaker(self) -> int:
        """The seat whose turn it is."""
        return len(self.said) % len(self.seats)

    @property
    def over(self) -> bool:
        """Whether the attempt has ended or used all its turns."""
        return self.ended or len(self.said) >= self.max_turns

    def listen(self, seat: int) -> str:
        """Return all that `seat` has been told since it last spoke."""
        return "\n\n".join(self._news[seat])

    def say(self, reply: str) -> None:
        """Play the speaker's `reply`, from which its thoughts have been taken out."""
        seat = self.speaker
        self.said.append(reply)
        self._news[seat].clear()
        if self.setup == "pair":
            words = untagged(reply, "move") if self.checked else reply  # the game reports moves
            self._news[1 - seat].append(f"{prompts.PARTNER_SAYS}\n{quoted_lines(words)}")
        elif self.setup == "muted":
            self._news[1 - seat].append(prompts.PARTNER_UNHEARD)
        if self.checked:
            self._name_direction(seat, reply)
        elif len(self.seats) == 1:
            self.ended = len(self.said) == 2
            self._news[seat].append(prompts.REVIEW_ROUTE)
        else:
            self.ended = ends_with(reply, DONE)

    def grader_prompt(self) -> str:
        """Return the prompt that asks a grader for the route in the dialogue so far."""
        return prompts.grading(self.said, self.setup, len(self.seats))

    def _name_direction(self, seat: int, reply: str) -> None:
        named = {direction_named(word) for word in tagged(reply, "move")}
        direction = named.pop() if len(named) == 1 else None
        if direction is None:
            self.unreadable += 1
            self._news[seat].append(prompts.NO_MOVE)
        if direction is not None and direction == self._named:
            self._named = None
            self._walk(direction)
            return
        self._named = direction
        if direction and len(self.seats) == 1:
            self._news[seat].append(prompts.REVIEW_MOVE)
        elif direction and self.setup == "pair":
            self._news[1 - seat].append(prompts.PARTNER_NAMED.format(direction))

    def _walk(self, direction: str) -> None:
        there = moved(self.path[-1], STEPS[direction])
        if self.maze.is_open(there):
            self.path.append(there)
        self.ended = there == self.maze.goal or not self.maze.is_open(there)
        report = prompts.WALKED if self.maze.is_open(there) else prompts.BLOCKED
        for news in self._news:
            news.append(report.format(direction))


def seats_in(setup: str) -> range:
    """Return the seats that `setup` has: one for a solo, and otherwise two."""
    return range(1 if setup.startswith("solo") else 2)


def check_protocol(setup: str, mode: str, max_turns: int) -> None:
    """Refuse an unknown `setup` or `mode`, or a `max_turns` that is out of range."""
    if setup not in SETUPS:
        raise UserError(f"unknown setup {setup!r}: {suggestion(setup, SETUPS)}")
    if mode not in MODES:
        raise UserError(f"unknown mode {mode!r}: {suggestion(mode, MODES)}")
    if not 2 <= max_turns <= MAX_TURNS:
        raise UserError(f"bad max_turns {max_turns!r}: use 2 to {MAX_TURNS}")
