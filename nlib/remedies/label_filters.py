"""Label filters: before training, they remove the samples whose labels are probably wrong."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nlib._utils.validation import validate_integer
from nlib.remedies.component import BuiltinComponent


@dataclass(frozen=True)
class FilterContext:
    """What a label filter may use: one run's training samples, without their true labels."""

    x: np.ndarray  # [sample_count, input_count], scaled as the network gets them
    labels: np.ndarray  # [sample_count]: noisy class indices
    rows: np.ndarray  # [sample_count]: indices into the data set, which dilution's copies repeat
    groups: np.ndarray  # [sample_count]: samples with one value belong in one fold
    sample_shape: tuple[int, ...]  # as in Dataset
    class_count: int
    seed: int
    # fold_count -> out-of-fold probabilities [sample_count, class_count] of the run's model under cross-entropy
    compute_probabilities: Callable[[int], np.ndarray]


type LabelFilter = Callable[[FilterContext], ArrayLike]  # -> a boolean mask [sample_count] of the samples to remove


@dataclass(frozen=True)
class AuditFilter(BuiltinComponent):
    """Removes the samples that `nlib.audit_labels` flags among a run's training samples."""

    stored_name = "audit"

    def __call__(self, context: FilterContext) -> np.ndarray:
        """Return a mask of the samples of `context` to remove."""
        from nlib.label_audit.label_errors import estimate_label_errors  # imports scikit-learn, which takes a second

        arguments = context.x, context.labels, context.class_count, context.groups, context.sample_shape, context.seed
        return estimate_label_errors(*arguments).is_issue


@dataclass(frozen=True)
class CleanlabFilter(BuiltinComponent):
    """Removes the samples that cleanlab flags, given out-of-fold probabilities from `fold_count` folds."""

    stored_name = "cleanlab"
    fold_count: int = 3

    def __post_init__(self) -> None:
        vars(self).update(fold_count=validate_integer("fold_count", self.fold_count, minimum=2))

    def __call__(self, context: FilterContext) -> np.ndarray:
        """Return a mask of the samples of `context` to remove."""
        from cleanlab.filter import find_label_issues

        present_classes, labels = np.unique(context.labels, return_inverse=True)  # cleanlab needs every class to occur
        if len(present_classes) < 2:
            return np.zeros(len(labels), bool)
        probabilities = context.compute_probabilities(self.fold_count)[:, present_classes].astype(float) + 1e-12
        with warnings.catch_warnings(action="ignore"):  # cleanlab warns of rare classes, which it does not filter
            return find_label_issues(labels, probabilities / probabilities.sum(1, keepdims=True), n_jobs=1)
