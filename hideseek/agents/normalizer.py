"""Running means and variances. They change only when `update` is called."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from hideseek.envs.contract import Tensors
from hideseek.envs.spec import Entities, Fields, Image, mask_name

HORIZON = 200
"""Moments average equally over this many updates, and then forget exponentially."""
CLIP = 5.0

AddUp = Callable[[Tensor], Tensor]
"""Sums a tensor over all the workers of a run."""


def alone(tensor: Tensor) -> Tensor:
    return tensor


def measure(rows: Tensor, add_up: AddUp = alone) -> tuple[Tensor, Tensor, Tensor]:
    """Return the count, mean and variance of all workers' [row, size] batches together."""
    wide = rows.double()
    sums = [wide.new_full((1,), len(rows)), wide.sum(0), wide.square().sum(0)]
    count, total, squares = add_up(torch.cat(sums)).split([1, *2 * rows.shape[1:]])
    mean = total / count.clamp(min=1)
    variance = (squares / count.clamp(min=1) - mean.square()).clamp(min=0)
    return count, mean.float(), variance.float()


class Moments(nn.Module):
    mean: Tensor
    variance: Tensor
    updates: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))
        self.register_buffer("updates", torch.zeros(()))

    @property
    def deviation(self) -> Tensor:
        return (self.variance + 1e-4).sqrt()

    def update(self, rows: Tensor, add_up: AddUp = alone) -> None:
        """Take in a [row, size] batch."""
        count, mean, variance = measure(rows, add_up)
        if not count:
            return
        self.updates += 1
        weight = 1 / self.updates.clamp(max=HORIZON)
        shift = mean - self.mean
        self.variance.lerp_(variance, weight).add_(weight * (1 - weight) * shift.square())
        self.mean.lerp_(mean, weight)


def _key(name: str) -> str:
    """A module's name may hold no dot, nor be that of a method."""
    return f"of_{name}".replace(".", "/")


class Normalizer(nn.Module):
    """Brings each feature of each field to about zero mean and unit variance."""

    def __init__(self, fields: Fields) -> None:
        super().__init__()
        self.fields = fields
        self.moments = nn.ModuleDict(
            {
                _key(name): Moments(field.size)
                for name, field in fields.items()
                if not isinstance(field, Image)
            }
        )

    def _of(self, name: str) -> Moments:
        return self.moments[_key(name)]  # type: ignore[return-value]

    def forward(self, inputs: Tensors, counts: Tensor | None = None) -> Tensors:
        """Scale the fields. Masked entities become zeros, as does all where `counts` is false."""
        scaled = dict(inputs)
        for name, field in self.fields.items():
            if name not in inputs:
                continue
            if isinstance(field, Image):
                scaled[name] = inputs[name] / 127.5 - 1
                continue
            moments = self._of(name)
            value = ((inputs[name] - moments.mean) * (1 / moments.deviation)).clamp(-CLIP, CLIP)
            mask = self._mask(name, inputs, counts)
            # Select, don't multiply: junk in a masked row may be NaN.
            scaled[name] = value if mask is None else value.where(mask[..., None], 0)
        return scaled

    def update(self, inputs: Tensors, counts: Tensor | None = None, add_up: AddUp = alone) -> None:
        """Take in the rows where `counts`, shaped like the leading axes, is true."""
        for name, field in self.fields.items():
            if name in inputs and not isinstance(field, Image):
                mask = self._mask(name, inputs, counts)
                rows = inputs[name].flatten(0, -2) if mask is None else inputs[name][mask]
                self._of(name).update(rows, add_up)

    def _mask(self, name: str, inputs: Tensors, counts: Tensor | None) -> Tensor | None:
        if not isinstance(self.fields[name], Entities):
            return counts
        mask = inputs[mask_name(name)]
        return mask if counts is None else mask & counts[..., None]
