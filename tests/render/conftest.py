import pytest

from hideseek import runs
from hideseek.replay import Replay


@pytest.fixture(scope="package")
def replay(run):
    return Replay.load(runs.numbered(run, runs.REPLAYS)[3])
