"""Each analytic gradient against autograd on the published formula of its loss."""

from functools import partial

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy, one_hot

import nlib
from nlib.remedies.objective import LabelTensors, Objective, compute_logit_gradient
from nlib.remedies.remedy import REMEDIES
from tests.engine.reference import ReferenceTrainer
from tests.helpers import build_trainer, flatten_weights

LOSS_REMEDIES = ["none", "smoothing", "gce", "sce", "mae", "nce_rce", "forward"]


def compute_reference_loss(remedy, logits, labels, matrix):
    """The mean loss of `logits` [sample_count, class_count]."""
    probabilities = logits.softmax(1)
    if remedy == "forward":
        return -(probabilities @ matrix).gather(1, labels[:, None]).log().mean()
    if remedy == "gce":
        return ((1 - probabilities.gather(1, labels[:, None]) ** 0.7) / 0.7).mean()
    one_hot_targets = one_hot(labels, logits.shape[1]).float()
    reverse_cross_entropy = -(probabilities * one_hot_targets.log().clamp(min=-4)).sum(1).mean()
    if remedy == "sce":
        return 0.1 * cross_entropy(logits, labels) + reverse_cross_entropy
    if remedy == "mae":
        return (probabilities - one_hot_targets).abs().sum(1).mean()
    if remedy == "nce_rce":
        all_labels = [torch.full_like(labels, label) for label in range(logits.shape[1])]
        total = sum(cross_entropy(logits, other_labels, reduction="none") for other_labels in all_labels)
        return (cross_entropy(logits, labels, reduction="none") / total).mean() + reverse_cross_entropy
    return cross_entropy(logits, labels, label_smoothing=0.1 if remedy == "smoothing" else 0)


def compute_stacked_gradient(remedy, logits, labels, log_matrices=None):
    objective = Objective.from_remedy(REMEDIES[remedy], "cpu", has_exclusions=bool(labels.min() < 0))
    batch = LabelTensors(labels, log_matrices, None)
    return compute_logit_gradient(objective, logits.detach(), batch, torch.ones(logits.shape[2]), None)


def compute_analytic_gradient(remedy, logits, labels, matrix):
    """The library's gradient of the mean loss, in the layout of `compute_reference_loss`."""
    return compute_stacked_gradient(remedy, logits.T[None], labels[None], matrix.log()[None])[0].T / len(labels)


@pytest.mark.parametrize("remedy", LOSS_REMEDIES)
@pytest.mark.parametrize("seed", range(3))
def test_gradients_match_autograd(remedy, seed):
    generator = torch.Generator().manual_seed(seed)
    logits = torch.randn(9, 4, generator=generator).mul(3).requires_grad_()
    labels = torch.randint(4, [9], generator=generator)
    matrix = torch.rand(4, 4, generator=generator).softmax(1)
    expected_loss, loss = compute_reference_loss(remedy, logits, labels, matrix), REMEDIES[remedy].loss
    if remedy == "forward":
        torch.testing.assert_close(
            loss.compute_losses(logits.T[None], labels[None], matrix.log()[None]).mean(), expected_loss
        )
    else:
        torch.testing.assert_close(loss(logits, labels).mean(), expected_loss)
    (expected,) = torch.autograd.grad(expected_loss, logits)
    torch.testing.assert_close(compute_analytic_gradient(remedy, logits, labels, matrix), expected)


@pytest.mark.parametrize("logit_offset", [0, 100])
@pytest.mark.parametrize("sample_count", [1, 8])
def test_forward_correction_matches_the_worked_example(logit_offset, sample_count):
    matrix = torch.tensor([[0.6, 0.4], [0, 1]])
    logits = (torch.tensor([[0.8, 0.2]] * sample_count).log() + logit_offset).requires_grad_()
    labels = torch.zeros(sample_count, dtype=torch.long)
    loss = compute_reference_loss("forward", logits, labels, matrix)
    assert loss.item() == pytest.approx(0.7340, abs=1e-4)
    gradient = compute_analytic_gradient("forward", logits, labels, matrix)
    torch.testing.assert_close(gradient, torch.autograd.grad(loss, logits)[0])
    torch.testing.assert_close(gradient.sum(0), torch.tensor([-0.2, 0.2]))  # the transposed matrix gives -0.057


def test_forward_correction_with_the_identity_matrix_equals_cross_entropy(table):
    logits, labels = torch.tensor([[500.0, -500], [1, 2]]), torch.tensor([1, 0])
    gradients = [compute_analytic_gradient(remedy, logits, labels, torch.eye(2)) for remedy in ("none", "forward")]
    assert torch.equal(*gradients)
    uncorrected, corrected = (nlib.train(table, 8, remedy=remedy, max_epochs=3) for remedy in ("none", "forward"))
    assert np.array_equal(flatten_weights(uncorrected), flatten_weights(corrected))


def test_gradients_for_soft_targets_and_excluded_samples_match_autograd():
    logits = torch.randn(1, 3, 4, generator=torch.Generator().manual_seed(0), requires_grad=True)
    soft_targets, masked_labels = logits.detach().flip(2).softmax(1), torch.tensor([[2, -1, 0, -1]])
    for remedy, targets in (("none", soft_targets), ("cleanlab", masked_labels)):
        (expected,) = torch.autograd.grad(cross_entropy(logits, targets, reduction="sum", ignore_index=-1), logits)
        torch.testing.assert_close(compute_stacked_gradient(remedy, logits, targets), expected)


@pytest.mark.parametrize("remedy", LOSS_REMEDIES)
def test_training_matches_plain_torch_on_the_reference_loss(table, remedy):
    trainer = build_trainer(table, [0.3], hidden=8, remedy=remedy, batch_size=60, learning_rate=0.01)
    matrix = torch.tensor(nlib.noise.uniform(3, 0.3)).float()
    reference = ReferenceTrainer(trainer, loss_function=partial(compute_reference_loss, remedy, matrix=matrix))
    for _ in range(3):
        reference.train_epoch_with_stack()
    reference.assert_params_close(trainer.backend.full_params, atol=1e-4)
