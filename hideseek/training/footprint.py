"""How much memory training will take, so that too large a batch is refused at once."""

import torch
from torch import Tensor

from hideseek.envs.contract import blank_view
from hideseek.envs.spec import Spec
from hideseek.training.compute import Compute
from hideseek.training.config import TrainConfig
from hideseek.training.minibatches import deal
from hideseek.training.model import Model
from hideseek.training.ppo import loss
from hideseek.training.rollout import new_rollout


def bytes_needed(spec: Spec, model: Model, config: TrainConfig, compute: Compute) -> int:
    """Estimate the memory for rollouts and minibatches, by measuring a few steps of one world."""
    ppo, worlds = config.ppo, config.worlds
    assert worlds and ppo.rollout_steps and ppo.minibatches and ppo.sample_share  # noqa: PT018
    memory = model.lineup()[0][0].new_memory(1, spec.agents)
    view = blank_view(spec, compute.device)

    def measure(steps: int) -> tuple[int, int]:
        rollout = new_rollout(view, memory, spec.actions.width, steps, steps)
        zeros, generator = rollout.reward, torch.Generator(compute.device)
        (batch,) = deal(model, rollout, zeros, zeros, 1, 1, generator)
        kept = {}

        def note(tensor: Tensor) -> Tensor:
            kept[tensor.untyped_storage().data_ptr()] = tensor
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            compute.wrap(loss, compiled=False)(model, batch, ppo)
        saved = sum(tensor.untyped_storage().nbytes() for tensor in kept.values())
        return sum(tensor.nbytes for tensor in rollout.tensors()), saved

    # The difference leaves out the weights, which do not grow with the batch.
    stored, saved = (longer - short for short, longer in zip(measure(2), measure(3), strict=True))
    # Gradients and temporaries take about half as much again as what backward keeps.
    training = 1.5 * saved * ppo.sample_share / ppo.minibatches
    return int(worlds * ppo.rollout_steps * (stored + training))
