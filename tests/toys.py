"""A tiny batch environment that uses the whole contract, with answers a reader can work out."""

import torch

from hideseek import runs
from hideseek.envs.contract import BatchEnv, Step, View
from hideseek.envs.spec import Actions, Image, Spec, Vector
from hideseek.training.config import build_config
from hideseek.training.learner import Learner
from hideseek.training.minibatches import deal

SMALL = {"worlds": 8, "compile": False, "device": "cpu", "threads": 1, "quiet": True}


def learner(env="toy", preset="default", **settings):
    base = {"worlds": 32, "compile": False, "device": "cpu", "precision": "float32", "threads": 1}
    if env == "toy":
        base["network"] = {"hidden_size": 32, "own_size": 32, "critic_hidden_size": 32}
    return Learner(env, build_config(preset, settings=base | settings))


def metrics(folder):
    return list(runs.read_metrics(folder)) if (folder / runs.METRICS).exists() else []


class Toy(BatchEnv):
    """Three agents in two teams. Each is shown a cue, 0 or 1, at its first step only.

    Games:
        recall: +1 for naming the cue at the last step. The second team must name the other one.
        invest: choice 1 at the first step pays +1 at the last.
        wage: +1 every step.
        aim: each step pays minus the squared distance of a continuous action from 0.5.

    With `ragged`, odd worlds last a step longer, agent 1 leaves after two steps, agent 2 joins
    after one, and agent 0 cannot act at step 1. Empty slots hold NaN.
    """

    def __init__(
        self,
        worlds,
        device,
        game: str = "recall",
        steps: int = 4,
        cut_off: bool = False,
        ragged: bool = False,
        masked: bool = False,
        image: bool = False,
        poisoned_steps: tuple[int, ...] = (),
    ):
        self.worlds, self.device, self.game, self.ragged = worlds, device, game, ragged
        self.poisoned_steps, self.steps_taken = poisoned_steps, 0
        self.length = steps + ragged * (torch.arange(worlds) % 2)
        self.spec = Spec(
            teams={"reds": 2, "blues": 1},
            observations={"cue": Vector(3)} | ({"picture": Image(20, 12, 3)} if image else {}),
            actions=Actions((3,), continuous=int(game == "aim"), masked=masked),
            stats=("length",),
            truncates=cut_off,
        )

    def reset(self, seed):
        worlds = torch.arange(self.worlds)
        self.state = {
            "time": 0 * worlds,
            "chance": (seed + worlds) % 1009,
            "invested": torch.zeros(self.worlds, 3, dtype=torch.bool),
        }
        return self._view()

    def _cue(self):
        return (self.state["chance"][:, None] >> torch.arange(3)) % 2

    def _view(self):
        time = self.state["time"][:, None].expand(-1, 3)
        present, active = torch.ones_like(time, dtype=torch.bool), time >= 0
        if self.ragged:
            present[:, 1], present[:, 2] = time[:, 1] < 2, time[:, 2] >= 1
            active[:, 0] = time[:, 0] != 1
        team = torch.tensor([0, 0, 1]).expand_as(time)
        cue = torch.stack([(2 * self._cue() - 1) * (time == 0), time, team], -1).float()
        observations = {"cue": cue.where(present[..., None], torch.nan)}
        if "picture" in self.spec.observations:
            shade = (255 * self._cue()).byte()
            observations["picture"] = shade[..., None, None, None].expand(-1, -1, 20, 12, 3)
        legal = torch.arange(3) != (time[..., None] % 3) if self.spec.actions.masked else None
        return View(observations, {}, present, present & active, legal)

    def advance(self, actions):
        state, before, choice = self.state, self._view(), actions[..., 0]
        if before.action_mask is not None:
            assert before.action_mask.gather(-1, choice[..., None].long()).all()
        state["invested"] = torch.where(state["time"][:, None] == 0, choice == 1, state["invested"])
        state["time"] = state["time"] + 1
        ended = state["time"] == self.length
        reward = {
            "recall": ended[:, None] & (choice == self._cue() ^ torch.tensor([0, 0, 1])),
            "invest": ended[:, None] & state["invested"],
            "wage": before.present,
            "aim": -(actions[..., -1] - 0.5).square(),
        }[self.game].float()
        self.steps_taken += 1
        if self.steps_taken in self.poisoned_steps:
            reward[1, 0] = torch.nan
        final, stats = self._view(), state["time"][:, None].float()
        at_limit = before.present & final.present & ended[:, None]
        truncated = at_limit & self.spec.truncates
        terminated = before.present & ~final.present | at_limit & ~truncated
        state["time"] = state["time"] * ~ended
        state["chance"] = torch.where(ended, (state["chance"] * 75 + 74) % 1009, state["chance"])
        reward = reward.where(before.present, torch.nan)
        return Step(self._view(), reward, terminated, truncated, ended, final, stats)

    def get_state(self):
        return {name: value.clone() for name, value in self.state.items()}

    def set_state(self, state):
        self.state = {name: value.clone() for name, value in state.items()}
        return self._view()


def whole(learner, advantage, target):
    """Return all of a learner's latest rollout as one minibatch."""
    rollout = learner.collector.rollout
    (batch,) = deal(learner.model, rollout, advantage, target, 1, 1, torch.Generator())
    return batch
