"""Mean-field Q-learning on the crowd environment."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from hideseek.envs.crowd import Crowd
from hideseek.errors import InputError
from hideseek.games.mean_field.q_learning import MeanFieldQ


class Trained(NamedTuple):
    learner: MeanFieldQ
    """Its state is step × states + place."""
    returns: NDArray
    """[episode] the mean over worlds and agents."""
    moves: NDArray
    """[step, from, to] the mean policy in the last episode, for `mean_field.evaluate`."""


def neighbour_means(places: NDArray, edges: NDArray) -> NDArray:
    """Return [world, agent, state] the mean last action of each agent's neighbours.

    An action is a destination, so the last actions are the places, [world, agent]. Neighbours are
    the others at the agent's own state or one move from it. Without any, the mean is zeros.
    Counting by state gives what `mean_actions` would, without a matrix over pairs of agents.
    """
    own = np.eye(len(edges))[places]
    counts = (own.sum(1, keepdims=True) - own) * np.logical_or(edges[places], own)
    return counts / np.maximum(counts.sum(-1, keepdims=True), 1)


def train_mean_field_q(
    env: Crowd,
    episodes: int = 200,
    *,
    temperatures: tuple[float, float] = (1.0, 0.3),
    rate: float = 0.1,
    seed: int = 0,
) -> Trained:
    """Train one Q for all agents, with an episode in every world at a time.

    Args:
        temperatures: at the first episode and the last. Too low a last one makes the crowd herd.
    """
    if not isinstance(env, Crowd):
        raise InputError("Mean-field Q-learning needs the crowd environment.")
    if episodes < 1 or not min(temperatures) > 0:
        raise InputError("episodes must be at least 1, and temperatures above 0.")
    game, random = env.game, np.random.default_rng(seed)
    legal = np.tile(game.edges, (game.steps, 1))
    learner = MeanFieldQ(states=len(legal), options=game.states, legal=legal, rate=rate)

    def situation() -> tuple[NDArray, NDArray]:
        places = env.places.cpu().numpy()
        states = env.time.cpu().numpy()[:, None] * game.states + places
        return states, neighbour_means(places, game.edges)

    env.reset(seed)
    states, means = situation()
    returns, chances = np.zeros(episodes), np.zeros(legal.shape)
    for episode, temperature in enumerate(np.geomspace(*temperatures, episodes)):
        learner.temperature = temperature
        for _ in range(game.steps):
            if episode == episodes - 1:
                np.add.at(chances, states, learner.policy(states, means))
            actions = learner.act(states, means, random)
            step = env.advance(torch.as_tensor(actions[..., None], device=env.device))
            rewards, reached = step.reward.cpu().numpy(), situation()
            targets = learner.targets(rewards, *reached, step.terminated.cpu().numpy())
            learner.update(states, actions, means, targets)
            returns[episode] += rewards.mean()
            states, means = reached
    unvisited = ~chances.any(1)
    chances[unvisited] = learner.policy(np.flatnonzero(unvisited), 0 * chances[unvisited])
    moves = chances / chances.sum(1, keepdims=True)
    return Trained(learner, returns, moves.reshape(game.steps, game.states, game.states))
