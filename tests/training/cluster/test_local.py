"""Workers on a real, private Ray."""

import ipaddress
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import toys
from launches import TINY, TOY, assert_valid, command_of, training, wait_for

import hideseek
from hideseek import runs
from hideseek.envs.hardware import usable_cores
from hideseek.errors import InputError

pytestmark = pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")


def is_loopback(address):
    ip = ipaddress.ip_address(address.ip)
    return (getattr(ip, "ipv4_mapped", None) or ip).is_loopback


def test_a_default_launch_is_private_and_ctrl_c_saves_and_leaves_nothing(tmp_path):
    run, home = tmp_path / "run", {"HOME": str(tmp_path)}
    # Without what an outer harness may have set, so that only the defaults protect it.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("RAY_")}
    flags = (TOY, "--out", run, "--workers", "2", *TINY)
    with training(run, *flags, env=environment | home) as launch:
        sockets, commands = set(), set()

        def watch():
            for process in launch.processes():
                commands.add(command_of(process))
                with suppress(psutil.NoSuchProcess):
                    sockets.update(process.net_connections("inet"))
            return len(toys.metrics(run)) > 3

        wait_for(watch)
        assert sum(each.status == "LISTEN" for each in sockets) > 4
        assert not [each for each in sockets if not all(map(is_loopback, filter(None, each[3:5])))]
        assert not [each for each in commands if "dashboard.py" in each]  # It asks for metadata.

        (server,) = (each for each in launch.processes() if each.name() == "gcs_server")
        port = next(each.laddr.port for each in server.net_connections() if not each.raddr)
        stranger = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "wrong"}
        join = ["train", TOY, "--out", tmp_path / "other", "--address", f"127.0.0.1:{port}"]
        refusal = subprocess.run(
            [sys.executable, "-m", "hideseek", *join],
            env=environment | home | stranger | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"},
            capture_output=True,
            text=True,
        )
        assert "Cannot join" in refusal.stderr
        assert "token" in refusal.stderr

        os.killpg(launch.process.pid, signal.SIGINT)  # As a terminal does: to the whole group.
        assert launch.ending() == 130
    assert "Traceback" not in launch.said()
    assert "Lost" not in launch.said()
    assert not (tmp_path / ".ray").exists()
    assert_valid(run)


def test_killed_and_hung_workers_are_replaced_through_a_soak(tmp_path):
    run, chance = tmp_path / "run", random.Random(0)
    pool = ("--pool.share", "0.25", "--pool.every", "10", "--pool.players", "random")
    with training(run, TOY, "--out", run, "--workers", "2", *TINY, *pool) as launch:
        launch.next_update(worker_count=2)
        launch.workers()[0].kill()
        launch.next_update(worker_count=1, regroupings=1)
        launch.next_update(worker_count=2, regroupings=2)
        (hung := launch.workers()[0]).suspend()
        launch.next_update(worker_count=1, regroupings=3)
        assert "It gave no answer" in launch.said()
        wait_for(lambda: not command_of(hung))
        for _ in range(20):
            time.sleep(chance.random() / 2)
            chance.choice(wait_for(launch.workers)).kill()
            launch.next_update()
        launch.process.terminate()
        assert launch.ending() == -signal.SIGTERM
    assert launch.said().count("Lost a worker") >= 20
    assert_valid(run)
    assert min(hideseek.evaluate(run, episodes=100, trust=True)["returns"].values()) > 0.9
    newest = (len(toys.metrics(run)) - 1) // 10 * 10
    assert {"random", "update 0", f"update {newest}"} <= hideseek.load_pool(run).keys()


def test_a_run_survives_its_driver_and_resumes_with_any_worker_count(tmp_path):
    run, ppo = tmp_path / "run", {"rollout_steps": 16}
    hideseek.train(TOY, run, minutes=0, ppo=ppo, checkpoint_seconds=0.2, **toys.SMALL)
    with training(run, "--resume", run, "--workers", "2") as launch:
        wait_for(lambda: launch.processes() and len(runs.numbered(run, runs.CHECKPOINTS)) > 4)
        launch.process.kill()
        launch.ending()
    lines, saved = toys.metrics(run), max(runs.numbered(run, runs.CHECKPOINTS))
    assert lines[-2]["seconds"] - lines[saved - 1]["seconds"] < 0.2
    hideseek.resume(run, minutes=0, workers=1, worlds=24, quiet=True)
    assert_valid(run)
    steps = [0, *(line["world_steps"] for line in toys.metrics(run))]
    assert (steps[1], steps[2] - steps[1], steps[-1] - steps[-2]) == (8 * 16, 2 * 8 * 16, 24 * 16)


FAILING = """
import sys, toys, hideseek

class Fragile(toys.Toy):
    def advance(self, actions):
        if self.worlds > 1 and self.steps_taken == 40:
            raise KeyError("the fortieth step")
        return super().advance(actions)

hideseek.register("fragile", Fragile)
sys.argv[0] = "hideseek"
import hideseek.__main__
"""


def test_an_error_that_repeats_stops_the_run_with_the_workers_traceback(tmp_path):
    run, script = tmp_path / "run", tmp_path / "script.py"
    script.write_text(FAILING)
    flags = ("fragile", "--out", run, "--workers", "2", *TINY)
    environment = os.environ | {"PYTHONPATH": os.path.dirname(toys.__file__)}
    with training(run, *flags, program=[script], env=environment) as launch:
        assert launch.ending() == 1
    last = launch.said().partition("Workers raised 3 errors")[2]
    assert "line 7, in advance" in last
    assert "KeyError: 'the fortieth step'" in last
    assert len(toys.metrics(run)) >= 4
    assert_valid(run)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"workers": 4000}, "too few for 4,000 workers"),
        ({"workers": 2, "threads": usable_cores()}, "too few for 2 workers"),
        ({"workers": 2, "device": "cuda:1"}, "CUDA_VISIBLE_DEVICES"),
        ({"workers": 2, "options": {"step": 3}}, "did you mean 'steps'"),
        ({"address": "nonsense"}, "HOST:PORT"),
    ],
)
def test_an_impossible_launch_is_refused_before_ray_starts(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        hideseek.train("toy", tmp_path / "run", **{"device": "cpu"} | settings)
    assert not (tmp_path / "run").exists()
