"""Summaries of noise curves, against values computed by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress

from nlib.replication.thesis.tables import tabulate_mean_sd
from nlib.statistics.noise_curves import build_noise_curves, compute_accuracy_drop, compute_drop_per_step, fit_slopes
from nlib.statistics.run_tables import add_accuracy_drop

RUNS = pd.DataFrame(
    {"dataset": "d", "hidden": "5", "activation": "relu", "scaling": "raw", "noise": "flip"}
    | {"repeat": [0, 0, 1, 1], "rate": [0, 0.3, 0, 0.3], "test_accuracy": [0.9, 0.6, 0.8, 0.7]}
)


def test_accuracy_drops_are_paired_by_repeat():
    curves = build_noise_curves(RUNS, hidden=5)
    assert compute_drop_per_step(curves, 0, 30).tolist() == pytest.approx([10, 10 / 3])
    assert compute_accuracy_drop(curves, [30]).tolist() == pytest.approx([30, 10])
    assert compute_accuracy_drop(curves, [30, 40]).isna().all()
    assert add_accuracy_drop(RUNS).accuracy_drop.tolist() == pytest.approx([0, 0.3, 0, 0.1])


def test_table_has_the_mean_and_sd_of_each_rate():
    expected = {"0%": "85.0 ± 7.1", "30%": "65.0 ± 7.1", "repeats": 2}
    assert tabulate_mean_sd(RUNS, ["hidden"]).loc["5"].to_dict() == expected


@pytest.mark.parametrize("point_count", [3, 7])
def test_slope_matches_scipy(point_count):
    x, y = np.random.default_rng(0).normal(size=(2, point_count))
    assert fit_slopes([pd.Series([value]) for value in y], x)[0] == pytest.approx(linregress(x, y).slope)
