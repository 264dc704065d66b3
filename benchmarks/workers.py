"""How training scales with workers on this machine, and how soon it recovers from losing one.

python benchmarks/workers.py [--workers 2] [--seconds 20] [--rounds 3]
"""

import argparse
import json
import subprocess
import sys
import time
from statistics import median

import psutil

from hideseek.training.benchmark import training
from hideseek.training.config import build_config
from hideseek.training.trainer import open_trainer


def config(workers, threads=1):
    return build_config(settings={"workers": workers, "threads": threads, "device": "cpu"})


def seconds_until(trainer, workers):
    """Return how long it takes for an update by that many workers to finish."""
    started = time.perf_counter()
    while (trainer.update() or {}).get("worker_count") != workers:
        pass
    return time.perf_counter() - started


def independent_rate(processes, seconds):
    """Return the total rate of learners that share only the machine: a ceiling for workers."""
    command = [sys.executable, "-m", "hideseek", "bench", "train", "quadrant", "--json"]
    command += ["--threads", "1", "--device", "cpu", "--seconds", str(seconds)]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(processes)]
    return sum(json.loads(each.communicate()[0])["world_steps_per_second"] for each in started)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    flags = parser.parse_args()
    many = flags.workers

    def rate(workers):
        return training("quadrant", config(workers), flags.seconds)["world_steps_per_second"]

    # In turn, so that a drift in the machine's speed hits all three.
    rounds = [
        (rate(1), rate(many), independent_rate(many, flags.seconds)) for _ in range(flags.rounds)
    ]
    labels = ("1 worker", f"{many} workers", f"{many} independent processes")
    for label, rates in zip(labels, zip(*rounds, strict=True), strict=True):
        ratio = median(rates) / median(each[0] for each in rounds)
        print(f"{label}: {[round(each) for each in rates]} world-steps/s, median {ratio:.2f} times")

    with open_trainer("quadrant", config(many), None, lambda message: None) as trainer:
        trainer.warm_up()
        for fault in ("kill", "suspend"):
            for _ in range(3):
                trainer.update()
            children = psutil.Process().children(recursive=True)
            getattr(next(each for each in children if "ray::Worker" in each.name()), fault)()
            going, whole = seconds_until(trainer, many - 1), seconds_until(trainer, many)
            print(f"{fault}: next update after {going:.1f} s, replaced after {going + whole:.1f} s")


if __name__ == "__main__":
    main()
