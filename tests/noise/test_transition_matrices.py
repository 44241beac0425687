"""The functions that build transition matrices."""

import numpy as np
import pytest

import nlib
from nlib.exceptions import InvalidParameterError
from nlib.noise import confusion, corrupt, flip, structured, uniform


def test_uniform_noise_never_draws_the_true_class():
    labels = np.tile([0, 1], 500)
    assert (corrupt(labels, uniform(2, 1)) == 1 - labels).all()
    assert (corrupt(labels, uniform(10, 1)) != labels).all()


def test_flip_pairs_apply_to_true_labels_only():
    assert corrupt([2, 7, 5, 6, 3, 0], flip(10, nlib.load("mnist").pairs, 1)).tolist() == [7, 1, 6, 5, 8, 0]


def test_structured_noise_interpolates_from_uniform_to_one_class():
    np.testing.assert_allclose(structured(4, 0.3, delta=0)[1], [0.1, 0.7, 0.1, 0.1])
    np.testing.assert_allclose(structured(4, 0.3, delta=1)[3], [0.3, 0, 0, 0.7])
    np.testing.assert_allclose(structured(4, 0.9, delta=0.25)[0], [0.1, 0.4, 0.3, 0.2])
    np.testing.assert_allclose(structured(3, 1, 1, order=[[2, 1], [0, 2], [1, 0]]), np.eye(3)[[2, 0, 1]])


def test_confusion_noise_is_proportional_to_error_counts():
    matrix = confusion([[90, 3, 1], [0, 50, 0], [8, 0, 2]], 0.4)
    np.testing.assert_allclose(matrix, [[0.6, 0.3, 0.1], [0.2, 0.6, 0.2], [0.4, 0, 0.6]])


@pytest.mark.parametrize(
    ("function", "arguments", "pattern"),
    [
        (uniform, (10, 20), "rate.*20$"),
        (uniform, (10, float("nan")), "rate.*nan"),
        (uniform, (1, 0.1), "classes.*1$"),
        (flip, (10, {2: 7}, -0.1), "rate.*-0.1"),
        (flip, (3, {1: 3}, 0.1), "pairs.*1: 3"),
        (flip, (3, {1: 1}, 0.1), "pairs.*1: 1"),
        (structured, (3, 1, 1, [[0, 1]] * 3), "order"),
    ],
)
def test_invalid_argument_is_named(function, arguments, pattern):
    with pytest.raises(InvalidParameterError, match=pattern):
        function(*arguments)
