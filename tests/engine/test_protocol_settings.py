"""What the protocol's settings mean: initial weights, centred inputs, no early stopping, no validation, all rows."""

import numpy as np
import pytest
import torch
from torch import nn

import nlib
from nlib.exceptions import InvalidParameterError
from nlib.studies.grid import expand_grid
from tests.helpers import build_trainer, flatten_weights


def test_he_initialization_matches_kaiming_uniform(digits):
    weights = build_trainer(digits, [0], hidden=200, initialization="he").backend.params[0][0]
    expected = nn.init.kaiming_uniform_(torch.empty(200, 784), generator=torch.Generator().manual_seed(0))
    quantiles = torch.linspace(0, 1, 11)
    torch.testing.assert_close(weights.quantile(quantiles), expected.quantile(quantiles), atol=1e-3, rtol=0)


def test_scaling_the_inputs_equals_scaling_the_first_layer_and_its_learning_rate(digits):
    settings = {"hidden": 12, "activation": "tanh", "max_epochs": 1, "rate": 0.3, "precision": "fp32"}
    scaled_inputs = nlib.train(digits, scaling=4, **settings)
    scaled_layer = nlib.train(digits, first_weight_factor=4, first_learning_rate_factor=4, **settings)
    only_weights = nlib.train(digits, first_weight_factor=4, **settings)
    expected = scaled_inputs.predict_proba(digits.x_test)
    np.testing.assert_allclose(scaled_layer.predict_proba(digits.x_test), expected, atol=2e-3)
    assert np.abs(only_weights.predict_proba(digits.x_test) - expected).max() > 0.1


@pytest.mark.parametrize("scaling", ["raw", "unit"])
def test_centred_inputs_have_mean_zero_and_the_same_spread(digits, scaling):
    plain, centred = (
        build_trainer(digits, scaling=scaling, center_inputs=flag).split.x_train for flag in (False, True)
    )
    torch.testing.assert_close(centred, plain - plain.mean(0), atol=1e-4, rtol=1e-5)


def test_weight_decay_reaches_the_weights_of_inputs_that_are_always_zero(digits):
    settings = {"hidden": 8, "optimizer": "sgd", "momentum": 0, "max_epochs": 1, "steps_per_epoch": 5}
    plain, decayed = (nlib.train(digits, weight_decay=decay, **settings).module[0].weight[:, 0] for decay in (0, 10))
    torch.testing.assert_close(decayed, plain * (1 - 0.01 * 10) ** 5)


def test_without_patience_every_epoch_runs_and_the_last_is_kept(table):
    settings = {"hidden": 32, "rates": 0.5, "repeats": 1, "max_epochs": 40, "min_epochs": 1, "progress": False}
    last, best = (
        nlib.study(table, learning_rate=0.03, patience=patience, **settings).iloc[0] for patience in (None, 40)
    )
    assert (last.epochs, last.best_epoch, last.stopping) == (40, 40, "none")
    assert last.val_accuracy == best.val_accuracy and best.best_epoch < 40
    assert last.test_accuracy == best.last_test_accuracy < best.test_accuracy


@pytest.mark.parametrize("remedy", ["none", "forward_estimated", "coteaching"])
def test_without_validation_every_row_outside_the_test_set_is_trained_on(table, tmp_path, remedy):
    from sklearn.naive_bayes import GaussianNB

    settings = {"validation": 0, "patience": None, "max_epochs": 20, "record_curves": True, "remedy": remedy}
    assert nlib.labels(table, **settings).part.value_counts().to_dict() == {"train": 400}
    runs = nlib.study(
        table, 16, classifiers=GaussianNB(), rates=0.1, repeats=1, store=tmp_path, progress=False, **settings
    )
    assert runs.val_accuracy.tolist() == [[], []] and (runs.test_accuracy > 0.7).all()
    assert runs.oracle_test_accuracy.isna().all() and runs.best_epoch[0] == 20


def test_all_rows_trains_on_every_row_for_the_best_epoch_count(table):
    settings = {"hidden": 16, "max_epochs": 30, "patience": 3, "min_epochs": 1, "learning_rate": 0.02}
    model, holdout_model = (nlib.train(table, all_rows=flag, **settings) for flag in (True, False))
    assert model.result == holdout_model.result and model.result["best_epoch"] < model.result["epochs"]
    with_test_set = nlib.load((table.x, table.y), test=(table.x[:5] + 1, table.y[:5]))
    settings |= {"max_epochs": model.result["best_epoch"], "patience": None, "validation": 0}
    np.testing.assert_array_equal(flatten_weights(model), flatten_weights(nlib.train(with_test_set, **settings)))
    np.testing.assert_allclose(model.scaler.shift, table.x.mean(0))


def test_the_default_learning_rate_follows_the_optimizer(table):
    specs = expand_grid(table, optimizer=["adam", "sgd"], rates=0, repeats=1)
    assert [spec.config.learning_rate for spec in specs] == [0.001, 0.01]


def test_a_schedule_is_keyed_by_its_values(table):
    schedules = [lambda epoch: 0.5**epoch, lambda epoch: 1 / 2**epoch, lambda epoch: 0.6**epoch]
    first, equal, other = (expand_grid(table, schedule=schedule, max_epochs=9)[0].key for schedule in schedules)
    assert first == equal != other


@pytest.mark.parametrize(
    ("settings", "pattern"),
    [
        ({"validation": 0}, "patience=None"),
        ({"validation": 0, "patience": None, "noise": "confusion"}, "confusion.*validation=0"),
        ({"optimizer": "rmsprop"}, "optimizer.*rmsprop"),
        ({"momentum": 1}, "momentum"),
        ({"weight_decay": -1}, "weight_decay"),
        ({"initialization": "zeros"}, "initialization.*zeros"),
        ({"center_inputs": "yes"}, "center_inputs"),
        ({"schedule": "step"}, "schedule.*step"),
        ({"schedule": lambda epoch: 1 - epoch}, "schedule.*epoch 2"),
        ({"schedule": lambda epoch: 1 / epoch}, "schedule.*ZeroDivisionError"),
        ({"schedule": [lambda epoch: 1, lambda epoch: 2]}, "schedules.*'function'"),
    ],
)
def test_an_invalid_setting_is_named(table, settings, pattern):
    with pytest.raises(InvalidParameterError, match=pattern):
        nlib.study(table, **settings)
