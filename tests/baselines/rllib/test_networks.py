import math

import numpy as np
import pytest
import torch

from craftworld.rules import ACTIONS
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.features.tokens import vocabulary
from craftworld_baselines.rllib.networks.catalogue import NETWORKS, new_network
from craftworld_baselines.rllib.networks.network import Outputs

KINDS = [{"algorithm": name} for name in NETWORKS] + [
    {"per_role": True},
    {"cell": "gru"},
    {"layer_norm": True},
]
every_kind = pytest.mark.parametrize("kind", KINDS, ids=str)


def network_of(**values):
    return new_network(TrainConfig.of(**{"algorithm": "ippo", "steps": 100, "width": 32} | values))


def random_batch(worlds=4, time=6, seats=3):
    torch.manual_seed(0)
    shape = (worlds, time, seats)
    legal = (torch.rand(*shape, len(ACTIONS)) < 0.2).to(torch.uint8)
    legal[..., 0] = 1
    return {
        "tokens": torch.randint(1, vocabulary("near"), (*shape, 10), dtype=torch.int16),
        "legal": legal,
        "roles": torch.randint(3, (worlds, 1, seats)).expand(shape).clone(),
        "first": torch.zeros(worlds, time, dtype=torch.bool),
        "memory": torch.randn(worlds, seats, 32),
    }


def during(batch, steps, memory):
    return {name: batch[name][:, steps] for name in batch if name != "memory"} | {"memory": memory}


@every_kind
def test_a_fragment_at_once_equals_its_steps_one_by_one(kind):
    network, batch = network_of(**kind), random_batch()
    batch["first"][0, 3] = True
    batch["roles"][0, 3:] = (batch["roles"][0, 3:] + 1) % 3  # a new episode deals new roles
    whole, memory = network(batch), batch["memory"]
    for step in range(6):
        *parts, memory, _ = network(during(batch, [step], memory))
        torch.testing.assert_close(parts, [part[:, [step]] for part in whole[:3]])
    torch.testing.assert_close(memory, whole.memory)


@every_kind
def test_a_new_episode_forgets_the_last(kind):
    network, batch = network_of(**kind), random_batch()
    fresh = network(during(batch, slice(3, None), torch.zeros(4, 3, 32))).values
    assert not torch.allclose(network(batch).values[:, 3:], fresh)
    batch["first"][:, 3] = True
    torch.testing.assert_close(network(batch).values[:, 3:], fresh)


@every_kind
def test_only_mappos_critic_sees_teammates(kind):
    network, batch = network_of(**kind), random_batch()
    before = network(batch)
    batch["tokens"][:, :, 1:] = 1
    after = network(batch)
    torch.testing.assert_close(after.actions[:, :, 0], before.actions[:, :, 0])
    torch.testing.assert_close(after.signals[:, :, 0], before.signals[:, :, 0])
    blind = torch.allclose(after.values[:, :, 0], before.values[:, :, 0], atol=1e-6)
    assert blind == (kind != {"algorithm": "mappo"})


@every_kind
def test_only_role_conditioned_networks_have_weights_for_each_role(kind):
    network, batch = network_of(**kind), random_batch()
    other = batch | {"roles": (batch["roles"] + 1) % 3}
    differs = not torch.allclose(network(batch).values, network(other).values)
    assert differs == (kind in ({"algorithm": "hypermarl"}, {"per_role": True}))


@every_kind
@pytest.mark.parametrize("progress", [0, 1])
@torch.no_grad()
def test_no_masked_action_is_chosen(kind, progress):
    network, batch = network_of(**kind), random_batch(worlds=100)
    choices, _ = network.choose(network(batch), batch["legal"], np.random.default_rng(0), progress)
    assert batch["legal"].gather(-1, choices[..., :1]).all()
    assert len(choices[..., 0].unique()) > 20


def two_steps_of_three_seats(**columns):
    """Seat 2 is down, and the second step only resets the world."""
    masks = {"real": [[True, False]], "acting": [[[True, True, False]] * 2]}
    rows = {name: [[row, [99.0] * 3]] for name, row in columns.items()}
    batch = {name: torch.tensor(value) for name, value in (masks | rows).items()}
    legal = torch.tensor([1, 1, 0], dtype=torch.uint8).repeat(1, 2, 3, 1)
    return batch | {"choices": torch.zeros(1, 2, 3, 2), "legal": legal}


