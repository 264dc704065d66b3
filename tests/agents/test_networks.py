import pytest
import torch

import hideseek
from hideseek.agents.critic import Critic
from hideseek.agents.layers import Dense
from hideseek.agents.policy import Policy
from hideseek.envs.spec import mask_name
from hideseek.training.config import build_config

SETS = ("agents", "boxes", "ramps")


@pytest.fixture(params=["default", "paper"])
def networks(request):
    torch.manual_seed(0)
    spec, config = hideseek.batch_env("quadrant").spec, build_config(request.param).network
    policy = Policy(spec, config)
    torch.nn.init.normal_(policy.head.weight)  # Far from uniform, so that any leak would show.
    return policy, Critic(spec, config)


def a_view(**options):
    return hideseek.batch_env("quadrant", 5, **options).reset(0).map(torch.clone)


def logits(policy, view):
    memory = policy.new_memory(*view.present.shape)
    return policy(view, memory, view.present.clone())[0].log_probabilities[0]


def test_unseen_entities_do_not_reach_the_policy_but_seen_ones_do(networks):
    policy, view = networks[0], a_view()
    before = logits(policy, view)
    for name in SETS:
        view.observations[name][~view.observations[mask_name(name)]] = torch.nan
    assert torch.equal(logits(policy, view), before)
    view.observations["boxes"][view.observations["boxes_mask"]] += 1
    assert not torch.allclose(logits(policy, view), before, atol=0.01)


def test_padding_is_the_same_as_having_no_slot(networks):
    policy, critic = networks
    view, padded = a_view(), a_view()
    for tensors in (padded.observations, padded.state):
        tensors["boxes"] = torch.cat([tensors["boxes"], torch.randn_like(tensors["boxes"])], -2)
        tensors["boxes_mask"] = torch.cat(
            [tensors["boxes_mask"], 0 * tensors["boxes_mask"] > 0], -1
        )
    torch.testing.assert_close(logits(policy, padded), logits(policy, view), atol=1e-3, rtol=1e-4)
    torch.testing.assert_close(critic(padded), critic(view))


def test_the_critic_sees_a_box_that_no_agent_sees(networks):
    critic, view = networks[1], a_view()
    view.observations["boxes_mask"][:] = False
    before = critic(view)
    view.state["boxes"][:, 0] += 1
    assert (critic(view) != before).all()


def test_the_order_of_entities_changes_nothing(networks):
    policy, critic = networks
    view, flipped = a_view(), a_view()
    for tensors, names in ((flipped.observations, SETS), (flipped.state, ["boxes", "doors"])):
        for name in names:
            tensors[name] = tensors[name].flip(-2)
            tensors[mask_name(name)] = tensors[mask_name(name)].flip(-1)
    flipped.state["agents"] = flipped.state["agents"][:, [1, 0, 2, 3]]
    torch.testing.assert_close(logits(policy, flipped), logits(policy, view), atol=1e-3, rtol=1e-4)
    torch.testing.assert_close(critic(flipped)[:, [1, 0, 2, 3]], critic(view))


def test_seeing_nothing_gives_finite_outputs_and_gradients(networks):
    policy, view = networks[0], a_view()
    for name in SETS:
        view.observations[mask_name(name)][:] = False
    logits(policy, view).square().sum().backward()
    gradients = [value.grad for value in policy.parameters() if value.grad is not None]
    assert len(gradients) > 10
    assert all(gradient.isfinite().all() for gradient in gradients)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_same_weights_fit_any_number_of_agents_and_objects(preset):
    config, spec = build_config(preset).network, hideseek.batch_env("quadrant").spec
    options = {"hiders": 3, "seekers": 1, "boxes": 4, "ramps": 2}
    other, view = hideseek.batch_env("quadrant", **options).spec, a_view(**options)
    policy, critic = Policy(other, config), Critic(other, config)
    policy.load_state_dict(Policy(spec, config).state_dict())
    critic.load_state_dict(Critic(spec, config).state_dict())
    assert critic(view).shape == (5, 4)
    assert logits(policy, a_view(ramps=0, seekers=3)).shape == (3, 11, 5 * 5)


def test_a_sequence_equals_its_steps_and_a_start_forgets_the_past(networks):
    policy, view = networks[0], a_view()
    views = view.map(lambda t: torch.stack([t.roll(time, 0) for time in range(6)]))
    starts = torch.zeros(6, 5, 4, dtype=torch.bool)
    starts[3, 2] = True
    first = memory = torch.randn_like(policy.new_memory(5, 4))
    steps = []
    for time in range(6):
        distribution, memory = policy(views.map(lambda t, i=time: t[i]), memory, starts[time])
        steps.append(distribution.entropy())
    whole, last = policy(views, first, starts)
    torch.testing.assert_close(whole.entropy(), torch.stack(steps), atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(last, memory, atol=1e-4, rtol=1e-4)
    same = (policy(views, -first, starts)[1] == last).flatten(1).all(1)
    assert same.tolist() == [False, False, True, False, False]


@pytest.mark.parametrize("relu", [False, True])
def test_a_dense_layer_has_the_gradients_of_a_plain_one(relu):
    torch.manual_seed(0)
    layer, inputs = Dense(5, 7, relu=relu), torch.randn(2, 3, 5, requires_grad=True)
    plain = inputs @ layer.weight.T + layer.bias
    gradients = (
        torch.autograd.grad(output.sin().sum(), [inputs, layer.weight, layer.bias])
        for output in (layer(inputs), plain.relu() if relu else plain)
    )
    torch.testing.assert_close(*gradients)
