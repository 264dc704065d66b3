import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
import toys
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toys import SMALL, metrics

import hideseek
from hideseek import runs
from hideseek.agents.checkpoint import Checkpoint
from hideseek.errors import HideSeekError, InputError
from hideseek.files import replacing
from hideseek.runs import thinned
from hideseek.training.faults import BrokenRollout
from hideseek.training.run_folder import sole_writer

TRAIN = [sys.executable, "-m", "hideseek", "train"]
TIMINGS = ("seconds", "world_steps_per_second")


def outcome(folder):
    lines = [{k: v for k, v in line.items() if k not in TIMINGS} for line in metrics(folder)]
    return lines, Checkpoint.load(runs.latest_checkpoint(folder)).tensors


def assert_same_run(first, second):
    (first_lines, first_tensors), (second_lines, second_tensors) = outcome(first), outcome(second)
    assert first_lines == second_lines
    torch.testing.assert_close(first_tensors, second_tensors, atol=0, rtol=0)


def test_a_run_folder_holds_config_metrics_events_checkpoints_and_replays(run):
    lines, config = metrics(run), json.loads((run / runs.CONFIG).read_text())
    assert [(line["episodes"], line["world_steps"]) for line in lines] == [
        (8, 640),
        (16, 1280),
        (24, 1920),
    ]
    assert all(0 <= line["hidden_share"] <= 1 and line["seconds"] > 0 for line in lines)
    assert (config["ppo"]["rollout_steps"], config["options"]["boxes"]) == (80, 2)
    assert config["versions"]["torch"] == torch.__version__
    assert (
        list(runs.numbered(run, runs.CHECKPOINTS))
        == list(runs.numbered(run, runs.REPLAYS))
        == [0, 1, 2, 3]
    )
    events = EventAccumulator(str(run / runs.EVENTS)).Reload().Scalars("hidden_share")
    assert [event.value for event in events] == pytest.approx(
        [line["hidden_share"] for line in lines]
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"compile": True},
        {"compile": False, "policies": "per_team", "precision": "float32"},
    ],
    ids=["compiled", "per-team"],
)
def test_resuming_in_a_new_process_is_exact(tmp_path, settings):
    # Rollouts of 6 steps stop in the middle of these episodes, each time at another point.
    settings = SMALL | {"threads": None, "options": {"steps": 16}} | settings
    settings["ppo"] = {"rollout_steps": 6, "minibatches": 2}
    hideseek.train("quadrant", tmp_path / "whole", episodes=16, **settings)
    hideseek.train("quadrant", tmp_path / "halves", episodes=8, **settings)
    assert len(metrics(tmp_path / "whole")) == 2 * len(metrics(tmp_path / "halves")) == 6
    subprocess.run([*TRAIN, "--resume", tmp_path / "halves", "--episodes", "8"], check=True)
    assert_same_run(tmp_path / "whole", tmp_path / "halves")


def test_saving_and_recording_do_not_disturb_training(run, tmp_path):
    hideseek.train("quadrant", tmp_path, episodes=24, **SMALL)
    assert list(runs.numbered(tmp_path, runs.REPLAYS)) == [0, 3]
    assert_same_run(run, tmp_path)


