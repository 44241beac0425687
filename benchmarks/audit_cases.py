"""The data sets and noisy labels of the audit's benchmark. `real_tables` says how to get the R packages."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from real_tables import load_builtin, load_cancer, read_r_frame
from scipy.special import softmax
from scipy.stats import truncnorm
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import nlib

MAX_ROW_COUNT = 3000  # each seed draws its own rows from a larger data set, since boosting takes too long on all
DEVELOPMENT_TABLES = {
    "digits": lambda: load_digits(return_X_y=True),
    "dna": lambda: load_builtin("dna"),
    "spam": lambda: read_r_frame("kernlab", "spam.rda", "type"),
    "vehicle": lambda: read_r_frame("mlbench", "Vehicle.rda", "Class"),
    "breast-cancer": load_cancer,
    "german-credit": lambda: read_r_frame("caret", "GermanCredit.RData", "Class"),
    "mnist": lambda: load_builtin("mnist"),
}
# No setting of the audit was tuned on these.
HELD_OUT_TABLES = {
    "satellite": lambda: read_r_frame("mlbench", "Satellite.rda", "classes"),
    "vowel": lambda: read_r_frame("mlbench", "Vowel.rda", "Class", ["V1"]),
    "ionosphere": lambda: read_r_frame("mlbench", "Ionosphere.rda", "Class"),
    "musk": lambda: read_r_frame("kernlab", "musk.rda", "Class"),
    "segmentation": lambda: read_r_frame("caret", "segmentationData.RData", "Class", ["Cell", "Case"]),
    "pima": lambda: read_r_frame("mlbench", "PimaIndiansDiabetes.rda", "diabetes"),
    "fashion-mnist": lambda: load_builtin("fashion-mnist"),
}
TABLES = DEVELOPMENT_TABLES | HELD_OUT_TABLES
CLASS_CONDITIONAL_NOISES = ("uniform", "flip", "confusion")
# (noise, rate). The last three noises depend on the instance.
CONDITIONS = [
    ("none", 0),
    *((noise, rate) for noise in (*CLASS_CONDITIONAL_NOISES, "projected") for rate in (0.05, 0.2, 0.4)),
    ("local", 0.2),
    ("borderline", 0.2),
]


class Case(NamedTuple):
    """One data set with wrong labels. `x` has shape (row_count, 28, 28) for images."""

    x: np.ndarray
    labels: np.ndarray
    true_labels: np.ndarray


def list_conditions(seed):
    """Return CONDITIONS for seed 0, and for the other seeds only no noise and class-conditional noise at 20%."""
    return CONDITIONS if seed == 0 else [("none", 0), *((noise, 0.2) for noise in CLASS_CONDITIONAL_NOISES)]


def scale_inputs(x):
    """Return `x` as a matrix of pixels from 0 to 1, or of standardised columns."""
    return x.reshape(len(x), -1) / 255 if x.ndim > 2 else (x - x.mean(0)) / np.where(x.std(0) > 0, x.std(0), 1)


@cache
def load_rows(name, seed):
    """Return (x, y) of the table `name`, without duplicate rows, in the order and the selection of `seed`."""
    inputs, target = TABLES[name]()
    y = pd.factorize(np.asarray(target), sort=True)[0]
    if name.endswith("mnist"):
        x = inputs.reshape(-1, 28, 28)
    else:
        frame = pd.DataFrame(inputs).astype(float)
        x, y = frame[~frame.duplicated()].to_numpy(), y[~frame.duplicated()]
    rows = np.random.default_rng(seed).permutation(len(y))[:MAX_ROW_COUNT]
    return x[rows], y[rows]


@cache
def predict_clean_labels(name, seed):
    """Return a logistic regression's out-of-fold probabilities, which the confusion and borderline noises follow."""
    x, y = load_rows(name, seed)
    return cross_val_predict(LogisticRegression(max_iter=60), scale_inputs(x), y, cv=3, method="predict_proba")


def generate_projected_labels(x, y, rate, rng):
    """Return labels after Xia et al. 2020: each row has its own rate, and a projection of it picks the wrong class."""
    class_count = y.max() + 1
    rates = truncnorm.rvs(-rate / 0.1, (1 - rate) / 0.1, rate, 0.1, len(y), random_state=rng)
    logits = np.einsum("nd,ndc->nc", x, rng.normal(size=(class_count, x.shape[1], class_count))[y])
    logits[np.arange(len(y)), y] = -np.inf
    wrong_labels = (softmax(logits, axis=1).cumsum(1) > rng.random((len(y), 1))).argmax(1)
    return np.where(rng.random(len(y)) < rates, wrong_labels, y)


def create_case(name, noise, rate, seed):
    """Return the Case of the table `name` under `noise` at `rate`, or None if it would repeat another."""
    x, y = load_rows(name, seed)
    class_count, noise_seed = y.max() + 1, 100 * seed + CONDITIONS.index((noise, rate))
    rng = np.random.default_rng(noise_seed)
    if noise == "projected":
        return Case(x, generate_projected_labels(scale_inputs(x), y, rate, rng), y)
    if noise == "local":
        return Case(x, nlib.noise.local(scale_inputs(x), y, class_count, rate, noise_seed), y)
    if noise == "borderline":
        return Case(x, nlib.noise.borderline(predict_clean_labels(name, seed), y, rate), y)
    if noise == "flip":  # a random half of the classes, each to another random class
        sources = rng.permutation(class_count)[: class_count // 2].tolist()
        pairs = {source: (source + int(rng.integers(1, class_count))) % class_count for source in sources}
        matrix = nlib.noise.flip(class_count, pairs, rate)
    elif noise == "confusion":
        if class_count == 2:
            return None
        matrix = nlib.noise.confusion(np.eye(class_count)[y].T @ predict_clean_labels(name, seed), rate)
    else:
        matrix = nlib.noise.uniform(class_count, rate)
    return Case(x, nlib.noise.corrupt(y, matrix, noise_seed), y)


def create_human_cases(votes_path):
    """Return Fashion-MNIST's test images with one random human vote each, and with the majority's label.

    `votes_path` is fmh_counts.csv from github.com/ishida-lab/irreducible (Ishida et al. 2023, GPL-3.0).
    """
    votes, data = np.loadtxt(votes_path, delimiter=",", dtype=int), nlib.load("fashion-mnist")
    draws = np.random.default_rng(0).integers(votes.sum(1))
    labels = {"one vote": (votes.cumsum(1) > draws[:, None]).argmax(1), "majority": votes.argmax(1)}
    return {name: Case(data.x_test.reshape(-1, 28, 28), values, data.y_test) for name, values in labels.items()}
