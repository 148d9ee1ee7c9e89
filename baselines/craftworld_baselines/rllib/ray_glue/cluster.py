"""Starts Ray on the loopback interface, or joins a cluster that the user names."""

import logging
import os
import secrets
import signal
import socket
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest import mock

import psutil
import ray
import torch
from ray._private import auto_init_hook, ray_constants
from ray._private.node import Node
from ray.exceptions import AuthenticationError

from craftworld.errors import UserError
from craftworld.printable import complain
from craftworld_baselines.rllib.planning import Resources
from craftworld_baselines.rllib.pool import cores
from craftworld_baselines.rllib.ray_glue.reaper import reaping
from craftworld_baselines.rllib.ray_glue.runner import GPU

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
LONGEST_TEMP_DIR = 30  # characters; Ray's sockets lie deep within it, and their paths are limited
# What terminals and batch schedulers send to end a job, or to warn it
STOP_SIGNALS = [
    signal.Signals[f"SIG{name}"]
    for name in ("INT", "TERM", "HUP", "USR1", "USR2", "XCPU")
    if hasattr(signal, f"SIG{name}")
]


def on_this_machine(resources: Resources) -> Resources:
    """Fill in what `resources` leave open: a lone process takes every core, and a GPU."""
    gpu = float(resources.is_lone and torch.cuda.is_available())
    learner = gpu if resources.gpus_per_learner is None else resources.gpus_per_learner
    runner = min(gpu, learner) if resources.gpus_per_runner is None else resources.gpus_per_runner
    threads = resources.threads or (cores() if resources.is_lone else 1)
    filled = {"gpus_per_learner": learner, "gpus_per_runner": runner, "threads": threads}
    return resources.model_copy(update=filled)


@contextmanager
def connected(resources: Resources) -> Iterator[None]:
    """Have a Ray with room for `resources`. One that is running already is left running."""
    cpus = (resources.env_runners + resources.learners) * (resources.threads or 1)
    gpus = _gpus_of_ray_processes(resources)
    uses_gpu_here = (resources.gpus_per_learner and not resources.learners) or (
        resources.gpus_per_runner and not resources.env_runners
    )
    needed_here = max(0 if resources.address else gpus, bool(uses_gpu_here))
    if needed_here > torch.cuda.device_count():
        raise UserError(
            f"this run needs {needed_here:d} GPUs, and torch finds {torch.cuda.device_count()}: "
            "lower gpus_per_learner, gpus_per_runner, learners or env_runners"
        )
    if ray.is_initialized():
        yield
        return
    if resources.is_lone:
        with _without_ray():
            yield
        return
    try:
        if resources.address:
            join(resources.address)
            free = ray.available_resources()
            if free.get("CPU", 0) < cpus or free.get("GPU", 0) < gpus:
                complain(f"waiting for the cluster to have {cpus} CPUs and {gpus:g} GPUs free")
        else:
            start_local(cpus)  # more than the machine has would share cores, not wait for ever
        yield
    finally:
        ray.shutdown()


def forestall_defaults() -> None:
    """Start a local Ray if RLlib would start one, with defaults that leave loopback."""
    if auto_init_hook.enable_auto_connect and not ray.is_initialized():
        start_local()


@contextmanager
def _without_ray() -> Iterator[None]:
    """A lone process needs no Ray, but RLlib would start it to store a config and find a GPU."""
    with (
        mock.patch.object(auto_init_hook, "enable_auto_connect", False),
        mock.patch.object(ray, "put", lambda value: value),
        mock.patch.object(ray.util, "get_node_ip_address", lambda: LOOPBACK),
        mock.patch(
            "ray.rllib.core.learner.torch.torch_learner.get_device",
            lambda config, gpus: torch.device(GPU if gpus else "cpu"),
        ),
    ):
        yield


def _gpus_of_ray_processes(resources: Resources) -> int:
    """Return the GPUs that hold every learner and runner. No process's share spans two GPUs."""
    shares = [resources.gpus_per_learner] * resources.learners
    shares += [resources.gpus_per_runner] * resources.env_runners
    free: list[float] = []
    for share in sorted(filter(None, shares), reverse=True):
        fitting = next((gpu for gpu, left in enumerate(free) if left >= share - 1e-9), None)
        if fitting is None:
            free.append(1 - share)
        else:
            free[fitting] -= share
    return len(free)