def test_resuming_after_a_crash_redoes_the_lost_updates(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy")
    runs.latest_checkpoint(copy).rename(copy / runs.CHECKPOINTS / ".partial-1-3.safetensors")
    with (copy / runs.METRICS).open("a") as file:
        file.write('{"updates": 4, "epis')
    hideseek.resume(copy, minutes=0, quiet=True)
    assert_same_run(run, copy)
    assert not list(copy.rglob(".partial-*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_exits(tmp_path, number):
    flags = ["quadrant", "--out", tmp_path, "--worlds", "8", "--no-compile", "--minutes", "3"]
    with subprocess.Popen([*TRAIN, *flags], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "world-steps/s" in line)
        time.sleep(0.2)
        process.send_signal(number)
        errors = process.stderr.read()
    assert process.returncode in (-number, 128 + number)
    assert "Saved" in errors
    assert "Traceback" not in errors
    assert max(runs.numbered(tmp_path, runs.CHECKPOINTS)) == len(metrics(tmp_path)) >= 1


def test_training_needs_no_compiler_nor_any_drawing_library(tmp_path):
    script = "import sys; sys.modules['pygame'] = None; import hideseek.__main__"
    command = [sys.executable, "-c", script, "train", "quadrant", "--out", tmp_path / "run"]
    bare = {"PATH": str(tmp_path), "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    environment = {key: value for key, value in os.environ.items() if key != "CXX"} | bare
    result = subprocess.run(
        [*command, "--worlds", "8", "--minutes", "0", "--device", "cpu"],
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Training without torch.compile" in result.stderr
    assert len(metrics(tmp_path / "run")) == 1


def test_a_bad_rollout_is_reported_saved_and_kept_out_of_training(tmp_path, capsys):
    settings = SMALL | {"quiet": False, "ppo": {"rollout_steps": 8}}
    hideseek.train("toy", tmp_path, episodes=32, options={"poisoned_steps": [11]}, **settings)
    assert "The reward of world 1 is not finite at step 2" in capsys.readouterr().err
    assert [line["discarded_rollouts"] for line in metrics(tmp_path)] == [0, 1]
    reward = np.load(runs.path_of(tmp_path, runs.FAULTS, 1))["reward"]
    assert np.isnan(reward[:, 0]).tolist() == [False, False, True]


def test_bad_rollouts_that_repeat_stop_the_run(tmp_path):
    options = {"poisoned_steps": [11, 19, 27]}
    with pytest.raises(HideSeekError, match="stopped after 3 bad rollouts"):
        hideseek.train("toy", tmp_path, options=options, ppo={"rollout_steps": 8}, **SMALL)
    assert max(runs.numbered(tmp_path, runs.CHECKPOINTS)) == 1


def test_a_blow_up_in_the_engine_is_caught():
    learner = toys.learner("quadrant", worlds=8)
    learner.env.world(5).bodies[4].vx = np.nan
    with pytest.raises(BrokenRollout, match="not finite"):
        learner.update()
    assert learner.update()["updates"] == 1


def test_an_existing_run_is_never_overwritten(run):
    before = metrics(run)
    with pytest.raises(InputError, match="already exists"):
        hideseek.train("quadrant", run, minutes=0, **SMALL)
    assert metrics(run) == before


def test_two_trainers_cannot_share_a_folder(run):
    with sole_writer(run), pytest.raises(InputError, match="Another trainer"):
        hideseek.resume(run, minutes=0)


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    def write_half():
        with replacing(tmp_path / "file") as partial:
            partial.write_text("ne")
            raise OSError("disk full")

    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="disk full"):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_checkpoints_and_replays_are_bounded(tmp_path):
    settings = {"checkpoint_seconds": 0, "keep_checkpoints": 4, "options": {"steps": 3}}
    hideseek.train("quadrant", tmp_path, episodes=72, **settings, **SMALL)
    for folder in (runs.CHECKPOINTS, runs.REPLAYS):
        first, _, *newest = runs.numbered(tmp_path, folder)
        assert (first, newest) == (0, [8, 9])


@given(st.integers(8, 30), st.integers(30, 400))
def test_retention_keeps_the_whole_run_covered(keep, saves):
    kept = []
    for number in range(saves):
        kept = thinned([*kept, number], keep)
    assert len(kept) == keep
    assert max(np.diff(kept)) <= 2 * saves / (keep - 3)


def test_a_ppo_setting_changed_on_resuming_lasts_and_leaves_the_others(tmp_path):
    ppo = {"gamma": 0.9}
    hideseek.train("quadrant", tmp_path, minutes=0, ppo=ppo, options={"steps": 10}, **toys.SMALL)
    hideseek.resume(tmp_path, minutes=0, quiet=True, ppo={"learning_rate": 0, "chunk_steps": 5})
    before = hideseek.load_policy(tmp_path).policies["hiders"].head.weight
    hideseek.resume(tmp_path, minutes=0, quiet=True)
    player = hideseek.load_policy(tmp_path)
    assert player.header.training["config"]["ppo"]["gamma"] == 0.9
    assert player.policies["hiders"].head.weight.equal(before)
