"""A learner as a Ray actor. The driver calls one method at a time."""

from dataclasses import replace
from typing import Any, NamedTuple

import safetensors.torch

from hideseek.training.cluster.placement import Places
from hideseek.training.cluster.rendezvous import meet
from hideseek.training.cluster.shipping import Parcel
from hideseek.training.learner import Learner
from hideseek.training.peers import ALONE
from hideseek.training.plan import Counters, Plan


class State(NamedTuple):
    """What all workers hold alike."""

    counters: Counters
    tensors: bytes
    """As safetensors, which is far quicker to send than hundreds of pickled tensors."""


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

    def state(self) -> State:
        tensors = self._learner.shared_state()
        tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
        return State(self._learner.counters, safetensors.torch.save(tensors))

    def join(self, meeting: str, rank: int, size: int, state: State, patience: float) -> None:
        """Drop whatever was in flight, and carry on from `state` in a new group."""
        learner = self._learner
        learner.peers = ALONE
        learner.peers = meet(meeting, rank, size, learner.device, patience)
        learner.restore(state.counters, safetensors.torch.load(state.tensors))

    def update(self, patience: float) -> tuple[dict[str, Any], State] | None:
        """Do one update. The first worker reports it for all."""
        self._learner.peers.patience = patience
        metrics = self._learner.update()
        return None if self._learner.peers.rank else (metrics, self.state())
