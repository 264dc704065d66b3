"""Finding an environment by name, and building it with users' options."""

import dataclasses
import functools
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from hideseek import plugins
from hideseek.errors import InputError, unknown
from hideseek.settings import parse

if TYPE_CHECKING:
    import torch

    from hideseek.envs.contract import BatchEnv
    from hideseek.envs.parallel import WorldEnv
    from hideseek.envs.single import SingleAgentEnv

Factory = Callable[..., Any]
ENTRY_POINTS = "hideseek.envs"
ENGINE_OPTIONS = ("physics", "without", "processes")
"""Options that say how to run an environment. They go to us, not to its factory."""

BUILT_IN = {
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
}
"""Each game's module in `scenarios`."""
ABSTRACT = {
    "rock_paper_scissors": "repeated",
    "matching_pennies": "repeated",
    "prisoners_dilemma": "repeated",
    "repeated_game": "repeated",
    "crowd": "crowd",
}
"""Games with no physics, and each one's module in `envs`. Users may take these names over."""


@functools.cache
def _factories() -> dict[str, str | Factory]:
    """Mostly import paths, so that an environment loads only when it is used."""
    built_in = {name: f"hideseek.envs.scenarios.{file}:{name}" for name, file in BUILT_IN.items()}
    installed = {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}
    abstract = {name: f"hideseek.envs.{file}:{name}" for name, file in ABSTRACT.items()}
    return {
        **built_in,
        **abstract,
        **{name: path for name, path in installed.items() if name not in built_in},
    }


def register(name: str, factory: Factory) -> None:
    """Make an environment available as `name`.

    Args:
        factory: takes the environment's options as keywords, and returns a `Scenario`, a
            PettingZoo environment or a Gymnasium one. Or it also takes `worlds` and `device`, and
            returns a `BatchEnv`.
    """
    if plugins.is_reference(name) or not callable(factory):
        raise InputError("register takes a name with no colon, then a function or class.")
    if name in BUILT_IN:
        raise InputError(f"{name!r} is the name of a built-in environment; choose another.")
    _factories()[name] = factory


def names() -> list[str]:
    return list(_factories())


def find(name: str) -> Factory:
    """Resolve a registered name, `module:callable`, `file.py:callable` or a Gymnasium id."""
    if plugins.is_reference(name):
        return plugins.load(name)
    if name in _factories():
        factory = _factories()[name]
        with plugins.blaming(f"Loading {name}"):
            return pkgutil.resolve_name(factory) if isinstance(factory, str) else factory
    import gymnasium

    if name not in gymnasium.registry:
        raise unknown("environment", name, names())
    spec = gymnasium.spec(name)  # Unlike the name, this means the same in another process.
    return lambda **options: gymnasium.make(spec, **options)


def resolve_options(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `given` options, checked against the factory's signature, and its defaults."""
    parameters = inspect.signature(find(name)).parameters.values()
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    fields: dict[str, tuple[Any, Any]] = {
        key: (Any, None) for key in given if takes_any or key in ENGINE_OPTIONS
    }
    for parameter in parameters:
        key, default, kind = parameter.name, parameter.default, parameter.annotation
        starred = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        if starred or key in ("worlds", "device"):
            continue
        if default is parameter.empty and key not in given:
            raise InputError(f"{name} needs the option {key!r}.")
        if isinstance(default, int | float | str):
            typed = kind is not parameter.empty and not isinstance(kind, str)
            fields[key] = (kind if typed else Any, default)
        elif key in given:
            fields[key] = (Any, None)
    kind = dataclasses.make_dataclass("Options", [(key, *field) for key, field in fields.items()])
    return dict(vars(parse(kind, given, f"{name} option")))


def batch_env(
    name: str, worlds: int = 1, device: "str | torch.device" = "cpu", **options: Any
) -> "BatchEnv":
    """Return `worlds` copies of an environment that step together on `device`.

    Args:
        options: the environment's own. A physical scenario also takes `physics`, "batched" or
            "pymunk", and `without`, any of "boxes", "ramps" and "locks". A PettingZoo or
            Gymnasium one also takes `processes` to step it in.
    """
    from hideseek.envs.arena import Scenario
    from hideseek.envs.arena.env import ArenaEnv
    from hideseek.envs.contract import BatchEnv
    from hideseek.envs.hardware import choose_device

    if not isinstance(worlds, int) or worlds < 1:
        raise InputError(f"worlds must be a whole number of at least 1, got {worlds!r}.")
    factory, options, device = find(name), resolve_options(name, options), choose_device(device)
    parameters = inspect.signature(factory).parameters
    engine = {key: options.pop(key) for key in ENGINE_OPTIONS if key in options.keys() - parameters}
    batch = {"worlds": worlds, "device": device} if "worlds" in parameters else {}
    with plugins.blaming(f"Building {name}"):
        made = factory(**batch, **options)

    def only(*allowed: str) -> dict[str, Any]:
        for key in engine.keys() - set(allowed):
            raise InputError(f"The option {key} does not apply to {name}.")
        return engine

    if isinstance(made, BatchEnv):
        only()
        return made
    if isinstance(made, Scenario):
        return ArenaEnv(made, worlds, device, **only("physics", "without"))
    from hideseek.envs.foreign.env import ForeignEnv, Recipe

    recipe = Recipe(
        plugins.absolute(name), None if plugins.is_reference(name) else factory, options
    )
    return ForeignEnv(recipe, made, worlds, device, **only("processes"))


def parallel_env(name: str, render_mode: str | None = None, **options: Any) -> "WorldEnv":
    """Return one world of an environment as a PettingZoo `ParallelEnv`."""
    from hideseek.envs.parallel import WorldEnv

    return WorldEnv(batch_env(name, 1, "cpu", **options), name, render_mode)


def gym_env(name: str, render_mode: str | None = None, **options: Any) -> "SingleAgentEnv":
    """Return one world of a single-agent environment as a Gymnasium `Env`."""
    from hideseek.envs.single import SingleAgentEnv

    return SingleAgentEnv(parallel_env(name, render_mode, **options))
