import numpy as np
import pytest
from sklearn.datasets import make_blobs

import nlib


@pytest.fixture(scope="package")
def blobs():
    """Classes a and b overlap, c and d are separable, and a is the largest."""
    x, y = make_blobs([1200, 600, 600, 600], centers=[[0, 0], [2, 0], [20, 0], [0, 20]], random_state=0)
    return nlib.load((x, np.array(list("abcd"))[y]))
