"""Try a user's loss and sample selector on a small batch, so that a mistake in them fails before any training."""

from typing import NamedTuple

import torch
from torch import Tensor

from nlib._utils.user_code import report_user_errors
from nlib.engine.torch_state import isolate_user_code
from nlib.exceptions import UserCodeError
from nlib.remedies.component import is_builtin
from nlib.remedies.losses import LossFunction
from nlib.remedies.objective import LabelTensors, Objective, differentiate_loss
from nlib.remedies.remedy import Remedy
from nlib.remedies.sample_selection import SampleSelector

PROBE_SAMPLE_COUNT = 23


class ProbeBatch(NamedTuple):
    """Random arguments for `compute_logit_gradient`, for two runs."""

    logits: Tensor
    batch: LabelTensors
    sample_weights: Tensor
    epoch_index: Tensor


def create_probe_batch(class_count: int, peer_count: int, device: torch.device | str) -> ProbeBatch:
    """Return a ProbeBatch on `device`, with `class_count` classes and `peer_count` networks for each run."""
    generator, network_count = torch.Generator().manual_seed(0), 2 * peer_count
    tensors = (
        torch.randn(network_count, class_count, PROBE_SAMPLE_COUNT, generator=generator),
        torch.randint(class_count, (network_count, PROBE_SAMPLE_COUNT), generator=generator),
        torch.zeros(network_count, class_count, class_count),
        torch.full((network_count, 1), 0.3),
        torch.ones(PROBE_SAMPLE_COUNT),
        torch.tensor(0.0),
    )
    logits, labels, log_matrices, noise_rates, sample_weights, epoch_index = (tensor.to(device) for tensor in tensors)
    return ProbeBatch(logits, LabelTensors(labels, log_matrices, noise_rates), sample_weights, epoch_index)


def validate_objective(remedy: Remedy, class_count: int, device: str) -> None:
    """Raise a UserCodeError unless the loss and sample selector of `remedy` work for `class_count` on `device`."""
    if not Objective.from_remedy(remedy, "cpu").has_user_code:
        return
    with isolate_user_code(0):
        objective = Objective.from_remedy(remedy, device)
        probe = create_probe_batch(class_count, remedy.peer_count, device)
        if objective.has_user_loss:
            with report_user_errors(description := f"the loss of the remedy {remedy.name!r}"):
                _validate_loss(objective.loss, probe.logits[0].T.contiguous(), probe.batch.labels[0], description)
        if remedy.sample_selector is not None and not is_builtin(remedy.sample_selector):
            with report_user_errors(description := f"the sample_selector of the remedy {remedy.name!r}"):
                _validate_selector(remedy.sample_selector, probe, description)


def validate_output_shape(output: object, expected_shape: tuple[int, ...], description: str, hint: str = "") -> None:
    """Raise unless `output` of the user's code, which `description` names, is a tensor of `expected_shape`."""
    if not isinstance(output, Tensor) or output.shape != expected_shape:
        actual = f"shape {tuple(output.shape)}" if isinstance(output, Tensor) else f"a {type(output).__name__}"
        raise UserCodeError(f"{description} must return a tensor of shape {tuple(expected_shape)}{hint}; got {actual}")


def _validate_loss(loss: LossFunction, logits: Tensor, targets: Tensor, description: str) -> None:
    losses = loss(logits.clone().requires_grad_(), targets.clone())
    validate_output_shape(losses, targets.shape, description, ', one loss for each sample as with reduction="none"')
    if not losses.requires_grad:
        raise UserCodeError(f"{description} has no gradient with respect to the logits")
    gradient = differentiate_loss(loss, logits, targets)[1]
    if not (losses.isfinite().all() and gradient.isfinite().all()):
        raise UserCodeError(f"{description} gives NaN or infinity for logits from a standard normal distribution")
    # The samples of all networks in a stack reach the loss in one call.
    if not torch.allclose(differentiate_loss(loss, logits[-7:], targets[-7:])[1], gradient[-7:], 1e-3, 1e-5):
        raise UserCodeError(
            f"{description} must depend on one sample alone, but it is random or uses the rest of the batch; "
            "to weight samples against each other, use a sample_selector"
        )


def _validate_selector(selector: SampleSelector, probe: ProbeBatch, description: str) -> None:
    losses, noise_rates, peer_count = probe.logits[:, 0].abs(), probe.batch.noise_rates, len(probe.logits) // 2
    losses[peer_count:] *= 5
    losses[:, -1] = torch.nan
    weights = selector(losses.clone(), probe.epoch_index, noise_rates)
    validate_output_shape(weights, losses.shape, description, ", like the losses")
    weights = weights[:, :-1].float()
    if not (weights.isfinite().all() and weights.min() >= 0 and weights.any()):
        raise UserCodeError(
            f"{description} must return finite weights of at least 0, and not only zeros; a loss is NaN where the "
            "batch has no sample, so reduce with nanmean or nanquantile"
        )
    single_run_weights = selector(losses[:peer_count], probe.epoch_index, noise_rates[:peer_count])
    if not torch.allclose(single_run_weights[:, :-1].float(), weights[:peer_count], 1e-3, 1e-5):
        raise UserCodeError(f"{description} is random, or mixes the rows of the losses, which belong to different runs")
