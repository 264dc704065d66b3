"""Starting a new task from old weights. This is not resuming: nothing else carries over."""

from torch import nn

from hideseek.agents.checkpoint import Checkpoint
from hideseek.agents.encoder import Encoder
from hideseek.envs.contract import Tensors
from hideseek.errors import InputError
from hideseek.training.model import Model


def _transferable(network: nn.Module) -> Tensors:
    """Return views of all but the output layer, with each set's weights under the set's name."""
    weights = dict(network.state_dict())
    for prefix, encoder in network.named_children():
        if isinstance(encoder, Encoder):
            weights = {key: weights[key] for key in weights if not key.startswith(f"{prefix}.")}
            weights |= {f"{prefix}.{key}": block for key, block in encoder.blocks().items()}
    return {key: weights[key] for key in weights if not key.startswith(("head.", "returns."))}


def adopt(model: Model, checkpoint: Checkpoint) -> None:
    """Copy the weights and normalisers that the two games share into a new model."""
    header, old = checkpoint.header, Model.of(checkpoint)
    sources = [old.policies[index % len(old.policies)] for index in range(len(model.policies))]
    for new, source in zip([*model.policies, model.critic], [*sources, old.critic], strict=True):
        ours, theirs = _transferable(new), _transferable(source)
        shared = [key for key in ours if key in theirs and ours[key].shape == theirs[key].shape]
        misfits = [key for key in ours if "encoder.own" in key or key.endswith("output.weight")]
        if new is not model.critic and not set(misfits) <= set(shared):
            raise InputError(
                f"Weights from {header.env} cannot start this game: its observations differ."
            )
        for key in shared:
            ours[key].copy_(theirs[key])


def adopted(fresh: Checkpoint, start: Checkpoint) -> Tensors:
    """Return the tensors of a new run's checkpoint, after adopting `start`."""
    model = Model.of(fresh)
    adopt(model, start)
    return fresh.tensors | model.state_dict()
