import pytest
import toys
from hypothesis import settings

import hideseek

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

hideseek.register("toy", toys.Toy)


@pytest.fixture(scope="session", autouse=True)
def private_trust_list(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """A run of three small updates of quadrant, each saved. Tests must not change it."""
    folder = tmp_path_factory.mktemp("runs") / "run"
    hideseek.train("quadrant", folder, episodes=24, checkpoint_seconds=0, **toys.SMALL)
    return folder
