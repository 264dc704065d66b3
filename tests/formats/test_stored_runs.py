"""A tiny run from each released format version must keep opening. Never regenerate one."""

import shutil
from pathlib import Path

import pytest

import hideseek
from hideseek import runs
from hideseek.replay import Replay
from hideseek.training import config


@pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parent.glob("version-*")), ids=lambda path: path.name
)
def test_a_stored_run_plays_replays_and_resumes(stored, tmp_path):
    run = shutil.copytree(stored, tmp_path / "run")
    assert len(Replay.load(runs.numbered(run, runs.REPLAYS)[1]).scenes) == 11
    assert 0 < hideseek.evaluate(run, episodes=50)["stats"]["hidden_share"] < 1
    assert hideseek.resume(run, minutes=0, quiet=True).metrics["episodes"] == 4


def test_a_stored_run_resumes_with_its_own_settings_and_not_the_tuned_ones(tmp_path, monkeypatch):
    monkeypatch.setitem(config.TUNED, ("quadrant", 10), {"sample_share": 0.5})
    run = shutil.copytree(Path(__file__).parent / "version-2", tmp_path / "run")
    hideseek.resume(run, minutes=0, quiet=True)
    assert hideseek.load_policy(run).header.training["config"]["ppo"]["sample_share"] == 1


def test_a_stored_pool_keeps_its_members():
    assert list(hideseek.load_pool(Path(__file__).parent / "version-2")) == ["random", "update 0"]
