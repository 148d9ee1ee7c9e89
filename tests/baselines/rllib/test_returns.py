import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld_baselines.rllib.learning.rollout import advantages

REWARDS, VALUES = [1, 2, 4], [8, 4, 2, 16]


def one_seat(rewards, values, ends, gamma=0.5, td_lambda=0.5):
    """`ends` has a character a step: t for terminated, l for a time limit, . for neither."""
    flags = (torch.tensor([[end == kind for end in ends]]) for kind in "tl")
    columns = (torch.tensor(column).float()[None, :, None] for column in (rewards, values))
    return advantages(*columns, *flags, gamma, td_lambda).ravel().tolist()


def test_errors_are_carried_back_at_gamma_times_lambda():
    # The one-step errors are 1 + 2 - 8, 2 + 1 - 4 and 4 + 8 - 2.
    assert one_seat(REWARDS, VALUES, "...") == [-5 + 1.5 / 4, -1 + 10 / 4, 10]


def test_a_real_end_takes_nothing_from_what_follows():
    assert one_seat(REWARDS, VALUES, ".t.") == [-5 - 2 / 4, 2 - 4, 10]


def test_a_time_limit_bootstraps_from_the_final_observation_only():
    assert one_seat(REWARDS, VALUES, ".l.") == [-5 - 1 / 4, 2 + 1 - 4, 10]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(-5, 5), st.integers(-5, 5), st.sampled_from("...tl")),
        min_size=1,
        max_size=12,
    )
)
def test_with_lambda_1_the_target_is_the_discounted_return(steps):
    rewards, values, ends = zip(*steps, strict=True)
    values = [*values, 3]
    found = one_seat(rewards, values, ends, gamma=0.9, td_lambda=1)
    for start in range(len(steps)):
        last = next((at for at in range(start, len(steps)) if ends[at] != "."), len(steps) - 1)
        earned = [*rewards[start : last + 1], 0 if ends[last] == "t" else values[last + 1]]
        expected = sum(0.9**delay * reward for delay, reward in enumerate(earned))
        assert found[start] + values[start] == pytest.approx(expected, abs=1e-4)
