"""Forecast error on generated populations, whose reward is known.

    OMP_NUM_THREADS=1 python benchmarks/mean_field_forecast.py

As in the paper, there are 15 states, 16 times a day, 21 days to train on and 6 held out. Each seed
draws another game and other days.
"""

import tyro

from hideseek.games import mean_field


def main(seeds: tuple[int, ...] = (0, 1, 2), shares_only: bool = False) -> None:
    """Args:
    shares_only: hide the measured moves, so that they must be imputed.
    """
    for seed in seeds:
        population = mean_field.generate_population(states=15, steps=15, days=27, seed=seed)
        if shares_only:
            population = mean_field.Population(population.shares)
        errors = mean_field.fit(population, held_out=6, seed=seed).summary()["divergence"]
        if seed == seeds[0]:
            print("Jensen-Shannon divergence: last step / all steps\n")
            print("| Seed |", " | ".join(errors), "|\n" + "|---" * (len(errors) + 1) + "|")
        cells = (f"{each['last_step']:.5f} / {each['all_steps']:.5f}" for each in errors.values())
        print(f"| {seed} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
