import numpy as np
import torch

from craftworld.rules import ACTION, GOOD
from craftworld.rules.drills import DRILL
from craftworld.rules.observation import OBSERVATION, action_mask
from craftworld_baselines.rllib.aids.curriculum import ORDINARY
from craftworld_baselines.rllib.aids.disguise import NOBODY, dress, find_lenders
from craftworld_baselines.rllib.networks.sampling import log_prob_and_entropy
from tests.baselines.rllib.lanes import lane_of, observations_of
from tests.baselines.rllib.test_curriculum import config_of

DRILLS = np.array([DRILL["boulder"], DRILL["boulder"], DRILL["swap"], ORDINARY])
CHOSEN = np.array([True, False, True, True])


def test_a_disguise_borrows_looks_but_no_fact_of_the_task():
    seen = np.zeros((4, 3), OBSERVATION)
    goods = [GOOD[name] for name in ("health", "wood", "pick")]
    seen["goods"][..., goods] = 20, 0, 1
    lender = seen[3]
    lender["goods"][:, goods], lender["hour"], lender["secret"] = (7, 4, 0), 9, 2
    lender["achievements"][:, 0], lender["tasks"]["kind"] = 5, 1
    lender["legal"] = sum(1 << ACTION[name] for name in ("place_bench", "interact", "rune_sun"))
    lent = lender.copy()
    dress(seen[0], lender)
    assert (lender == lent).all()
    wearer = seen[0, 2]
    assert wearer["goods"][goods].tolist() == [7, 4, 1]
    assert (wearer["hour"], wearer["achievements"][0]) == (9, 5)
    assert wearer["legal"] == 1 << ACTION["place_bench"]
    assert not wearer["secret"] and not wearer["tasks"]["kind"].any()


def test_nothing_is_disguised_while_every_world_plays_a_drill():
    lenders = np.zeros(4, int)
    find_lenders(CHOSEN[:3], DRILLS[:3], lenders[:3])
    assert lenders[:3].tolist() == [NOBODY] * 3
    find_lenders(CHOSEN, DRILLS, lenders)
    assert lenders.tolist() == [3, NOBODY, NOBODY, NOBODY]


@torch.inference_mode()
def test_a_disguised_drill_keeps_its_true_mask_and_is_learned_from_as_it_was_played():
    config = config_of(
        drills="boulder,swap", features="notes", horizon=30, disguise_share=0.5, top_level=0
    )
    network, lane = lane_of(config, [0, 200, 1, 511])  # as in DRILLS and CHOSEN
    lane.env.game._worlds["agents"]["goods"][3, :, GOOD["wood"]] = 9
    batch = lane.collect(0).batch
    assert batch["first"].any(1).tolist() == [False, True, True, True]
    legal = lane.env.columns["legal"].reshape(12, -1)
    np.testing.assert_array_equal(legal, action_mask(observations_of(lane)))
    assert not batch["legal"][0, ..., ACTION["place_bench"]].any()
    assert batch["legal"][3, ..., ACTION["place_bench"]].any()

    outputs, (action, signal) = network(batch), batch["choices"].unbind(-1)
    log_probs = log_prob_and_entropy(outputs.actions, batch["legal"], action)[0]
    log_probs += log_prob_and_entropy(outputs.signals, None, signal)[0]
    torch.testing.assert_close(log_probs, batch["log_probs"])
