"""A learner as a Ray actor. The driver calls one method at a time."""

from dataclasses import replace
from typing import Any, NamedTuple

import safetensors.torch

from hideseek.envs.contract import Tensors
from hideseek.training.cluster.placement import Places
from hideseek.training.cluster.rendezvous import meet
from hideseek.training.cluster.shipping import Parcel
from hideseek.training.league.pool import WEIGHTS
from hideseek.training.learner import Learner
from hideseek.training.peers import ALONE
from hideseek.training.plan import Counters, Plan


class State(NamedTuple):
    """What all workers hold alike."""

    counters: Counters
    parts: dict[str, bytes]
    """As safetensors, which is far quicker to send than hundreds of pickled tensors. The pool's
    weights are a part of their own, left out when they have not changed."""

    @classmethod
    def of(cls, counters: Counters, tensors: Tensors, whole: bool = True) -> "State":
        parts: dict[str, Tensors] = {"rest": {}, WEIGHTS: {}}
        for name, tensor in tensors.items():
            if whole or not name.startswith(WEIGHTS):
                parts[WEIGHTS if name.startswith(WEIGHTS) else "rest"][name] = (
                    tensor.cpu().contiguous()
                )
        return cls(
            counters, {key: safetensors.torch.save(part) for key, part in parts.items() if part}
        )

    def tensors(self) -> Tensors:
        parts = map(safetensors.torch.load, self.parts.values())
        return {name: tensor for part in parts for name, tensor in part.items()}


class Worker:
    def start(
        self, plan: Plan, parcel: Parcel, places: Places
    ) -> tuple[dict[str, Any], str | None]:
        """Build and compile a learner. Return its description, and any reason it is uncompiled."""
        env_name, config = parcel.unpack(plan)
        config = replace(config, device="cuda" if places.on_gpu else "cpu", threads=places.threads)
        self._learner = Learner(env_name, config, places.sharers)
        reason = self._learner.warm_up()
        return self._learner.describe(), reason

    def state(self, whole: bool = True) -> State:
        return State.of(self._learner.counters, self._learner.shared_state(), whole)

    def join(self, meeting: str, rank: int, size: int, state: State, patience: float) -> None:
        """Drop whatever was in flight, and carry on from `state` in a new group."""
        learner = self._learner
        learner.peers = ALONE
        learner.peers = meet(meeting, rank, size, learner.device, patience)
        learner.restore(state.counters, state.tensors())

    def update(self, patience: float) -> tuple[dict[str, Any], State] | None:
        """Do one update. The first worker reports it for all."""
        self._learner.peers.patience = patience
        renews = self._learner.config.pool.is_due(self._learner.counters.updates)
        metrics = self._learner.update()
        return None if self._learner.peers.rank else (metrics, self.state(renews))