def start_local(cpus: int | None = None) -> None:
    """Start a Ray that talks to no other machine, with `cpus` CPUs or else all of this one's.

    Left to itself, Ray listens on a routable address, and its API server asks cloud metadata
    services about the machine even when usage statistics and the dashboard are off. A TPU count
    of 0 spares another such question. No public option stops the server, so Ray is pinned.
    """
    keep_on_loopback()
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))  # or it writes one in the home
    is_short = len(tempfile.gettempdir()) < LONGEST_TEMP_DIR - len("/ray12345678")
    # A folder of its own, as the usual one may be another user's.
    folder = tempfile.mkdtemp(prefix="ray", dir=None if is_short or os.name == "nt" else "/tmp")
    try:
        with mock.patch.object(Node, "start_api_server"), reaping(folder, STOP_SIGNALS):
            ray.init(
                address="local",
                _node_ip_address=LOOPBACK,
                include_dashboard=False,
                resources={"TPU": 0},
                num_cpus=cpus,
                _temp_dir=folder,
                logging_level=logging.ERROR,
            )
    except Exception as error:  # Ray gives this fault no class of its own
        if "timed out during startup" not in str(error):
            raise
        raise UserError("Ray did not start in time: try again on a less busy machine") from None


def keep_on_loopback() -> None:
    """Set what this process and the Ray processes that it starts read to choose an address."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # despite its name, Linux reads it too
    # Learners exchange gradients through Gloo on CPUs, and through NCCL on GPUs.
    interface = _loopback_interface()
    os.environ["GLOO_SOCKET_IFNAME"] = interface
    os.environ["NCCL_SOCKET_IFNAME"] = f"={interface}"  # without "=", NCCL reads it as a prefix
    os.environ["NCCL_NET"] = "Socket"  # not InfiniBand, nor a cloud's plug-in
    os.environ["NCCL_IB_DISABLE"] = "1"
    ray_constants.ENABLE_RAY_CLUSTER = False
    # Workers use this interpreter. Under `uv run`, Ray would build them an environment anew.
    ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False


def _loopback_interface() -> str:
    """Return its name here: lo on Linux, lo0 on macOS, and a longer one on Windows."""
    for name, addresses in psutil.net_if_addrs().items():
        if any(each.address == LOOPBACK for each in addresses):
            return name
    raise UserError(f"no network interface has the address {LOOPBACK}: bring loopback up")


def learners_meeting_place() -> AbstractContextManager[Any]:
    """On loopback, have the learners that start within this context find each other by a file.

    Torch's own meeting place listens on every interface and asks a name server about its peers.
    """
    if ray_constants.ENABLE_RAY_CLUSTER:
        return nullcontext()
    folder = Path(ray._private.worker._global_node.get_session_dir_path())
    meeting = (folder / f"learners-{uuid.uuid4().hex}").as_uri()

    def meet(**arguments: Any) -> None:
        from ray.train.torch.config import _setup_torch_process_group  # the learner's, unpatched

        _setup_torch_process_group(**arguments | {"init_method": meeting})

    return mock.patch.multiple(
        "ray.train.torch.config",
        _setup_torch_process_group=meet,
        get_address_and_port=lambda: (LOOPBACK, 0),  # Ray's tries a port on every interface
    )


def join(address: str) -> None:
    """Connect to a running cluster. `address` is HOST:PORT, or "auto" for this machine's."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    host, _, port = address.rpartition(":")
    if host in (LOOPBACK, "localhost"):
        keep_on_loopback()
    if address != "auto":
        if not (host and port.isdecimal() and len(port) <= 5 and int(port) < 2**16) or "/" in host:
            raise UserError(f"bad address {address!r}: use the head node's HOST:PORT, or auto")
        try:  # Ray would retry for many minutes
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        except (OSError, UnicodeError) as error:
            raise UserError(f"no Ray cluster answers at {address!r}: {error}") from None
    try:
        ray.init(address=address, logging_level=logging.ERROR)
    except AuthenticationError:
        raise UserError(
            f"the cluster at {address!r} needs its token: copy the head's ~/.ray/auth_token here"
        ) from None
    except ConnectionError:
        raise UserError(f"no Ray cluster answers at {address!r}: run `ray start` first") from None
