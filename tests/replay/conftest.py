import pytest

from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.replay.simulate import replay_bytes
from craftworld.settings import Settings
from tests.evaluation.agents import Chatty


@pytest.fixture(scope="session")
def record():
    return Episode(Team.parse(Chatty), Settings.of(max_steps=130), seed=7).play()


@pytest.fixture(scope="session")
def content(record):
    return replay_bytes(record)


@pytest.fixture
def path(tmp_path, content):
    path = tmp_path / "7.replay"
    path.write_bytes(content)
    return path
