"""Muon for the hidden layers' matrices and Adam for the rest, saved and restored as one."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

from hideseek.agents.checkpoint import prefixed, section
from hideseek.envs.contract import Tensors
from hideseek.training.config import PpoConfig

SMALLEST_MUON_SIDE = 32
MOMENTUM = 0.9


class Muon(torch.optim.Optimizer):
    """Momentum, made nearly orthogonal, at the size of an Adam step (Jordan et al., 2024).

    torch's own always works in bfloat16, which on a CPU without it takes half of training's time.
    """

    def __init__(
        self, matrices: Iterable[Tensor], rate: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__(matrices, {})
        self._rate, self._weight_decay, self._dtype = rate, weight_decay, dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for matrix in self.param_groups[0]["params"]:
            if matrix.grad is None:
                continue
            if not (state := self.state[matrix]):
                state["momentum"] = torch.zeros_like(matrix)
            momentum = state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM)
            update = _orthogonal(matrix.grad.lerp(momentum, MOMENTUM).to(self._dtype))
            if self._weight_decay:
                matrix.mul_(1 - self._rate * self._weight_decay)
            matrix.add_(update, alpha=-self._rate * 0.2 * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1, by five Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if tall else matrix) / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(
            wide, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445
        )
    return wide.T if tall else wide


class Optimizers:
    def __init__(self, model: nn.Module, config: PpoConfig, dtype: torch.dtype) -> None:
        self._parameters = dict(model.named_parameters())
        hidden = {
            name: value
            for name, value in self._parameters.items()
            if config.muon_rate and value.ndim == 2 and ".head." not in name
            if min(value.shape) >= SMALLEST_MUON_SIDE
        }
        rest = [value for name, value in self._parameters.items() if name not in hidden]
        decay = config.weight_decay
        self._all: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(rest, config.learning_rate, (0.9, 0.99), 1e-6, decay, fused=True)
        ]
        if hidden:
            self._all.append(Muon(hidden.values(), config.muon_rate, decay, dtype))

    def step(self) -> None:
        for optimizer in self._all:
            optimizer.step()
            optimizer.zero_grad()

    def get_state(self) -> Tensors:
        """Return moments and step counts, keyed by parameter name."""
        state: Tensors = {}
        for optimizer in self._all:
            for name, parameter in self._parameters.items():
                state |= prefixed(name, optimizer.state.get(parameter, {}))
        return state

    def set_state(self, state: Mapping[str, Tensor]) -> None:
        names = {parameter: name for name, parameter in self._parameters.items()}
        for optimizer in self._all:
            for parameter in optimizer.param_groups[0]["params"]:
                saved = section(state, names[parameter])
                optimizer.state[parameter] = {
                    key: value.to(parameter.device, copy=True) for key, value in saved.items()
                }
