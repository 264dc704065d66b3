"""Print the speed tables for this machine, in world-steps a second.

python benchmarks/speed.py [--tables games bodies training commands] [--device cuda]

Compiling is left out. The first run on a machine does about ten minutes of it.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hideseek
from hideseek.envs.hardware import choose_device, usable_cores
from hideseek.envs.registry import ABSTRACT, BUILT_IN
from hideseek.errors import InputError
from hideseek.training import benchmark
from hideseek.training.config import build_config

SECONDS = 0.4
SCALED = {
    "quadrant": {},
    "quadrant, 20 v 20": {"hiders": 20, "seekers": 20},
    "quadrant, 6 boxes and 24 ramps": {"boxes": 6, "ramps": 24},
    "full, 3 v 2": {"hiders": 3},
    "full, 20 v 20": {"hiders": 20, "seekers": 20},
    "full, 30 cubes": {
        "min_boxes": 30,
        "max_boxes": 30,
        "min_long_boxes": 0,
        "random_shapes": False,
        "max_rooms": 1,
    },
    "food_protection, 500 pellets": {"pellets": 500},
}


def row(*cells):
    rounded = [cell if isinstance(cell, str) else f"{float(f'{cell:.2g}'):,.0f}" for cell in cells]
    print("|", " | ".join(rounded), "|", flush=True)


def header(title, first, *others):
    print(f"\n{title}\n")
    row(first, *others)
    print("|---|" + "--:|" * len(others))


def rate(measure, *arguments):
    try:
        return measure(*arguments)["world_steps_per_second"]
    except InputError:  # Too large for this machine's memory, or an option that the game lacks.
        return "–"


def simulate(name, worlds, device, **options):
    return rate(benchmark.simulation, name, worlds, device, 1, SECONDS, options)


def pettingzoo_rate(name):
    env = hideseek.parallel_env(name)
    spaces = {agent: env.action_space(agent) for agent in env.possible_agents}
    table = [{agent: space.sample() for agent, space in spaces.items()} for _ in range(61)]
    steps, started = 0, time.perf_counter()
    while time.perf_counter() - started < SECONDS:
        observations, _ = env.reset()
        while env.agents:
            actions = table[steps % len(table)]
            if "action_mask" in observations[env.agents[0]]:
                actions = {
                    agent: [np.argmax(observations[agent]["action_mask"])] for agent in env.agents
                }
            observations, *_ = env.step(actions)
            steps += 1
    return steps / (time.perf_counter() - started)


def sizes(device):
    return (1, 64, 4096, 262_144) if device == "cuda" else (1, 64, 4096)


def games(device):
    columns = [f"{worlds:,} world{'s' * (worlds > 1)}" for worlds in sizes(device)]
    header("Simulation, on one core or GPU:", "Game", *columns, "PettingZoo", "pymunk, 8 worlds")
    for name in (*BUILT_IN, *ABSTRACT):
        batches = [simulate(name, worlds, device) for worlds in sizes(device)]
        row(
            f"`{name}`", *batches, pettingzoo_rate(name), simulate(name, 8, "cpu", physics="pymunk")
        )


def bodies(device):
    worlds = 65_536 if device == "cuda" else 64
    header(f"Simulation with more bodies, in {worlds:,} worlds:", "Game", "Rate")
    for label, options in SCALED.items():
        row(label, simulate(label.partition(",")[0], worlds, device, **options))


def training(device):
    def train(name, preset="default", seconds=1.0, **settings):
        config = build_config(preset, settings={"device": device} | settings)
        return rate(benchmark.training, name, config, seconds)

    workers = usable_cores() if device == "cpu" else 1
    header("Training with the defaults:", "Game", "One process", f"--workers {workers}")
    for name in ("quadrant", "full"):
        row(f"`{name}`", train(name, seconds=10), train(name, seconds=10, workers=workers))
    columns = [f"{worlds:,} world{'s' * (worlds > 1)}" for worlds in sizes(device)]
    header("Training `quadrant`, without compiling:", "Preset", *columns)
    for preset in ("default", "paper"):
        # One update of the large preset in 4,096 worlds would take a CPU a quarter of an hour.
        fits = [
            worlds < 4096 or preset == "default" or device == "cuda" for worlds in sizes(device)
        ]
        rates = [
            train("quadrant", preset, worlds=worlds, compile=False) if fit else "–"
            for worlds, fit in zip(sizes(device), fits, strict=True)
        ]
        row(f"`{preset}`", *rates)


def commands(device):
    header("Commands, from launch to exit:", "Command", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "game.csv").write_text("3,-1\n-2,1\n")
        for line in (
            "--help",
            "envs",
            "check quadrant",
            "train quadrant --out first --minutes 0",
            "train quadrant --out second --minutes 0",
            "eval pretrained/quadrant",
            "watch pretrained/quadrant --save a.png",
            "league second",
            "report second",
            "game solve game.csv",
        ):
            started, command = (
                time.perf_counter(),
                [sys.executable, "-m", "hideseek", *line.split()],
            )
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            row(f"`hideseek {line}`", f"{time.perf_counter() - started:.1f}")


def main():
    tables = {table.__name__: table for table in (games, bodies, training, commands)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--device", default="auto", choices=("auto", "cpu", "cuda"))
    flags = parser.parse_args()
    device = choose_device(flags.device).type
    print(f"{device}, {usable_cores()} usable cores")
    for name in flags.tables:
        tables[name](device)


if __name__ == "__main__":
    main()
