"""How fast the viewer draws, exports, opens and reports. Pin it to one core:

taskset -c 0 python benchmarks/viewer.py RUN
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pygame

import hideseek
from hideseek import runs
from hideseek.agents.players import RandomPlayer
from hideseek.agents.recording import record
from hideseek.render.camera import VIEWS
from hideseek.render.painter import Look
from hideseek.render.viewer import Viewer

ROWS = 100_000


def timed(label, *words):
    started = time.perf_counter()
    command = [sys.executable, "-m", "hideseek", *map(str, words)]
    subprocess.run(command, check=True, capture_output=True)
    print(f"{label}: {time.perf_counter() - started:.1f} s")


def lengthen(run):
    """Repeat a run's metrics until there are ROWS of them."""
    lines = list(runs.read_metrics(run))
    with (run / runs.METRICS).open("w") as file:
        for row in range(ROWS):
            totals = {key: (row + 1) * lines[0][key] for key in ("updates", "world_steps")}
            print(json.dumps(lines[row * len(lines) // ROWS] | totals), file=file)


def main():
    replay = record(hideseek.batch_env("full"), [RandomPlayer()], 3, "full")
    screen = pygame.Surface((1280, 720))
    for view in VIEWS:
        viewer, started = Viewer([replay], None, Look(view)), time.perf_counter()
        for frame in range(480):
            viewer.time = frame / 2
            viewer.draw(screen)
        print(f"full, {view}, 1280×720: {480 / (time.perf_counter() - started):.0f} frames/s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        replay.save(stored := folder / "full.npz")
        timed("Opening a replay and drawing a frame", "watch", stored, "--save", folder / "a.png")
        timed("240 steps to MP4", "watch", stored, "--save", folder / "a.mp4")
        large = ("--width", 1280, "--height", 720)
        timed("240 steps to MP4, 1280×720", "watch", stored, "--save", folder / "b.mp4", *large)
        lengthen(run := shutil.copytree(sys.argv[1], folder / "run"))
        timed(f"A report of {ROWS:,} rows", "report", run)


if __name__ == "__main__":
    main()
