"""RLlib's PPO learner, with the upkeep that our networks need."""

from typing import Any

import torch
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core.columns import Columns


class AgentLearner(PPOTorchLearner):
    def build(self) -> None:
        super().build()
        self._last_minibatches: dict[str, Any] = {}

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        # RLlib clips by optimizer. With only one, the critic's gradient would shrink the policy's.
        for name in ("policy", "critic"):
            parameters = list(getattr(self.module[module_id].unwrapped(), name).parameters())
            self.register_optimizer(
                module_id=module_id,
                optimizer_name=name,
                optimizer=torch.optim.Adam(parameters, fused=True),
                params=parameters,
                lr_or_lr_schedule=config.lr,
            )

    def compute_loss_for_module(self, *, module_id: str, batch: Any, **rest: Any) -> Any:
        self._last_minibatches[module_id] = batch
        return super().compute_loss_for_module(module_id=module_id, batch=batch, **rest)

    def after_gradient_based_update(self, *, timesteps: dict[str, Any]) -> None:
        super().after_gradient_based_update(timesteps=timesteps)
        # Only now, so that acting and training saw the same statistics. They reach the runners
        # with the weights.
        while self._last_minibatches:
            module_id, batch = self._last_minibatches.popitem()
            module: Any = self.module[module_id].unwrapped()
            real = batch[Columns.LOSS_MASK]
            module.update_normalizers(batch[Columns.OBS][real], batch[Columns.VALUE_TARGETS][real])
