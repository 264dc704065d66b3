"""Fictitious play on a 100×100 game, side by side with Nashpy's. Pin it to one core:

OMP_NUM_THREADS=1 taskset -c 0 python benchmarks/fictitious_play.py
"""

import statistics
import time
from collections import deque

import nashpy
import numpy as np

from hideseek.games.fictitious import fictitious_play
from hideseek.games.solvers import nash_conv

SIZE, ROUNDS, REPEATS = 100, 20_000, 5


def ours(payoffs):
    return fictitious_play(payoffs, rounds=ROUNDS, weight=0).beliefs()


def theirs(payoffs):
    (counts,) = deque(nashpy.Game(payoffs).fictitious_play(iterations=ROUNDS), maxlen=1)
    return [each / ROUNDS for each in counts]


def main():
    np.random.seed(0)  # Nashpy breaks ties with the global stream.
    games = np.random.default_rng(0).normal(size=(REPEATS, SIZE, SIZE))
    started = time.process_time()
    ours(games[0])
    print(f"first call, which compiles or loads the kernel: {time.process_time() - started:.2f} s")
    seconds, gaps = {ours: [], theirs: []}, {ours: [], theirs: []}
    for payoffs in games:
        for play in seconds:
            started = time.process_time()
            beliefs = play(payoffs)
            seconds[play].append(time.process_time() - started)
            gaps[play].append(nash_conv(payoffs, -payoffs, *beliefs))
    print(f"{ROUNDS:,} rounds of {SIZE}×{SIZE}, CPU time, median of {REPEATS} games")
    for name, play in (("hideseek", ours), (f"Nashpy {nashpy.__version__}", theirs)):
        each = 1e6 * statistics.median(seconds[play]) / ROUNDS
        print(f"  {name:<15}{each:7.2f} µs a round, NashConv {statistics.median(gaps[play]):.4f}")
    ratios = np.divide(seconds[theirs], seconds[ours])
    print(f"  {np.median(ratios):.0f} times as fast ({ratios.min():.0f} to {ratios.max():.0f})")


if __name__ == "__main__":
    main()
