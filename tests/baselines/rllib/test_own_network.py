import json
from pathlib import Path

import numpy as np
import pytest
import torch

from craftworld import load_policy, unpack, vector_env
from craftworld.errors import UserError
from craftworld.networks import Head, Ippo, Outputs, TokenSum, byte_part
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.checks import check_network
from examples.own_network import Attention
from tests.baselines.rllib.isolation import ROOT
from tests.cli.running import craftworld

CODE = f"{ROOT}/examples/own_network.py:Attention"
TINY = "--steps 300 --worlds 16 --horizon 4 --width 16 --evaluation-episodes 2 --threads 1".split()  # noqa: SIM905


class Stacked(Ippo):
    """Its memory is its last two inputs, and it has a layer that nothing uses."""

    def build(self, config):
        self.memory_shape = (2, 8)
        self.embedding, self.idle = TokenSum(self.vocabulary, 8), torch.nn.Linear(1, 1)
        self.heads = Head(16, 8, sum(self.choice_sizes) + 1, gain=1)
        self.register_buffer("steps", torch.tensor(2))

    def forward(self, batch):
        memory, stacks = batch["memory"], []
        for now, first in zip(
            self.embedding(batch["tokens"]).unbind(1), batch["first"].T, strict=True
        ):
            memory = torch.stack([memory[:, :, 1] * ~first[:, None, None], now], 2)
            stacks.append(memory.flatten(2))
        outputs = self.heads(torch.stack(stacks, 1))
        return Outputs(*self.split(outputs[..., 1:]), outputs[..., 0], memory)


def train(*flags, network=CODE, out="run"):
    words = "--config", "rune-lock", *TINY, "--network", network, "--out", out
    return craftworld("train", *words, *flags, "--json")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_trains_on_several_seeds_and_is_scored_drawn_and_submitted_under_its_name():
    runs = train("--seed", "0,1", "--label", "Mine", "--network-setting", "focus=1").json["runs"]
    assert [(it["recipe"]["seed"], it["label"]) for it in runs] == [(0, "Mine"), (1, "Mine")]
    assert runs[0]["recipe"]["network_settings"] == {"key_width": 16, "focus": 1.0}
    assert "nothing to do" in train("--seed", 1, "--network-setting", "focus=1").err
    assert "learner/attention_entropy" in Path("run/seed-1/metrics.jsonl").read_text()
    assert str(ROOT).encode() not in Path("run/seed-0/policy.safetensors").read_bytes()
    assert craftworld("curves", "run", "pretrained:drills-hard-0", "--out", "c.svg").status == 0
    assert "Mine, " in Path("c.svg").read_text() and "seeds 0, 1" in Path("c.svg").read_text()

    played = "drills", "checkpoint:run/seed-0", "--drill-level", 0, "--batch", 10, "--out", "r"
    assert "--network FILE.py:Attention" in craftworld(*played).refusal
    assert craftworld(*played, "--network", CODE, "--conditions", "none").status == 0
    (player, *_) = json.loads(Path("r/drills.json").read_text())["players"]
    assert player["details"]["model"] == "Attention"
    assert craftworld("submit", "r", "--name", "Mine", "--out", "mine.zip").status == 0


def test_a_memory_of_its_own_shape_resumes_and_plays():
    code = f"{__file__}:Stacked"
    steps = [train("--stop-at", it, network=code).json["steps"] for it in (1, 100)]
    assert steps[0] < 100 <= steps[1]
    with pytest.raises(UserError, match="network=Stacked"):
        load_policy("run", network=Attention)
    policy, seen = (
        load_policy("run", network=Stacked),
        vector_env(1, observation="bytes").reset()[0],
    )
    memory = policy.act(seen, policy.initial_memory(3))[1]
    assert memory.shape == (3, 16) and memory[:, 8:].any() and not memory[:, :8].any()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--network-setting fokus=1", "focus"),
        ("--network-setting key_width=wide", "like 16"),
        ("--seed 1,1", "each once"),
        ("pqn-vdn", "is for a PPO algorithm"),
        (f"--network {ROOT}/examples/own_network.py:masked_mean", "is no network"),
    ],
)
def test_mistakes_are_named(flags, cause):
    assert cause in train(*flags.split()).refusal


class Peeking(Ippo):
    def forward(self, batch):
        return super().forward(batch | {"tokens": batch["tokens"].flip(2)})


class NeverWiping(Ippo):
    def forward(self, batch):
        return super().forward(batch | {"first": torch.zeros_like(batch["first"])})


class Stashing(Ippo):
    def forward(self, batch):
        self.last = super().forward(batch)
        return self.last


@pytest.mark.parametrize(
    ("kind", "cause"), [(Peeking, "one seat"), (NeverWiping, "wipe"), (Stashing, "extras")]
)
def test_a_network_that_would_be_scored_otherwise_than_it_trained_is_refused(kind, cause):
    with pytest.raises(UserError, match=cause):
        check_network(kind(TrainConfig.of(algorithm="ippo", steps=1)))


def test_a_part_of_the_bytes_is_what_unpack_gives():
    seen = vector_env(4, observation="bytes").reset(seed=0)[0]
    parts, tensor = unpack(seen), torch.from_numpy(seen)
    assert (parts["teammates"]["south"] < 0).any()
    np.testing.assert_array_equal(byte_part(tensor, "teammates.south"), parts["teammates"]["south"])
    for name in ("tiles", "role", "goods"):
        np.testing.assert_array_equal(byte_part(tensor, name), parts[name])
    with pytest.raises(UserError, match="single bytes"):
        byte_part(tensor, "step")
