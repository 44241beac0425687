"""The caller's global torch settings and nlib's are isolated from each other."""

import os
from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest
import torch
from sklearn.base import BaseEstimator, ClassifierMixin

import nlib
from tests.helpers import DEVICES, flatten_weights


@contextmanager
def override_setting(get_value, set_value, value):
    previous = get_value()
    set_value(value)
    try:
        yield
    finally:
        set_value(previous)


CONTEXTS = {
    "autocast": lambda device: torch.autocast(torch.device(device).type, torch.bfloat16),
    "float64": lambda device: override_setting(torch.get_default_dtype, torch.set_default_dtype, torch.float64),
    "inference mode": lambda device: torch.inference_mode(),
    "default device": lambda device: torch.device("meta"),
    "low matmul precision": lambda device: override_setting(
        torch.get_float32_matmul_precision, torch.set_float32_matmul_precision, "medium"
    ),
}


def get_torch_state():
    return (
        torch.get_default_dtype(), torch.get_default_device(), torch.is_autocast_enabled("cpu"),
        torch.is_grad_enabled(), torch.is_inference_mode_enabled(), torch.get_float32_matmul_precision(),
        torch.get_num_threads(), torch.get_rng_state().tolist(), "LRU_CACHE_CAPACITY" in os.environ,
    )  # fmt: skip


class TorchClassifier(ClassifierMixin, BaseEstimator):
    def fit(self, x, y):
        self.layer_ = torch.nn.Linear(x.shape[1], 3)
        optimizer = torch.optim.SGD(self.layer_.parameters(), 0.1)
        for _ in range(200):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(self.layer_(torch.from_numpy(x)), torch.from_numpy(y)).backward()
            optimizer.step()
        return self

    def predict(self, x):
        return self.layer_(torch.from_numpy(x)).argmax(1).numpy()


def compute_results(data, device):
    model = nlib.train(data, 32, max_epochs=2, precision="fp32", device=device)
    selector = nlib.FeatureScoreSelector(steps=5, sizes=[3], device=device, random_state=0).fit(data.x, data.y)
    probabilities = selector.estimator_.predict_proba(selector.transform(data.x))
    return flatten_weights(model), model.predict_proba(data.x), selector.scores_, probabilities


get_expected_results = cache(compute_results)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("context_name", CONTEXTS)
def test_the_callers_settings_are_ignored_and_restored(table, context_name, device):
    expected = get_expected_results(table, device)
    with CONTEXTS[context_name](device):
        state = get_torch_state()
        results = compute_results(table, device)
        assert get_torch_state() == state
    np.testing.assert_equal(results, expected)


def test_a_torch_classifier_gets_autograd_and_an_isolated_random_generator(table):
    state = get_torch_state()
    settings = {"classifiers": TorchClassifier(), "rates": 0.2, "repeats": 1, "progress": False}
    runs = nlib.study(table, None, **settings)
    assert get_torch_state() == state and runs.test_accuracy[0] > 0.7
    with torch.random.fork_rng([]), torch.no_grad():
        torch.default_generator.manual_seed(123)
        assert nlib.study(table, None, **settings).confusion[0] == runs.confusion[0]


def test_a_scorer_gets_autograd(table):
    selector = nlib.FeatureScoreSelector(steps=1, sizes=[1], scoring=lambda *_: float(torch.is_grad_enabled()))
    assert (selector.fit(table.x, table.y).subset_errors_ == -1).all()
