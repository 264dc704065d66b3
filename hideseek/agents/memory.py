"""Recurrent layers. The same code acts on one step and trains on many, with the same resets."""

from typing import Any

import torch
from torch import Tensor, nn

from hideseek.agents.layers import Dense, normalize


@torch.library.custom_op("hideseek::decaying_sum", mutates_args=())
def decaying_sum(keep: Tensor, add: Tensor, backwards: bool) -> Tensor:
    """Return `total[t] = keep[t] * total[t - 1] + add[t]` along the first axis, starting from 0.

    Backwards, `total[t + 1]` takes the place of `total[t - 1]`. This is an operator of its own so
    that torch.compile does not unroll the loop.
    """
    total = add.clone(memory_format=torch.contiguous_format)
    totals, keeps = total.unbind(), keep.unbind()
    if backwards:
        totals, keeps = totals[::-1], keeps[::-1]
    for before, now, kept in zip(totals, totals[1:], keeps[1:], strict=False):
        now.addcmul_(kept, before)
    return total


def _remember(ctx: Any, inputs: tuple[Tensor, Tensor, bool], output: Tensor) -> None:
    ctx.backwards = inputs[2]
    ctx.save_for_backward(inputs[0], output)


def _gradient(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None]:
    keep, total = ctx.saved_tensors
    later = -1 if ctx.backwards else 1
    for_add = decaying_sum(_shift(keep, -later), upstream, not ctx.backwards)
    return for_add * _shift(total, later), for_add, None


def _shift(sequence: Tensor, steps: int) -> Tensor:
    """Move a sequence one step later (1) or earlier (-1), filling with zero."""
    zero = torch.zeros_like(sequence[:1])
    return torch.cat([zero, sequence[:-1]] if steps == 1 else [sequence[1:], zero])


decaying_sum.register_fake(lambda keep, add, backwards: add.new_empty(add.shape))
decaying_sum.register_autograd(_gradient, setup_context=_remember)


class MinimalGru(nn.Module):
    """A GRU whose gates read only the input, so that all steps share one matrix product."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.gates = Dense(input_size, 2 * size, relu=False)
        self.state_size, self.output_size = size, input_size + size
        with torch.no_grad():  # Start with time scales from one step to a few hundred.
            self.gates.bias[:size] = torch.linspace(0, -6, size)

    def forward(self, inputs: Tensor, state: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
        """Return [time, ..., output_size] and the last state.

        Args:
            inputs: [time, ..., input_size].
            state: [..., state_size] before the first step.
            starts: [time, ...] bool: this observation starts an episode, so memory is cleared.
        """
        gate, candidate = self.gates(inputs).float().chunk(2, -1)
        # An episode's first step is written whole, so that slow units begin by holding its start.
        fresh = starts[..., None].float()
        gate = gate.sigmoid() * (1 - fresh) + fresh
        keep, add = 1 - gate, gate * candidate
        if len(inputs) == 1:
            states = keep * state + add
        else:
            is_first = torch.arange(len(add), device=add.device).view(-1, *[1] * state.ndim) == 0
            states = decaying_sum(keep, add + is_first * keep * state, False)
        return torch.cat([inputs, states.to(inputs.dtype)], -1), states[-1]


class Lstm(nn.Module):
    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.from_input = Dense(input_size, 4 * size, relu=False)
        self.from_state = nn.Linear(size, 4 * size, bias=False)
        self.state_size, self.output_size = 2 * size, size

    def forward(self, inputs: Tensor, state: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
        """See `MinimalGru.forward`. torch's own LSTM cannot reset within a sequence."""
        hidden, cell = state.chunk(2, -1)
        outputs = []
        for driven, carry_on in zip(self.from_input(inputs), ~starts[..., None], strict=True):
            gates = (driven + self.from_state(hidden * carry_on)).float()
            admit, keep, candidate, show = gates.chunk(4, -1)
            cell = (keep + 1).sigmoid() * cell * carry_on + admit.sigmoid() * candidate.tanh()
            hidden = show.sigmoid() * cell.tanh()
            outputs.append(hidden)
        return normalize(torch.stack(outputs)), torch.cat([hidden, cell], -1)
