import pytest
import torch
import toys
from hypothesis import given
from hypothesis import strategies as st

from hideseek.training.minibatches import deal, priority_sample


def test_weighted_samples_count_each_item_once_on_average_and_favour_high_priority():
    priority, generator = torch.tensor([9, 2, 1, 1, 0.5, 0.2, 0]), torch.Generator().manual_seed(0)
    counted, taken = torch.zeros(7), torch.zeros(7)
    for _ in range(6000):
        indices, weights = priority_sample(priority, 3, generator)
        counted[indices] += weights / 6000
        taken[indices] += 1 / 6000
    assert counted.tolist() == pytest.approx([1] * 6 + [0], abs=0.1)
    assert taken[0] > 0.95 > taken[1] > taken[2] > taken[4] > taken[5] > taken[6] == 0


@given(st.lists(st.sampled_from([0.0, 0.2, 3.0]), min_size=1, max_size=9), st.integers(0, 12))
def test_a_count_that_covers_the_live_items_takes_each_just_once(priorities, spare):
    priority = torch.tensor(priorities)
    count = max(int((priority > 0).sum()) + spare, 1)
    indices, weights = priority_sample(priority, count, torch.Generator())
    assert len(indices) == count
    assert torch.equal(torch.zeros_like(priority).index_add(0, indices, weights), priority.sign())


def dealt(minibatches, share, **settings):
    """Deal a rollout in which each agent-step's advantage and target are its own number."""
    ppo = {"rollout_steps": 12, "chunk_steps": 4}
    learner = toys.learner(worlds=10, ppo=ppo, options={"ragged": True}, **settings)
    learner.collector.collect(torch.Generator())
    rollout = learner.collector.rollout
    numbers = torch.arange(rollout.reward.numel()).view_as(rollout.reward).float()
    batches = deal(learner.model, rollout, numbers, numbers, minibatches, share, torch.Generator())
    return list(batches), numbers, rollout.view.active


@pytest.mark.parametrize("policies", ["shared", "per_team"])
@pytest.mark.parametrize("minibatches", [1, 7])
def test_a_whole_pass_holds_every_action_once_in_minibatches_of_one_shape(minibatches, policies):
    batches, numbers, active = dealt(minibatches, 1, policies=policies)
    counted = torch.zeros(numbers.numel())
    for played in (each for batch in batches for each in batch.sequences):
        counted.index_add_(0, played.advantage.flatten().long(), played.weight.flatten())
    assert torch.equal(counted, active.flatten().float())
    assert torch.equal(torch.cat([batch.target for batch in batches]).unique(), numbers.flatten())
    shapes = {
        (each.target.shape, *(one.weight.shape for one in each.sequences)) for each in batches
    }
    assert (len(batches), len(shapes)) == (minibatches, 1)


def test_each_team_policy_gets_only_its_own_agents():
    (batch,), numbers, _ = dealt(1, 0.5, policies="per_team")
    slots = [
        set((each.advantage % numbers.shape[-1]).unique().tolist()) for each in batch.sequences
    ]
    assert slots == [{0, 1}, {2}]


def test_a_share_shrinks_both_networks_batches():
    (whole,), (half,) = (dealt(1, share)[0] for share in (1, 0.5))
    assert 2 * len(half.target) == len(whole.target)
    assert 2 * len(half.sequences[0].memory) == len(whole.sequences[0].memory)
