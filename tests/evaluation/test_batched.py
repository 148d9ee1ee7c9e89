import numpy as np
import pytest

import craftworld
from craftworld.errors import UserError
from craftworld.evaluation.play.schedule import play_episodes
from craftworld.evaluation.results.checking import verified
from craftworld.evaluation.teams.team import Team
from craftworld.replay import episode_path
from craftworld.rules.observation import as_records
from craftworld.settings import Settings
from tests.cli.running import craftworld as command
from tests.evaluation.agents import Chatty, RandomPolicy


class Steady:
    """Draws nothing, and each row's memory is its own: so batching must not change its play."""

    def __init__(self):
        self.sizes = []

    def initial_memory(self, rows):
        return np.zeros(rows, int)

    def act(self, observations, memory, rng):
        self.sizes.append(len(observations))
        memory = (memory * 31 + observations.sum(axis=1, dtype=int)) % 1009
        return np.column_stack([memory % 6, memory % 16]), memory


class Dropping(Steady):
    def select_memory(self, memory, rows):
        return memory[rows]


def headers(team, settings, batch):
    records = play_episodes(Team.parse(team).batched(batch), settings, range(7), jobs=1)
    return [record.header.model_dump(exclude={"players"}) for record in records]


@pytest.mark.parametrize("policy", [Steady, Dropping])
def test_batched_play_is_unbatched_play_when_worlds_end_apart(policy):
    settings, batched = Settings.of(drill="great_tree", difficulty="hard"), policy()
    played = headers(batched, settings, 4)
    assert played == headers(policy, settings, None)
    assert len({header["steps"] for header in played}) > 1
    assert (set(batched.sizes) == {4, 3}) == (policy is Steady)


def test_a_mixed_team_gives_each_policy_its_own_seats():
    settings, outer = Settings.of(max_steps=15), Dropping()
    for middle in (Steady, Chatty):
        team = [outer, middle, outer]
        assert headers(team, settings, 7) == headers(team, settings, None)
    assert set(outer.sizes) == {7, 1}


def test_no_call_or_memory_holds_two_teammates():
    calls = []

    class Checking(Steady):
        def act(self, observations, memory, rng):
            seats = as_records(observations)["seat"].tolist()
            calls.append((seats, memory.tolist()))
            return np.zeros(len(observations), int), np.array(seats)

    craftworld.evaluate(Checking, batch=2, episodes=2, max_steps=2)
    assert [seats for seats, _ in calls] == [[0, 0], [1, 1], [2, 2]] * 2
    assert all(seats == memory for seats, memory in calls[3:])


def test_a_batched_run_repeats_resumes_grows_and_verifies(tmp_path):
    def evaluate(episodes, out=tmp_path, batch=3):
        return craftworld.evaluate(
            RandomPolicy, episodes=episodes, seed=0, max_steps=60, batch=batch, out=out
        )

    evaluate(4)
    episode_path(tmp_path, 1).unlink()
    assert evaluate(6) == evaluate(6, None) == verified(tmp_path)
    assert evaluate(6).players[0].details["batch"] == 3
    assert evaluate(6).episodes != evaluate(6, None, batch=2).episodes
    for other in (2, None):
        with pytest.raises(UserError, match=f"batch is 3, not {other}"):
            evaluate(6, batch=other)


@pytest.mark.parametrize("name", ["eval", "ablate", "drills"])
def test_commands_say_that_they_were_batched(name):
    small = "--episodes", 2, "--max-steps", 2, "--batch", 2
    assert "batch 2" in command(name, "tests.evaluation.agents:RandomPolicy", *small).out
    assert "leave out --batch" in command(name, "random", *small).refusal


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (np.zeros((3, 2), int), r"return \(actions, memory\)"),
        ((np.zeros((3, 2)), None), "float64 shaped"),
        ((np.zeros((2, 3), int), None), r"shaped \(3, 2\)"),
        ((np.array([0, -1, 0]), None), "bad action -1 in row 1"),
        ((np.full((3, 2), 16), None), "bad signal 16 in row 0"),
    ],
)
def test_a_bad_answer_gets_its_cause(answer, cause):
    class Bad(Steady):
        def act(self, observations, memory, rng):
            return answer

    with pytest.raises(UserError, match=cause):
        craftworld.evaluate(Bad, batch=3, episodes=3)


@pytest.mark.parametrize("batch", [0, 1.5, True, 10**6])
def test_a_bad_batch_is_refused(batch):
    with pytest.raises(UserError, match="bad batch"):
        craftworld.evaluate(RandomPolicy, batch=batch)


@pytest.mark.slow
def test_a_shipped_policy_plays_batched_by_name_and_as_an_object(tmp_path):
    small = {"episodes": 4, "max_steps": 60, "batch": 4}
    named = craftworld.evaluate("pretrained:ippo-hard", out=tmp_path / "named", **small)
    loaded = craftworld.evaluate(craftworld.load_policy("ippo-hard"), out=tmp_path / "own", **small)
    assert named.episodes == loaded.episodes == verified(tmp_path / "named").episodes
    assert named.scores.total.mean > 0
    assert craftworld.evaluate("pretrained:ippo-hard", signals=2, **small).settings.signals == 2
    other = craftworld.evaluate(craftworld.load_policy("ippo-easy"), out=tmp_path / "own", **small)
    assert other.episodes == craftworld.evaluate("pretrained:ippo-easy", **small).episodes
    assert other.episodes != loaded.episodes


@pytest.mark.slow
def test_a_batch_holds_torch_to_one_thread_and_then_lets_go():
    torch = pytest.importorskip("torch")

    class Noting(Steady):
        def initial_memory(self, rows):
            self.threads = torch.get_num_threads()
            return super().initial_memory(rows)

    policy, before = Noting(), torch.get_num_threads()
    torch.set_num_threads(2)
    craftworld.evaluate(policy, batch=1, episodes=1, max_steps=1)
    assert (policy.threads, torch.get_num_threads()) == (1, 2)
    torch.set_num_threads(before)
