import pytest
import torch


@pytest.fixture(scope="module", autouse=True)
def usual_algorithms():
    """RLlib's seeding switches this on for the process, which changes what later tests compile."""
    yield
    torch.use_deterministic_algorithms(False)
