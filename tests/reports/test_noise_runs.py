"""The grid of the noise report."""

import numpy as np
import pytest

from nlib.noise.noise_models import NOISE_MODELS, MatrixNoise
from nlib.reports.noise_runs import expand_report_grid


@pytest.mark.parametrize(
    ("noise", "expected_max_rate"),
    [("uniform", 0.8), ("flip", 0.45), ("structured", 0.5), ("local", 0.45), ("distilled", 0.45), ("cyclic", 0.45)],
)
def test_default_rates_end_below_the_tipping_point(digits, noise, expected_max_rate, monkeypatch):
    cyclic = MatrixNoise(lambda data: np.roll(np.eye(len(data.classes)), 1, axis=1))
    monkeypatch.setitem(NOISE_MODELS, "cyclic", cyclic)
    rates = {spec.condition.rate for spec in expand_report_grid(digits, 10, noise, None, 1, 0)}
    assert {0, 0.05, 0.1, 0.4} <= rates
    assert max(rates) == expected_max_rate
