import pytest
from sklearn.datasets import make_blobs

import nlib


@pytest.fixture(scope="package")
def blobs():
    """3,000 samples, 2 inputs, 3 well-separated classes."""
    return nlib.load(make_blobs(3000, centers=[[0, 0], [6, 0], [0, 6]], random_state=0))
