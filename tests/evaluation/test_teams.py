import pytest

import craftworld.evaluation.teams as teams
from craftworld.errors import UserError
from craftworld.evaluation.players import Context, FactoryPlayer
from craftworld.evaluation.teams.team import Team
from tests.evaluation.agents import Chatty

AGENT = """
import dataclasses
from neighbour import ACTION

@dataclasses.dataclass
class Mine:
    seat: int
    settings: object
    rng: object

    def act(self, observation, inbox):
        return ACTION

def no_arguments(): ...
"""


@pytest.fixture(autouse=True)
def own_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "restored afterwards")
    (tmp_path / "mine.py").write_text(AGENT, encoding="utf-8-sig")
    (tmp_path / "my_package").mkdir()
    (tmp_path / "my_package" / "agents.py").write_text(AGENT)
    (tmp_path / "neighbour.py").write_text("ACTION = 'north'")
    (tmp_path / "broken.py").write_text("def (")
    (tmp_path / "failing.py").write_text("\n1 / 0")


def test_one_name_fills_every_seat():
    assert [player.name for player in Team.parse("random").seated(4)] == ["random"] * 4


def test_a_mixed_team_has_a_name_for_each_seat():
    team = Team.parse("random, mine.py:Mine,random")
    first, second, third = team.seated(3)
    assert first is third is not second
    assert team.name == "random,mine.py:Mine,random"
    with pytest.raises(UserError, match="3 players for 4 seats"):
        team.seated(4)


@pytest.mark.parametrize(
    "team", ["mine.py:Mine", "my_package.agents:Mine", Chatty, [Chatty, "random"]]
)
def test_own_agents_load_and_are_fingerprinted(team):
    player = Team.parse(team).players[0]
    assert (player.track, len(player.details()["source_sha256"])) == ("custom", 64)


def test_editing_the_named_file_changes_the_fingerprint(tmp_path):
    def details(action):
        text = f"from tests.evaluation.agents import always\nTuned = always({action})"
        (tmp_path / "tuned.py").write_text(text)
        return Team.parse("tuned.py:Tuned").players[0].details()

    assert details(1) == details(1) != details(2)


@pytest.mark.parametrize(
    ("team", "cause"),
    [
        ("randm", "did you mean 'random'"),
        ("", "unknown team ''"),
        ("random,,random", "unknown team ''"),
        ("random:3", "takes no argument"),
        ("lmm:gpt", "no module 'lmm'"),
        ("lmm:openai/gpt", "did you mean 'llm'"),
        ("absent.py:Mine", "no file absent.py"),
        ("mine.py", "mine.py:MyAgent"),
        ("mine.py:Min", "did you mean 'Mine'"),
        ("mine.py:ACTION", r"\(seat, settings, rng\)"),
        ("mine.py:no_arguments", r"\(seat, settings, rng\)"),
        ("broken.py:Mine", "SyntaxError.*broken.py, line 1"),
        ("broken:Mine", "SyntaxError.*broken.py, line 1"),
        ("failing.py:Mine", "ZeroDivisionError.*failing.py, line 2"),
        ([], "at least one"),
    ],
)
def test_a_bad_team_gets_its_cause(team, cause):
    with pytest.raises(UserError, match=cause):
        Team.parse(team)


def test_another_package_can_add_a_kind_with_options(tmp_path, monkeypatch):
    def kind(argument, context):
        player = FactoryPlayer(f"echo:{argument}", Chatty, details=context.options)
        player.options = frozenset({"volume"})
        return player

    (tmp_path / "echo-1.dist-info").mkdir()
    (tmp_path / "echo-1.dist-info" / "METADATA").write_text("Name: echo\nVersion: 1\n")
    (tmp_path / "echo-1.dist-info" / "entry_points.txt").write_text(
        f"[craftworld.teams]\necho = {teams.__name__}:echo\n"
    )
    monkeypatch.setattr(teams, "echo", kind, raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    (player,) = Team.parse("echo:a:b", Context(options={"volume": "9"})).players
    assert (player.name, player.details()) == ("echo:a:b", {"volume": "9"})
    with pytest.raises(UserError, match="'volum': did you mean 'volume'"):
        Team.parse("echo", Context(options={"volum": "9"}))
