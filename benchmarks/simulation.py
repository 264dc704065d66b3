"""World-steps a second of every game on one core: as a batch, and as one PettingZoo world.

python benchmarks/simulation.py [GAME ...]
"""

import sys
import time

import numpy as np

import hideseek
from hideseek.envs.registry import BUILT_IN
from hideseek.training.benchmark import simulation

SECONDS = 0.7


def batch_rate(name, worlds, **options):
    return simulation(name, worlds, "cpu", 1, SECONDS, options)["world_steps_per_second"]


def pettingzoo_rate(name):
    env = hideseek.parallel_env(name)
    shape = (61, len(env.possible_agents), 5)
    table = np.random.default_rng(0).integers(0, [11, 11, 11, 2, 2], shape)
    steps, started = 0, time.perf_counter()
    while time.perf_counter() - started < SECONDS:
        env.reset()
        while env.agents:
            env.step(dict(zip(env.agents, table[steps % len(table)], strict=False)))
            steps += 1
    return steps / (time.perf_counter() - started)


def main():
    print("| Game | 1,024 worlds | 10,240 worlds | PettingZoo | pymunk, 32 worlds |")
    print("|---|--:|--:|--:|--:|")
    for name in sys.argv[1:] or BUILT_IN:
        rates = [batch_rate(name, 1024), batch_rate(name, 10_240), pettingzoo_rate(name)]
        rates.append(batch_rate(name, 32, physics="pymunk"))
        print(f"| `{name}` |", *(f"{float(f'{rate:.2g}'):,.0f} |" for rate in rates), flush=True)


if __name__ == "__main__":
    main()
