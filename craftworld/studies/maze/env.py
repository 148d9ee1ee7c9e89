"""The maze as a PettingZoo environment."""

from collections.abc import Callable
from typing import Any, ClassVar

from craftworld.errors import UserError
from craftworld.studies.maze.game import DEFAULT_TURNS, MazeGame, check_protocol, seats_in
from craftworld.studies.maze.grading import best_reading, parse_route
from craftworld.studies.maze.grid import MazeShape
from craftworld.studies.text_env import Infos, StudyEnv
from craftworld.studies.words import aloud
from craftworld.text.chat import Reply


class MazeEnv(StudyEnv):
    """Agents take turns to write. At the end each is rewarded with the weighted outcome.

    The last infos hold `success`, and in dialogue mode `graded`: whether the grader gave a route.

    Args:
        setup: `pair`, `muted`, `solo-full` or `solo-halves`.
        mode: `checked`, where each reply names a move, or `dialogue`, which is graded afterwards.
        grader: for dialogue mode. It takes a prompt and returns a model's answer.
        size: the cells along a side, from 3 to 20.
        walls: the share of cells that are walls.
        min_path: the fewest steps that the shortest path may have.
        max_path: the most that it may have.
        max_turns: the replies, of both agents together, after which an attempt stops.
        render_mode: "ansi" or None.
    """

    metadata: ClassVar = {"name": "craftworld_maze_v1", "render_modes": ["ansi"]}

    def __init__(
        self,
        *,
        setup: str = "pair",
        mode: str = "checked",
        grader: Callable[[str], str] | None = None,
        size: int = MazeShape.size,
        walls: float = MazeShape.walls,
        min_path: int = MazeShape.min_path,
        max_path: int = MazeShape.max_path,
        max_turns: int = DEFAULT_TURNS,
        render_mode: str | None = None,
    ) -> None:
        check_protocol(setup, mode, max_turns)
        if (mode == "dialogue") != (grader is not None):
            raise UserError("dialogue mode needs a grader, and checked mode takes none")
        super().__init__(len(seats_in(setup)), render_mode)
        self._shape = MazeShape(size, walls, min_path, max_path)
        self._protocol = setup, mode, max_turns
        self._grader = grader

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, str], Infos]:
        """Start the maze of `seed`, or a random one. It takes no `options`."""
        self._game = MazeGame(self._shape.maze(self._next_seed(seed)), *self._protocol)
        self.agents = list(self.possible_agents)
        return self._observe()

    def step(self, actions: dict[str, str]) -> tuple[dict[str, Any], ...]:
        """Play one turn. `actions` holds the reply of the agent whose turn it is."""
        self._check(actions)
        game = self._game
        game.say(aloud(actions[self.agents[game.speaker]]))
        if not game.over:
            return self._step_result()
        last, graded = game.path[-1], {}
        if self._grader:
            route = parse_route(Reply(self._grader(game.grader_prompt())).text)
            last = best_reading(game.maze, route or []).path[-1]
            graded = {"graded": route is not None}
        ending = {"success": last == game.maze.goal, **graded}
        return self._final_result(game.maze.outcome(last), ending, truncated=not game.ended)

    def render(self) -> str:
        """Return the whole maze as text."""
        return self._game.maze.drawn()

    def _acting(self) -> list[int]:
        return [] if self._game.over else [self._game.speaker]

    def _listen(self, seat: int) -> str:
        return self._game.listen(seat)
