"""What playing a fifth of the worlds against the opponent pool costs in training speed.

python benchmarks/pool.py
"""

from statistics import median

from hideseek.training.config import build_config
from hideseek.training.learner import Learner

UPDATES = 30

if __name__ == "__main__":
    pools = ({}, {"share": 0.2, "every": 10})
    learners = [Learner("quadrant", build_config(settings={"pool": pool})) for pool in pools]
    for learner in learners:
        learner.warm_up()
    # In turn, so that a drift in the machine's speed hits both.
    rates = [[each.update()["world_steps_per_second"] for each in learners] for _ in range(UPDATES)]
    alone, pooled = map(median, zip(*rates, strict=True))
    print(f"Self-play {alone:,.0f}, with the pool {pooled:,.0f}: {1 - pooled / alone:.1%} slower")
