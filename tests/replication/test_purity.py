"""The fraction of a point's nearest neighbors that share its class."""

import numpy as np
import pytest
from sklearn.metrics import pairwise_distances

from nlib.replication.thesis.embedding import compute_purity


def test_purity_matches_brute_force():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=200)
    points = rng.normal(size=(200, 2)) + labels[:, None]
    neighbors = (pairwise_distances(points) + np.diag([np.inf] * 200)).argsort(axis=1)[:, :10]
    is_same_class = labels[neighbors] == labels[:, None]
    expected = [is_same_class[labels == label].mean() for label in range(3)]
    assert compute_purity(points, labels).tolist() == pytest.approx(expected)
    assert compute_purity(points, labels, 50)[0] == pytest.approx(is_same_class[:50][labels[:50] == 0].mean())
