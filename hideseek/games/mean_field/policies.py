"""Policies of the MDP whose state is the population and whose action is everybody's moves."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.distributions import Dirichlet

from hideseek.games.mean_field.game import TINY

PRECISION = 1e4
"""The paper's c. The larger it is, the nearer sampled moves are to their mean."""
LEAST_CONCENTRATION = 1e-6


class Paths(NamedTuple):
    shares: Tensor
    """[..., step + 1, state]."""
    moves: Tensor
    """[..., step, from, to]."""


class DirichletPolicy(nn.Module):
    """Each row of the moves is drawn from its own Dirichlet distribution. All is float64."""

    edges: Tensor

    def __init__(self, edges: NDArray, steps: int, precision: float) -> None:
        super().__init__()
        self.steps, self.precision = steps, precision
        self.register_buffer("edges", torch.tensor(edges))

    def weights(self, step: int | slice, shares: Tensor) -> Tensor:
        """Return [..., from, to] the concentrations over `precision`."""
        raise NotImplementedError

    def concentrations(self, step: int | slice, shares: Tensor) -> Tensor:
        """Return [..., from, to], given shares [..., state], or [..., step, state] for a slice."""
        return self.precision * self.weights(step, shares) + LEAST_CONCENTRATION

    def roll_out(self, starts: Tensor, *, sample: bool = True) -> Paths:
        """Play from [..., state] by sampled moves or by their means. Gradients flow through."""
        shares, moves = [starts], []
        for step in range(self.steps):
            rows = self.concentrations(step, shares[-1])
            if sample:
                rows = Dirichlet(rows, validate_args=False).rsample()
            # Leaving out parts of a Dirichlet draw gives a Dirichlet draw over the rest.
            rows = rows * self.edges
            moves.append(rows / rows.sum(-1, keepdim=True))
            shares.append((shares[-1][..., None] * moves[-1]).sum(-2))
        return Paths(torch.stack(shares, -2), torch.stack(moves, -3))

    def log_density(self, paths: Paths) -> Tensor:
        """Return [..., step] the log density of each step's moves."""
        rows = self.concentrations(slice(None), paths.shares[..., :-1, :])
        terms = (rows - 1) * paths.moves.clamp_min(TINY).log() - rows.lgamma()
        return ((terms * self.edges).sum(-1) + (rows * self.edges).sum(-1).lgamma()).sum(-1)

    @torch.no_grad()
    def expected(self, starts: NDArray) -> tuple[NDArray, NDArray]:
        """Return the shares and moves that follow from [..., state] under the mean moves."""
        shares, moves = self.roll_out(torch.tensor(starts, dtype=torch.float64), sample=False)
        return shares.numpy(), moves.numpy()

    def forecast(self, starts: NDArray) -> NDArray:
        """Return [..., step + 1, state] from [..., state]."""
        return self.expected(starts)[0]


class PopularityPolicy(DirichletPolicy):
    """The paper's policy: weights are softplus(theta × (the share there - the share here))."""

    def __init__(
        self, edges: NDArray, steps: int, theta: float = 0.0, precision: float = PRECISION
    ) -> None:
        super().__init__(edges, steps, precision)
        self.theta = nn.Parameter(torch.tensor(theta, dtype=torch.float64))

    def weights(self, step: int | slice, shares: Tensor) -> Tensor:
        return nn.functional.softplus(self.theta * (shares[..., None, :] - shares[..., :, None]))


class Deviations(nn.Module):
    """Shares as inputs of about unit size. Square roots even out their sampling noise."""

    centre: Tensor

    def __init__(self, typical: NDArray) -> None:
        """Args: typical: [..., state] shares to centre on."""
        super().__init__()
        roots = np.sqrt(typical).reshape(-1, typical.shape[-1])
        self.register_buffer("centre", torch.tensor(roots.mean(0)))

    def forward(self, shares: Tensor) -> Tensor:
        return 2 * len(self.centre) ** 0.5 * ((shares + 1e-6).sqrt() - self.centre)


class LogitPolicy(DirichletPolicy):
    """Weights are a softmax of a term for each edge, for each step's destinations, and for how
    each destination's appeal depends on the whole population."""

    def __init__(
        self, edges: NDArray, steps: int, typical: NDArray, precision: float = PRECISION
    ) -> None:
        super().__init__(edges, steps, precision)
        states = len(edges)
        self.inputs = Deviations(typical)
        self.edge = nn.Parameter(torch.zeros(states, states, dtype=torch.float64))
        self.timing = nn.Parameter(torch.zeros(steps, states, dtype=torch.float64))
        self.own = nn.Parameter(torch.zeros(states, dtype=torch.float64))
        self.others = nn.Parameter(torch.zeros(states, states, dtype=torch.float64))

    def weights(self, step: int | slice, shares: Tensor) -> Tensor:
        inputs = self.inputs(shares)
        appeal = self.timing[step] + self.own * inputs + inputs @ self.others / len(self.edges)
        return (self.edge.masked_fill(~self.edges, -torch.inf) + appeal[..., None, :]).softmax(-1)
