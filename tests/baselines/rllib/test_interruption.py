import json
import signal
import subprocess
import time

import psutil
import pytest

from craftworld_baselines.rllib.policies.snapshot import load_snapshot, load_state
from tests.baselines.rllib.isolation import ROOT, isolated, run_isolated, wait_until

pytestmark = pytest.mark.slow
RUN = "-m craftworld train ippo --steps 1e9 --worlds 8 --horizon 4 --minibatches 2 --max-steps 50"


def saved_steps(out):
    return load_state(out).header.steps if (out / "state.safetensors").exists() else 0


def test_a_run_outlives_kills_and_interrupts(tmp_path):
    command = [*RUN.split(), "--checkpoint-seconds", 0, "--out", tmp_path]  # it is always saving
    steps, ray_processes = 0, []
    for ending, delay in ((signal.SIGKILL, 0), (signal.SIGKILL, 0.33), (signal.SIGINT, 0.1)):
        with subprocess.Popen(isolated(*command), cwd=ROOT) as run:
            try:
                wait_until(lambda before=steps: saved_steps(tmp_path) > before, run)
                ray_processes += psutil.Process(run.pid).children(recursive=True)
                time.sleep(delay)
                run.send_signal(ending)
                assert run.wait(120) == (130 if ending == signal.SIGINT else -ending)
            finally:
                run.kill()
        steps = saved_steps(tmp_path)

    before = load_state(tmp_path)
    assert load_snapshot(tmp_path).header == before.header
    result = json.loads(run_isolated(*command, "--stop-at", steps + 1, "--json"))
    assert steps < result["steps"] <= steps + 8 * 4
    updates = load_state(tmp_path).optimizer["step/actor.0.bias"]
    assert updates == before.optimizer["step/actor.0.bias"] + 2
    assert updates >= 2 * result["steps"] / (8 * 4)  # no restart lost the optimiser
    assert not list(tmp_path.glob(".*.tmp"))
    left = psutil.wait_procs(ray_processes, timeout=180)[1]  # Ray's agents linger for a minute
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
