"""Synthetic families for the selector's benchmark. The relevant inputs are the first columns."""

from functools import partial

import numpy as np
from sklearn.datasets import make_friedman1

from nlib.replication.feature_score.problems import generate_ring, generate_xor


def generate_shifted_means(seed, row_count, input_count, relevant_count, shift, positive_fraction=0.5):
    """Normal inputs; in the positive class, the means of the first `relevant_count` are higher by `shift`."""
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(row_count, input_count)), rng.random(row_count) < positive_fraction
    x[y, :relevant_count] += shift
    return x, y.astype(int)


def generate_linear(seed, row_count, input_count, r_squared, correlation=0.0):
    """Five relevant inputs. Column j has `correlation` with each other column of block j % 10."""
    rng = np.random.default_rng(seed)
    latent_factors = rng.normal(size=(row_count, 10))[:, np.arange(input_count) % 10]
    x = np.sqrt(correlation) * latent_factors + np.sqrt(1 - correlation) * rng.normal(size=latent_factors.shape)
    return x, np.sqrt(r_squared / 5) * x[:, :5].sum(1) + np.sqrt(1 - r_squared) * rng.normal(size=row_count)


def generate_products(seed):
    """The target is the sum of two products of inputs, plus noise."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(1000, 50))
    return x, x[:, 0] * x[:, 1] + x[:, 2] * x[:, 3] + rng.normal(size=1000)


def generate_parity(seed):
    """Random bits; the class is the parity of the first three."""
    x = np.random.default_rng(seed).integers(2, size=(1000, 32))
    return x.astype(float), x[:, :3].sum(1) % 2


def generate_noisy_argmax(seed):
    """The class is the index of the largest of five inputs; 30% of the labels are another class."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(300, 100))
    return x, (x[:, :5].argmax(1) + (rng.random(300) < 0.3) * rng.integers(1, 5, 300)) % 5


def generate_noisy_hyperplane(seed):
    """The class is the sign of the sum of five inputs; 30% of the labels are flipped."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(600, 50))
    return x, ((x[:, :5].sum(1) > 0) ^ (rng.random(600) < 0.3)).astype(int)


# name: (generator of (x, y) from a seed, relevant_count)
FAMILIES = {
    "shifted-means": (partial(generate_shifted_means, row_count=1000, input_count=20, relevant_count=3, shift=1), 3),
    "low-signal": (partial(generate_linear, row_count=500, input_count=100, r_squared=0.1), 5),
    "correlated-blocks": (partial(generate_linear, row_count=500, input_count=100, r_squared=0.4, correlation=0.8), 5),
    "products": (generate_products, 4),
    "friedman": (lambda seed: make_friedman1(300, 100, noise=1, random_state=seed), 5),
    "xor-512": (partial(generate_xor, input_count=512), 2),
    "xor-1024": (partial(generate_xor, input_count=1024), 2),
    "parity": (generate_parity, 3),
    "ring": (generate_ring, 2),
    "wide-regression": (partial(generate_linear, row_count=100, input_count=2000, r_squared=0.7), 5),
    "wide-classes": (
        partial(generate_shifted_means, row_count=100, input_count=2000, relevant_count=10, shift=0.8),
        10,
    ),
    "imbalanced": (
        partial(
            generate_shifted_means, row_count=2000, input_count=50, relevant_count=4, shift=0.45, positive_fraction=0.03
        ),
        4,
    ),
    "wrong-labels-2": (generate_noisy_hyperplane, 5),
    "wrong-labels-5": (generate_noisy_argmax, 5),
}


def generate_table(name, seed):
    """Return (x, y, relevant column indices) of family `name` for `seed`. Columns are shuffled, so ties favour none."""
    generate, relevant_count = FAMILIES[name]
    x, y = generate(seed)
    order = np.random.default_rng([seed, 1]).permutation(x.shape[1])
    return x[:, order], y, np.flatnonzero(order < relevant_count)
