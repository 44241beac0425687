import numpy as np
import pytest


@pytest.fixture
def x():
    """120 rows of 5 standard normal inputs."""
    return np.random.default_rng(0).normal(size=(120, 5))
