import pytest
import toys
from hypothesis import settings

import hideseek

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

hideseek.register("toy", toys.Toy)


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """A run of three small updates of quadrant, each saved. Tests must not change it."""
    folder = tmp_path_factory.mktemp("runs") / "run"
    hideseek.train("quadrant", folder, episodes=24, checkpoint_seconds=0, **toys.SMALL)
    return folder