def test_ppo_loss_matches_a_worked_example():
    actions = torch.tensor([0, 0, 7.0]).repeat(1, 2, 3, 1).requires_grad_()
    outputs = Outputs(actions, torch.zeros(1, 2, 3, 1), torch.zeros(1, 2, 3), None)
    batch = two_steps_of_three_seats(
        log_probs=[math.log(1 / 4), math.log(1 / 3), -9.0],  # the chance is now 1/2
        advantages=[5.0, 1.0, 50.0],  # normalised over the acting seats, 1 and -1
        targets=[1.0, 2.0, 3.0],
    )
    losses = network_of(entropy=0.1, value_weight=0.5, clip=0.2).losses(outputs, batch)

    policy, value = -(1.2 * 1 + 1.5 * -1) / 2, (1 + 4 + 9) / 3 / 2  # only the gain is clipped
    assert losses["loss"].item() == pytest.approx(policy + 0.5 * value - 0.1 * math.log(2))
    (slope,) = torch.autograd.grad(losses["loss"], actions)
    assert (slope.abs() > 1e-6).nonzero().tolist() == [[0, 0, 1, 0], [0, 0, 1, 1]]


def test_the_entropys_weight_moves_to_its_final_value():
    outputs = Outputs(torch.zeros(1, 2, 3, 3), torch.zeros(1, 2, 3, 1), torch.zeros(1, 2, 3), None)
    batch = two_steps_of_three_seats(log_probs=[0.0] * 3, advantages=[0.0] * 3, targets=[0.0] * 3)
    network = network_of(entropy=0.5, final_entropy=0.1)
    losses = [network.losses(outputs, batch, progress)["loss"].item() for progress in (0, 0.5, 1)]
    assert losses == pytest.approx([-weight * math.log(2) for weight in (0.5, 0.3, 0.1)])


@pytest.fixture
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize(
    "kind", [{}, {"algorithm": "mappo"}, {"algorithm": "pqn-vdn"}, {"layer_norm": True}], ids=str
)
@pytest.mark.parametrize(
    ("width", "shape"), [(64, (4, 6, 3)), (96, (7, 17, 1)), (128, (35, 1, 3)), (64, (1, 1, 1))]
)
def test_the_fused_kernels_match_torch_in_value_and_gradient(kind, width, shape, one_thread):
    batch = random_batch(*shape) | {"memory": torch.randn(shape[0], shape[2], width)}
    batch["first"][0, shape[1] // 2] = True
    memory, found = batch["memory"].clone(), []
    for network in (network_of(width=width, **kind), network_of(width=width, **kind).fuse()):
        torch.manual_seed(1)
        for parameter in network.parameters():  # biases begin at 0, which would hide a fault
            parameter.data += 0.05 * torch.randn(parameter.shape)
        outputs = network(batch)
        loss = sum((part * torch.randn(part.shape)).sum() for part in outputs[:3])
        with torch.inference_mode():  # where the kernels keep nothing for a gradient
            played = network(batch)
        found.append((outputs, played, torch.autograd.grad(loss, list(network.parameters()))))
    torch.testing.assert_close(*found, atol=5e-4, rtol=1e-4)
    assert not torch.equal(found[0][0].memory, found[1][0].memory)  # the kernels did run
    assert torch.equal(batch["memory"], memory)


@pytest.mark.parametrize("algorithm", ["ippo", "mappo", "hypermarl"])
@pytest.mark.parametrize("layer_norm", [False, True])
def test_layer_norm_holds_the_features_scale_when_the_embedding_grows(algorithm, layer_norm):
    trunk, batch = network_of(algorithm=algorithm, layer_norm=layer_norm).trunk, random_batch()
    before, _ = trunk(batch)
    trunk.embedding.table.data *= 100
    after, _ = trunk(batch)
    assert torch.allclose(after, before, atol=1e-3) == layer_norm
    assert torch.allclose(after.var(-1, correction=0), torch.ones(()), atol=1e-3) == layer_norm


def test_vdn_loss_compares_the_teams_sums():
    actions = torch.tensor([[1.0, 9], [2, 9], [3, 9]]).repeat(1, 2, 1, 1)
    outputs = Outputs(actions, torch.full((1, 2, 3, 1), 0.5), None, None)
    batch = two_steps_of_three_seats(targets=[10.0, 0.0, 0.5])
    assert network_of(algorithm="pqn-vdn").losses(outputs, batch)["loss"] == (7.5 - 10.5) ** 2 / 2


def test_a_pqn_value_is_that_of_the_best_legal_move():
    batch = random_batch()
    batch["legal"][..., 1:] = 0
    outputs = network_of(algorithm="pqn-vdn")(batch)
    torch.testing.assert_close(outputs.values, outputs.actions[..., 0] + outputs.signals.amax(-1))
