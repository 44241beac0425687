"""The functions from true labels to noisy labels."""

import random

import numpy as np
import pytest
from scipy import stats
from sklearn.neighbors import NearestNeighbors

from nlib.exceptions import InvalidParameterError
from nlib.noise import corrupt, local, uniform


@pytest.mark.parametrize("rate", [0, 0.5])
def test_corrupt_does_not_modify_its_input(rate):
    labels = np.arange(100) % 3
    noisy_labels = corrupt(labels, uniform(3, rate))
    assert (labels == np.arange(100) % 3).all() and not np.shares_memory(noisy_labels, labels)
    assert (noisy_labels == labels).all() == (rate == 0)


def test_corrupt_can_draw_a_class_absent_from_labels():
    assert set(corrupt([0, 0, 2, 2] * 50, uniform(3, 0.5))) == {0, 1, 2}


def test_corrupt_applies_full_rate_to_small_classes():
    labels = np.repeat(np.arange(120), 10)
    assert 200 < (corrupt(labels, uniform(120, 0.2)) != labels).sum() < 280


@pytest.mark.parametrize(
    ("labels", "matrix", "pattern"),
    [
        ([0, 1], [[0.6, 0], [0.4, 1]], "transpose"),
        ([0, 1], [[0.6, 0.6], [0, 1]], r"row 0.*1\.2"),
        ([0, 1], [[1.5, -0.5], [0, 1]], r"matrix.*-0\.5"),
        ([0, 1], [[np.nan, 1], [0, 1]], "matrix.*nan"),
        ([0], [[0.5, 0.5]], r"matrix.*\(1, 2\)"),
        ([0, 2], np.eye(2), "labels.*2$"),
        ([-1], np.eye(2), "labels.*-1$"),
        ([0.5], np.eye(2), r"labels.*0\.5"),
        (["cat"], np.eye(2), "labels.*'cat'"),
    ],
)
def test_corrupt_names_invalid_argument(labels, matrix, pattern):
    with pytest.raises(InvalidParameterError, match=pattern):
        corrupt(labels, matrix)


def test_corrupt_depends_on_seed_and_preserves_global_rng_state():
    def get_global_rng_state():
        _, key, index, *_ = np.random.get_state()  # noqa: NPY002
        return random.getstate(), key.tolist(), index

    labels, matrix, initial_state = np.arange(1000) % 10, uniform(10, 0.4), get_global_rng_state()
    assert (corrupt(labels, matrix, seed=1) == corrupt(labels, matrix, seed=1)).all()
    assert (corrupt(labels, matrix, seed=1) != corrupt(labels, matrix, seed=2)).any()
    assert get_global_rng_state() == initial_state


@pytest.mark.parametrize("seed", range(10))
def test_corrupt_follows_arbitrary_transition_matrix(seed):
    rng = np.random.default_rng(seed)
    class_count = rng.integers(3, 8)
    shape = class_count, class_count
    matrix = (0.1 + rng.random(shape)) * (rng.random(shape) > 0.3) + sum(np.eye(class_count, k=k) for k in (-1, 0, 1))
    matrix /= matrix.sum(axis=1, keepdims=True)
    labels = rng.integers(class_count, size=20_000)
    noisy_labels = corrupt(labels, matrix, seed)
    for true_class, probabilities in enumerate(matrix):
        counts, is_possible = np.bincount(noisy_labels[labels == true_class], minlength=class_count), probabilities > 0
        assert not counts[~is_possible].any()
        assert stats.chisquare(counts[is_possible], probabilities[is_possible] * counts.sum()).pvalue > 1e-4


def test_local_noise_forms_clusters():
    x, y = np.random.default_rng(0).random((4000, 2)), np.arange(4000) % 4
    noisy_labels = local(x, y, 4, 0.2)
    assert np.bincount(y[noisy_labels != y]).tolist() == [200] * 4
    class_labels = noisy_labels[y == 0]
    neighbor_indices = NearestNeighbors(n_neighbors=1).fit(x[y == 0]).kneighbors(return_distance=False)[:, 0]
    assert (class_labels[neighbor_indices] == class_labels)[class_labels != 0].mean() > 0.75
    assert (local(x, y, 4, 1) != y).all() and (local(x, y, 4, 0) == y).all()


def test_local_noise_applies_full_rate_to_two_sample_classes():
    x, y = np.random.default_rng(0).random((1200, 2)), np.arange(1200) // 2
    assert (local(x, y, 600, 0.2) != y).mean() == pytest.approx(0.2, abs=0.03)
