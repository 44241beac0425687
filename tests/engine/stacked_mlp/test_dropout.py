"""Dropout masks, and the forward and backward passes that use them."""

import pytest
import torch

from nlib.engine.stacked_mlp.dropout import compute_dropout_masks
from nlib.engine.stacked_mlp.network import run_backward, run_forward
from nlib.settings.activations import ACTIVATIONS
from tests.engine.reference import extract_module
from tests.helpers import build_trainer

SEEDS = torch.tensor([1, 2])


def test_masks_are_uncorrelated_across_networks_steps_and_layers():
    biases = [torch.zeros(2, 100, 1)] * 2
    masks_by_step = [compute_dropout_masks(SEEDS, torch.tensor(step), biases, 128, 0.25) for step in (1.0, 2.0)]
    masks = torch.stack([torch.stack(layer_masks) for layer_masks in masks_by_step]).view(8, -1)
    torch.testing.assert_close(masks.unique(), torch.tensor([0, 4 / 3]))
    torch.testing.assert_close(masks.mean(1), torch.ones(8), atol=0.02, rtol=0)
    torch.testing.assert_close(masks.corrcoef(), torch.eye(8), atol=0.04, rtol=0)


def test_dropout_applies_in_training_and_not_in_evaluation(table):
    trainer, control = (build_trainer(table, hidden=32, dropout=dropout) for dropout in (0.5, 0))
    trainer.train_epoch()
    control.train_epoch()
    assert not torch.allclose(trainer.backend.full_params[0], control.backend.full_params[0], atol=1e-4)
    x = trainer.split.x_test
    assert torch.equal(trainer.predict(trainer.backend.full_params, x)[1], extract_module(trainer, 1)(x).argmax(1))


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_gradients_with_dropout_match_autograd(activation):
    generator = torch.Generator().manual_seed(0)
    shapes = [(2, 5, 4), (2, 6, 5), (2, 3, 6), (2, 5, 1), (2, 6, 1), (2, 3, 1)]
    params = [torch.randn(shape, generator=generator, requires_grad=True) for shape in shapes]
    weights, biases = params[:3], params[3:]
    x, logit_gradient = torch.randn(7, 4, generator=generator), torch.randn(2, 3, 7, generator=generator)
    masks = compute_dropout_masks(SEEDS, torch.tensor(1.0), biases[:-1], 7, 0.5)
    logits, trace = run_forward(weights, biases, x, activation, masks)
    gradients = run_backward(weights, x, trace, logit_gradient, activation, masks)
    torch.testing.assert_close(gradients, list(torch.autograd.grad(logits, params, logit_gradient)))
