"""Running `hideseek train` as a user would, and watching its processes from outside."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import pairwise

import psutil
import toys

from hideseek import runs

TINY = ["--worlds", "8", "--no-compile", "--device", "cpu", "--ppo.rollout-steps", "16"]
TOY = f"{toys.__file__}:Toy"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result


class Launch:
    def __init__(self, folder, process, log):
        self.folder, self.process, self._log = folder, process, log
        self._seen = {psutil.Process(process.pid)}

    def said(self):
        return self._log.read_text()

    def processes(self):
        """Return those that it started and that still run, orphans included."""
        for process in list(self._seen):
            with suppress(psutil.NoSuchProcess):
                self._seen.update(process.children(recursive=True))
        return [each for each in self._seen if command_of(each)]

    def workers(self):
        found = [each for each in self.processes() if command_of(each).startswith("ray::Worker")]
        return sorted(found, key=lambda each: each.pid)

    def next_update(self, **wanted):
        """Wait for a new line of metrics that has the `wanted` values."""
        known = len(toys.metrics(self.folder))

        def arrived():
            assert self.process.poll() is None, self.said()
            self.processes()
            lines = toys.metrics(self.folder)[known + 1 :]
            return next((line for line in lines if wanted.items() <= line.items()), None)

        return wait_for(arrived)

    def ending(self):
        """Wait for it to end, check that it left nothing running, and return its status."""
        wait_for(lambda: self.processes() is not None and self.process.poll() is not None)
        wait_for(lambda: not self.processes(), 20)
        return self.process.returncode


def command_of(process):
    with suppress(psutil.NoSuchProcess):
        return " ".join(process.cmdline()) if process.is_running() else ""
    return ""


@contextmanager
def training(folder, *flags, program=("-m", "hideseek"), **options):
    log = folder.with_suffix(".log")
    command = [sys.executable, *program, "train", *flags]
    with log.open("w") as file:
        process = subprocess.Popen(command, stderr=file, start_new_session=True, **options)
    launch = Launch(folder, process, log)
    try:
        yield launch
    finally:
        for each in launch.processes():
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


def assert_valid(folder):
    lines = toys.metrics(folder)
    assert [line["updates"] for line in lines] == list(range(1, len(lines) + 1))
    for name in ("episodes", "world_steps", "seconds"):
        assert all(before[name] < after[name] for before, after in pairwise(lines))
    assert max(runs.numbered(folder, runs.CHECKPOINTS)) == len(lines)
