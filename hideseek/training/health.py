"""Checks that keep a run from failing late or in silence."""

import torch
from torch import Tensor

from hideseek.envs.contract import BatchEnv, Tensors, blank_view
from hideseek.envs.spec import mask_name
from hideseek.errors import HideSeekError
from hideseek.training.compute import Compute
from hideseek.training.config import TrainConfig
from hideseek.training.model import Model
from hideseek.training.ppo import gather, loss
from hideseek.training.rollout import Rollout, new_rollout


class BrokenRollout(HideSeekError):
    def __init__(self, message: str, evidence: Tensors) -> None:
        super().__init__(message)
        self.evidence = evidence
        """[time, ...] what the world at fault saw, did and earned, up to the bad step."""


def check_rollout(rollout: Rollout, results: Tensor) -> None:
    """Raise BrokenRollout if any number that counts is not finite."""
    view = rollout.view
    named = {
        **{f"observation {name}": value for name, value in view.observations.items()},
        **{f"state {name}": value for name, value in view.state.items()},
        "reward": rollout.reward,
        "final value": rollout.final_value,
        "next value": rollout.value[1:],
        "action": rollout.actions,
    }
    for name, values in named.items():
        # A sum is finite only if its terms are, and takes a fraction of the time to check.
        if not values.is_floating_point() or values.sum().isfinite():
            continue
        bad = ~values.isfinite()
        masks = [named.get(mask_name(name)), None if name.startswith("state ") else view.present]
        for mask in (*masks, rollout.truncated if name == "final value" else None):
            if mask is not None:  # Junk in padding is allowed.
                bad &= mask.view(*mask.shape, *[1] * (bad.ndim - mask.ndim))
        if bad.any():
            time, world = bad.nonzero()[0, :2].tolist()
            raise BrokenRollout(
                f"The {name} of world {world} is not finite at step {time} of the rollout",
                {key: value[: time + 1, world].clone() for key, value in named.items()},
            )
    if not results.isfinite().all():
        raise BrokenRollout("An episode's statistics are not finite", {})


def bytes_needed(sample: BatchEnv, model: Model, config: TrainConfig, compute: Compute) -> int:
    """Estimate the memory for rollouts and minibatches, by measuring a few steps of one world."""
    ppo, spec, worlds = config.ppo, sample.spec, config.worlds
    assert worlds and ppo.rollout_steps and ppo.minibatches  # noqa: PT018
    memory = model.lineup()[0][0].new_memory(1, spec.agents)
    view = blank_view(spec, sample.device)

    def measure(steps: int) -> tuple[int, int]:
        rollout = new_rollout(view, memory, spec.actions.width, steps, steps)
        batch = gather(rollout, rollout.reward, rollout.reward, memory.new_zeros(1).long())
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
    return int(worlds * ppo.rollout_steps * (stored + 1.5 * saved / ppo.minibatches))
