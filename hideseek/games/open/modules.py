"""A feed-forward torch module as a learner. Only calling `module_learner` loads torch."""

from typing import TYPE_CHECKING, Any

from hideseek.errors import InputError
from hideseek.games.open.learners import Learn, Learner, require_rate
from hideseek.games.open.wires import (
    Profile,
    Values,
    WireSpec,
    require_name,
    require_profile,
    unpack,
    wires,
)

if TYPE_CHECKING:
    from torch import nn


def module_learner(
    name: str, module: "nn.Module", *, rate: float, inputs: WireSpec = 1, outputs: WireSpec = 1
) -> Learner:
    """Make a learner that descends E = ½‖I(p, x) − y‖², summed over the batch.

    The update is p − rate·∇ₚE and the request x − ∇ₓE. The parameters are a dict of the module's
    weights and buffers; the module itself is never changed. Frozen weights stay as they are, and
    integer inputs are requested unchanged.
    """
    import torch

    require_name(name)
    require_rate(rate)
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"{name} needs a torch.nn.Module, got {type(module).__name__}.")
    taken, sent = wires(inputs), wires(outputs)
    tensors = dict(module.named_parameters()) | dict(module.named_buffers())
    trained = [key for key, weight in module.named_parameters() if weight.requires_grad]
    buffers = [key for key, _ in module.named_buffers()]

    def require_tensors(values: Values, what: str) -> None:
        for value in values:
            if not isinstance(value, torch.Tensor):
                raise InputError(f"{name}'s {what} must be a tensor, got {type(value).__name__}.")

    def run(parameters: Profile, x: Values) -> tuple[Values, Learn]:
        require_tensors(x, "input")
        require_profile(parameters[name], tensors, f"tensor of {name}")
        state = dict(parameters[name])
        state |= {key: state[key].clone() for key in buffers}  # Batch norm writes to them.
        weights = {key: state[key].detach().requires_grad_() for key in trained}
        leaves = [value.detach().requires_grad_(value.is_floating_point()) for value in x]
        # The graph is kept for `learn`, which then sees the same dropout mask as the output.
        with torch.enable_grad():
            arguments = tuple(leaf.clone() for leaf in leaves)  # A layer may work in place.
            try:
                result = torch.func.functional_call(module, state | weights, arguments)
            except (RuntimeError, TypeError) as error:
                shapes = ", ".join(str(tuple(value.shape)) for value in x)
                raise InputError(f"{name} failed on input of shape {shapes}: {error}") from error
        y = unpack(result, sent, f"{name}'s output")
        require_tensors(y, "output")

        def learn(targets: Values) -> tuple[dict[str, Any], Values]:
            require_tensors(targets, "target")
            for output, target in zip(y, targets, strict=True):
                if output.shape != target.shape:  # Broadcasting would descend another loss.
                    raise InputError(
                        f"{name}'s output has shape {tuple(output.shape)}, "
                        f"but its target has {tuple(target.shape)}."
                    )
            live = [index for index, output in enumerate(y) if output.requires_grad]
            sources = [*weights.values(), *(leaf for leaf in leaves if leaf.requires_grad)]
            gradients: dict[torch.Tensor, torch.Tensor] = {}
            if live and sources:
                found = torch.autograd.grad(
                    [y[index] for index in live],
                    sources,
                    [y[index].detach() - targets[index] for index in live],
                    materialize_grads=True,
                )
                gradients = dict(zip(sources, found, strict=True))

            def descend(leaf: torch.Tensor, step: float) -> torch.Tensor:
                return (
                    leaf.detach() - step * gradients[leaf] if leaf in gradients else leaf.detach()
                )

            updated = state | {key: descend(weight, rate) for key, weight in weights.items()}
            return {name: updated}, tuple(descend(leaf, 1.0) for leaf in leaves)

        return tuple(output.detach() for output in y), learn

    initial = {key: tensor.detach().clone() for key, tensor in tensors.items()}
    return Learner(name, taken, sent, {name: initial}, run)
