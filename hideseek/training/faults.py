"""What can go wrong in training, and finding non-finite numbers before they are learned from."""

from torch import Tensor

from hideseek.envs.contract import Tensors
from hideseek.envs.spec import mask_name
from hideseek.errors import HideSeekError
from hideseek.training.rollout import Rollout


class BrokenRollout(HideSeekError):
    def __init__(self, message: str, evidence: Tensors) -> None:
        super().__init__(message)
        self.evidence = evidence
        """[time, ...] what the world at fault saw, did and earned, up to the bad step."""

    def __reduce__(self) -> tuple[type, tuple[str, Tensors]]:
        return BrokenRollout, (str(self), {key: each.cpu() for key, each in self.evidence.items()})


class Diverged(HideSeekError):
    """An update gave a non-finite loss, so the weights are spoiled."""


class WorkersFailing(HideSeekError):
    """Workers keep failing, or cannot be had. The state after the last update is still good."""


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
