"""A dense layer, arranged for what CPUs and torch.compile do well."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class _Finish(torch.autograd.Function):
    """Adds the bias and applies the ReLU, with a gradient written to avoid two slow kernels.

    Left alone, torch.compile stores the ReLU's mask as bools and sums the bias's gradient down
    columns. On a CPU, those two cost more than the layer's matrix products.
    """

    @staticmethod
    def forward(ctx: Any, product: Tensor, bias: Tensor, relu: bool) -> Tensor:
        # In float32 when compiling, or the sum would be moved back into the product as a copy.
        wide = torch.compiler.is_compiling()
        output = product + (bias if wide else bias.to(product.dtype))
        output = (output.relu_() if relu else output).to(product.dtype)
        ctx.save_for_backward(output if relu else None)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        (output,) = ctx.saved_tensors
        if output is not None:
            gradient = gradient * output.sign()
        rows = gradient.flatten(0, -2)
        return gradient, (rows.new_ones(2, len(rows)) @ rows)[0].float(), None


class Dense(nn.Linear):
    def __init__(self, inputs: int, outputs: int, *, relu: bool = True, norm: bool = False) -> None:
        super().__init__(inputs, outputs)
        self.relu, self.norm = relu, norm

    def forward(self, input: Tensor) -> Tensor:
        output = _Finish.apply(functional.linear(input, self.weight), self.bias, self.relu)
        return normalize(output) if self.norm else output


def normalize(features: Tensor) -> Tensor:
    """Layer norm, with no gain or bias of its own: the next layer has both."""
    return functional.layer_norm(features, features.shape[-1:]).to(features.dtype)
