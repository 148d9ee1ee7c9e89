import ipaddress
import json
import re
import shutil
import socket
from unittest import mock

import pytest
from ray._private.node import Node
from ray.exceptions import AuthenticationError

from craftworld.errors import UserError
from craftworld_baselines.rllib.planning import Resources
from craftworld_baselines.rllib.policies.snapshot import load_state
from craftworld_baselines.rllib.ray_glue import cluster
from tests.baselines.rllib.isolation import run_isolated


def test_a_local_ray_has_no_api_server_and_a_loopback_address(local_ray):
    from ray._private.worker import _global_node as node

    assert isinstance(node, Node)
    assert "raylet" in node.all_processes
    assert "dashboard" not in node.all_processes
    assert node.node_ip_address == node.gcs_address.rpartition(":")[0] == "127.0.0.1"


def test_a_ray_that_is_too_slow_to_start_gets_one_line(monkeypatch):
    timeout = Exception("The current node timed out during startup. This could happen because")
    monkeypatch.setattr(cluster.ray, "init", mock.Mock(side_effect=timeout))
    with pytest.raises(UserError, match="less busy"):
        cluster.start_local()


@pytest.mark.parametrize("address", ["local", "127.0.0.1", "127.0.0.1:99999", "127.0.0.1:x", ":1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(UserError, match="HOST:PORT"):
        cluster.join(address)


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as ours, pytest.raises(UserError, match="no Ray cluster answers"):
        ours.bind(("127.0.0.1", 0))
        cluster.join(f"127.0.0.1:{ours.getsockname()[1]}")


def test_a_refused_token_is_not_blamed_on_a_missing_cluster(monkeypatch):
    monkeypatch.setattr(cluster.ray, "init", mock.Mock(side_effect=AuthenticationError("refused")))
    with pytest.raises(UserError, match="needs its token"):
        cluster.join("auto")


@pytest.mark.parametrize("name", ["lo", "lo0", "Loopback Pseudo-Interface 1"])
def test_gloo_and_nccl_are_held_to_whatever_loopback_is_called(monkeypatch, name):
    interfaces = {"eth0": [mock.Mock(address="192.0.2.1")], name: [mock.Mock(address="127.0.0.1")]}
    monkeypatch.setattr(cluster.psutil, "net_if_addrs", lambda: interfaces)
    monkeypatch.setattr(cluster.os, "environ", environment := {})
    cluster.keep_on_loopback()
    assert environment["GLOO_SOCKET_IFNAME"] == name
    assert (environment["NCCL_SOCKET_IFNAME"], environment["NCCL_NET"]) == (f"={name}", "Socket")


@pytest.mark.parametrize(
    ("resources", "needed"),
    [
        ({"gpus_per_runner": 0.1}, 1),
        ({"gpus_per_runner": 1.0, "gpus_per_learner": 1.0}, 1),  # one process does both
        ({"learners": 3, "gpus_per_learner": 0.6}, 3),
        ({"learners": 1, "gpus_per_learner": 0.5, "env_runners": 5, "gpus_per_runner": 0.1}, 1),
        ({"learners": 1, "gpus_per_learner": 1.0, "env_runners": 4, "gpus_per_runner": 0.3}, 3),
    ],
)
def test_a_run_is_refused_unless_its_gpus_are_there(monkeypatch, resources, needed):
    monkeypatch.setattr(cluster.ray, "is_initialized", lambda: True)
    monkeypatch.setattr(cluster.torch.cuda, "device_count", lambda: needed)
    with cluster.connected(Resources(**resources)):
        monkeypatch.setattr(cluster.torch.cuda, "device_count", lambda: needed - 1)
    with pytest.raises(UserError, match=f"needs {needed} GPUs"):
        cluster.connected(Resources(**resources)).__enter__()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_local_run_with_a_runner_and_two_learners_names_only_loopback(tmp_path):
    trace = tmp_path / "trace"
    strace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,sendto,sendmmsg,bind,listen",
        "-o",
        trace,
    ]
    flags = "--steps 200 --worlds 9 --horizon 4 --minibatches 2 --env-runners 1 --learners 2"
    command = ["-m", "craftworld", "train", "hypermarl", *flags.split(), "--out", tmp_path / "run"]
    run_isolated(*command, before=strace)

    assert load_state(tmp_path / "run").header.steps == 6 * 9 * 4
    named = re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', trace.read_text())
    addresses = {ipaddress.ip_address(text.removeprefix("::ffff:")) for text in named}
    assert addresses
    assert [address for address in addresses if not address.is_loopback] == []


@pytest.mark.slow
def test_a_two_node_run_learns_through_the_loss_of_a_runner_and_a_node(tmp_path):
    printed = run_isolated("-m", "tests.baselines.rllib.two_nodes", tmp_path)
    result = json.loads(printed.splitlines()[-1])
    assert (result["runners"], result["status"]) == ([1, 1], 130)
    assert result["totals"][-1] > 1.5 * result["totals"][0]


def test_a_lone_process_takes_the_gpu_that_it_finds_and_starts_no_ray():
    """The CPU stands in for the GPU, so this checks the wiring and nothing of CUDA."""
    code = """
import ray, torch
from craftworld_baselines.rllib.planning import plan
from craftworld_baselines.rllib.ray_glue import algorithms, cluster
cluster.GPU, cluster.torch = "cpu", type("Torch", (), {"device": torch.device, "cuda": type(
    "Cuda", (), {"is_available": lambda: True, "device_count": lambda: 1})})
with algorithms.running(*plan({"algorithm": "ippo", "steps": 99, "worlds": 8})) as algorithm:
    algorithm.train()
    print(algorithm.config.num_gpus_per_learner, algorithm.steps, ray.is_initialized())
"""
    assert run_isolated("-c", code) == "1.0 128 False\n"
