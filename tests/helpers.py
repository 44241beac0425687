"""Functions that the tests of several packages share."""

import numpy as np
import pytest

from nlib.engine.jobs import create_trainer
from nlib.engine.trainer import StackSpec
from nlib.noise.conditions import create_condition
from nlib.settings.training_config import TrainingConfig

DEVICES = ["cpu", pytest.param("cuda:0", marks=pytest.mark.cuda)]


def build_trainer(data, rates=(0, 0.3, 0.6), device="cpu", precision="fp32", compile=False, **settings):
    config = TrainingConfig(**{"scaling": "unit" if data.has_images else "standard"} | settings)
    conditions = tuple(create_condition(data, "uniform", rate) for rate in rates)
    return create_trainer(data, StackSpec(config, conditions, precision, compile), device)


def assert_results_equal(actual, expected):
    columns = ["key", "test_accuracy", "best_epoch", "val_accuracy", "confusion"]
    assert actual[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()


def flatten_weights(model):
    return np.concatenate([param.detach().numpy().ravel() for param in model.module.parameters()])


def get_labels(data):
    return [data.classes[index] for index in data.y]


def join_notes(data):
    return " ".join(data.notes)
