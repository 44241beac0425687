"""The fraction of dead units in a run's record."""

import pytest
import torch

import nlib
from nlib.datasets.splitting import split_rows


def test_dead_units_are_those_that_no_validation_sample_activates(digits):
    model = nlib.train(digits, 64, rate=0.5, scaling="raw", max_epochs=4, batch_size=16, precision="fp32")
    _, val, _ = split_rows(digits, 0, 0, 0.1)
    is_dead = (model.module[0](torch.tensor(digits.x[val], dtype=torch.float32)) <= 0).all(0)
    assert 0 < model.result["dead_units"] == pytest.approx(is_dead.double().mean().item())


def test_dead_units_are_recorded_only_for_relu(table):
    assert nlib.train(table, 8, activation="tanh", max_epochs=1).result["dead_units"] is None
