"""Taking in a scenario's hooks, so that a mistake in one is reported at the user's own line."""

import linecache
import os
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

import numpy as np
import torch
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from hideseek import plugins
from hideseek.envs.arena.handling import CHOICES, NEUTRAL
from hideseek.envs.arena.layout import clear
from hideseek.envs.arena.scenario import Scenario
from hideseek.envs.arena.state import as_world, new_info, new_state, words
from hideseek.envs.physics.rules import rule
from hideseek.errors import InputError

# Numba wraps the reason for a failure in many lines like these, once for each caller.
_NOISE = re.compile(
    r"Failed in|No implementation of function Function\(<function|>>>|There are \d|- Of which"
    r"|Overload|With argument|Rejected as|During|raised from|\^|<source|$"
)


def with_helpers(hook: Callable[..., Any]) -> Any:
    """Make a rule of `hook`, and of the user's plain functions that it calls."""
    if not isinstance(hook, FunctionType):
        raise InputError(f"A scenario's hooks must be plain functions, got {hook!r}.")
    if not getattr(hook, "is_rule", False):
        rule(hook)
        named = [hook.__globals__.get(name) for name in hook.__code__.co_names]
        for helper in [*named, *(cell.cell_contents for cell in hook.__closure__ or ())]:
            if isinstance(helper, FunctionType) and not helper.__module__.startswith("numpy"):
                with_helpers(helper)
    return hook


def try_in_python(scenario: Scenario) -> None:
    """Run each hook once, uncompiled, where errors are readable and indices are checked."""
    state = new_state(scenario, 1, torch.device("cpu"))
    state["info"].copy_(words(new_info(scenario, 1, 0)))
    world, game = as_world(state), scenario.new_game().view(np.recarray)[0]
    clear(world)
    with plugins.blaming("lay_out"):
        scenario.lay_out(world, game)
    if world.info.fault:
        return  # The compiled hook tries again, and reports a layout that never fits.
    if scenario.filter_actions:
        actions = np.zeros((world.info.first_box, len(CHOICES)), np.int32)
        actions[:, :3] = NEUTRAL
        with plugins.blaming("filter_actions"):
            scenario.filter_actions(world, game, actions)
    world.info.step = 1
    with plugins.blaming("score"):
        scenario.score(world, game)


@contextmanager
def explaining_compile_errors() -> Iterator[None]:
    try:
        yield
    except (NumbaError, UnsupportedBytecodeError, KeyError) as error:
        text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
        places = re.findall(r'(?:File "| at |Raised from )([^"\n]+?)(?:", line | \()(\d+)', text)
        if isinstance(error, KeyError):
            # An unknown field escapes from Numba bare. The line is held by what was being typed.
            text = f"there is no field {error}"
            frames = reversed([frame for frame, _ in traceback.walk_tb(error.__traceback__)])
            spots = [getattr(frame.f_locals.get("self"), "loc", None) for frame in frames]
            places = [(spot.filename, spot.line) for spot in spots if spot]
        own = [
            (file, int(line)) for file, line in places if plugins.is_users(os.path.abspath(file))
        ]
        if not own:
            raise
        lines = [re.sub(r"^\w+Error: ", "", line.strip()) for line in text.splitlines()]
        reason = next(line for line in lines if not _NOISE.match(line))
        reason = reason.replace("NRT required but not enabled", "it allocates memory")
        reason = re.sub(r"(unaligned )?Record\(.*?;(True|False)\)", "record", reason)[:200]
        file, line = own[0]
        raise InputError(
            f"A hook cannot be compiled at {file}:{line} "
            f"(`{linecache.getline(file, line).strip()}`): {reason.rstrip('.:')}. Hooks may use "
            "numbers, tuples, loops, math and the arena's functions, but not make lists or arrays."
        ) from None
