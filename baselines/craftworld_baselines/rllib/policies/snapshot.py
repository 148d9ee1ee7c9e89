"""Policies and continuable states: one safetensors file each, with a JSON header and no pickle."""

import functools
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy
import torch
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError

from craftworld.errors import UserError
from craftworld.files import MB, read_limited, write_atomically
from craftworld.settings import MAX_LABEL, RULES_VERSION
from craftworld.stored import Stored
from craftworld_baselines.rllib.aids.curriculum import Level
from craftworld_baselines.rllib.config import AIDS, MAX_COUNT, STRICT, TrainConfig
from craftworld_baselines.rllib.learning.updates import ADAM_PARTS
from craftworld_baselines.rllib.networks.catalogue import Classes, new_network
from craftworld_baselines.rllib.networks.network import Arrays, Network
from craftworld_baselines.rllib.policies.fingerprints import inputs_fingerprint, rules_fingerprint

FORMAT = 1
POLICY_FILE, STATE_FILE = "policy.safetensors", "state.safetensors"
MAX_BYTES = 4000 * MB
WEIGHTS = "weights/"


class Point(Stored):
    """One evaluation: means over its episodes."""

    model_config = STRICT
    later_fields: ClassVar = ("success", "mission_score", "errors")

    steps: int = Field(ge=0, le=MAX_COUNT)
    base: float
    coordination: float
    total: float
    episode_steps: float
    success: dict[str, float] = Field(default={})  # the percent won of each trained drill
    mission_score: float | None = None
    errors: dict[str, float] = Field(default={})  # each score's standard error over the worlds

    @property
    def drill_score(self) -> float:
        """The mean of `success`, which must not be empty."""
        return sum(self.success.values()) / len(self.success)


class Stage(BaseModel):
    """An earlier part of the training, under another config or other rules."""

    model_config = STRICT

    steps: int  # the count at which it ended
    recipe: TrainConfig
    rules_fingerprint: str


class Header(Stored):
    """All that a policy or state file holds besides its arrays."""

    model_config = STRICT
    later_fields: ClassVar = ("levels", "label", "inherited")

    format: int = FORMAT
    rules: int = RULES_VERSION
    rules_fingerprint: str = Field(default_factory=rules_fingerprint)
    inputs_fingerprint: str = Field(default_factory=inputs_fingerprint)
    recipe: TrainConfig
    steps: int = Field(default=0, ge=0, le=MAX_COUNT)  # really trained, unlike `recipe.steps`
    curve: tuple[Point, ...] = ()
    earlier: tuple[Stage, ...] = ()
    levels: dict[str, Level] = Field(default={})  # by drill, if the levels are adaptive
    label: str | None = Field(default=None, max_length=MAX_LABEL)
    inherited: tuple[Stage, ...] = ()  # the training behind a warm start

    @property
    def all_steps(self) -> int:
        """Its own steps, and those of its warm start."""
        return self.steps + sum(stage.steps for stage in self.inherited[-1:])

    def warm_start_text(self) -> str:
        """Return the words that must follow a count of its own steps, if it had a warm start."""
        before = self.all_steps - self.steps
        return f" after {before:,} of {self.recipe.warm_start}" * bool(self.inherited)

    def aids(self) -> list[str]:
        """Return the names of the aids that any part of the training used."""
        configs = [self.recipe, *(stage.recipe for stage in self.inherited + self.earlier)]
        return [name for name in AIDS if any(name in config.aids() for config in configs)]


@dataclass(frozen=True)
class Snapshot:
    """A policy, or with its optimiser's arrays a state from which training can go on."""

    header: Header
    network: Network
    optimizer: Arrays = field(default_factory=dict)  # empty in a policy

    @functools.cached_property
    def weights(self) -> Arrays:
        """The network's arrays, under their names in the file."""
        return {WEIGHTS + name: it.numpy() for name, it in self.network.state_dict().items()}

    @property
    def weights_sha256(self) -> str:
        """A hash of the network's arrays, which results record."""
        return checksum(self.weights)

    def save(self, path: Path) -> None:
        """Write the file at `path`, whole or not at all."""
        arrays, header = self.weights | self.optimizer, self.header.model_dump_json()
        metadata = {"craftworld": header, "sha256": checksum(arrays, header)}
        write_atomically(path, safetensors.numpy.save(arrays, metadata))


