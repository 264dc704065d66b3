"""Muon for the hidden layers' matrices and Adam for the rest, saved and restored as one."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from hideseek.agents.checkpoint import prefixed, section
from hideseek.envs.contract import Tensors
from hideseek.training.config import PpoConfig

SMALLEST_MUON_SIDE = 32


class Optimizers:
    def __init__(self, model: nn.Module, config: PpoConfig) -> None:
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
            self._all.append(
                torch.optim.Muon(
                    hidden.values(), config.muon_rate, decay, 0.9, adjust_lr_fn="match_rms_adamw"
                )
            )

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
