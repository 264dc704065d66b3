import pytest
import torch

from hideseek.training.advantages import advantages

NAN = torch.nan


@pytest.mark.parametrize(
    ("terminated", "truncated", "present", "values", "expected"),
    [
        # Rewards are 1, the value before a reset is 8, and gamma and lambda are 0.5.
        ((0, 0), (0, 0), (1, 1), (0, 2, 6), (1 + 1 + 0.25 * 2, 1 + 3 - 2)),
        ((1, 0), (0, 0), (1, 1), (0, 2, 6), (1, 2)),
        ((0, 0), (1, 0), (1, 1), (0, 2, 6), (1 + 4, 2)),
        ((1, 0), (1, 0), (1, 1), (0, 2, 6), (1, 2)),
        ((1, 0), (0, 0), (1, 0), (0, NAN, NAN), (1, 0)),
        ((0, 0), (0, 0), (0, 1), (NAN, 2, 6), (0, 2)),
    ],
    ids=["carries-on", "ending", "cut-off", "both-flags", "leaver", "joiner"],
)
def test_advantages_by_hand(terminated, truncated, present, values, expected):
    def spread(steps, dtype=torch.float32):  # Unequal sizes expose swapped axes.
        return torch.tensor(steps, dtype=dtype)[:, None, None].expand(-1, 3, 5)

    flags = (spread(steps, torch.bool) for steps in (terminated, truncated, present))
    result = advantages(
        spread((1, 1)), spread(values), spread((8, 8)), *flags, gamma=0.5, gae_lambda=0.5
    )
    torch.testing.assert_close(result, spread(expected))
