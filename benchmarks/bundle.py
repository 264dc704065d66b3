"""Copy a run's stages into the package, as pretrained/NAME, without what only resuming needs.

python benchmarks/bundle.py RUN NAME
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
    for stage in runs.read_stages(run):
        shutil.copy(stage.path(run, runs.REPLAYS), target / runs.STAGES)
        whole = Checkpoint.load(stage.path(run, runs.CHECKPOINTS))
        networks = {
            k: v for k, v in whole.tensors.items() if k.startswith(("policies.", "critic."))
        }
        Checkpoint(whole.header, networks).save(stage.path(target, runs.CHECKPOINTS))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
