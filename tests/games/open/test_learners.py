import copy
import subprocess
import sys

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from hideseek.errors import InputError
from hideseek.games import open as games


def scale(name, start):
    return games.learner(
        name,
        start,
        implement=lambda p, x: p * x,
        update=lambda p, x, y: p - 0.1 * (p * x - y) * x,
        request=lambda p, x, y: x - (p * x - y) * p,
    )


def torch_scale(name, start):
    layer = nn.Linear(1, 1, bias=False)
    nn.init.constant_(layer.weight, start)
    return games.module_learner(name, layer, rate=0.1)


@pytest.mark.parametrize(
    ("make", "value"), [(scale, float), (torch_scale, lambda x: torch.tensor([float(x)]))]
)
def test_two_scalings_give_the_worked_backpropagation_step(make, value):
    first, second = make("p", 2), make("q", 3)
    chain = first >> second
    assert chain.implement(chain.initial, value(1)) == 6
    assert second.request(second.initial, value(2), value(10)) == 14
    updated, request = chain.learn(chain.initial, value(1), value(10))
    assert request == 25
    new = [float(p["weight"] if isinstance(p, dict) else p) for p in updated.values()]
    assert new == pytest.approx([3.2, 3.8])


def test_a_product_does_not_interact():
    pair = scale("p", 2) @ scale("q", 3)
    assert pair.implement(pair.initial, (1, 2)) == (2, 6)
    assert pair.learn(pair.initial, (1, 2), (2, 10)) == ({"p": 2, "q": 3.8}, (1, 14))


def test_copying_requests_both_targets_less_the_input():
    assert games.copy_learner().request({}, 2, (10, 7)) == 15


def dense():
    layers = [nn.Linear(3, 5), nn.ReLU(inplace=True), nn.BatchNorm1d(5), nn.Dropout(0.3)]
    layers += [nn.Linear(5, 4), nn.Tanh(), nn.Linear(4, 2)]
    layers[4].bias.requires_grad_(False)
    return layers, torch.randn(6, 3, dtype=torch.double)


def convolutional():
    layers = [nn.Conv2d(1, 2, 3), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(8, 2)]
    return layers, torch.randn(6, 1, 6, 6, dtype=torch.double)


def embedded():
    return [nn.Identity(), nn.Embedding(7, 3), nn.LayerNorm(3), nn.Linear(3, 2)], torch.arange(6)


@pytest.mark.parametrize("build", [dense, convolutional, embedded])
@pytest.mark.parametrize("as_games", [False, True])
def test_a_chain_of_modules_matches_one_sgd_step_of_the_network(build, as_games):
    torch.manual_seed(0)
    layers, x = build()
    network, target = nn.Sequential(*layers).double(), torch.randn(6, 2, dtype=torch.double)
    if as_games:
        network.eval()  # Separate games each run the later layers, with masks of their own.
    before = copy.deepcopy(network.state_dict())
    parts = [games.module_learner(str(i), layer, rate=0.05) for i, layer in enumerate(network)]
    chain, *rest = map(games.to_game, parts) if as_games else parts
    for part in rest:
        chain >>= part
    torch.manual_seed(1)
    if as_games:
        updated = games.best_response(chain, chain.initial, x=x, continuation=lambda _: target)
        request = chain.coplay(chain.initial, x, target)
    else:
        updated, request = chain.learn(chain.initial, x, target)

    def flatten(parameters):
        return {f"{i}.{key}": v for i, state in parameters.items() for key, v in state.items()}

    assert_close(network.state_dict(), before)
    assert_close(flatten(chain.initial), dict(before))
    torch.manual_seed(1)
    x.requires_grad_(x.is_floating_point())
    (0.5 * (network(x) - target).square().sum()).backward()
    with torch.no_grad():
        for weight in network.parameters():
            if weight.grad is not None:
                weight -= 0.05 * weight.grad
    assert_close(flatten(updated), dict(network.state_dict()))
    assert_close(request, x if x.grad is None else x - x.grad)


def test_gradients_add_where_a_copy_feeds_a_module_with_two_inputs():
    torch.manual_seed(0)
    module, x, target = nn.Bilinear(3, 3, 2), torch.randn(4, 3), torch.randn(4, 2)
    square = games.copy_learner() >> games.module_learner("square", module, rate=0.1, inputs=2)
    with torch.no_grad():
        request = square.request(square.initial, x, target)
    (0.5 * (module(x.requires_grad_(), x) - target).square().sum()).backward()
    assert_close(request, x - x.grad)


def test_a_module_is_in_equilibrium_only_when_it_meets_its_target():
    game, x = games.to_game(torch_scale("p", 2)), torch.ones(1)
    assert games.check(game, game.initial, x=x, continuation=lambda y: y)
    (drift,) = games.check(game, game.initial, x=x, continuation=lambda y: y + 5).deviations["p"]
    assert drift.distance == pytest.approx(0.5)


def learn(x, target):
    layer = games.module_learner("layer", nn.Linear(3, 1), rate=0.1)
    return layer.learn(layer.initial, x, target)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: scale("p", 1) >> scale("p", 2), "'p' is used twice"),
        (lambda: games.copy_learner() >> scale("p", 1), "copy sends 2 wires, but p takes 1 wire"),
        (lambda: scale("p", 1) >> nn.ReLU(), "module_learner"),
        (lambda: scale("p", 1).implement({}, 1), "No entry for learner 'p'"),
        (lambda: scale("p", 1).implement({"p": 1}), "input is missing"),
        (lambda: games.value_learner("p", 0, rate=-1), "rate must be"),
        (lambda: games.module_learner("p", len, rate=1), "needs a torch.nn.Module"),
        (lambda: learn(torch.ones(4, 2), torch.ones(4, 1)), r"layer failed .* \(4, 2\)"),
        (lambda: learn(torch.ones(4, 3), torch.ones(4)), r"\(4, 1\), but its target has \(4,\)"),
        (lambda: learn([1, 2, 3], torch.ones(1)), "input must be a tensor, got list"),
    ],
)
def test_a_mistake_names_its_cause(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def test_games_without_modules_load_neither_torch_nor_the_trainer():
    code = """
import sys
from hideseek.games.open import *
assert not check(to_game(value_learner("a", 0.0, rate=1)), {"a": 0}, continuation=lambda y: 1)
heavy = ["torch", *("hideseek." + name for name in ("envs", "agents", "training", "render"))]
assert not sys.modules.keys() & heavy
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
