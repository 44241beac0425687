"""The built-in noise models, by the name that the parameter `noise` takes. docs/noise.md describes each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from nlib import hyperparameters
from nlib._utils.validation import RATE_DECIMALS
from nlib.datasets.dataset import Dataset
from nlib.noise.confused_pairs import find_confused_pairs
from nlib.noise.generators import borderline, corrupt, dilute, local
from nlib.noise.transition_matrices import confusion, count_transitions, flip, majority, structured, uniform


@dataclass(frozen=True)
class NoiseContext:
    """What a noise procedure may use. Its samples are a repeat's training samples, then its validation samples."""

    data: Dataset
    rows: np.ndarray  # [sample_count]: indices into data.x
    train_count: int
    rate: float
    seed: int
    scale_inputs: Callable[[], np.ndarray]  # () -> [sample_count, input_count], with the data's default scaling
    # (hidden, soft targets [sample_count, class_count] or None) -> the logits [sample_count, class_count] of a
    # network that was trained on the true labels, mixed with those soft targets
    fit_predict: Callable[[str, np.ndarray | None], np.ndarray]

    @property
    def true_labels(self) -> np.ndarray:
        """[sample_count]"""
        return self.data.y[self.rows]

    @property
    def class_count(self) -> int:
        """The number of classes of `data`."""
        return len(self.data.classes)


class GeneratedLabels(NamedTuple):
    """The result of a noise procedure."""

    labels: np.ndarray  # [sample_count]; dilution's copies come between the training and the validation labels
    matrix: np.ndarray | None = None  # the transition matrix that they were drawn from, if any


@dataclass(frozen=True)
class MatrixNoise:
    """Noise that depends on the true class alone. The key of a run holds the matrix."""

    build_matrix: Callable[[Dataset], np.ndarray]  # at rate 1


@dataclass(frozen=True)
class ProcedureNoise:
    """Noise that needs the inputs, the split or a trained model. The key of a run holds its name and rate."""

    generate_labels: Callable[[NoiseContext], GeneratedLabels]
    get_tipping_rate: Callable[[int], float] = lambda class_count: 0.5


def get_flip_pairs(data: Dataset) -> dict[int, int]:
    """Return the published flip pairs of `data`, or else its most confused classes."""
    return data.pairs or find_confused_pairs(data)


def draw_labels(context: NoiseContext, matrix: np.ndarray) -> GeneratedLabels:
    """Draw the labels of `context` from `matrix`. A sample's draw does not depend on the split."""
    return GeneratedLabels(corrupt(context.data.y, matrix, context.seed)[context.rows], matrix)


def _generate_confusion_labels(context: NoiseContext) -> GeneratedLabels:
    logits = context.fit_predict(hyperparameters.TEACHER_HIDDEN, None)[context.train_count :]
    true_labels, probabilities = context.true_labels[context.train_count :], softmax(logits, axis=1)
    # One more error for each class, spread by probability, so that no row of the confusion matrix is empty.
    probabilities[np.arange(len(true_labels)), true_labels] = 0
    soft_errors = np.zeros((context.class_count, context.class_count))
    np.add.at(soft_errors, true_labels, probabilities)
    errors = count_transitions(true_labels, logits.argmax(1), context.class_count) + confusion(soft_errors, 1)
    return draw_labels(context, confusion(errors, context.rate))


def _generate_local_labels(context: NoiseContext) -> GeneratedLabels:
    x = context.scale_inputs()
    return GeneratedLabels(local(x, context.true_labels, context.class_count, context.rate, context.seed))


def _generate_distilled_labels(context: NoiseContext) -> GeneratedLabels:
    teacher_logits = context.fit_predict(hyperparameters.TEACHER_HIDDEN, None)
    soft_targets = softmax(teacher_logits / hyperparameters.DISTILLATION_TEMPERATURE, axis=1)
    student_logits = context.fit_predict(hyperparameters.STUDENT_HIDDEN, soft_targets)
    return GeneratedLabels(borderline(softmax(student_logits, axis=1), context.true_labels, context.rate))


def _generate_diluted_labels(context: NoiseContext) -> GeneratedLabels:
    """Validation samples get no copies, only labels that are wrong as often."""
    labels, matrix = draw_labels(context, uniform(context.class_count, context.rate))
    true_train_labels = context.true_labels[: context.train_count]
    train_labels = dilute(true_train_labels, context.class_count, context.rate, context.seed + 1)
    return GeneratedLabels(np.r_[train_labels, labels[context.train_count :]], matrix)


NOISE_MODELS: dict[str, MatrixNoise | ProcedureNoise] = {
    "uniform": MatrixNoise(lambda data: uniform(len(data.classes), 1)),
    "flip": MatrixNoise(lambda data: flip(len(data.classes), get_flip_pairs(data), 1)),
    "structured": MatrixNoise(lambda data: structured(len(data.classes), 1)),
    "majority": MatrixNoise(lambda data: majority(np.bincount(data.y, minlength=len(data.classes)), 1)),
    "confusion": ProcedureNoise(_generate_confusion_labels),
    "local": ProcedureNoise(_generate_local_labels),
    # All of its noise may fall on one class, at any rate.
    "distilled": ProcedureNoise(_generate_distilled_labels, lambda class_count: 0),
    "dilution": ProcedureNoise(_generate_diluted_labels, lambda class_count: round(1 - 1 / class_count, RATE_DECIMALS)),
}
