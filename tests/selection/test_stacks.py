"""The selector's stacked training against autograd and torch.optim."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from nlib.engine.torch_state import configure_torch
from nlib.selection.methods import LEARNING_RATE, METHODS
from nlib.selection.penalty import MIN_RESIDUAL_RATIO, NORM_SMOOTHING, SEARCH_PENALTY
from nlib.selection.stacks import NetworkStack, SubsetJob
from nlib.selection.training_data import Samples, TrainingFold
from tests.helpers import DEVICES
from tests.selection.helpers import parametrize_methods

STEP_COUNT, SEARCH_STEP_COUNT = 12, 4


def compute_logits(params, inputs, activation):
    hidden_weights, output_weights, hidden_biases, output_biases = params
    return (output_weights @ activation(hidden_weights @ inputs.T + hidden_biases) + output_biases).T


def train_paper_reference(params, inputs, targets):
    inputs, targets = (2 * (v - v.amin(0)) / (v.amax(0) - v.amin(0)) - 1 for v in (inputs, targets))
    optimizer = torch.optim.Rprop(params)
    for _ in range(STEP_COUNT):
        optimizer.zero_grad()
        (compute_logits(params, inputs, torch.tanh).tanh() - targets).square().mean().backward()
        optimizer.step()


def train_sparse_reference(params, inputs, targets, penalty_level):
    hidden_weights, output_weights = params[:2]
    row_count, is_classification = len(inputs), targets.shape[1] > 1
    inputs = (inputs - inputs.mean(0)) / inputs.std(0, correction=0)
    targets = targets if is_classification else (targets - targets.mean()) / targets.std(correction=0)
    output_norm, target_sd = 2**0.5 if is_classification else 1, targets.var(0, correction=0).sum().sqrt()
    optimizer = torch.optim.Adam(params)
    for step in range(STEP_COUNT):
        optimizer.zero_grad()
        with torch.no_grad():
            output_weights -= output_weights.mean(0) if is_classification else 0
            output_weights *= output_norm / output_weights.norm()
        logits = compute_logits(params, inputs, torch.relu)
        loss = cross_entropy(logits, targets) if is_classification else (logits - targets).square().mean() / 2
        residual_sd = ((logits.softmax(1) if is_classification else logits) - targets).square().sum(1).mean().sqrt()
        strength = penalty_level * max(residual_sd.item(), MIN_RESIDUAL_RATIO * target_sd)
        if step < SEARCH_STEP_COUNT:
            strength = min(strength, SEARCH_PENALTY * target_sd * (step + 1) / SEARCH_STEP_COUNT)
        norms = (hidden_weights.square().sum(0) + NORM_SMOOTHING**2 / row_count).sqrt()
        (loss + strength / row_count**0.5 * norms.sum()).backward()
        with torch.no_grad():
            output_weights.grad -= output_weights * (output_weights.grad * output_weights).sum() / output_norm**2
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(1, (STEP_COUNT - step) / (STEP_COUNT - SEARCH_STEP_COUNT))
        optimizer.step()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("classes", [None, np.arange(3)], ids=["regression", "classification"])
@parametrize_methods
def test_padded_stack_matches_autograd(x, method, classes, device):
    """Two jobs with different row counts and columns. The second network of each is compared."""
    config = replace(METHODS[method].ranking_config, steps=STEP_COUNT, repeats=2)
    y = x[:, 0] * x[:, 1] if classes is None else np.digitize(x[:, 0], [-0.5, 0.5])
    samples, subsets = Samples(x, y, classes), [(np.arange(100), [4, 0, 1]), (np.arange(40, 120), [0, 2])]
    jobs = [SubsetJob(TrainingFold(samples, rows, config, (0,)), np.array(columns)) for rows, columns in subsets]
    stack = NetworkStack(jobs, config, device, has_bf16=False)
    job_params = [[param[1].clone().requires_grad_() for param in job.params] for job in stack.extract_networks()]
    with configure_torch(device):
        stack.train()

    for (rows, columns), params, networks in zip(subsets, job_params, stack.extract_networks(), strict=True):
        inputs = torch.tensor(x[rows][:, columns], dtype=torch.float32)
        targets = torch.tensor(y[rows, None] if classes is None else np.eye(3)[y[rows]], dtype=torch.float32)
        if method == "paper":
            train_paper_reference(params, inputs, targets)
        else:
            penalty_level = np.geomspace(*config.penalty_range, 5)[3] * np.sqrt(2 * np.log(1 + x.shape[1]))
            train_sparse_reference(params, inputs, targets, penalty_level)
        torch.testing.assert_close([param[1] for param in networks.params], params, atol=2e-4, rtol=0)
        np.testing.assert_allclose(networks.compute_feature_scores()[1], params[0].detach().abs().mean(0), atol=2e-4)
