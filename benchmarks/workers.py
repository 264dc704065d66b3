"""How training scales with workers on this machine, and how soon it recovers from losing one.

python benchmarks/workers.py [--workers 2] [--seconds 20] [--rounds 3]
"""

import argparse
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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    flags = parser.parse_args()
    many = flags.workers

    rates = {1: [], many: []}
    for _ in range(flags.rounds):  # In turn, so that a drift in the machine's speed hits both.
        for workers, measured in rates.items():
            result = training("quadrant", config(workers), flags.seconds)
            measured.append(round(result["world_steps_per_second"]))
    for workers, measured in rates.items():
        print(f"{workers} one-thread workers: {measured} world-steps/s")
    print(f"Ratio of the medians: {median(rates[many]) / median(rates[1]):.2f}")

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
