"""Our policy and critic as one RLModule."""

from typing import Any

import numpy as np
import torch
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import InferenceOnlyAPI, ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor

from hideseek.agents.checkpoint import Header
from hideseek.agents.critic import Critic
from hideseek.agents.policy import Policy
from hideseek.training.rllib.distribution import ActionDistribution, as_logits
from hideseek.training.rllib.rows import Rows


def module_ids(header: Header) -> list[str]:
    """Name RLlib's modules, in the order of a checkpoint's policies."""
    return list(header.spec.teams) if header.per_team else ["shared"]


class AgentModule(TorchRLModule, ValueFunctionAPI, InferenceOnlyAPI):
    """Reads [sequence, time, size] `Rows`. Its `model_config` has "header" and "max_seq_len"."""

    model_config: Any

    def setup(self) -> None:
        header: Header = self.model_config["header"]
        self.rows = Rows(header.spec)
        self.policy = Policy(header.spec, header.network)
        self.critic = Critic(header.spec, header.network)
        self.action_dist_cls = ActionDistribution.get_partial_dist_cls(actions=header.spec.actions)  # type: ignore[misc]

    def get_non_inference_attributes(self) -> list[str]:
        return ["critic"]

    def get_initial_state(self) -> dict[str, np.ndarray]:
        """Our memory treats an episode's first step specially, so a last column of 1 marks it."""
        return {"memory": np.append(self.policy.new_memory(1, 1).cpu().numpy(), np.float32(1))}

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        view = self.rows.own_view(batch[Columns.OBS].transpose(0, 1))
        state = batch[Columns.STATE_IN]["memory"]
        starts = torch.zeros(view.present.shape, dtype=torch.bool, device=state.device)
        starts[0] = state[:, -1:].bool()  # No sequence of RLlib's runs into a second episode.
        distribution, memory = self.policy(view, state[:, None, :-1], starts)
        logits = as_logits(distribution)
        # An action that cannot count, such as a frozen seeker's, must teach the policy nothing.
        logits = logits.where(view.active[..., None], logits.detach())
        return {
            Columns.ACTION_DIST_INPUTS: logits[:, :, 0].transpose(0, 1),
            Columns.STATE_OUT: {"memory": torch.nn.functional.pad(memory[:, 0], (0, 1))},
        }

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        """Return [sequence, time] values, in units of reward."""
        rows = batch[Columns.OBS]
        worlds = self.rows.world_columns(rows)
        # One pass values all of a world's agents, whose sequences RLlib keeps next to each other.
        is_new = (worlds != worlds.roll(1, 0)).flatten(1).any(1)
        is_new[0] = True
        values = self.critic.value(self.rows.world_view(worlds[is_new]))[is_new.cumsum(0) - 1]
        return values.gather(-1, self.rows.slots(rows))[..., 0]

    def update_normalizers(self, rows: Tensor, returns: Tensor) -> None:
        """Take in [step, size] rows and their [step] returns."""
        own = self.rows.own_view(rows)
        self.policy.normalizer.update(own.observations, own.present)
        self.critic.update_normalizers(self.rows.world_view(self.rows.world_columns(rows)))
        self.critic.returns.update(returns[:, None])
