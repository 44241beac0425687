"""Plots of individual samples that several notebooks share: images, and two classes in the plane."""

from typing import Protocol

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from nlib.plotting.style import FIGURE_WIDTH, ORANGE, SKY


class ProbabilisticClassifier(Protocol):
    """Any model with scikit-learn's `predict_proba`."""

    def predict_proba(self, x: np.ndarray, /) -> np.ndarray: ...


def create_image_grid(
    row_count: int, column_count: int, height: float, width: float = FIGURE_WIDTH
) -> tuple[Figure, np.ndarray]:
    """Return a figure of `width` by `height` inches, and its axes [`row_count`, `column_count`] without ticks."""
    figure, axes = plt.subplots(row_count, column_count, figsize=(width, height), squeeze=False)
    for ax in axes.flat:
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set_visible(False)
    return figure, axes


def plot_points(ax: Axes, x: np.ndarray, labels: np.ndarray, size: float = 5) -> None:
    """Plot `x` [row_count, 2] on `ax`, with markers of area `size` that show the binary `labels`."""
    for label, (color, marker) in enumerate([(SKY, "o"), (ORANGE, "s")]):
        horizontal, vertical = x[labels == label].T
        ax.scatter(horizontal, vertical, s=size, c=color, marker=marker, edgecolors="0.25", linewidths=0.2)


def plot_decision_regions(
    ax: Axes, model: ProbabilisticClassifier, x: np.ndarray, labels: np.ndarray, size: float = 5
) -> None:
    """`plot_points` over the regions of the plane that `model` assigns to each class."""
    grid = np.meshgrid(*np.linspace(x.min(0) - 0.3, x.max(0) + 0.3, 120).T)
    probabilities = model.predict_proba(np.c_[grid[0].ravel(), grid[1].ravel()])[:, 1].reshape(grid[0].shape)
    ax.contourf(*grid, probabilities, [-1, 0.5, 2], cmap=ListedColormap([SKY, ORANGE]), alpha=0.2)
    ax.contour(*grid, probabilities, [0.5], colors="black", linewidths=0.9)
    plot_points(ax, x, labels, size)
