import json

import pytest
import safetensors.torch
import torch
import toys

import hideseek
from hideseek import runs
from hideseek.agents.checkpoint import Checkpoint
from hideseek.agents.players import RandomPlayer, TrainedPlayer
from hideseek.agents.recording import record
from hideseek.errors import HideSeekError, InputError


def hidden_share(*players, **settings):
    return hideseek.evaluate(*players, episodes=300, **settings)["stats"]["hidden_share"]


def test_the_scripted_player_beats_random_play_in_both_roles():
    chance = hidden_share("random")
    assert hidden_share("random", "scripted") < chance - 0.1
    assert hidden_share("scripted", "random") > chance + 0.1


def test_random_play_is_uniform_over_legal_actions():
    env = hideseek.batch_env("toy", 3000, masked=True)
    view = env.reset(0)
    actions = RandomPlayer().actor(env, "reds", torch.Generator().manual_seed(0))(
        view, view.present
    )
    assert (torch.bincount(actions.flatten()) / 9000).tolist() == pytest.approx(
        [0, 0.5, 0.5], abs=0.02
    )


def test_evaluation_repeats_exactly_and_has_error_bars(run):
    result = hideseek.evaluate(run, episodes=100, seed=3)
    assert result == hideseek.evaluate(run, episodes=100, seed=3)
    assert result != hideseek.evaluate(run, episodes=100, seed=3, greedy=True)
    share, error = (
        result["stats"]["hidden_share"],
        result["standard_errors"]["stats"]["hidden_share"],
    )
    assert result["returns"] == pytest.approx(
        {"hiders": 96 * share - 48, "seekers": 48 - 96 * share}
    )
    assert 0.01 < error <= 0.05


def test_evaluation_does_not_favour_short_episodes_or_count_empty_slots():
    options = {"game": "wage", "ragged": True}
    result = hideseek.evaluate("random", env="toy", episodes=10, options=options)
    assert result["stats"]["length"] == 4.5
    assert result["returns"] == {"reds": (4.5 + 2) / 2, "blues": 3.5}


def test_a_trained_policy_plays_other_team_sizes_but_not_another_game(run):
    assert 0 < hidden_share(run, options={"hiders": 1, "seekers": 3, "ramps": 0}) < 1
    with pytest.raises(InputError, match="trained on quadrant cannot play"):
        hideseek.evaluate(run, env="toy")


def test_a_player_is_a_frozen_copy():
    learner = toys.learner()
    player = TrainedPlayer(learner.checkpoint())
    before = {name: value.clone() for name, value in player.policies["reds"].state_dict().items()}
    learner.update()
    hideseek.evaluate(player, episodes=4)
    torch.testing.assert_close(player.policies["reds"].state_dict(), before, atol=0, rtol=0)


def test_a_recording_runs_from_the_first_scene_to_the_last():
    replay = record(hideseek.batch_env("quadrant"), [RandomPlayer()], 0, "title")
    assert [scene.step for scene in replay.scenes] == list(range(81))
    hidden = sum(not scene.sees[2:, :2].any() for scene in replay.scenes[33:])
    assert replay.scenes[-1].bodies["earned"][0] == 2 * hidden - 48


@pytest.mark.parametrize("kept", [0, 5, 200, 100_000, -1])
def test_a_truncated_checkpoint_is_refused(run, tmp_path, kept):
    path = tmp_path / "cut.safetensors"
    path.write_bytes(runs.latest_checkpoint(run).read_bytes()[:kept])
    with pytest.raises(InputError, match="cut short, damaged or not a checkpoint"):
        hideseek.load_policy(path)


def test_a_newer_checkpoint_asks_for_an_upgrade(tmp_path):
    safetensors.torch.save_file({}, tmp_path / "new", {"format_version": "99"})
    with pytest.raises(InputError, match="newer checkpoint format"):
        hideseek.load_policy(tmp_path / "new")


def test_a_checkpoint_cannot_make_us_import_a_file(run, tmp_path):
    (tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with safetensors.safe_open(runs.latest_checkpoint(run), "pt") as file:
        metadata = file.metadata()
    header = json.loads(metadata["header"]) | {"env": f"{tmp_path / 'trap.py'}:game"}
    path = runs.path_of(tmp_path, runs.CHECKPOINTS, 1)
    path.parent.mkdir()
    tensors = Checkpoint.load(runs.latest_checkpoint(run)).tensors
    safetensors.torch.save_file(tensors, path, metadata | {"header": json.dumps(header)})
    for use in (hideseek.evaluate, hideseek.resume):
        with pytest.raises(InputError):
            use(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_non_finite_number_never_reaches_a_checkpoint(tmp_path):
    learner = toys.learner()
    learner.collector.memory[0, 0, 0] = torch.inf
    with pytest.raises(HideSeekError, match=r"collector\.memory is not finite"):
        learner.checkpoint().save(tmp_path / "file")
    assert not list(tmp_path.iterdir())
