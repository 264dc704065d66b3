"""Mean-field Q-learning: each agent sees the others only through their mean action."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from hideseek.settings import require_range


def mean_actions(actions: NDArray, neighbours: NDArray, options: int) -> NDArray:
    """Return [..., agent, option] the mean one-hot action of each agent's neighbours.

    An agent without neighbours gets zeros.

    Args:
        actions: [..., agent] whole numbers.
        neighbours: [..., agent, other agent] bool.
    """
    counts = neighbours @ np.eye(options)[actions]
    return counts / np.maximum(counts.sum(-1, keepdims=True), 1)


@dataclass(kw_only=True)
class MeanFieldQ:
    """Q(state, action, mean action), shared by all agents.

    It is a table over states and actions, and affine in the mean action, which is the first-order
    expansion that the method rests on. Methods take `states` [...] and `means` [..., option].
    """

    states: int
    options: int
    legal: NDArray | bool = True
    """[state, option] bool."""
    temperature: float = 0.1
    discount: float = 1.0
    rate: float = 0.1

    def __post_init__(self) -> None:
        require_range(self, 0, 1, "discount", "rate")
        require_range(self, 1e-9, 1e9, "temperature")
        self.weights = np.zeros((self.states, self.options, 1 + self.options))
        self._barrier = np.where(self.legal, np.zeros((self.states, self.options)), -np.inf)

    def values(self, states: NDArray, means: NDArray) -> NDArray:
        """Return [..., option] Q."""
        return np.einsum("...af,...f->...a", self.weights[states], _features(means))

    def policy(self, states: NDArray, means: NDArray) -> NDArray:
        """Return [..., option] chances in proportion to exp(Q / temperature)."""
        return softmax(self.values(states, means) / self.temperature + self._barrier[states], -1)

    def act(self, states: NDArray, means: NDArray, random: np.random.Generator) -> NDArray:
        """Return [...] sampled actions."""
        return random.multinomial(1, self.policy(states, means)).argmax(-1)

    def targets(self, rewards: NDArray, states: NDArray, means: NDArray, ended: NDArray) -> NDArray:
        """Return [...] the reward plus the policy's discounted value of the state reached."""
        future = (self.policy(states, means) * self.values(states, means)).sum(-1)
        return rewards + self.discount * np.where(ended, 0.0, future)

    def update(self, states: NDArray, actions: NDArray, means: NDArray, targets: NDArray) -> None:
        """Move Q a share `rate` of the way towards `targets`."""
        features = _features(means)
        errors = targets - (self.weights[states, actions] * features).sum(-1)
        # Agents that share an entry average their steps, or a crowd would overshoot.
        visits = np.zeros(self.weights.shape[:2])
        np.add.at(visits, (states, actions), 1)
        sizes = self.rate * errors / (visits[states, actions] * (features**2).sum(-1))
        np.add.at(self.weights, (states, actions), sizes[..., None] * features)


def _features(means: NDArray) -> NDArray:
    return np.concatenate([np.ones_like(means[..., :1]), means], -1)
