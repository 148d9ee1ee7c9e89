import json
import signal
import subprocess
import time

import psutil
import pytest
from platformdirs import user_cache_path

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
    assert ray_processes == []  # a lone process starts no Ray


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_scheduler_ends_a_run_that_has_no_home_and_leaves_nothing_of_ray(ending, tmp_path):
    out, scratch = tmp_path / "run", tmp_path / ("deep" * 20)
    scratch.mkdir()
    places = "env", "HOME=/proc/none", f"TMPDIR={scratch}", f"XDG_CACHE_HOME={user_cache_path()}"
    flags = "--env-runners", 1, "--learners", 1, "--checkpoint-seconds", 3600, "--out", out
    log = out / "metrics.jsonl"
    with subprocess.Popen(isolated(*RUN.split(), *flags, before=places), cwd=ROOT) as run:
        try:
            wait_until(lambda: log.exists() and "learner/" in log.read_text(), run)
            others = psutil.Process(run.pid).children(recursive=True)
            for process in (run, run, *others * (ending == signal.SIGTERM)):
                process.send_signal(ending)
            assert run.wait(120) == (130 if ending == signal.SIGTERM else -ending)
        finally:
            run.kill()
    assert (saved_steps(out) > 0) == (ending == signal.SIGTERM)
    left = psutil.wait_procs(others, timeout=20)[1]  # left alone, Ray's agents linger for a minute
    assert others and [it for it in left if it.status() != psutil.STATUS_ZOMBIE] == []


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
