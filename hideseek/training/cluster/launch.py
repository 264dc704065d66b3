"""From settings to a crew of workers, on a private Ray or on a cluster."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

import torch

from hideseek.training.cluster import placement, session
from hideseek.training.cluster.shipping import Parcel
from hideseek.training.config import TrainConfig
from hideseek.training.plan import Plan
from hideseek.training.trainer import Trainer


@contextmanager
def launch(
    env_name: str, config: TrainConfig, address: str | None, say: Callable[[str], None]
) -> Iterator[Trainer]:
    with ExitStack() as stack:
        if cluster := session.existing_cluster(address):
            stack.enter_context(cluster)
        places = placement.on_cluster(config) if cluster else placement.on_this_machine(config)
        # This process only logs, saves and plays side matches, while the workers wait.
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        plan = Plan.make(env_name, config, torch.device("cpu"), places.on_gpu)
        parcel = Parcel.pack(plan)
        if not cluster:
            stack.enter_context(session.private_ray())
        from hideseek.training.cluster.crew import Crew

        yield stack.enter_context(closing(Crew(plan, parcel, places, say)))
