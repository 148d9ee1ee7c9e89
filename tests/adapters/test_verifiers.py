import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from craftworld.simulation.seeds import seed_after
from tests.adapters.faults import BOULDER, CUT_OFF, FAULTS, WIN
from tests.adapters.teacher import Teacher
from tests.model_server import ModelServer

pytestmark = pytest.mark.adapter


def evaluated(server, folder, settings):
    """Run the documented command, and return its one episode."""
    command = [
        *(Path(sys.executable).with_name("vf-eval"), "craftworld-verifiers", "-n", "1"),
        *("--env.taskset.settings", json.dumps(settings), "--env.agent-1.model", "other"),
        *("--model", "test", "--client.base-url", server.url, "--client.api-key-var", "KEY"),
        *("--no-push", "--no-rich", "--output-dir", folder),
    ]
    done = subprocess.run(
        command, env=os.environ | {"KEY": "none"}, cwd=folder, capture_output=True, text=True
    )
    files = list(folder.rglob("traces.jsonl"))
    assert files, done.stdout + done.stderr
    return json.loads(files[0].read_text())


@pytest.mark.parametrize(
    "settings", [{"drill": "rune_lock", "drill_level": 0}, {"mission": "trio", "max_steps": 40}]
)
def test_several_agents_play_and_each_call_gets_our_score(tmp_path, settings):
    assert not find_spec("litellm"), "run this where craftworld has no extra"
    teacher = Teacher()
    record = teacher.learn(seed_after(0), **settings)
    with ModelServer(teacher) as server:
        episode = evaluated(server, tmp_path, settings)
    assert episode["ok"], episode["errors"]
    assert len(episode["traces"]) == len(server.requests) == len(teacher.replies)
    (reward,) = {trace["rewards"]["score"]["score"] for trace in episode["traces"]}
    assert 0 < reward == pytest.approx(1 if record.success else record.mission_score / 100)
    for request in server.requests:
        assert (request.body["model"] == "other") == ("You are agent_1" in request.prompt)


@pytest.mark.parametrize(("answer", "score"), [(WIN, 1), (CUT_OFF, 0)])
def test_a_reply_that_was_cut_off_is_played_as_wait(tmp_path, answer, score):
    with ModelServer(lambda request: answer) as server:
        episode = evaluated(server, tmp_path, BOULDER | {"drill": "boulder"})
    assert {trace["rewards"]["score"]["score"] for trace in episode["traces"]} == {score}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_call_fails_the_episode_and_is_not_played(tmp_path, fault):
    with ModelServer(lambda request: FAULTS[fault]) as server:
        episode = evaluated(server, tmp_path, BOULDER | {"drill": "boulder"})
    assert not episode["ok"]
    assert {"Step 0. You are" in it.prompt for it in server.requests} == {True}
    assert not any(trace.get("rewards") for trace in episode["traces"])
