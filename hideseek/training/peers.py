"""Adding up across the workers of a run. Every worker must make the same calls, in one order."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, nn

from hideseek.errors import HideSeekError


class PeerLost(HideSeekError):
    """Another worker died, or did not answer in time."""


class Peers:
    def __init__(self, group: Any = None, store: Any = None) -> None:
        """Take a torch.distributed group and its store, which must outlive it; or neither."""
        self._group, self._store = group, store
        self.rank: int = group.rank() if group else 0
        self.size: int = group.size() if group else 1
        self.patience = 600.0
        """Seconds to wait for the others."""

    def add_up(self, tensor: Tensor) -> Tensor:
        """Return the sum of every worker's `tensor`, which this may overwrite."""
        if self.size == 1:
            return tensor
        options = torch.distributed.AllreduceOptions()
        options.timeout = timedelta(seconds=self.patience)
        try:
            self._group.allreduce([tensor], options).wait()
        except RuntimeError as error:
            self._group = None  # Closing its sockets frees whoever is waiting for this worker.
            raise PeerLost(str(error)) from None
        return tensor

    @torch.no_grad()
    def average(self, *parts: tuple[Sequence[Tensor], Tensor | float]) -> None:
        """Overwrite float32 tensors with their weighted means, in one exchange.

        Args:
            parts: each is some tensors, and this worker's weight for them.
        """
        if self.size == 1:
            return
        rows = [
            torch.cat([*(tensor.flatten() for tensor in tensors), tensors[0].new_ones(1)]) * weight
            for tensors, weight in parts
        ]
        totals = self.add_up(torch.cat(rows)).split([len(row) for row in rows])
        for (tensors, _), total in zip(parts, totals, strict=True):
            means = (total[:-1] / total[-1].clamp(min=1)).split([each.numel() for each in tensors])
            torch._foreach_copy_(list(tensors), list(map(Tensor.view_as, means, tensors)))

    def follow_first(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite float32 tensors with the first worker's."""
        self.average((list(tensors), float(self.rank == 0)))

    def gradients(self, network: nn.Module) -> list[Tensor]:
        """Return the gradients to average: the same list on every worker, whatever each used."""
        parameters = [each for each in network.parameters() if each.requires_grad]
        for parameter in parameters:
            if parameter.grad is None and self.size > 1:
                parameter.grad = torch.zeros_like(parameter)
        return [each.grad for each in parameters if each.grad is not None]


ALONE = Peers()
