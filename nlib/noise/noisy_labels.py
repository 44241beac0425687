"""The labels that one run trains on. They never depend on the model that will learn them."""

from typing import NamedTuple

import numpy as np

from nlib.noise.conditions import NoiseCondition
from nlib.noise.noise_models import NOISE_MODELS, GeneratedLabels, NoiseContext, ProcedureNoise, draw_labels
from nlib.noise.transition_matrices import count_transitions


class NoisyLabels(NamedTuple):
    """Noisy training and validation labels of one model."""

    # [sample_count], where -1 excludes a sample; or soft targets [class_count, sample_count].
    # Indices past the last training sample stand for copies, cyclically.
    train: np.ndarray
    val: np.ndarray
    seed: int  # for dropout
    flipped_fraction: float = 0
    matrix: np.ndarray | None = None  # for forward correction
    removed_rows: np.ndarray | None = None  # by a label filter: indices into the data set


def apply_condition(condition: NoiseCondition, context: NoiseContext) -> NoisyLabels:
    """Return the labels of `context` under `condition`, with the matrix that made them or the one that they follow."""
    if condition.kind == "labels":
        labels, matrix = GeneratedLabels(condition.values[context.rows].astype(np.int64))
    elif isinstance(model := NOISE_MODELS.get(condition.kind), ProcedureNoise):
        labels, matrix = model.generate_labels(context)
    else:
        labels, matrix = draw_labels(context, condition.build_matrix())
    true_train, true_val = np.split(context.true_labels, [context.train_count])
    train, val = np.split(labels, [len(labels) - len(true_val)])
    true_labels = np.r_[np.resize(true_train, len(train)), true_val]
    if matrix is None:
        is_absent = np.bincount(true_labels, minlength=context.class_count) == 0
        counts = count_transitions(true_labels, labels, context.class_count) + np.diag(is_absent)
        matrix = counts / counts.sum(1, keepdims=True)
    return NoisyLabels(train, val, context.seed, float((labels != true_labels).mean()), matrix)
