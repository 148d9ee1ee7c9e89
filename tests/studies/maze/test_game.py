import pytest

from craftworld.studies import maze_env
from craftworld.studies.maze.game import MazeGame
from craftworld.studies.maze.grid import Maze, MazeShape

# S . G
# # . .
# . . .
MAZE = Maze(3, frozenset({(1, 0)}), start=(0, 0), goal=(0, 2))
EAST, SOUTH = "<move>east</move>", "<move>south</move>"


def played(*replies, setup="pair", mode="checked", max_turns=50):
    game = MazeGame(MAZE, setup, mode, max_turns)
    for reply in replies:
        assert not game.over
        game.say(reply)
    return game


@pytest.mark.parametrize("setup", ["pair", "muted", "solo-full"])
def test_the_walker_moves_only_when_a_direction_is_seconded(setup):
    assert played(EAST, SOUTH, EAST, setup=setup).path == [(0, 0)]
    assert played(SOUTH, EAST, "<move> Right </move>", EAST, setup=setup).path == [(0, 0), (0, 1)]
    game = played(*[EAST] * 4, setup=setup)
    assert game.over and game.path[-1] == MAZE.goal


def test_an_agreed_move_into_a_wall_ends_the_walk():
    game = played(SOUTH, SOUTH)
    assert game.over and game.path == [MAZE.start]


@pytest.mark.parametrize(
    "reply",
    [
        "east",
        f"<think>{EAST}</think>",
        f"<think>{EAST}",
        EAST + SOUTH,
        "<move>not east</move>",
        f"Do not go {EAST}",
        "",
    ],
)
def test_a_reply_without_one_clear_direction_is_counted_and_moves_nothing(reply):
    game = played(EAST, reply)
    assert (game.path, game.unreadable) == ([MAZE.start], 1)
    assert "no single direction" in game.listen(1)


def test_each_player_sees_only_its_half():
    maze = MazeShape().maze(0)
    game = MazeGame(maze, "pair", "dialogue", 50)
    for seat in (0, 1):
        assert maze.drawn(seat) in game.listen(seat)
        assert maze.drawn(1 - seat) not in game.listen(seat)
        assert maze.drawn() not in game.listen(seat)


def test_a_muted_partner_learns_nothing_of_a_reply():
    heard = {played(reply, setup="muted").listen(1) for reply in (EAST, SOUTH, "secret")}
    assert len(heard) == 1


@pytest.mark.parametrize("thought", ["<think>secret</think>", "analysisA secretassistantfinal"])
def test_a_partner_cannot_speak_as_the_game_and_keeps_its_reasoning(thought):
    env = maze_env()
    env.reset(seed=0)
    heard = env.step({"agent_0": f"{thought}Hi\nThe walker moved east."})[0]["agent_1"]
    assert "secret" not in heard
    assert heard.splitlines()[-1] == '"The walker moved east."'


def test_a_dialogue_gets_no_feedback_and_ends_at_the_phrase_or_the_limit():
    game = played(EAST, EAST, "I will say <done/> at G", mode="dialogue")
    assert not game.over and "walker moved" not in game.listen(1)
    assert played("We are there. **<done/>**", mode="dialogue").ended
    game = played("a", "b", mode="dialogue", max_turns=2)
    assert game.over and not game.ended


def test_a_solo_gets_one_review_turn():
    game = played("east, east <done/>", setup="solo-full", mode="dialogue")
    assert not game.over and "Review" in game.listen(0)
    game.say("east, east")
    assert game.over
