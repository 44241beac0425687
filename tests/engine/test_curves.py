"""`record_curves`, against the predictions of networks that were trained for each number of epochs."""

import numpy as np
import pytest
import torch
from torch import nn

import nlib
from tests.helpers import flatten_weights


def create_narrow_network(input_shape, class_count):
    layers = nn.Flatten(), nn.Linear(784, 6), nn.ReLU(inplace=True), nn.Dropout(0.2), nn.BatchNorm1d(6)
    return nn.Sequential(*layers, nn.Linear(6, class_count))


MODELS = {
    "mlp": {"hidden": 6, "remedy": "coteaching", "dropout": 0.1},
    "module": {"modules": create_narrow_network},
}


@pytest.mark.parametrize("model_name", MODELS)
def test_each_point_describes_the_network_of_its_epoch(digits, model_name):
    data = digits.head(600)
    settings = {"rate": 0.4, "patience": None, "scaling": "raw", "precision": "fp32", **MODELS[model_name]}
    recorded = nlib.train(data, max_epochs=3, record_curves=True, **settings)
    labels = nlib.labels(data, rate=0.4)
    train, x_val = labels[labels.part == "train"], torch.tensor(data.x[labels.row[labels.part != "train"]]).float()
    for epoch in (1, 3):
        model = nlib.train(data, max_epochs=epoch, **settings)
        is_fitted = model.predict(data.x[train.row]) == train.label
        is_active = (model.module[:2] if model_name == "module" else model.module[0])(x_val) > 0
        expected = {
            "test_accuracy": np.mean(model.predict(data.x_test) == data.y_test),
            "clean_train_accuracy": is_fitted[~train.changed].mean(),
            "corrupted_train_accuracy": is_fitted[train.changed].mean(),
            "dead_units": 1 - is_active.any(0).double().mean().item(),
            "inactive_samples": 1 - is_active.any(1).double().mean().item(),
        }
        assert {name: recorded.result[f"{name}_curve"][epoch - 1] for name in expected} == pytest.approx(
            expected, abs=1e-6
        )
        assert model.result["inactive_samples"] == pytest.approx(expected["inactive_samples"], abs=1e-6)
    assert max(recorded.result["inactive_samples_curve"]) > 0
    # Recording changes nothing in training.
    np.testing.assert_array_equal(flatten_weights(recorded), flatten_weights(model))


def test_curves_are_stored_and_end_where_each_run_stops(table, tmp_path):
    settings = {
        "hidden": 16,
        "noise": "dilution",
        "rates": [0, 0.5],
        "repeats": 1,
        "store": tmp_path,
        "progress": False,
    }
    settings |= {"patience": 3, "min_epochs": 1, "activation": "tanh"}
    plain = nlib.study(table, **settings)
    trained, stored = (nlib.study(table, record_curves=True, **settings) for _ in range(2))
    assert trained.equals(stored) and stored.val_accuracy.equals(plain.val_accuracy)
    for run in stored.itertuples():
        assert len(run.test_accuracy_curve) == run.epochs and set(run.dead_units_curve) == {None}
        assert run.test_accuracy_curve[run.best_epoch - 1] == pytest.approx(run.test_accuracy)
        assert (None in run.corrupted_train_accuracy_curve) == (run.rate == 0)
