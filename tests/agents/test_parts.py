import pytest
import torch
from torch.distributions import Categorical, Normal

from hideseek.agents.actions import ActionHead
from hideseek.agents.memory import decaying_sum
from hideseek.agents.normalizer import Moments, Normalizer
from hideseek.envs.spec import Actions, Entities


@pytest.mark.parametrize(("backwards", "expected"), [(False, [1, 2.5, 4]), (True, [2, 4, 4])])
def test_decaying_sum_and_its_gradient(backwards, expected):
    keep, add = torch.tensor([0.25, 0.5, 0]).double(), torch.tensor([1, 2, 4]).double()
    assert decaying_sum(keep, add, backwards).tolist() == expected
    inputs = (keep.requires_grad_(), add.requires_grad_(), backwards)
    assert torch.autograd.gradcheck(decaying_sum, inputs)


def a_distribution(space, agents, mask=None):
    torch.manual_seed(0)
    head = ActionHead(4, space, level_degree=2).requires_grad_(False)
    torch.nn.init.normal_(head.weight, std=0.5)
    return head(torch.randn(4).expand(agents, 1, 4), mask)


def test_probabilities_and_entropy_match_torch_distributions():
    distribution = a_distribution(Actions((11, 11, 2), continuous=2, ordered=True), 7)
    actions = distribution.sample(torch.rand(7, 1, 5))
    choices = [
        Categorical(logits=row.T) for group in distribution.log_probabilities for row in group
    ]
    normal = Normal(distribution.mean.T, distribution.log_deviation.exp().T)
    expected = sum(choice.log_prob(actions[:, 0, at]) for at, choice in enumerate(choices))
    expected += normal.log_prob(actions[:, 0, 3:]).sum(-1)
    torch.testing.assert_close(distribution.log_probability(actions)[:, 0], expected)
    entropy = sum(choice.entropy() for choice in choices) + normal.entropy().sum(-1)
    torch.testing.assert_close(distribution.entropy()[:, 0], entropy)


def test_samples_follow_the_probabilities_and_never_break_a_mask():
    mask = torch.tensor([False, True, False, True, False]).expand(20_000, 1, 5)
    distribution = a_distribution(Actions((5,), continuous=1, masked=True), 20_000, mask)
    noise = torch.rand(20_000, 1, 2)
    noise[0], noise[1] = 0, 1 - 2**-24
    choice, value = distribution.sample(noise)[:, 0].T
    shares = torch.bincount(choice.long(), minlength=5) / 20_000
    assert not shares[[0, 2, 4]].any()
    torch.testing.assert_close(
        shares, distribution.log_probabilities[0][0, :, 0].exp(), atol=0.01, rtol=0
    )
    assert value.mean().item() == pytest.approx(distribution.mean[0, 0].item(), abs=0.02)
    assert value.std().item() == pytest.approx(distribution.log_deviation.exp().item(), abs=0.02)


def test_moments_of_equal_batches_are_those_of_all_rows():
    rows, moments = torch.arange(24.0).view(12, 2) ** 2, Moments(2)
    for batch in rows.split(4):
        moments.update(batch)
    torch.testing.assert_close((moments.mean, moments.variance), (rows.mean(0), rows.var(0, False)))


def test_masked_entities_and_empty_slots_stay_out_of_the_normaliser():
    normalizer = Normalizer({"boxes": Entities(2, 1)})
    inputs = {
        "boxes": torch.tensor([[[1.0], [3.0]], [[99.0], [2.0]], [[99.0], [99.0]]]),
        "boxes_mask": torch.tensor([[True, True], [False, True], [True, True]]),
    }
    normalizer.update(inputs, torch.tensor([True, True, False]))
    assert normalizer.moments["of_boxes"].mean == 2
