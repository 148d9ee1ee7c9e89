import pytest

pytest.importorskip("pygame")

import pygame

from craftworld.replay import read_replay
from craftworld.rules import ACTION
from tests.cli.running import craftworld

FRAIL = """
class Frail:
    def __init__(self, seat, settings, rng): self.moves = ["wait", "no_such_action"]
    def act(self, observation, inbox): return self.moves.pop(0)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("craftworld.viewer.screen.play.controls._WAIT_SECONDS", 10)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def play(*arguments, keys=(pygame.K_UP, pygame.K_SPACE)):
    pygame.display.init()
    pygame.event.clear()
    for key in keys:
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=key, mod=0, unicode=""))
    pygame.event.post(pygame.Event(pygame.QUIT))
    return craftworld("play", *arguments)


@pytest.mark.parametrize("team", [("random", "--seat", "1"), ("random,human,random",)])
def test_play_leaves_a_replay_that_verifies(folder, team):
    for number in (1, 2):
        name = f"play-{number}.replay"
        assert name in play(*team, "--seed", "7").out
        record = read_replay(folder / name).record
        assert (record.seed, record.team) == (7, ("random", "human", "random"))
        assert record.actions[:, 1].tolist() == [ACTION["north"], ACTION["interact"]]
    assert craftworld("verify", name).status == 0


def test_a_drill_prints_how_it_ended():
    result = play("--drill", "well", "--max-steps", "2")
    assert result.out == "Drill lost at step 2: out of time. Wrote play-1.replay\n"


def test_a_teammates_fault_keeps_the_game_so_far(folder):
    (folder / "frail.py").write_text(FRAIL)
    result = play("frail.py:Frail", "--out", "kept.replay")
    assert result.status == 2
    assert "no_such_action" in result.err
    assert read_replay(folder / "kept.replay").record.steps == 1


def test_playing_alone_and_quitting_at_once_writes_nothing(folder):
    assert play("--num-agents", "1", keys=()).status == 0
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--seat 3", "seats are 0 to 2"),
        ("random,random,random", "one for each"),
        ("randon", "did you mean 'random'"),
        ("--out taken", "exists"),
        ("--out taken/a.replay", "cannot write"),
        ("--seed -1", "bad seed"),
    ],
)
def test_a_mistake_gets_one_line(folder, arguments, cause):
    (folder / "taken").write_text("mine")
    result = play(*arguments.split())
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err
    assert (folder / "taken").read_text() == "mine"
