"""The stacked trainer against plain torch, its batches and initial weights, and the independence of its networks."""

import pytest
import torch
from torch import nn

from nlib.engine.split_tensors import SplitSpec, SplitTensors
from nlib.engine.trainer import Trainer
from nlib.noise.noisy_labels import NoisyLabels
from nlib.settings.activations import ACTIVATIONS
from tests.engine.reference import ReferenceTrainer
from tests.helpers import DEVICES, build_trainer


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("hidden", ["16", "16-9", "7-16-9", "8-8-8-8"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_each_step_matches_plain_torch(table, activation, hidden, device):
    trainer = build_trainer(table, device=device, hidden=hidden, activation=activation, batch_size=64)
    reference = ReferenceTrainer(trainer)
    for _ in range(2):
        for sample_indices, sample_weights, step_row in zip(*trainer.build_epoch_tables(), strict=True):
            reference.train_step(sample_indices, sample_weights)
            trainer.backend.epoch_loop.step_function(sample_indices, sample_weights, step_row)
            reference.assert_params_close(trainer.backend.state.params)
        trainer.epoch_count += 1


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("activation", ["swish", "tanh"])
def test_each_epoch_matches_plain_torch(table, activation, device):
    """On CUDA this replays the captured graph."""
    trainer = build_trainer(table, device=device, hidden="9-7", activation=activation, batch_size=32)
    reference = ReferenceTrainer(trainer)
    for _ in range(3):
        reference.train_epoch_with_stack()
        reference.assert_params_close(trainer.backend.full_params)


def test_each_epoch_is_a_new_permutation_of_the_training_samples(table):
    trainer = build_trainer(table)
    sample_indices, sample_weights, _ = trainer.build_epoch_tables()
    assert sorted(sample_indices[sample_weights > 0].tolist()) == list(range(len(trainer.split.train)))
    torch.testing.assert_close(sample_weights.sum(1), torch.ones(len(sample_weights)))
    trainer.train_epoch()
    assert not torch.equal(sample_indices, trainer.build_epoch_tables()[0])


def test_initial_weights_are_glorot_uniform_with_zero_biases(digits):
    first_weights, _, *biases = build_trainer(digits, [0], hidden=200).backend.full_params
    expected = nn.init.xavier_uniform_(torch.empty(200, 784), generator=torch.Generator().manual_seed(0))
    quantiles = torch.linspace(0, 1, 11)
    torch.testing.assert_close(first_weights[0].quantile(quantiles), expected.quantile(quantiles), atol=1e-3, rtol=0)
    assert not any(bias.any() for bias in biases)


@pytest.mark.parametrize("dropout", [0, 0.3])
def test_parameters_are_independent_of_the_rest_of_the_stack(table, dropout):
    single, stacked = (build_trainer(table, rates, hidden="20-10", dropout=dropout) for rates in ([0.3], [0.6, 0, 0.3]))
    for _ in range(5):
        single.train_epoch()
        stacked.train_epoch()
    for single_param, stacked_param in zip(single.backend.full_params, stacked.backend.full_params, strict=True):
        torch.testing.assert_close(single_param[0], stacked_param[2], atol=1e-6, rtol=0)


@pytest.mark.parametrize("settings", [{}, {"remedy": "coteaching", "optimizer": "sgd", "weight_decay": 0.1}])
def test_steps_never_synchronize_with_the_device(digits, settings):
    """Meta tensors hold no values, so a read by the host, or a tensor left on the CPU, raises."""
    stack = build_trainer(digits, hidden="8-8", dropout=0.1, batch_size=1000, **settings).stack
    split = SplitTensors(digits, SplitSpec.from_config(stack.config), "meta", torch.bfloat16)
    trainer = Trainer(digits, stack, split, [NoisyLabels(digits.y[split.train], digits.y[split.val], 0)] * 3)
    trainer.begin_epoch()
    assert trainer.predict(trainer.backend.params, split.x_val).shape == (3, 300)