def checksum(arrays: Arrays, header: str = "") -> str:
    """Return the SHA-256 of the JSON `header` and of the named `arrays`."""
    digest = hashlib.sha256(header.encode())
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()


def load_header(path: Path) -> Header:
    """Return the header of a policy or a state, which needs no network's code."""
    return _read(path / POLICY_FILE if path.is_dir() else path)[0]


def load_snapshot(path: Path, own: Classes = ()) -> Snapshot:
    """Load a policy or a state, given its file or its run's folder, and any `own` classes."""
    return _load(path / POLICY_FILE if path.is_dir() else path, own)


def load_state(path: Path, own: Classes = ()) -> Snapshot:
    """Load what continues a run. The arguments are as for `load_snapshot`."""
    snapshot = _load(path / STATE_FILE if path.is_dir() else path, own)
    if not snapshot.optimizer:
        raise UserError(f"{path} is a policy, with no optimiser: give the run's {STATE_FILE}")
    return snapshot


def _read(path: Path) -> tuple[Header, Arrays]:
    content = read_limited(path, MAX_BYTES)
    try:
        arrays = safetensors.numpy.load(content)
        metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])[
            "__metadata__"
        ]
        text, recorded = metadata["craftworld"], metadata["sha256"]
        versions = dict(json.loads(text))
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError):
        raise _damaged(path, "it is cut short, or no craftworld checkpoint") from None
    if checksum(arrays, text) != recorded:
        raise _damaged(path, "its content does not match its checksum")
    _check_versions(path, versions)
    try:
        header = Header.model_validate_json(text)
    except ValidationError as error:
        name = ".".join(map(str, error.errors()[0]["loc"]))
        raise _damaged(path, f"its header has a bad {name}") from None
    return header, arrays


def _load(path: Path, own: Classes) -> Snapshot:
    header, arrays = _read(path)
    recipe, misfit = (
        header.recipe,
        _damaged(path, "its arrays do not fit the network that it describes"),
    )
    if recipe.network:
        misfit = UserError(f"{path} does not fit {recipe.network}: use the code that trained it")
    elif recipe.width**2 > sum(it.size for it in arrays.values()):
        raise misfit  # a small file must not build a huge network
    network = new_network(recipe, own)
    shapes = {name: it.numpy() for name, it in network.state_dict().items()}
    optimizer = {name: array for name, array in arrays.items() if not name.startswith(WEIGHTS)}
    expected = {WEIGHTS + name: like for name, like in shapes.items()}
    for part in ADAM_PARTS if optimizer else ():
        for name in network.learned():
            expected[f"{part}/{name}"] = (
                np.zeros((), np.float32) if part == "step" else shapes[name]
            )
    if {n: it.shape for n, it in expected.items()} != {n: it.shape for n, it in arrays.items()}:
        raise misfit
    if not all(it.dtype == expected[n].dtype and np.isfinite(it).all() for n, it in arrays.items()):
        raise _damaged(path, "it holds values that are not finite 32-bit numbers")
    network.load_state_dict({name: torch.tensor(arrays[WEIGHTS + name]) for name in shapes})
    return Snapshot(header, network, optimizer)


def _check_versions(path: Path, header: dict[str, Any]) -> None:
    remedy = "use the craftworld release that wrote it"
    for name, ours in (("format", FORMAT), ("rules", RULES_VERSION)):
        if header.get(name) != ours:
            raise UserError(f"{path} is for {name} {header.get(name)!r}, not {ours}: {remedy}")
    if header.get("inputs_fingerprint") != inputs_fingerprint():
        raise UserError(f"{path} is for rules with other observations or actions: {remedy}")


def _damaged(path: Path, cause: str) -> UserError:
    return UserError(f"{path} is damaged, as {cause}: restore it from a copy")
