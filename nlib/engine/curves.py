"""Measurements that are only recorded: memorisation, and the activity of the first ReLU layer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nlib.engine.backend import Backend
from nlib.engine.split_tensors import SplitTensors


class Evaluation(NamedTuple):
    """K networks on some samples. Without a ReLU layer, the fractions are None."""

    predictions: np.ndarray  # [K, sample_count]
    dead_unit_fractions: Sequence[float | None]  # of the first layer: those that no sample activates
    inactive_sample_fractions: Sequence[float | None]  # those that activate no unit of it


class CurvePoint(NamedTuple):
    """One run after one epoch. Each field, with the suffix "_curve", names a column of the results."""

    test_accuracy: float | None
    clean_train_accuracy: float | None
    corrupted_train_accuracy: float | None  # against the wrong labels
    dead_units: float | None
    inactive_samples: float | None


def evaluate_networks(backend: Backend, params: list[Tensor], x: Tensor, with_activity: bool = True) -> Evaluation:
    """Return the Evaluation of the networks `params` of `backend` on `x` [sample_count, input_count]."""
    predictions, unit_maxima, sample_maxima = [], [], []
    for logits, activity in backend.run_forward_in_chunks(params, x, with_activity):
        predictions.append(logits.max(1).indices)
        if activity is not None:
            unit_maxima.append(activity.amax(2))
            sample_maxima.append(activity.amax(1))
    labels = torch.cat(predictions, 1).cpu().numpy()
    if not unit_maxima:
        return Evaluation(labels, [None] * len(labels), [None] * len(labels))
    maxima = torch.stack(unit_maxima).amax(0), torch.cat(sample_maxima, 1)
    return Evaluation(labels, *((values <= 0).double().mean(1).cpu().numpy().round(6).tolist() for values in maxima))


def measure_curve_points(
    backend: Backend,
    params: list[Tensor],
    split: SplitTensors,
    true_labels: np.ndarray,
    run_labels: Sequence[np.ndarray],
) -> list[CurvePoint]:
    """Return a point for each network in `params`, which learns its `run_labels` in place of the `true_labels`."""
    train = evaluate_networks(backend, params, split.x_train, with_activity=not len(split.val))
    test = evaluate_networks(backend, params, split.x_test, with_activity=False)
    activity = evaluate_networks(backend, params, split.x_val) if len(split.val) else train
    points = []
    for index, labels in enumerate(run_labels):
        is_fitted = np.resize(train.predictions[index], len(labels)) == labels  # dilution's copies follow the samples
        is_clean = labels == np.resize(true_labels, len(labels))
        outcomes = test.predictions[index] == split.y_test, is_fitted[is_clean], is_fitted[~is_clean & (labels >= 0)]
        test_accuracy, clean, corrupted = (round(float(each.mean()), 6) if len(each) else None for each in outcomes)
        fractions = activity.dead_unit_fractions[index], activity.inactive_sample_fractions[index]
        points.append(CurvePoint(test_accuracy, clean, corrupted, *fractions))
    return points
