"""Copy a run's stages into the package, as pretrained/NAME, without what only resuming needs.

python benchmarks/bundle.py RUN NAME

A stage's checkpoint is the first to pass its test, so it sits at the threshold. The last stage is
the one that plays as pretrained/NAME, and it takes the run's newest weights instead.
"""

import shutil
import sys
from pathlib import Path

from hideseek import runs
from hideseek.agents.checkpoint import Checkpoint


def main(run, name):
    target = runs.PRETRAINED / name
    shutil.rmtree(target, ignore_errors=True)
    (target / runs.STAGES).mkdir(parents=True)
    shutil.copy(run / runs.STAGE_LIST, target)
    stages = runs.read_stages(run)
    for stage in stages:
        shutil.copy(stage.path(run, runs.REPLAYS), target / runs.STAGES)
        first = stage.path(run, runs.CHECKPOINTS)
        whole = Checkpoint.load(runs.latest_checkpoint(run) if stage is stages[-1] else first)
        networks = {
            k: v for k, v in whole.tensors.items() if k.startswith(("policies.", "critic."))
        }
        Checkpoint(whole.header, networks).save(stage.path(target, runs.CHECKPOINTS))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
