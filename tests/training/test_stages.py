import dataclasses
import json
from types import SimpleNamespace

import numpy as np
import pytest
import toys
from toys import SMALL

import hideseek
from hideseek import runs
from hideseek.agents.players import RandomPlayer, TrainedPlayer
from hideseek.agents.recording import Recording, record
from hideseek.cli.sources import MatchFlags, programme
from hideseek.envs.scenarios import quadrant, strategies
from hideseek.envs.stages import Stage
from hideseek.errors import InputError
from hideseek.training import stages
from hideseek.training.stages import Detector, Window, typical_episode

QUICK = {"rollout_steps": 12, "minibatches": 2, "learning_rate": 0.01, "muon_rate": 0.01}


class Staged(toys.Toy):
    stages = (
        Stage("a start", lambda play: play.mean("return_reds") > 0.45),
        Stage(
            "mastery/..",
            lambda play: (
                play.mean("return_reds") > 0.9
                and play.match(reds="previous")["return_reds"] < play.match()["return_reds"]
            ),
        ),
        Stage("the impossible", lambda play: play.match(blues="random")["return_blues"] > 0.5),
    )


hideseek.register("staged", Staged)


def test_a_plug_ins_stages_are_announced_recorded_and_kept_across_a_resume(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(stages, "REST_AFTER_SCREENING", 0)  # The rest goes by the clock.
    settings = SMALL | {"worlds": 64, "ppo": QUICK, "checkpoint_seconds": 0, "keep_checkpoints": 3}
    hideseek.train("staged", tmp_path, episodes=1500, **settings)
    hideseek.resume(tmp_path, episodes=5000)
    assert "Stage 2 has emerged: mastery" in capsys.readouterr().err
    first, second = json.loads((tmp_path / runs.STAGE_LIST).read_text())
    assert second["episodes"] - first["episodes"] >= 1000
    lines = toys.metrics(tmp_path)
    assert second["seconds"] == lines[second["updates"] - 1]["seconds"]
    assert second["matches"].keys() == {"reds=previous", "self-play"}
    assert second["updates"] not in runs.numbered(tmp_path, runs.CHECKPOINTS)
    kept = hideseek.evaluate(tmp_path / "stages" / "2-mastery.safetensors")
    assert kept["returns"]["reds"] > 0.9


def test_a_mistake_in_a_stage_is_named_and_the_training_is_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(Staged, "stages", (Stage("typo", lambda play: play.mean("lenght") > 0),))
    with pytest.raises(InputError, match="did you mean 'length'"):
        hideseek.train("staged", tmp_path, episodes=5000, **SMALL)
    assert max(runs.numbered(tmp_path, runs.CHECKPOINTS)) == len(toys.metrics(tmp_path))


def test_the_window_weighs_by_episodes_and_waits_for_a_thousand():
    window = Window(["x"], 0)
    for episodes, x in ((900, 1.0), (900, 7.0)):
        window.add({"episodes": episodes, "x": x})
    assert not window.means
    for episodes, x in ((1200, 5.0), (2000, 0.0)):
        window.add({"episodes": episodes, "x": x})
    assert (window.means["x"], window.peaks["x"]) == pytest.approx((1500 / 1100, 2))


@pytest.mark.parametrize(("game", "seeds"), [("quadrant", 3), ("full", 1)])
def test_no_stage_holds_for_random_or_untrained_play(game, seeds, tmp_path):
    """Each is tested alone, so that none is excused by the failure of the first."""
    for seed in range(seeds):
        learner = toys.learner(game, worlds=8, seed=seed)
        stored = TrainedPlayer(learner.checkpoint())
        for player in ("random", stored):
            played = hideseek.evaluate(player, env=game, seed=1000 * seed, episodes=125)
            means = played["stats"] | {f"return_{k}": v for k, v in played["returns"].items()}
            line = means | {"updates": 1, "episodes": 1000, "world_steps": 1, "seconds": 1}
            (tmp_path / runs.METRICS).touch()
            for stage in learner.env.stages[player == "random" :]:
                assert Detector(learner, (stage,), tmp_path).observe(line) is None


def evidence(means, peaks, hidden_share):
    def match(without="", **teams):
        return {"hidden_share": hidden_share[tuple(sorted(teams))]}

    return SimpleNamespace(mean=means.__getitem__, peak=peaks.__getitem__, match=match)


@pytest.mark.parametrize(("against_old_seekers", "holds"), [(0.9, True), (0.4, False)])
def test_idle_seekers_do_not_pass_for_a_defence(against_old_seekers, holds):
    means = {"ramp_moved_prep": 2.5, "climb_share": 0.0, "hidden_share": 0.95}
    matches = {("hiders", "seekers"): 0.5, ("seekers",): against_old_seekers}
    assert strategies.QUADRANT[3].holds(evidence(means, {}, matches)) == holds


def test_the_kept_episode_is_typical_and_stages_can_be_watched_in_turn(tmp_path, monkeypatch):
    def game():
        always = [Stage(name, lambda play: True) for name in ("one", "two")]
        return dataclasses.replace(quadrant.quadrant(steps=10), stages=always)

    hideseek.register("always", game)
    monkeypatch.setattr(stages, "EPISODES", 8)
    hideseek.train("always", tmp_path, episodes=24, **SMALL)
    source = programme([str(tmp_path)], MatchFlags(), side_by_side=False, stages=True)
    titles = [each[0].setting.title[:12] for each in (source.first(), source.after_ending())]
    assert titles == ["Stage 1, one", "Stage 2, two"]

    env, stage = hideseek.batch_env("quadrant"), runs.read_stages(tmp_path)[0]
    stage = dataclasses.replace(stage, means={"return_hiders": -20})
    returns = [
        record(env, [RandomPlayer()], seed, "").scenes[-1].bodies["earned"][0]
        for seed in range(stages.CANDIDATES)
    ]
    chosen = typical_episode(env, RandomPlayer(), stage, 0).scenes[-1].bodies["earned"][0]
    assert abs(chosen + 20) == min(abs(each + 20) for each in returns)
    assert min(returns) < chosen < max(returns)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_recording_holds_attention_only_on_what_was_seen_and_the_critics_values(preset):
    learner = toys.learner("quadrant", preset, worlds=8, ppo={"minibatches": 1})
    player = TrainedPlayer(learner.checkpoint())
    env = hideseek.batch_env("quadrant")
    scenes = Recording(env, [RandomPlayer(), player], 0, "").finish().scenes
    for scene in scenes:
        assert ((scene.attention > 0) == (scene.sees & (np.arange(4) >= 2)[:, None])).all()
    expected = learner.model.critic.value(env.reset(0))[0].detach().numpy()
    np.testing.assert_allclose(scenes[0].value, [np.nan, np.nan, *expected[2:]], atol=1e-5)
