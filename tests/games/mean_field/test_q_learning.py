import numpy as np
import pytest

from hideseek.games.mean_field import MeanFieldQ, mean_actions


def test_an_agent_without_neighbours_sees_zeros():
    neighbours = np.array([[0, 1, 1], [1, 0, 0], [0, 0, 0]], bool)
    means = mean_actions(np.array([0, 1, 2]), neighbours, 3)
    np.testing.assert_array_equal(means, [[0, 0.5, 0.5], [1, 0, 0], [0, 0, 0]])


def test_ising_values_tend_to_agreeing_neighbours_minus_two():
    side, random = 10, np.random.default_rng(0)
    ring = np.roll(np.eye(side), 1, 0) + np.roll(np.eye(side), -1, 0)
    neighbours = (np.kron(ring, np.eye(side)) + np.kron(np.eye(side), ring)).astype(bool)
    learner = MeanFieldQ(states=1, options=2, discount=0.0, temperature=3.0, rate=1.0)
    states, means = np.zeros(side**2, int), np.zeros((side**2, 2))
    for _ in range(300):
        spins = learner.act(states, means, random)
        means = mean_actions(spins, neighbours, 2)
        rewards = (neighbours & (spins == spins[:, None])).sum(1) - 2
        learner.update(states, spins, means, learner.targets(rewards, states, means, False))
    up = np.arange(5) / 4
    values = learner.values(np.zeros(5, int), np.stack([1 - up, up], 1))
    np.testing.assert_allclose(values.T, [[2, 1, 0, -1, -2], [-2, -1, 0, 1, 2]], atol=0.01)


@pytest.mark.parametrize(("ended", "future"), [(False, 0.75 * np.log(3)), (True, 0.0)])
def test_the_target_averages_legal_actions_by_the_policy(ended, future):
    legal = np.array([[True, True, False]])
    learner = MeanFieldQ(states=1, options=3, legal=legal, temperature=1.0, discount=0.5)
    learner.weights[0, :, 0] = [0, np.log(3), 100]
    target = learner.targets(np.array(1.0), np.array(0), np.zeros(3), np.array(ended))
    assert target == pytest.approx(1 + 0.5 * future)
