import subprocess
import sys
from pathlib import Path

from hideseek.agents.checkpoint import Checkpoint

EXAMPLES = Path(__file__).parents[3] / "examples"


def run_example(command, folder):
    name, *flags = command.split()
    done = subprocess.run(
        [sys.executable, EXAMPLES / name, *flags],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_self_play_trains_exports_and_evaluates(tmp_path):
    flags = "--updates 2 --runners 0 --worlds 2 --episodes 2 --policies per_team"
    output = run_example(f"rllib_self_play.py {flags}", tmp_path)
    assert "update 2: 320 world-steps" in output
    assert "'seekers':" in output
    tensors = Checkpoint.load(tmp_path / "runs" / "rllib.safetensors").tensors
    assert tensors["policies.1.normalizer.moments.of_self.updates"] == 2


def test_the_sweep_trains_each_rate_and_ranks_the_runs(tmp_path):
    flags = "--rates 0.01 0.02 --minutes 0 --worlds 8 --episodes 4 --no-compile"
    output = run_example(f"tune_sweep.py {flags}", tmp_path)
    scores = [float(line.split()[2]) for line in output.splitlines() if "hiders' return" in line]
    assert len(scores) == 2
    assert scores[0] >= scores[1]
    for rate in (0.01, 0.02):
        header = Checkpoint.load(tmp_path / "runs" / "sweep" / f"rate-{rate}").header
        assert header.training["config"]["ppo"]["learning_rate"] == rate
