"""The built-in losses, each with its analytic gradient. p is the predicted probability of a sample's label.

The class axis is axis 1, so logits are [sample_count, class_count] or [network_count, class_count, sample_count].
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from nlib._utils.validation import validate_non_negative, validate_positive
from nlib.remedies.component import BuiltinComponent

# (logits [sample_count, class_count], targets [sample_count]) -> losses [sample_count]
type LossFunction = Callable[[Tensor, Tensor], Tensor]

REVERSE_LOG_ZERO = -4.0  # what reverse cross-entropy takes for log 0: A in Wang et al. 2019


@dataclass(frozen=True)
class BuiltinLoss(BuiltinComponent):
    """A LossFunction that needs no autograd."""

    def __call__(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Return each sample's loss, shaped like the class indices `targets`."""
        log_probabilities = logits.log_softmax(1)
        return self._compute_losses(log_probabilities.gather(1, targets[:, None])[:, 0], log_probabilities)

    def compute_gradient(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Return the gradient of the summed losses with respect to `logits` [K, class_count, sample_count]."""
        one_hot_targets = (targets[:, None] == torch.arange(logits.shape[1], device=logits.device)[:, None]).float()
        return self._compute_gradient(logits, logits.softmax(1), one_hot_targets)

    def _compute_losses(self, log_p: Tensor, log_probabilities: Tensor) -> Tensor:
        raise NotImplementedError

    def _compute_gradient(self, logits: Tensor, probabilities: Tensor, one_hot_targets: Tensor) -> Tensor:
        raise NotImplementedError


@dataclass(frozen=True)
class CrossEntropy(BuiltinLoss):
    """-log p."""

    stored_name = "none"

    def _compute_losses(self, log_p: Tensor, log_probabilities: Tensor) -> Tensor:
        return -log_p

    def _compute_gradient(self, logits: Tensor, probabilities: Tensor, one_hot_targets: Tensor) -> Tensor:
        return probabilities - one_hot_targets


@dataclass(frozen=True)
class LabelSmoothing(BuiltinLoss):
    """Cross-entropy against targets of which the fraction `smoothing` is spread over all classes."""

    stored_name = "smoothing"
    smoothing: float = 0.1

    def __post_init__(self) -> None:
        vars(self).update(smoothing=validate_non_negative("smoothing", self.smoothing, below=1))

    def _compute_losses(self, log_p: Tensor, log_probabilities: Tensor) -> Tensor:
        return -(1 - self.smoothing) * log_p - self.smoothing * log_probabilities.mean(1)

    def _compute_gradient(self, logits: Tensor, probabilities: Tensor, one_hot_targets: Tensor) -> Tensor:
        return probabilities - ((1 - self.smoothing) * one_hot_targets + self.smoothing / logits.shape[1])


@dataclass(frozen=True)
class GeneralizedCrossEntropy(BuiltinLoss):
    """(1 - p^q) / q, of Zhang and Sabuncu 2018. It tends to cross-entropy as `q` tends to 0."""

    stored_name = "gce"
    q: float = 0.7

    def __post_init__(self) -> None:
        vars(self).update(q=validate_positive("q", self.q))

    def _compute_losses(self, log_p: Tensor, log_probabilities: Tensor) -> Tensor:
        return (1 - (self.q * log_p).exp()) / self.q

    def _compute_gradient(self, logits: Tensor, probabilities: Tensor, one_hot_targets: Tensor) -> Tensor:
        return (probabilities - one_hot_targets) * _select_label(probabilities, one_hot_targets) ** self.q


@dataclass(frozen=True)
class MeanAbsoluteError(BuiltinLoss):
    """2 (1 - p): the L1 distance between the probabilities and the one-hot target."""

    stored_name = "mae"

    def _compute_losses(self, log_p: Tensor, log_probabilities: Tensor) -> Tensor:
        return 2 * (1 - log_p.exp())

    def _compute_gradient(self, logits: Tensor, probabilities: Tensor, one_hot_targets: Tensor) -> Tensor:
        return (probabilities - one_hot_targets) * (2 * _select_label(probabilities, one_hot_targets))


@dataclass(frozen=True)
class SymmetricCrossEntropy(BuiltinLoss):
    """`alpha` times cross-entropy plus `beta` times reverse cross-entropy, 4 (1 - p), of Wang et al. 2019."""

    stored_name = "sce"
    alpha: float = 0.1
    beta: float = 1.0

    def __post_init__(self) -> None:
        vars(self).update({name: validate_non_negative(name, value) for name, value in vars(self).items()})

    def _compute_losses(self, log_p: Tensor, log_probabilities: Tensor) -> Tensor:
        return -self.alpha * log_p - self.beta * REVERSE_LOG_ZERO * (1 - log_p.exp())

    def _compute_gradient(self, logits: Tensor, probabilities: Tensor, one_hot_targets: Tensor) -> Tensor:
        p = _select_label(probabilities, one_hot_targets)
        return (probabilities - one_hot_targets) * (self.alpha - self.beta * REVERSE_LOG_ZERO * p)


@dataclass(frozen=True)
class NormalizedReverseCrossEntropy(BuiltinLoss):
    """NCE+RCE, of Ma et al. 2020: `alpha` log p / (the sum of all log probabilities) + `beta` 4 (1 - p)."""

    stored_name = "nce_rce"
    alpha: float = 1.0
    beta: float = 1.0

    def __post_init__(self) -> None:
        vars(self).update({name: validate_non_negative(name, value) for name, value in vars(self).items()})

    def _compute_losses(self, log_p: Tensor, log_probabilities: Tensor) -> Tensor:
        return self.alpha * log_p / log_probabilities.sum(1) - self.beta * REVERSE_LOG_ZERO * (1 - log_p.exp())

    def _compute_gradient(self, logits: Tensor, probabilities: Tensor, one_hot_targets: Tensor) -> Tensor:
        log_probabilities, residuals = logits.log_softmax(1), probabilities - one_hot_targets
        log_p, log_sum = _select_label(log_probabilities, one_hot_targets), log_probabilities.sum(1, keepdim=True)
        normalized_gradient = (log_p / log_sum * (logits.shape[1] * probabilities - 1) - residuals) / log_sum
        return self.alpha * normalized_gradient - self.beta * REVERSE_LOG_ZERO * log_p.exp() * residuals


def _select_label(values: Tensor, one_hot_targets: Tensor) -> Tensor:
    return (values * one_hot_targets).sum(1, keepdim=True)
