import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import parallel_api_test

import craftworld
from craftworld.errors import UserError

BOTH = {"action": "joint", "observation": "bytes", "mask_in_observation": True, "fixed_infos": True}


@pytest.mark.parametrize("game", [{}, {"drill": "well"}, {"mission": "sextet"}], ids=str)
def test_infos_keep_one_shape_and_the_mask_is_the_game_s(game):
    env = craftworld.parallel_env(max_steps=30, **BOTH, **game)
    parallel_api_test(env, 40)
    (seen, infos), shapes = env.reset(seed=0), set()
    while env.agents:
        assert env.observation_space("agent_0").contains(seen["agent_0"])
        np.testing.assert_array_equal(
            seen["agent_0"]["action_mask"], infos["agent_0"]["action_mask"]
        )
        moves = {it: env.action_space(it).sample(seen[it]["action_mask"]) for it in env.agents}
        seen, *_, infos = env.step(moves)
        shapes.add(tuple((name, np.shape(it)) for name, it in infos["agent_0"].items()))
    assert len(shapes) == 1 and "score" in infos["agent_0"]


def test_a_mask_in_the_observation_must_be_flat():
    with pytest.raises(UserError, match="joint"):
        craftworld.env(mask_in_observation=True)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
@pytest.mark.parametrize("kind", ["parallel", "aec"])
def test_pettingzoo_makes_it_by_name(kind):
    assert (
        len(pettingzoo.make(kind, "craftworld/craftworld-v1", mission="sextet").possible_agents)
        == 6
    )
