"""Trains on a two-node cluster while first a runner, then a whole node, is lost.

test_cluster.py runs this in a network namespace, and reads the JSON that it prints.
"""

import json
import subprocess
import sys
from pathlib import Path
from unittest import mock

import psutil
from ray._private.node import Node
from ray.cluster_utils import Cluster

from craftworld_baselines.rllib.policies.snapshot import load_state
from craftworld_baselines.rllib.ray_glue.cluster import LOOPBACK, keep_on_loopback
from tests.baselines.rllib.isolation import wait_until

NODE = {"node_ip_address": LOOPBACK, "include_dashboard": False, "num_cpus": 1}
RUN = """-m craftworld train ippo --difficulty easy --max-steps 500 --steps 1e9
--env-runners 2 --evaluate-every 4e5 --checkpoint-seconds 2"""


def runners_on(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    return [child for child in raylet.children(recursive=True) if is_runner(child)]


def is_runner(process):
    try:
        return "ArrayRunner" in "".join(process.cmdline())
    except psutil.NoSuchProcess:
        return False


def main(out):
    keep_on_loopback()
    with mock.patch.object(Node, "start_api_server"):
        cluster = Cluster()
        head, worker = (cluster.add_node(**NODE, resources={"TPU": 0}) for _ in range(2))
    command = [sys.executable, *RUN.split(), "--address", cluster.address, "--out", out]
    run = subprocess.Popen(command)

    def steps():
        return load_state(out).header.steps if (out / "state.safetensors").exists() else 0

    def train_on(more):
        goal = steps() + more
        wait_until(lambda: steps() >= goal, run)

    try:
        train_on(50_000)
        spread = [len(runners_on(node)) for node in (head, worker)]
        (lost,) = runners_on(worker)
        lost.kill()
        (restarted,) = wait_until(lambda: set(runners_on(worker)) - {lost}, run)
        train_on(150_000)
        wait_until(lambda: ".apply" in "".join(restarted.cmdline()), run)  # it is given work
        cluster.remove_node(worker, allow_graceful=False)
        train_on(250_000)
        run.terminate()
        status = run.wait(120)
    finally:
        run.kill()
        cluster.shutdown()
    totals = [point.total for point in load_state(out).header.curve]
    print(json.dumps({"runners": spread, "status": status, "totals": totals}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
