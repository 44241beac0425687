"""Forward correction (Patrini et al. 2017): the loss is -log sum_i p(i) T[i, label], for a transition matrix T."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from nlib._utils.validation import validate_non_negative
from nlib.remedies.component import BuiltinComponent


@dataclass(frozen=True)
class ForwardCorrection(BuiltinComponent):
    """With the true matrix. Its methods take `logits` [K, class_count, sample_count], `targets` [K, sample_count]
    and `log_matrices` [K, class_count, class_count], for K networks.
    """

    stored_name = "forward"

    def compute_losses(self, logits: Tensor, targets: Tensor, log_matrices: Tensor) -> Tensor:
        """Return each sample's loss, as [K, sample_count]."""
        return logits.logsumexp(1) - _add_log_likelihoods(logits, targets, log_matrices).logsumexp(1)

    def compute_gradient(self, logits: Tensor, targets: Tensor, log_matrices: Tensor) -> Tensor:
        """Return the summed losses' gradient: the probabilities minus the true class's posterior given the label."""
        return logits.softmax(1) - _add_log_likelihoods(logits, targets, log_matrices).softmax(1)


@dataclass(frozen=True)
class EstimatedForwardCorrection(ForwardCorrection):
    """With a matrix that is estimated from the anchor points of a plain network.

    A class's anchor has the rank `anchor_fraction` times its label count. For ten equal classes the default gives
    the 97th percentile of Patrini et al.
    """

    stored_name = "forward_estimated"
    anchor_fraction: float = 0.3

    def __post_init__(self) -> None:
        vars(self).update(anchor_fraction=validate_non_negative("anchor_fraction", self.anchor_fraction, below=1))

    def estimate_matrix(self, probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Return [class_count, class_count] from `probabilities` [sample_count, class_count] fitted to noisy `labels`.

        Row i is the prediction for the anchor of class i.
        """
        # Rescaled, since `labels` may include dilution's copies.
        label_counts = np.bincount(labels, minlength=probabilities.shape[1]) * len(probabilities) / len(labels)
        anchor_indices = [
            np.argsort(-probabilities[:, class_index], stable=True)[int(self.anchor_fraction * label_count)]
            for class_index, label_count in enumerate(label_counts)
        ]
        matrix = probabilities[anchor_indices].astype(float) + 1e-8  # no label may have probability 0
        return matrix / matrix.sum(1, keepdims=True)


def _add_log_likelihoods(logits: Tensor, targets: Tensor, log_matrices: Tensor) -> Tensor:
    return logits + log_matrices.gather(2, targets[:, None].expand_as(logits))
