"""How an outside environment's agents, observations and actions fit one `Spec`."""

import itertools
import re
from typing import Any

import numpy as np
from gymnasium import spaces

from hideseek.envs.foreign.drivers import Moment, ParallelDriver
from hideseek.envs.foreign.spaces import ActionCodec, ObservationCodec, find_mask
from hideseek.envs.spec import Actions, Fields, Image, Spec, Vector
from hideseek.errors import InputError

Arrays = dict[str, np.ndarray]
STATE = "state."


def _is_board_game(driver: ParallelDriver) -> bool:
    return driver.takes_turns and not driver.env.metadata.get("is_parallelizable")


def _teams(driver: ParallelDriver) -> dict[str, list[Any]]:
    """Take `metadata["teams"]`, or else group agents by their names without the number."""
    if declared := driver.env.metadata.get("teams"):
        teams = {str(team): list(agents) for team, agents in declared.items()}
        if sorted(map(str, itertools.chain(*teams.values()))) != sorted(map(str, driver.agents)):
            raise InputError('metadata["teams"] must list each of possible_agents exactly once.')
        return teams
    teams = {}
    for agent in driver.agents:
        teams.setdefault(re.sub(r"[_ -]?\d+$", "", str(agent)) or "agent", []).append(agent)
    if len(teams) == 1 and (_is_board_game(driver) or len(driver.agents) == 2):  # Likely rivals.
        return {str(agent): [agent] for agent in driver.agents}
    return teams


class Layout:
    """Agents with different spaces share one spec: each space has its own columns and images,
    which are zero for the others, and actions are padded and masked."""

    def __init__(self, driver: ParallelDriver) -> None:
        teams = _teams(driver)
        self.slots = {agent: slot for slot, agent in enumerate(itertools.chain(*teams.values()))}
        first = driver.reset(0)

        # A vector starts with who is acting and which team this is.
        self._team_columns = {a: 1 + n for n, agents in enumerate(teams.values()) for a in agents}
        width, images = 1 + len(teams), dict[str, Image]()
        distinct: list[tuple[spaces.Space, ObservationCodec]] = []
        self._observers, self._actors = {}, {}
        for agent in self.slots:
            observed, acted = driver.spaces(agent)
            codec = next((codec for space, codec in distinct if space == observed), None)
            if codec is None:
                codec = ObservationCodec(observed, width, len(images))
                distinct.append((observed, codec))
                width, images = codec.stop, images | codec.images
            self._observers[agent], self._actors[agent] = codec, ActionCodec(acted)

        actors = self._actors.values()
        choices = [
            max(sizes) for sizes in itertools.zip_longest(*(a.choices for a in actors), fillvalue=1)
        ]
        starts = np.cumsum([0, *choices])
        # Where each agent's own options lie among all. A choice that it lacks has only option 0.
        self._options, self._legal = {}, np.zeros((len(self.slots), sum(choices)), bool)
        for agent, actor in self._actors.items():
            runs = [
                start + np.arange(size) for start, size in zip(starts, actor.choices, strict=False)
            ]
            self._options[agent] = np.concatenate([starts[:0], *runs])
            self._legal[self.slots[agent], [*self._options[agent], *starts[:-1]]] = True
        self._has_masks = any(self._mask_of(first, agent) is not None for agent in first.active)

        self._state = self._state_codec(driver, first)
        state: Fields = {}
        if self._state:
            state = {**self._state.images, "vector": Vector(max(self._state.stop, 1))}
        wins = [f"win_share_{team}" for team in teams] if len(teams) > 1 else []
        self.spec = Spec(
            teams={team: len(agents) for team, agents in teams.items()},
            observations={"vector": Vector(width), **images},
            state=state,
            actions=Actions(
                tuple(choices),
                max(actor.continuous for actor in actors),
                masked=self._has_masks or not self._legal.all(),
            ),
            stats=("episode_steps", *wins),
            truncates=True,
            slow=True,
            board_game=_is_board_game(driver),
        )

    @staticmethod
    def _state_codec(driver: ParallelDriver, first: Moment) -> ObservationCodec | None:
        """Return a codec for `state()`, unless there is none or it repeats the observations."""
        try:
            space, state = driver.env.state_space, driver.env.state()
        except (AttributeError, NotImplementedError):
            return None
        seen = [
            driver.env.observe(a) if driver.takes_turns else first.observations[a]
            for a in first.present
        ]
        if all(isinstance(each, np.ndarray) for each in seen) and np.array_equal(
            np.concatenate(seen, axis=None), np.ravel(state)
        ):
            return None
        return ObservationCodec(space)

    @staticmethod
    def _mask_of(moment: Moment, agent: Any) -> np.ndarray | None:
        return find_mask(moment.observations[agent], moment.infos.get(agent))

    def new_view(self, worlds: int) -> Arrays:
        spec = self.spec
        shapes = {name: (spec.agents, *field.shape) for name, field in spec.observations.items()}
        shapes |= {STATE + name: field.shape for name, field in spec.state.items()}
        view = {
            name: np.zeros((worlds, *shape), np.uint8 if "image" in name else np.float32)
            for name, shape in shapes.items()
        }
        flags = {name: np.zeros((worlds, spec.agents), bool) for name in ("present", "active")}
        return view | flags | {"legal": np.tile(self._legal, (worlds, 1, 1))}

    def write(self, env: Any, moment: Moment, present: list[Any], view: Arrays, world: int) -> None:
        """Write one world's row of a view, in which the `present` agents are shown."""
        for name, array in view.items():
            array[world] = self._legal if name == "legal" else 0
        for agent in present:
            if agent not in self.slots:
                raise InputError(f"The agent {agent!r} is playing but not in possible_agents.")
            at = (world, self.slots[agent])
            view["present"][at] = view["vector"][(*at, self._team_columns[agent])] = True
            if agent in moment.observations:
                self._observers[agent].write(moment.observations[agent], view, "vector", at)
                view["vector"][(*at, 0)] = 1
            if agent in moment.active:
                if agent not in moment.observations:
                    raise InputError(f"The agent {agent!r} must act but was given no observation.")
                view["active"][at] = True
                if self._has_masks and (mask := self._mask_of(moment, agent)) is not None:
                    view["legal"][at][self._options[agent]] = mask
        if self._state:
            arrays = {name: view[STATE + name] for name in self.spec.state}
            self._state.write(env.state(), arrays, "vector", world)

    def read(self, agents: list[Any], rows: np.ndarray) -> dict[Any, Any]:
        """Return some agents' actions from one world's [agent, width] rows."""
        columns = len(self.spec.actions.choices)
        return {
            agent: self._actors[agent].read(rows[self.slots[agent]], columns) for agent in agents
        }
