"""The plotting routines draw the values that they are given."""

import pandas as pd
from matplotlib.figure import Figure

from nlib.plotting.primitives import plot_mean_band


def test_band_spans_one_standard_deviation_around_the_mean():
    ax = Figure().subplots()
    plot_mean_band(ax, pd.Series([0, 0, 0, 1, 1, 1]), pd.Series([1, 2, 3, 3, 5, 7]), "red", label="name")
    (line,), (band,) = ax.lines, ax.collections
    assert line.get_xydata().tolist() == [[0, 2], [1, 5]] and line.get_label() == "name"
    assert set(map(tuple, band.get_paths()[0].vertices)) == {(0, 1), (0, 3), (1, 3), (1, 7)}
