"""The keys of the stored feature-score experiments."""

import numpy as np
import pytest

import nlib
from nlib._utils.paths import DATA_DIRECTORY
from nlib.replication.experiment_keys import (
    SELECTOR_DIGEST,
    SELECTOR_SYNTAX,
    compute_experiment_key,
    compute_selector_digest,
)
from nlib.replication.feature_score import experiments
from nlib.replication.feature_score.experiments import measure_distances
from nlib.replication.feature_score.problems import generate_linear, generate_xor_bits


def compute_distances_key(generate_table=generate_xor_bits):
    return compute_experiment_key(measure_distances, (generate_table, "classification", 100), {"steps": None})


def test_digest_covers_the_selector_and_its_experiments_but_not_plots_or_claims():
    package = "nlib.replication.feature_score"
    expected = {"nlib.selection.selector", f"{package}.experiments", f"{package}.metrics", f"{package}.problems"}
    assert expected <= SELECTOR_SYNTAX.keys()
    assert not {"nlib.selection.plots", f"{package}.claims"} & SELECTOR_SYNTAX.keys()


def test_key_depends_on_the_generator_and_on_the_experiments_constants(monkeypatch):
    original_key = compute_distances_key()
    assert original_key is not None and compute_distances_key(generate_linear) != original_key
    monkeypatch.setattr(experiments, "TEST_ROW_COUNT", 10)
    assert compute_distances_key() != original_key


def test_selector_digest_is_current():
    assert compute_selector_digest() == SELECTOR_DIGEST


@pytest.mark.slow
def test_stored_distances_match_recomputed_ones():
    with np.load(DATA_DIRECTORY / f"experiments/measure_distances-{compute_distances_key()}.npz") as stored:
        for name, distances in measure_distances(generate_xor_bits, "classification", 2).items():
            np.testing.assert_allclose(distances, stored[name][:2], atol=0.05)


def test_only_an_experiment_that_calls_the_audit_depends_on_its_code(monkeypatch):
    functions = (lambda data: nlib.audit_labels(data), lambda data: nlib.study(data))
    keys = [compute_experiment_key(function, [], {}) for function in functions]
    monkeypatch.setattr("nlib.replication.experiment_keys.AUDIT_SYNTAX", {"edited": []})
    assert [compute_experiment_key(function, [], {}) == key for function, key in zip(functions, keys, strict=True)] == [
        False,
        True,
    ]
