"""The measures and the distance of the paper's Table 1."""

import numpy as np
import pytest

from nlib.replication.feature_score.metrics import METRICS, compute_ideal_distance, compute_metric_scores
from nlib.replication.feature_score.problems import generate_xor_bits


def test_metric_distances_tie_as_in_the_paper():
    metric_scores = compute_metric_scores(*generate_xor_bits(500))
    distances = {name: compute_ideal_distance(scores) for name, scores in metric_scores.items()}
    for first_name, second_name in [
        ("Kendall", "Spearman"),
        ("Kendall", "correlation"),
        ("regression t-test", "regression F-test"),
        ("U-test", "Kruskal-Wallis"),
    ]:
        assert distances[first_name] == pytest.approx(distances[second_name])
    assert distances["Bartlett"] == pytest.approx(METRICS["Bartlett"][0], abs=1)


def test_ideal_distance_is_euclidean_after_min_max_scaling():
    assert compute_ideal_distance(np.array([5, 3, 1, 2.0])) == pytest.approx(np.hypot(0.5, 0.25))
