"""Routines that draw on one matplotlib Axes."""

from collections.abc import Callable, Sequence
from typing import TypedDict, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike


class LineStyle(TypedDict, total=False):
    """The Line2D properties that a band plot passes to its center line."""

    label: str
    linestyle: str
    linewidth: float
    markersize: float
    markevery: int
    zorder: float


def plot_band(
    ax: Axes,
    x: ArrayLike,
    center: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    color: ColorType,
    marker: str = "o",
    **style: Unpack[LineStyle],
) -> None:
    """Plot `center` against `x` as a line, in a band from `low` to `high`. All four have shape (point_count,)."""
    ax.fill_between(x, low, high, color=color, alpha=0.18, linewidth=0)
    ax.plot(x, center, color=color, marker=marker, **style)


def plot_mean_band(
    ax: Axes, x: pd.Series, y: pd.Series, color: ColorType, marker: str = "o", **style: Unpack[LineStyle]
) -> None:
    """Plot the mean of `y` at each distinct `x`, in a band of one standard deviation where there are several values."""
    groups = y.groupby(x.to_numpy())
    mean, sd = groups.mean(), groups.std()
    plot_band(ax, mean.index, mean, mean - sd, mean + sd, color, marker, **style)


def _format_percent(fraction: float) -> str:
    return f"{100 * fraction:.0f}" if fraction >= 0.005 else ""


def plot_heat_map(
    ax: Axes, matrix: np.ndarray, names: Sequence[str], format_fraction: Callable[[float], str] = _format_percent
) -> None:
    """Plot a square `matrix` of fractions, with the class `names` on both axes. `format_fraction` labels the cells."""
    ax.pcolormesh(np.arange(len(names)), np.arange(len(names)), matrix, cmap="Blues", vmin=0, vmax=1)
    for (row, column), fraction in np.ndenumerate(matrix):
        if text := format_fraction(fraction):
            color = "white" if fraction > 0.55 else "black"
            ax.text(column, row, text, ha="center", va="center_baseline", size=5.5, color=color)
    ax.set_xticks(range(len(names)), names, rotation=90 if max(map(len, names)) > 2 else 0)
    ax.set_yticks(range(len(names)), names)
    ax.set(aspect=1, ylim=(len(names) - 0.5, -0.5))
    ax.tick_params(length=0, labelsize=6.5)
    ax.spines[:].set_visible(False)
    ax.grid(False)


def set_log_count_axis(ax: Axes) -> None:
    """Give `ax` a base-2 logarithmic x axis, labelled with plain numbers instead of powers."""
    ax.set_xscale("log", base=2)
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
