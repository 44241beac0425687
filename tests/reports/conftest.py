import numpy as np
import pytest

import nlib


@pytest.fixture(scope="package")
def imbalanced_data():
    """Two separable classes, one that the inputs do not predict, and one too rare to be tested."""
    rng, labels = np.random.default_rng(0), np.repeat(["common", "small", "hidden", "rare"], [200, 50, 8, 2])
    return nlib.load((rng.normal(size=(260, 3)) + 3 * (labels == "small")[:, None], labels))
