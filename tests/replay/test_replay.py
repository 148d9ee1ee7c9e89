import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from craftworld.engine.state import RIM
from craftworld.errors import UserError
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.replay import find_replays, frames, read_record, read_replay, write_witness
from craftworld.replay import recorder as recorder_module
from craftworld.replay import replay as replay_module
from craftworld.replay import simulate as simulate_module
from craftworld.replay.events import Event, find_events
from craftworld.replay.layout import FLOOR
from craftworld.replay.series import Series, encode_series
from craftworld.replay.simulate import make_replay, replay_bytes
from craftworld.replay.verify import verify_record
from craftworld.rules import FLOORS, TASK
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import SIDE
from craftworld.rules.observation import OBSERVATION, OBSERVATION_SIZE, Status, as_records
from craftworld.settings import Settings
from tests.evaluation.agents import Chatty


@pytest.mark.parametrize(
    "options",
    [
        {"communication": "full"},
        {"communication": "scrambled", "num_agents": 8},
        {"communication": "delay:3", "max_steps": 80},  # its last chunk holds one frame
        {"num_agents": 1, "signals": 0},
    ],
)
def test_frames_show_what_was_live(options, monkeypatch):
    for module in (frames, replay_module, simulate_module):
        monkeypatch.setattr(module, "CHUNK_FRAMES", 40)
    episode = Episode(Team.parse(Chatty), Settings.of(**{"max_steps": 110} | options), seed=3)
    game, live = episode.game, []
    inside = slice(RIM, RIM + SIDE)
    while True:
        floor = game.world.floors[0]
        layers = [floor[name][inside, inside].copy() for name in ("tiles", "occupants")]
        live.append((game.observations, tuple(game.inboxes), layers))
        if episode.done:
            break
        episode.step(episode.decide())
    replay = make_replay(episode.record())
    assert replay.record.steps == len(live) - 1
    for step in np.random.default_rng(0).permutation(len(live)).tolist():
        frame, (observations, inboxes, layers) = replay.frame(step), live[step]
        assert np.array_equal(frame.observations, observations)
        assert frame.inboxes == inboxes
        assert np.array_equal([frame.floors[0].tiles, frame.floors[0].occupants], layers)


def test_a_floor_s_tasks_are_those_that_agents_see():
    fields, compared = ("kind", "stage", "agents", "timer", "progress", "goal", "tries"), 0
    for seed in range(3):
        record = Episode(Team.parse("random"), Settings.of(max_steps=200), seed).play()
        for frame in list(make_replay(record).frames())[::5]:
            for agent in frame.agents:
                tasks = frame.floors[agent.floor].tasks
                for seen in agent.tasks[agent.tasks["kind"] > 0]:
                    row, column = int(agent.row) + seen.south, int(agent.column) + seen.east
                    (task,) = tasks[(tasks["row"] == row) & (tasks["column"] == column)]
                    assert [task[name] for name in fields] == [seen[name] for name in fields]
                    compared += 1
    assert compared


def test_agents_may_part_and_meet_on_any_floors():
    rng = np.random.default_rng(1)
    observations = np.zeros((30, 3, OBSERVATION_SIZE), np.uint8)
    agents = as_records(observations)
    for name, count in {"floor": 5, "row": SIDE, "column": SIDE, "tiles": 3}.items():
        agents[name] = rng.integers(count, size=agents[name].shape)
    world = np.zeros((30, 5), FLOOR)
    world["tiles"] = rng.integers(3, size=world["tiles"].shape)
    floors = {n: world[(agents["floor"] == n).any(axis=1), n] for n in range(5)}
    (content,) = frames.encode_chunk(0, observations, floors, []).values()
    chunk = frames.FrameChunk(0, 30, 3, content, b"[]")
    for step in range(30):
        frame = chunk.frame(step)
        assert np.array_equal(frame.observations, observations[step])
        assert set(frame.floors) == set(agents["floor"][step].tolist())
        for number, floor in frame.floors.items():
            assert np.array_equal(floor.tiles, world["tiles"][step, number])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_a_series_comes_back_whole(rows):
    series = Series(io.BytesIO(encode_series(rows)), *rows.shape)
    assert np.array_equal(series.rows(), rows)
    assert np.array_equal(series.row(len(rows) - 1), rows[-1])
    assert np.array_equal(series.highest(), rows.max(axis=0))


def test_turns_keep_messages_notes_and_reasoning(path):
    turn = read_replay(path).record.turns(2)[1]
    assert turn[1:] == (3, "é 1\n3", "heard 0", "why not")


def test_equal_episodes_make_equal_files(record, content):
    assert replay_bytes(Episode(Team.parse(Chatty), record.settings, record.seed).play()) == content


def test_a_witness_keeps_inputs_alone_and_gives_the_frames_again(record, path, tmp_path):
    write_witness(tmp_path / "witness", record)
    witness = read_record(tmp_path / "witness")
    assert witness.turns(2)[1][2:] == ("é 1\n3", "", "")
    last = make_replay(witness).frame(record.steps)
    assert np.array_equal(last.observations, read_replay(path).frame(record.steps).observations)
    with pytest.raises(UserError, match="no frames"):
        read_replay(tmp_path / "witness")


def test_past_the_budget_reasoning_is_dropped_but_messages_are_kept(record, monkeypatch):
    monkeypatch.setattr(recorder_module, "THOUGHT_BUDGET", 200)
    lean = Episode(Team.parse(Chatty), record.settings, record.seed).play()
    assert lean.turns(0)[0].reasoning
    assert lean.turns(8)[0][2:] == ("é 0\n9", "", "")
    verify_record(lean)


def test_achievement_events_are_the_episode_s_achievements(path):
    replay = read_replay(path)
    marked = [event.detail for event in replay.events if event.kind == "achievement"]
    assert marked
    assert sorted(marked) == sorted(replay.record.achievements)


def test_events_cross_the_edges_of_chunks():
    agents = np.zeros((6, 2), OBSERVATION)
    agents["status"][3:5, 1] = Status.DOWN
    agents["floor"][4:, 0] = 1
    agents["outcome"][1, 0], agents["detail"][1, 0] = Outcome.TOO_FEW, TASK["boulder"]
    assert find_events([agents[:3], agents[3:]]) == [
        Event(1, "failed", 0, "boulder: too few"),
        Event(3, "downed", 1),
        Event(4, "floor", 0, FLOORS[1].name),
        Event(5, "revived", 1),
    ]


def test_reading_runs_no_engine(path):
    code = (
        "import sys; from craftworld.replay import read_replay;"
        f"replay = read_replay({str(path)!r}); replay.frame(5); replay.events;"
        "sys.exit('numba' in sys.modules or 'craftworld.engine' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_replays_are_found_by_seed_with_full_first(tmp_path):
    names = ["full/episodes/9.replay", "full/episodes/10.replay", "drop:0.5/episodes/9.replay"]
    for name in [*names, "full/episodes/._9.replay"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_replays(tmp_path) == [tmp_path / name for name in names]
