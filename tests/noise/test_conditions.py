"""A user's own pairs, transition matrices and noise functions."""

import numpy as np
import pandas as pd
import pytest

import nlib
from nlib.exceptions import InvalidParameterError
from nlib.noise import Named

SMALL_GRID = {"hidden": 8, "repeats": 1, "max_epochs": 1, "progress": False}


def test_equivalent_pairs_and_matrices_share_a_key(blobs):
    matrix = np.eye(4)[[0, 1, 3, 3]]
    permuted_frame = pd.DataFrame(matrix, list("abcd"), list("abcd")).loc[list("dbac"), list("cadb")]
    noises = {"c": "d"}, matrix, matrix.tolist(), permuted_frame
    runs = pd.concat(nlib.study(blobs, noise=noise, rates=0.5, **SMALL_GRID) for noise in noises)
    assert runs.key.nunique() == 1
    assert runs.noise.tolist() == ["flip", "matrix", "matrix", "matrix"]


def test_pairs_accept_class_names():
    assert set(nlib.labels("fashion-mnist", {"coat": "bag"}, 1).query("changed").label) == {8}


def test_edited_noise_function_changes_keys_above_rate_zero(blobs, tmp_path):
    def relabel_rightmost(x, y, rate, rng):
        return np.where(x[:, 0] > np.quantile(x[:, 0], 1 - rate), 3, y)

    runs = nlib.study(blobs, noise=relabel_rightmost, rates=[0, 0.1], store=tmp_path, **SMALL_GRID)
    assert runs.noise.tolist() == ["relabel_rightmost"] * 2 and runs.flipped[1] == pytest.approx(0.1, abs=0.02)
    edited_noise = Named("relabel_rightmost", lambda x, y, rate, rng: (y + (rng.rand(len(y)) < rate)) % 4)
    edited_runs = nlib.study(blobs, noise=edited_noise, rates=[0, 0.1], store=tmp_path, **SMALL_GRID)
    assert (runs.key == edited_runs.key).tolist() == [True, False]


@pytest.mark.parametrize(
    ("noise", "pattern"),
    [
        ("unifrom", "noise.*'unifrom'"),
        ({"a": "z"}, "noise.*'z'"),
        (np.eye(3), r"\b4\b.*matrix.*\b3\b"),
        ([np.eye(4), np.eye(4)[::-1]], "'matrix'"),
        (lambda x, y, rate, rng: y + 1, "noise.*'function'"),
    ],
)
def test_invalid_noise_is_named(blobs, noise, pattern):
    with pytest.raises(InvalidParameterError, match=pattern):
        nlib.study(blobs, noise=noise)
