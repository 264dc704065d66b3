"""Taking tools away after a world is laid out, so that the layouts stay as they were."""

from collections.abc import Sequence

import torch

from hideseek.envs.arena.layout import BLANK
from hideseek.envs.arena.scenario import Scenario
from hideseek.envs.arena.state import word, words
from hideseek.envs.contract import Tensors
from hideseek.envs.physics.bodies import BODY, INFO
from hideseek.errors import unknown

TOOLS = ("boxes", "ramps", "locks")


class Removal:
    def __init__(
        self, scenario: Scenario, tools: str | Sequence[str], device: torch.device
    ) -> None:
        """Args: tools: some of TOOLS, as a list or with commas between."""
        self._tools = set(tools if isinstance(tools, list | tuple) else str(tools).split(",")) - {
            ""
        }
        for name in self._tools - set(TOOLS):
            raise unknown("tool to remove", str(name), TOOLS)
        first_box = sum(scenario.teams.values())
        first_ramp = first_box + scenario.boxes
        self._slots = {
            "boxes": slice(first_box, first_ramp),
            "ramps": slice(first_ramp, first_ramp + scenario.ramps),
        }
        self._blank = words(BLANK).to(device)

    def apply(self, state: Tensors) -> None:
        for kind in self._tools & self._slots.keys():
            state["bodies"][:, self._slots[kind]] = self._blank
            state["info"][:, word(INFO, kind)] = 0
        if "locks" in self._tools:
            state["bodies"][..., word(BODY, "lockable")] = 0
