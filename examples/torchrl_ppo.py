"""TorchRL's PPO on the PettingZoo environment, with signals and action masks.

    pip install torchrl
    python examples/torchrl_ppo.py [ITERATIONS]

With action="joint", one Discrete move holds an action and a signal, and has one flat mask.
"""

import sys

import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import MarlGroupMapType, PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import craftworld

SIGNALS, BATCH, EPOCHS = 4, 500, 4


def main(iterations: int = 100) -> None:
    torch.manual_seed(0)
    game = craftworld.parallel_env(drill="well", drill_level=0, action="joint", signals=SIGNALS)
    inputs, moves = game.observation_space("agent_0").shape[0], int(game.action_space("agent_0").n)
    env = PettingZooWrapper(game, group_map=MarlGroupMapType.ALL_IN_ONE_GROUP, seed=0)

    def network(outputs: int, key: str) -> TensorDictModule:
        layers = MLP(in_features=inputs, out_features=outputs, num_cells=[64])
        return TensorDictModule(layers, [("agents", "observation")], [("agents", key)])

    actor = ProbabilisticActor(
        network(moves, "logits"),
        in_keys={"logits": ("agents", "logits"), "mask": ("agents", "action_mask")},
        out_keys=[env.action_key],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    loss = ClipPPOLoss(actor, network(1, "state_value"), entropy_coeff=0.01)
    loss.set_keys(
        action=env.action_key,
        reward=env.reward_key,
        value=("agents", "state_value"),
        done=("agents", "done"),
        terminated=("agents", "terminated"),
    )
    loss.make_value_estimator(gamma=0.95, lmbda=0.8)
    optimizer = torch.optim.Adam(loss.parameters(), lr=1e-3)

    collector = Collector(
        env,
        actor,
        frames_per_batch=BATCH,
        total_frames=BATCH * iterations,
        auto_register_policy_transforms=False,
    )
    for batch in collector:
        with torch.no_grad():
            loss.value_estimator(
                batch,
                params=loss.critic_network_params,
                target_params=loss.target_critic_network_params,
            )
        for _ in range(EPOCHS):
            parts = loss(batch)
            optimizer.zero_grad()
            (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
            optimizer.step()
        collector.update_policy_weights_()

        chosen = batch[env.action_key]
        legal = batch["agents", "action_mask"].gather(-1, chosen[..., None])
        wins, episodes = batch["next", "agents", "reward"][:, 0].sum(), batch["next", "done"].sum()
        print(
            f"won {wins:.0f} of {episodes} drills; {legal.float().mean():.0%} of moves were legal, "
            f"and {(chosen % SIGNALS > 0).float().mean():.0%} had a signal"
        )
    collector.shutdown()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
