"""From logits to their gradient under a remedy's loss and sample selector, for K networks at once.

Only a user's loss is differentiated by autograd, and only with respect to the logits.
"""

from copy import deepcopy
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from nlib.remedies.component import is_builtin
from nlib.remedies.forward_correction import ForwardCorrection
from nlib.remedies.losses import LossFunction
from nlib.remedies.remedy import Remedy
from nlib.remedies.sample_selection import SampleSelector


class LabelTensors(NamedTuple):
    """What an objective knows of each network's labels."""

    labels: Tensor  # [K, sample_count], where -1 excludes a sample; or soft targets [K, class_count, sample_count]
    log_matrices: Tensor  # log transition matrices [K, class_count, class_count] for forward correction, else [K, 0, 0]
    noise_rates: Tensor  # [K, 1]: the fraction of wrong labels among the samples that are not excluded

    def select_networks(self, indices: Tensor) -> "LabelTensors":
        """Return a copy that has only the networks at `indices`."""
        return LabelTensors._make(tensor[indices] for tensor in self)


class Objective(NamedTuple):
    """What a training step minimises."""

    loss: Any  # as in Remedy
    sample_selector: SampleSelector | None
    has_user_loss: bool
    has_user_code: bool
    has_exclusions: bool

    @classmethod
    def from_remedy(cls, remedy: Remedy, device: torch.device | str, has_exclusions: bool = False) -> "Objective":
        """Return the objective of `remedy` on `device`. `has_exclusions` says whether a label may be -1."""
        loss = deepcopy(remedy.loss).to(device) if isinstance(remedy.loss, nn.Module) else remedy.loss
        has_user_loss, selector = not (is_builtin(loss) or isinstance(loss, ForwardCorrection)), remedy.sample_selector
        has_user_selector = selector is not None and not is_builtin(selector)
        return cls(loss, selector, has_user_loss, has_user_loss or has_user_selector, has_exclusions)


def compute_logit_gradient(
    objective: Objective, logits: Tensor, batch: LabelTensors, sample_weights: Tensor, epoch_index: Tensor
) -> Tensor:
    """Return the gradient of `objective` for `logits` [K, class_count, batch_size], given the labels of `batch`.

    The losses are summed with `sample_weights` [batch_size], where 0 marks padding; a sample selector replaces these.
    """
    if batch.labels.is_floating_point():
        return (logits.softmax(1) - batch.labels) * sample_weights
    labels = batch.labels
    if objective.has_exclusions:
        labels, sample_weights = labels.clamp(min=0), (sample_weights * (labels >= 0))[:, None]
    losses, gradient = _evaluate_loss(objective, logits, labels, batch.log_matrices)
    if objective.sample_selector is None:
        return gradient * sample_weights
    is_sample = sample_weights.view(-1, labels.shape[1]) > 0
    weights = objective.sample_selector(torch.where(is_sample, losses, torch.nan), epoch_index, batch.noise_rates)
    weights = torch.where(is_sample, weights.float(), 0)
    return gradient * (weights / weights.sum(1, keepdim=True).clamp(min=1e-30))[:, None]


def differentiate_loss(loss: LossFunction, logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Return `loss(logits, targets)`, and its sum's gradient with respect to `logits` [sample_count, class_count]."""
    if torch.compiler.is_compiling():  # which cannot trace autograd.grad; eagerly, torch.func is the slower one
        losses, pull_back = torch.func.vjp(lambda inputs: loss(inputs, targets), logits)[:2]
        return losses, pull_back(torch.ones_like(losses))[0]
    with torch.enable_grad():
        losses = loss(inputs := logits.detach().requires_grad_(), targets)
    return losses.detach(), torch.autograd.grad(losses, inputs, torch.ones_like(losses))[0]


def _evaluate_loss(objective: Objective, logits: Tensor, labels: Tensor, log_matrices: Tensor) -> tuple[Any, Tensor]:
    """The losses [K, batch_size], which may be None without a sample selector, and their gradient."""
    loss, needs_losses = objective.loss, objective.sample_selector is not None
    if isinstance(loss, ForwardCorrection):
        losses = loss.compute_losses(logits, labels, log_matrices) if needs_losses else None
        return losses, loss.compute_gradient(logits, labels, log_matrices)
    if not objective.has_user_loss:
        return loss(logits, labels) if needs_losses else None, loss.compute_gradient(logits, labels)
    losses, gradient = differentiate_loss(loss, logits.mT.contiguous().flatten(0, 1), labels.flatten())
    return losses.reshape(labels.shape), gradient.unflatten(0, labels.shape).mT.contiguous()
