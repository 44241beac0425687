"""HoldoutDesign's interval reduces to Wilson's and to Student's in its two limits."""

import numpy as np
import pytest
from scipy.stats import binomtest, ttest_1samp

from nlib.statistics.holdout import HoldoutDesign


@pytest.mark.parametrize("correct_count", [0, 20, 35, 36])
def test_tied_repeats_give_wilsons_interval(correct_count):
    estimate = HoldoutDesign(36).estimate_score([100 * correct_count / 36] * 5)
    expected = binomtest(correct_count, 36).proportion_ci(method="wilson")
    np.testing.assert_allclose(estimate[1:3], 100 * np.array(expected), atol=1e-9)
    assert HoldoutDesign(36).estimate_difference([0] * 5).high > 5


def test_infinite_test_set_gives_students_interval():
    values = [80, 83, 85, 79]
    expected = ttest_1samp(values, 0).confidence_interval()
    np.testing.assert_allclose(HoldoutDesign().estimate_score(values)[1:3], expected)
