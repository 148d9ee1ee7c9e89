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


def test_a_killed_curriculum_on_remote_runners_resumes_with_its_levels_and_schedule(tmp_path):
    command = [
        *[
            "-m",
            "craftworld",
            "train",
            "ippo",
            "--steps",
            "1e9",
            "--worlds",
            "128",
            "--width",
            "32",
            "--max-steps",
            "30",
        ],
        *[
            "--difficulty",
            "none",
            "--drills",
            "great_tree",
            "--drills-first",
            "3e4",
            "--adaptive-levels",
        ],
        *("--env-runners", 2, "--checkpoint-seconds", 0, "--out", tmp_path),
    ]

    def has_risen():
        return (
            saved_steps(tmp_path) > 3e4 and load_state(tmp_path).header.levels["great_tree"].level
        )

    with subprocess.Popen(isolated(*command), cwd=ROOT) as run:
        try:
            wait_until(has_risen, run)
        finally:
            run.kill()
    before = load_state(tmp_path).header
    run_isolated(*command, "--stop-at", before.steps + 1)

    # One iteration is too short to judge a level twice, so it adds to the count or moves by one.
    old, new = before.levels["great_tree"], load_state(tmp_path).header.levels["great_tree"]
    assert (new.level == old.level and new.played > old.played) or (
        new.played == 0 and old.level <= new.level <= old.level + 1
    )
    lines = [json.loads(line) for line in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    assert [line["steps"] for line in lines] == sorted(line["steps"] for line in lines)
    last = [line for line in lines if "training/drill_share" in line][-1]
    assert last["training/level/great_tree"] == new.level > 0
    assert last["training/drill_share"] == pytest.approx(
        max(1.5 - last["steps"] / 6e4, 0.5), abs=1e-5
    )
