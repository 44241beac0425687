"""Fit a scikit-learn classifier to the samples and noisy labels that the networks of a study get."""

from collections.abc import Iterator

import numpy as np
import torch

from nlib.datasets.dataset import Dataset
from nlib.datasets.scaling import Scaler
from nlib.datasets.splitting import get_test_set, split_rows
from nlib.engine.evaluation import assemble_record, compute_balanced_accuracy
from nlib.engine.label_generation import generate_noisy_labels
from nlib.engine.torch_state import isolate_user_code
from nlib.engine.trainer import StackSpec
from nlib.noise.transition_matrices import count_transitions
from nlib.settings.classifiers import ClassifierSpec
from nlib.storage.records import RunRecord


def fit_classifier_runs(data: Dataset, stack: StackSpec) -> Iterator[RunRecord]:
    """Fit `stack.config.model` to `data` under each of `stack.conditions`, and yield each run's record."""
    config = stack.config
    assert isinstance(config.model, ClassifierSpec)
    train, val, test = split_rows(data, config.seed, config.repeat, config.validation)
    scaler, columns = Scaler.fit(data, train, config.scaling, config.center_inputs), np.arange(data.x.shape[1])
    unscaled_x_test, y_test = get_test_set(data, test)
    x_train, x_val, x_test = (
        scaler(x, columns, torch.float32).numpy() for x in (data.x[train], data.x[val], unscaled_x_test)
    )
    for condition in stack.conditions:
        labels = generate_noisy_labels(data, config, condition, "cpu")
        # Indexing adds dilution's copies, and protects `x_train` from a classifier that modifies its input.
        x_fit = x_train[np.arange(len(labels.train)) % len(train)]
        with isolate_user_code(labels.seed):
            classifier = config.model.fit(x_fit, labels.train, labels.seed)
            val_predictions, test_predictions = (
                np.asarray(classifier.predict(x.copy()) if len(x) else []) for x in (x_val, x_test)
            )
        metrics = dict.fromkeys(["dead_units", "inactive_samples", "last_test_accuracy", "oracle_test_accuracy"]) | {
            "test_accuracy": float(np.mean(test_predictions == y_test)),
            "best_epoch": 1,
            "epochs": 1,
            "flipped": round(labels.flipped_fraction, 6),
            "diverged": False,
            "confusion": count_transitions(y_test, test_predictions, len(data.classes)).tolist(),
            "val_accuracy": [round(float(np.mean(val_predictions == labels.val)), 5)] if len(val) else [],
            "true_val_accuracy": [round(float(np.mean(val_predictions == data.y[val])), 5)] if len(val) else [],
            "true_val_balanced_accuracy": compute_balanced_accuracy(data.y[val], val_predictions),
        }
        yield assemble_record(data, config, condition, metrics, "cpu", "fp32")
