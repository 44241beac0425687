"""Invalid arguments of `nlib.study`, `nlib.train` and `nlib.labels`."""

import sys

import numpy as np
import pytest

import nlib
from nlib.exceptions import InvalidDataError, InvalidParameterError, MemoryLimitError, UnknownParameterError
from nlib.studies import grid

SMALL_GRID = {"hidden": 8, "rates": [0, 0.3], "repeats": 1, "max_epochs": 1, "progress": False}


@pytest.mark.parametrize(
    ("settings", "error_class", "pattern"),
    [
        ({"rates": [0, 20]}, InvalidParameterError, "rates.*20$"),
        ({"rates": []}, InvalidParameterError, "rates"),
        ({"hidden": "50x50"}, InvalidParameterError, "hidden.*'50x50'"),
        ({"repeats": 0}, InvalidParameterError, "repeats"),
        ({"validation": 0.9999}, InvalidDataError, "validation=0.9999"),
        ({"workers": 0}, InvalidParameterError, "workers"),
        ({"time_budget": -1}, InvalidParameterError, "time_budget.*-1"),
        ({"device": "cuda:99"}, InvalidParameterError, "device.*'cuda:99'"),
        ({"device": "mps"}, InvalidParameterError, "device.*'mps'"),
        ({"epochs": 3}, TypeError, "'epochs'"),
        ({"hidden": "1000000-1000000"}, MemoryLimitError, r"hidden='1000000-1000000'.*48,0\d\d\.\d GB"),
        ({"repeats": 10**9}, MemoryLimitError, "2,000,000,000"),
    ],
)
def test_invalid_setting_raises_before_store_is_created(table, tmp_path, settings, error_class, pattern):
    with pytest.raises(error_class, match=pattern):
        nlib.study(table, store=tmp_path / "store", **SMALL_GRID | settings)
    assert not (tmp_path / "store").exists()


def test_train_names_nearest_valid_parameter(table):
    with pytest.raises(UnknownParameterError, match=r"nlib\.train\b.*'patince'.*'patience'"):
        nlib.train(table, patince=3)


def test_labels_names_nearest_valid_parameter(table):
    with pytest.raises(UnknownParameterError, match=r"nlib\.labels\b.*'sed'.*'seed'"):
        nlib.labels(table, sed=1)


@pytest.mark.skipif(sys.version_info < (3, 13), reason="the interpreter makes this suggestion from Python 3.13 on")
def test_study_names_nearest_valid_parameter(table):
    with pytest.raises(TypeError, match=r"^study\(\).*'patince'.*'patience'"):
        nlib.study(table, patince=3)


def test_run_count_limit_accounts_for_confusion_matrices(monkeypatch):
    """With 1,000 classes, a run's confusion matrix takes 9 MB as lists, and more while the store serialises it."""
    data = nlib.load((np.random.default_rng(0).random((5000, 4)), np.arange(5000) % 1000), task="classification")
    monkeypatch.setattr(grid, "get_memory_limit", lambda: 10**9)
    assert len(grid.expand_grid(data, rates=0, repeats=40)) == 40
    with pytest.raises(MemoryLimitError, match=r"\b80\b"):
        grid.expand_grid(data, rates=0, repeats=80)


def test_continuous_target_raises():
    with pytest.raises(InvalidDataError, match="blood-brain"):
        nlib.study("blood-brain")


def test_single_class_target_raises():
    with pytest.raises(InvalidDataError, match=r"target.*\b1$"):
        nlib.study((np.eye(20), np.zeros(20)))
