"""Finding an environment by name, and building it with users' options."""

import dataclasses
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from hideseek.errors import InputError, unknown
from hideseek.settings import parse

if TYPE_CHECKING:
    import torch

    from hideseek.envs.contract import BatchEnv
    from hideseek.envs.parallel import WorldEnv

Factory = Callable[..., Any]

# Import paths, so that a game loads only when it is used.
_factories: dict[str, str | Factory] = {
    name: f"hideseek.envs.scenarios.{module}:{name}"
    for name, module in {
        "quadrant": "quadrant",
        "full": "full",
        "static_food": "food",
        "dynamic_food": "food",
        "food_protection": "food_protection",
        "object_counting": "object_counting",
        "lock_and_return": "lock_and_return",
        "sequential_lock": "sequential_lock",
        "blueprint": "blueprint",
        "shelter": "shelter",
    }.items()
}


def register(name: str, factory: Factory) -> None:
    """Make an environment available as `name`.

    Args:
        factory: takes the environment's options as keywords and returns a `Scenario`. Or it also
            takes `worlds` and `device`, and returns a `BatchEnv`.
    """
    if _factories.get(name, factory) is not factory:
        raise InputError(f"An environment named {name!r} is already registered.")
    _factories[name] = factory


def names() -> list[str]:
    return list(_factories)


def find(name: str) -> Factory:
    if name not in _factories:
        raise unknown("environment", name, _factories)
    factory = _factories[name]
    return pkgutil.resolve_name(factory) if isinstance(factory, str) else factory


def resolve_options(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return every option of an environment: the `given` ones, converted, and the defaults."""
    fields = []
    for key, parameter in inspect.signature(find(name), eval_str=True).parameters.items():
        if key in ("worlds", "device"):
            continue
        if parameter.default is parameter.empty:
            raise InputError(f"The option {key!r} of {name} needs a default value.")
        typed = parameter.annotation is not parameter.empty
        kind = parameter.annotation if typed else type(parameter.default)
        fields.append((key, kind, dataclasses.field(default=parameter.default)))
    options: Any = parse(dataclasses.make_dataclass("Options", fields), given, f"{name} option")
    return vars(options)


def batch_env(
    name: str, worlds: int = 1, device: "str | torch.device" = "cpu", **options: Any
) -> "BatchEnv":
    """Return `worlds` copies of an environment that step together on `device`."""
    from hideseek.envs.hardware import choose_device

    if not isinstance(worlds, int) or worlds < 1:
        raise InputError(f"worlds must be a whole number of at least 1, got {worlds!r}.")
    factory, options, device = find(name), resolve_options(name, options), choose_device(device)
    if "worlds" in inspect.signature(factory).parameters:
        return factory(worlds=worlds, device=device, **options)
    from hideseek.envs.arena.env import ArenaEnv

    return ArenaEnv(factory(**options), worlds, device)


def parallel_env(name: str, render_mode: str | None = None, **options: Any) -> "WorldEnv":
    """Return one world of an environment as a PettingZoo `ParallelEnv`."""
    from hideseek.envs.parallel import WorldEnv

    return WorldEnv(batch_env(name, 1, "cpu", **options), name, render_mode)
