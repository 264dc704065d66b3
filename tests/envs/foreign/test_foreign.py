import psutil
import pytest
import torch
import toys

import hideseek
from hideseek import runs
from hideseek.agents.checkpoint import Checkpoint
from hideseek.agents.players import TrainedPlayer
from hideseek.envs.check import check
from hideseek.envs.contract import random_actions
from hideseek.envs.spec import Actions, Image
from hideseek.errors import HideSeekError, InputError
from hideseek.render.export import export
from hideseek.render.painter import Look
from hideseek.replay import Replay

CONNECT_FOUR = "pettingzoo.classic.connect_four_v3:env"
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def play(env, steps, seed=0):
    view, generator = env.reset(seed), torch.Generator().manual_seed(0)
    for _ in range(steps):
        step = env.step(random_actions(env.spec.actions, view, generator))
        view = step.view
        yield step


def test_teams_with_different_spaces_share_one_spec():
    env = hideseek.batch_env("outsiders:Party", 2)
    assert env.spec.teams == {"guard": 2, "scout": 1}
    assert env.spec.actions == Actions((4, 2, 6, 2, 2), continuous=3, masked=True)
    assert env.spec.observations["image_0"] == Image(12, 10, 3)
    view = env.reset(0)
    guard, _, scout = view.observations["vector"][0].tolist()
    assert guard == [1, 1, 0, 0] + [0] * 10
    assert sorted(scout[4:]) == [0] * 6 + [1] * 4  # Three one-hots, and one of two bits.
    assert view.observations["image_0"][0, 2, 0, 1].tolist() == [1, 121, 241]
    assert not view.observations["image_0"][0, 0].any()


def test_agents_leave_join_and_are_cut_off_and_every_action_is_in_its_space():
    steps = list(play(hideseek.batch_env("outsiders:Party", 20), 4))

    def timeline(pick):
        return [pick(step)[0].int().tolist() for step in steps]

    assert timeline(lambda step: step.reward) == [[1, 0, 1], [1, 1, 1], [0, 1, 1], [0, 0, 1]]
    assert timeline(lambda step: step.terminated) == [[0, 0, 0], [1, 0, 0], [0, 0, 0], [0, 0, 1]]
    assert timeline(lambda step: step.truncated) == [[0, 0, 0], [0, 0, 0], [0, 1, 0], [0, 0, 0]]
    assert timeline(lambda step: step.view.present) == [[1, 1, 1], [0, 1, 1], [0, 0, 1], [1, 0, 1]]
    assert timeline(lambda step: step.view.state["vector"]) == [[1], [2], [3], [0]]
    assert steps[2].final.observations["vector"][0, 1, 3] == 3


def test_turns_alternate_and_the_waiting_loser_is_paid():
    env, movers = hideseek.batch_env(CONNECT_FOUR), []
    view = env.reset(0)
    for column in (0, 1, 0, 1, 0, 1, 0):
        movers.append(view.active[0].tolist())
        step = env.step([[[column], [column]]])
        view = step.view
    assert movers == [[True, False], [False, True]] * 3 + [[True, False]]
    assert step.reward.tolist() == [[1, -1]]
    assert dict(zip(env.spec.stats, step.stats[0].tolist(), strict=True)) == {
        "episode_steps": 7,
        "win_share_player_0": 1,
        "win_share_player_1": 0,
    }


@pytest.mark.parametrize(
    "name",
    [
        "outsiders:Party",
        "Pendulum-v1",
        CONNECT_FOUR,
        "mpe2.simple_tag_v4:env",
        "mpe2.simple_speaker_listener_v4:parallel_env",
    ],
)
def test_outside_environments_pass_the_check_and_train(name, tmp_path):
    assert [finding.fault for finding in check(name)] == [None] * 5
    result = hideseek.train(name, tmp_path, minutes=0, ppo={"rollout_steps": 16}, **toys.SMALL)
    assert result.metrics["kl"] > 0


def test_cartpole_is_learned():
    learner = toys.learner("CartPole-v1")
    for _ in range(8):
        learner.update()
    assert (
        hideseek.evaluate(TrainedPlayer(learner.checkpoint()), episodes=20)["returns"]["agent"]
        > 100
    )


def test_worker_processes_change_nothing_and_are_gone_after_closing():
    def trace(processes):
        env = hideseek.batch_env("outsiders:Flawed", 5, flaw="chatty", processes=processes)
        steps = [
            (*step.view.tensors(), *step.final.tensors(), step.reward) for step in play(env, 25)
        ]
        assert len(psutil.Process().children()) - children == processes - 1
        env.close()
        return steps

    children = len(psutil.Process().children())
    torch.testing.assert_close(trace(3), trace(1), atol=0, rtol=0)
    assert len(psutil.Process().children()) == children


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ("raises", r"outsiders.py:\d+ \(`return \{\}\[\"gravity\"\]`\): KeyError"),
        ("exits", "died, with status 3"),
    ],
)
def test_a_failure_in_an_environment_is_named(flaw, message):
    env = hideseek.batch_env("outsiders:Flawed", 2, flaw=flaw, processes=2)
    with pytest.raises(HideSeekError, match=message):
        list(play(env, 10))
    env.close()


def test_resuming_is_exact_in_the_middle_of_episodes(tmp_path):
    settings = toys.SMALL | {"minutes": 0, "ppo": {"rollout_steps": 15}}
    hideseek.train("CartPole-v1", tmp_path, **settings)
    hideseek.resume(tmp_path, minutes=0, quiet=True)
    learner = toys.learner("CartPole-v1", worlds=8, precision="auto", ppo=settings["ppo"])
    learner.update(), learner.update()
    torch.testing.assert_close(
        Checkpoint.load(tmp_path).tensors, learner.checkpoint().tensors, atol=0, rtol=0
    )


def test_a_replay_holds_the_environments_own_frames(tmp_path):
    hideseek.train(
        "CartPole-v1", tmp_path / "run", minutes=0, ppo={"rollout_steps": 4}, **toys.SMALL
    )
    replay = Replay.load(runs.numbered(tmp_path / "run", runs.REPLAYS)[1])
    assert replay.scenes[0].shape == (200, 300, 3)
    assert (replay.scenes[0] != replay.scenes[-1]).any()
    export([[replay]], tmp_path / "a.mp4", (160, 160), Look())
    assert (tmp_path / "a.mp4").stat().st_size > 1000


@pytest.mark.parametrize(
    ("flaw", "topic", "advice"),
    [
        ("dtype", "spaces", "Convert it to the space's dtype"),
        ("unseeded", "seeding", "generator seeded in reset"),
        ("endless", "end flags", "Give it a time limit"),
        ("nan", "finiteness", "The reward is NaN or infinite after 3 steps"),
        ("raises", "spaces", "KeyError"),
    ],
)
def test_check_finds_each_flaw_and_says_how_to_mend_it(flaw, topic, advice):
    first = next(finding for finding in check("outsiders:Flawed", flaw=flaw) if finding.fault)
    assert first.topic == topic
    assert advice in first.fault


def test_an_observation_of_the_wrong_shape_is_refused():
    with pytest.raises(InputError, match=r"shape \(1,\) is not in Box"):
        hideseek.batch_env("outsiders:Flawed", flaw="shape").reset(0)
