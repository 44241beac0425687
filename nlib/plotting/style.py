"""The style sheet, colors and markers of all figures. A named series has the same color in every figure."""

from collections.abc import Collection, Hashable, Sequence
from itertools import cycle
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.typing import ColorType

from nlib.plotting.text import parse_numbers

STYLE_PATH = Path(__file__).with_name("paper.mplstyle")
FIGURE_WIDTH = 6.3  # inches

BLUE, RED, GREEN, PINK, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
GREY = "#A0A0A0"
# value: (color, marker). Markers distinguish the curves in grayscale.
SERIES_STYLES = {
    "uniform": (BLUE, "o"),
    "flip": (RED, "s"),
    "raw": ("#882255", "v"),
    "unit": ("#44AA99", "^"),
    "standard": ("#DDCC77", "s"),
    "mnist": ("#332288", "o"),
    "fashion-mnist": (ORANGE, "D"),
    "dna": ("#117733", "s"),
    "relu": ("#222222", "o"),
    "tanh": (GREEN, "s"),
    "sigmoid": (PINK, "^"),
    "leaky_relu": (ORANGE, "D"),
    "swish": (SKY, "v"),
    # Noise models beyond the thesis's two
    "structured": (ORANGE, "D"),
    "majority": (GREY, "P"),
    "confusion": (PINK, "^"),
    "local": (GREEN, "v"),
    "distilled": ("#222222", "X"),
    "dilution": (SKY, "*"),
    # Remedies, and other classifiers
    "none": ("#222222", "o"),
    "dropout": ("#88CCEE", "s"),
    "smoothing": ("#DDCC77", "D"),
    "gce": ("#117733", "^"),
    "sce": ("#999933", "v"),
    "forward": ("#332288", "P"),
    "forward_estimated": ("#AA4499", "X"),
    "cleanlab": ("#CC6677", "*"),
    "mae": (BLUE, "<"),
    "nce_rce": (ORANGE, ">"),
    "coteaching": (RED, "h"),
    "mlp": ("#222222", "o"),
    "cnn": (BLUE, "P"),
    "naive Bayes": (ORANGE, "s"),
    "kNN": (SKY, "D"),
    "tree": (GREEN, "^"),
    "SVM": (PINK, "v"),
}
# Paul Tol's muted palette, and black: ten colors that color-blind readers can distinguish.
CLASS_COLORS = (
    "#332288",
    "#CC6677",
    "#117733",
    "#DDCC77",
    "#88CCEE",
    "#882255",
    "#44AA99",
    "#999933",
    "#AA4499",
    "#000000",
)
MARKERS = "osD^vPX*<>hpd"


def assign_series_styles[T: Hashable](values: Collection[T]) -> dict[T, tuple[ColorType, str]]:
    """Return a (color, marker) for each of `values`: that of SERIES_STYLES, or else viridis from light to dark."""
    colors = mpl.colormaps["viridis"](np.linspace(0.88, 0, len(values)))
    return {value: SERIES_STYLES.get(str(value), (color, "o")) for value, color in zip(values, colors, strict=True)}


def assign_distinct_styles(curves: Sequence[Sequence[tuple[str, str]]]) -> list[tuple[ColorType, str]]:
    """Return a distinct (color, marker) for each curve, by the last non-empty of its (column, value) pairs.

    Names in SERIES_STYLES keep their color, numbers of one column get viridis, and the rest get unused colors.
    """
    names = [next((pair for pair in reversed(curve) if pair[1]), ("", "")) for curve in curves]
    numeric = [name for name in names if parse_numbers(name[1])]
    ordered = {}
    if len(set(numeric)) == len(numeric) > 1 and len({column for column, _ in numeric}) == 1:
        ordered = assign_series_styles(sorted(numeric, key=lambda name: parse_numbers(name[1])))
    styles: dict[int, tuple[ColorType, str]] = {}
    for index, (_, value) in enumerate(names):
        if value in SERIES_STYLES and SERIES_STYLES[value] not in styles.values():
            styles[index] = SERIES_STYLES[value]
    used = {part for style in styles.values() for part in style}
    palette = (BLUE, RED, PINK, ORANGE, SKY, GREEN, "#332288", "#999933", "#882255", "#222222", GREY)
    colors, markers = (cycle(sorted(options, key=used.__contains__)) for options in (palette, MARKERS))
    return [
        styles.get(index) or (ordered[name][0] if name in ordered else next(colors), next(markers))
        for index, name in enumerate(names)
    ]
