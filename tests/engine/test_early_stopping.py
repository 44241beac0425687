"""Which epoch is kept, when a network stops, and what is recorded of one that diverges."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import nlib
from nlib.engine.evaluation import build_run_record
from nlib.exceptions import DivergenceError
from tests.engine.reference import extract_module
from tests.helpers import build_trainer, flatten_weights


def train_with_val_accuracies(trainer, accuracies):
    """Train one network, whose noisy validation accuracies are stubbed. Return its module per epoch, and its record."""
    modules, stopped_runs, val_count = [], [], trainer.y_val.shape[1]
    for accuracy in accuracies:
        assert not stopped_runs
        predictions = (trainer.y_val + (torch.arange(val_count) >= accuracy * val_count)) % 10
        with pytest.MonkeyPatch.context() as monkeypatch:
            monkeypatch.setattr(trainer, "predict", lambda params, x, predictions=predictions: predictions)
            trainer.begin_epoch()
            full_params = trainer.backend.full_params  # the trainer drops this list when the network stops
            stopped_runs = trainer.end_epoch()
        modules.append(extract_module(trainer, 0, full_params))
    return modules, build_run_record(trainer, stopped_runs[0])


def test_test_accuracies_are_those_of_the_best_last_and_oracle_epochs(digits):
    trainer = build_trainer(digits, [0.4], hidden=20, max_epochs=3)
    modules, record = train_with_val_accuracies(trainer, [0.5, 0.9, 0.7])
    accuracies = [(module(trainer.split.x_test).argmax(1).numpy() == digits.y_test).mean() for module in modules]
    assert len(set(accuracies)) == 3
    assert (record["val_accuracy"], record["best_epoch"], record["epochs"]) == ([0.5, 0.9, 0.7], 2, 3)
    assert (record["test_accuracy"], record["last_test_accuracy"]) == (accuracies[1], accuracies[2])
    assert record["oracle_test_accuracy"] == accuracies[np.argmax(record["true_val_accuracy"])]


def test_no_epoch_before_min_epochs_is_kept(digits):
    trainer = build_trainer(digits, [0], hidden=8, patience=1, min_epochs=3)
    _, record = train_with_val_accuracies(trainer, [0.9, 0.2, 0.5, 0.6, 0.6])
    assert (record["best_epoch"], record["epochs"]) == (4, 5)


def test_a_tie_is_no_improvement_and_patience_counts_from_the_best_epoch(digits):
    trainer = build_trainer(digits, [0], hidden=8, patience=3)
    _, record = train_with_val_accuracies(trainer, [0.5, 0.4, 0.6, 0.6, 0.1, 0.6])
    assert (record["best_epoch"], record["epochs"]) == (3, 6)


def test_early_stopping_is_independent_per_model(table):
    settings = {"hidden": 16, "repeats": 1, "patience": 5, "precision": "fp32", "progress": False}
    stacked_runs = nlib.study(table, rates=[0, 0.3, 0.6], **settings)
    assert stacked_runs.epochs.nunique() > 1
    for stacked_run in stacked_runs.itertuples():
        single_run = nlib.study(table, rates=stacked_run.rate, **settings).iloc[0]
        assert (single_run.val_accuracy, single_run.confusion) == (stacked_run.val_accuracy, stacked_run.confusion)


def test_training_is_independent_of_the_test_labels(digits):
    shuffled_digits = replace(digits, y_test=np.random.default_rng(0).permutation(digits.y_test))
    original, shuffled = (
        nlib.train(data, 20, rate=0.3, max_epochs=8, patience=2) for data in (digits, shuffled_digits)
    )
    assert original.result["best_epoch"] == shuffled.result["best_epoch"]
    assert np.array_equal(flatten_weights(original), flatten_weights(shuffled))
    assert original.result["test_accuracy"] > 0.7 > 0.2 > shuffled.result["test_accuracy"]
    assert original.result["key"] != shuffled.result["key"]


@pytest.mark.parametrize("skip_inactive_units", [False, True])
def test_divergence_is_recorded_and_affects_no_other_network(table, monkeypatch, skip_inactive_units):
    control, diverging = (build_trainer(table, hidden=16) for _ in range(2))
    control.train_epoch()
    control.train_epoch()
    monkeypatch.setattr("nlib.engine.stacked_mlp.pruning.should_skip_inactive_units", lambda *_: skip_inactive_units)
    diverging.train_epoch()
    diverging.backend.state.params[0][2, -1, 0] = float("nan")
    (run_state,) = diverging.train_epoch()
    record = build_run_record(diverging, run_state)
    assert (record["rate"], record["diverged"], record["best_epoch"]) == (0.6, True, 1)
    assert record["last_test_accuracy"] is None
    torch.testing.assert_close(
        diverging.backend.full_params, [param[:2] for param in control.backend.full_params], atol=1e-7, rtol=0
    )


def test_divergence_in_the_first_epoch_gives_no_accuracy(table, tmp_path):
    settings = {"hidden": "8-8", "rates": 0, "repeats": 1, "learning_rate": 1e30, "store": tmp_path, "progress": False}
    trained_runs, stored_runs = nlib.study(table, **settings), nlib.study(table, **settings)
    for runs in (trained_runs, stored_runs):
        assert runs.diverged.all() and runs.test_accuracy.isna().all()


@pytest.mark.parametrize("remedy", ["none", "forward_estimated"])
def test_train_raises_on_divergence_in_the_first_epoch(table, remedy):
    with pytest.raises(DivergenceError, match="learning_rate"):
        nlib.train(table, "8-8", learning_rate=1e30, remedy=remedy)
