"""Testing an environment before time is spent training on it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import Any, NamedTuple

import torch
from torch import Tensor

from hideseek import plugins
from hideseek.envs import registry
from hideseek.envs.contract import BatchEnv, Step, View, blank_view, random_actions
from hideseek.envs.spec import mask_name
from hideseek.errors import InputError

WORLDS = 3
PATIENCE = 5000
"""Steps to wait for an ending, where the spec states no limit."""


class Finding(NamedTuple):
    topic: str
    fault: str | None
    """What is wrong and how to mend it, or None."""


def _play(env: BatchEnv, view: View, steps: int) -> Iterator[tuple[Tensor, Step]]:
    """Yield who was present before each step of random play, and the step."""
    generator = torch.Generator(env.device).manual_seed(0)
    for _ in range(steps):
        present = view.present.clone()
        step = env.step(random_actions(env.spec.actions, view, generator))
        view = step.view
        yield present, step


def _trace(env: BatchEnv, view: View) -> list[Tensor]:
    """Return what 40 steps of random play show and pay, leaving out empty slots."""
    trace = [value.clone() for value in _counted(view).values()]
    for present, step in _play(env, view, 40):
        trace += [step.reward[present], *_counted(step.view).values()]
    return trace


def _counted(view: View) -> dict[str, Tensor]:
    """Return the numbers that the networks would read, by name."""
    counted = {}
    for kind, tensors, rows in (
        ("observation", view.observations, view.present),
        ("state", view.state, torch.ones_like(view.present[:, 0])),
    ):
        for name, value in tensors.items():
            mask = tensors.get(mask_name(name))
            counted[f"{kind} {name!r}"] = value[rows] if mask is None else value[rows][mask[rows]]
    return counted


def _same(first: list[Tensor], second: list[Tensor]) -> bool:
    pairs = zip(first, second, strict=True)
    return all(
        a.shape == b.shape and bool(((a == b) | (a != a) & (b != b)).all()) for a, b in pairs
    )


def _spaces(env: BatchEnv) -> str | None:
    blank, first = blank_view(env.spec, env.device, env.worlds), env.reset(0)
    by_agent, by_world = (env.worlds, env.spec.agents), (env.worlds,)

    def parts(view: View) -> dict[str, Tensor | None]:
        named = {f"observation {name!r}": value for name, value in view.observations.items()}
        named |= {f"state {name!r}": value for name, value in view.state.items()}
        return named | {name: getattr(view, name) for name in View._fields[2:]}

    def form(tensor: Any) -> str:
        return f"{tensor.dtype} {tuple(tensor.shape)}" if isinstance(tensor, Tensor) else "missing"

    def mismatch(got: Mapping[str, Any], wanted: Mapping[str, Any]) -> str | None:
        for name in sorted({*got, *wanted}):
            if form(got.get(name)) != form(wanted.get(name)):
                return (
                    f"The {name} is {form(got.get(name))}, but by the spec it is "
                    f"{form(wanted.get(name))}. Change one to match the other."
                )
        return None

    flags = dict.fromkeys(("terminated", "truncated"), torch.zeros(by_agent, dtype=torch.bool))
    outcome = flags | {
        "reward": torch.zeros(by_agent),
        "ended": torch.zeros(by_world, dtype=torch.bool),
        "stats": torch.zeros(*by_world, len(env.spec.stats)),
    }
    if fault := mismatch(parts(first), parts(blank)) or env.own_fault():
        return fault
    for _, step in _play(env, first, 200):
        got = {name: getattr(step, name) for name in outcome}
        fault = mismatch(got, outcome) or mismatch(parts(step.view), parts(blank))
        if fault := fault or env.own_fault():
            return fault
        if (mask := step.view.action_mask) is not None:
            choices = mask[step.view.active].split(list(env.spec.actions.choices), -1)
            if not all(options.any(-1).all() for options in choices):
                return "An active agent's mask allows nothing. Allow a pass, or end its episode."
    return None


def _seeding(env: BatchEnv) -> str | None:
    if _same(_trace(env, env.reset(1)), _trace(env, env.reset(1))):
        return None
    return (
        "The same seed and actions gave two different episodes. Draw every random number from a "
        "generator seeded in reset, and clear all other state there."
    )


def _saving(env: BatchEnv) -> str | None:
    *_, (_, step) = _play(env, env.reset(2), 7)
    state = env.get_state()
    if _same(_trace(env, step.view), _trace(env, env.set_state(state))):
        return None
    return (
        "A restored state had a different future, so a resumed run would not be exact. Mend "
        "seeding first; then make get_state copy everything, random streams included."
    )


def _end_flags(env: BatchEnv) -> str | None:
    limit, ended = env.spec.episode_steps or PATIENCE, False
    for present, step in _play(env, env.reset(3), limit):
        flagged, view = step.terminated | step.truncated, step.view
        left = present & (step.ended[:, None] | ~view.present)
        if (left & ~flagged).any():
            return "An agent's episode ended with neither flag. Set terminated or truncated for it."
        if step.truncated.any() and not env.spec.truncates:
            return "An episode was truncated. Set truncates=True in the spec, to bootstrap from it."
        if (view.active & ~view.present).any() or not view.present.any(1).all():
            return "A world has nobody present, or an absent agent active. Reset it when it ends."
        ended = ended | step.ended  # type: ignore[assignment]
        if ended.all():  # type: ignore[attr-defined]
            return None
    return f"An episode of random play did not end in {limit:,} steps. Give it a time limit."


def _finiteness(env: BatchEnv) -> str | None:
    first = env.reset(4)
    numbers = [_counted(first)]
    for present, step in _play(env, first, min(env.spec.episode_steps or 300, 1000) + 5):
        outcome = {"reward": step.reward[present], "statistic": step.stats[step.ended]}
        numbers.append(outcome | _counted(step.view))
    for time, named in enumerate(numbers):
        for name, values in named.items():
            if not values.isfinite().all():
                return (
                    f"The {name} is NaN or infinite after {time} steps. Look for a division by "
                    "zero or an overflow, and clip values that have no bound."
                )
    return None


CHECKS: dict[str, Callable[[BatchEnv], str | None]] = {
    "spaces": _spaces,
    "seeding": _seeding,
    "saving": _saving,
    "end flags": _end_flags,
    "finiteness": _finiteness,
}


def check(name: str, device: str = "cpu", **options: Any) -> list[Finding]:
    """Run every check on a few worlds. If the spaces are wrong, the rest cannot be trusted."""
    findings = []
    with closing(registry.batch_env(name, WORLDS, device, **options)) as env:
        for topic, test in CHECKS.items():
            try:
                with plugins.blaming(name):
                    findings.append(Finding(topic, test(env)))
            except InputError as error:
                findings.append(Finding(topic, str(error)))
            if findings[0].fault:
                break
    return findings
