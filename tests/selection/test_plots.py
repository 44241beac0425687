"""The plot methods of a fitted selector."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from nlib.exceptions import InvalidParameterError
from tests.selection.helpers import fit_selector


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_plots_show_fitted_values_and_do_not_parse_names_as_math(x):
    frame, y = pd.DataFrame(x, columns=[r"$\broken{$", *"bcde"]), np.where(x[:, 0] > 0, "$_$", "b")
    selector = fit_selector(frame, y, steps=20)
    score_ax, loss_ax = selector.plot_scores(), selector.plot_errors()
    assert [bar.get_width() for bar in score_ax.patches] == sorted(selector.scores_, reverse=True)
    assert loss_ax.lines[0].get_ydata().tolist() == selector.subset_losses_.mean(1).tolist()
    for ax in (score_ax, loss_ax, selector.plot_subset(), selector.plot_model(frame, y)):
        ax.figure.canvas.draw()


def test_plot_model_shows_regression_predictions_against_targets(x):
    selector = fit_selector(x, x[:, 0], 1, steps=5)
    expected = np.c_[x[:, 0], selector.estimator_.predict(selector.transform(x))]
    assert np.array_equal(selector.plot_model(x, x[:, 0]).collections[0].get_offsets(), expected)


def test_plot_errors_is_rejected_for_a_fixed_subset_size(x):
    with pytest.raises(InvalidParameterError, match="n_features_to_select"):
        fit_selector(x, x[:, 0], 1, steps=1).plot_errors()
