"""The tensors that hold a batch of worlds, and the checks on a state that comes from a file."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from hideseek.envs.arena.handling import LOCK_RULES
from hideseek.envs.arena.scenario import Scenario
from hideseek.envs.contract import Tensors, check_seed
from hideseek.envs.physics.bodies import BODY, INFO, World
from hideseek.errors import InputError
from hideseek.replay import NOBODY

_KINDS = ("boxes", "ramps", "walls", "markers", "doors")
_STARTS = ("first_box", "first_ramp", "first_wall", "first_marker", "first_door")
FIRST_SLOTS = dict(zip(_KINDS, _STARTS, strict=True))
"""The field of INFO that says where each kind's slots begin."""


def words(records: np.ndarray) -> Tensor:
    """Return records as [..., word] int32, the form in which tensors hold them."""
    return torch.from_numpy(records[..., None].view(np.int32))


def word(record: np.dtype, field: str) -> int:
    """Return the place of a field among a record's words."""
    return (record.names or ()).index(field)


def as_records(tensor: Tensor, record: np.dtype) -> np.recarray:
    """Undo `words`. On the CPU the result is a view, so writing to it changes the tensor."""
    return tensor.cpu().contiguous().numpy().view(record)[..., 0].view(np.recarray)


def as_world(state: Tensors) -> World:
    """Return the first world of a state, for plain Python."""
    info, bodies = as_records(state["info"][:1], INFO), as_records(state["bodies"][:1], BODY)
    return World(info[0], bodies[0], state["sees"][0].cpu().numpy())


def new_state(scenario: Scenario, worlds: int, device: torch.device) -> Tensors:
    agents = sum(scenario.teams.values())
    slots = agents + sum(getattr(scenario, kind) for kind in _KINDS)
    shapes = {
        "info": (INFO.itemsize // 4,),
        "bodies": (slots, BODY.itemsize // 4),
        "games": (scenario.new_game().itemsize // 4,),
    }
    state = {
        name: torch.zeros(worlds, *shape, dtype=torch.int32, device=device)
        for name, shape in shapes.items()
    }
    return state | {"sees": torch.zeros(worlds, agents, slots, dtype=torch.bool, device=device)}


def new_info(scenario: Scenario, worlds: int, seed: int) -> np.ndarray:
    """Return [world] INFO records for worlds that are about to start their first episode."""
    info = np.zeros(worlds, INFO)
    start = sum(scenario.teams.values())
    for kind, name in FIRST_SLOTS.items():
        info[name] = start
        start += getattr(scenario, kind)
    info["steps"], info["prep_steps"] = scenario.steps, scenario.prep_steps
    info["lock_rule"] = LOCK_RULES.index(scenario.lock_rule)
    seeds = check_seed(seed) + np.arange(worlds, dtype=np.int64)
    info["seed_low"], info["seed_high"] = seeds.astype(np.int32), seeds >> 32
    return info


def check_state(scenario: Scenario, own: Tensors, given: Mapping[str, Tensor]) -> None:
    """Refuse a state that does not fit. Kernels index by its numbers without bounds checks."""
    for name, tensor in own.items():
        if name not in given or (given[name].shape, given[name].dtype) != (
            tensor.shape,
            tensor.dtype,
        ):
            raise InputError(f"The state's {name!r} is missing or fits another game or batch size.")
    info, bodies = as_records(given["info"], INFO), as_records(given["bodies"], BODY)
    expected = new_info(scenario, 1, 0)[0]
    fits = [info[name] == expected[name] for name in (*_STARTS, "steps")]
    fits += [(info[kind] >= 0) & (info[kind] <= getattr(scenario, kind)) for kind in _KINDS]
    for name in ("held", "support", "lock_agent"):
        fits.append((bodies[name] >= NOBODY) & (bodies[name] < bodies.shape[1]))
    fits += [np.isfinite(bodies[name]) for name in BODY.names or ()]
    if not all(check.all() for check in fits):
        raise InputError("The state is damaged: it holds a non-finite number or a bad index.")
