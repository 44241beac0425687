"""Synthetic data sets whose first two columns are informative. Each function takes a `seed` and returns a Table."""

import numpy as np

from nlib._utils.hashing import create_rng

type Table = tuple[np.ndarray, np.ndarray]  # x [row_count, input_count] and y [row_count]

HENON_BURN_IN_STEPS = 100  # to reach the attractor


def generate_xor_bits(seed: int, row_count: int = 100, input_count: int = 20) -> Table:
    """Camargo and Engel's table: random bits [`row_count`, `input_count`], and the XOR of the first two columns."""
    x = create_rng("xor bits", seed).randint(2, size=(row_count, input_count))
    return x, x[:, 0] ^ x[:, 1]


def generate_xor(seed: int, row_count: int = 1000, input_count: int = 512) -> Table:
    """Uniform x [`row_count`, `input_count`]; y is 1 where exactly one of the first two columns exceeds 0.5."""
    x = create_rng("xor", seed).random_sample((row_count, input_count))
    return x, ((x[:, 0] > 0.5) ^ (x[:, 1] > 0.5)).astype(int)


def generate_ring(seed: int, row_count: int = 1000, input_count: int = 32) -> Table:
    """Uniform x [`row_count`, `input_count`]; y is 1 where the first two columns lie on a ring of area 0.5."""
    x = create_rng("ring", seed).random_sample((row_count, input_count))
    return x, (np.abs(np.hypot(*(x[:, :2] - 0.5).T) - 0.35) <= 0.1151).astype(int)


def generate_linear(seed: int, row_count: int = 100, input_count: int = 20) -> Table:
    """The x [`row_count`, `input_count`] of `generate_xor_bits`; y is the sum of the first two columns."""
    x, _ = generate_xor_bits(seed, row_count, input_count)
    return x, x[:, 0] + x[:, 1]


def generate_henon(seed: int, row_count: int = 400, lag_count: int = 20, noise_sd: float = 0.02) -> Table:
    """The Hénon series plus noise of `noise_sd`. Column j of x [`row_count`, `lag_count`] is lag j + 1 of y."""
    rng, length = create_rng("henon", seed), row_count + lag_count
    series = list(rng.uniform(0, 0.1, 2))
    for _ in range(HENON_BURN_IN_STEPS + length):
        series.append(1 - 1.4 * series[-1] ** 2 + 0.3 * series[-2])
    observed = np.array(series[-length:]) + noise_sd * rng.standard_normal(length)
    windows = np.lib.stride_tricks.sliding_window_view(observed, lag_count + 1)[:, ::-1]
    return windows[:, 1:].copy(), windows[:, 0].copy()
