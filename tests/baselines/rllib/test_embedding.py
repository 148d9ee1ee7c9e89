import pytest
import torch

from craftworld_baselines.rllib.kernels.embedding import TokenSum, portable_sum


@pytest.mark.parametrize("relu", [False, True])
def test_the_cpu_kernels_match_torch_in_value_and_gradient(relu):
    torch.manual_seed(0)
    layer = TokenSum(vocabulary=20, width=32)
    tokens = torch.randint(1, 20, (50, 9), dtype=torch.int16)
    tokens *= torch.arange(9) < torch.arange(50)[:, None] % 10  # rows of every length, 0 included
    slope = torch.randn(50, 32)

    ours, theirs = layer(tokens, relu), portable_sum(layer.table, tokens, relu)

    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        *(torch.autograd.grad(it, layer.table, slope) for it in (ours, theirs))
    )
