"""The reference for the stacked trainer: plain torch modules, trained by autograd and `torch.optim.Adam`."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from nlib.engine.stacked_mlp.network import convert_to_module


def extract_module(trainer, index, stacked_params=None):
    """Return network `index` of `stacked_params`, by default those of `trainer`, as a new torch module."""
    params = [param[index : index + 1] for param in stacked_params or trainer.backend.full_params]
    return convert_to_module(params, np.arange(params[0].shape[2]), trainer.config.activation).to(trainer.device)


class ReferenceTrainer:
    """Trains a copy of each network of `trainer` on the same batches, with the inputs `x` if given."""

    def __init__(self, trainer, x=None, loss_function=cross_entropy):
        self.trainer, self.loss_function = trainer, loss_function
        self.x = trainer.split.x_train if x is None else x
        self.modules = [extract_module(trainer, index) for index in range(len(trainer.active_runs))]
        params = [param for module in self.modules for param in module.parameters()]
        self.optimizer = torch.optim.Adam(params, trainer.config.learning_rate)

    def train_step(self, sample_indices, sample_weights):
        batch = sample_indices[sample_weights > 0]
        self.optimizer.zero_grad()
        for module, labels in zip(self.modules, self.trainer.backend.state.targets.labels, strict=True):
            self.loss_function(module(self.x[batch]), labels[batch]).backward()
        self.optimizer.step()

    def train_epoch_with_stack(self):
        """Train the modules for one epoch, then the stack."""
        for sample_indices, sample_weights, _ in zip(*self.trainer.build_epoch_tables(), strict=True):
            self.train_step(sample_indices, sample_weights)
        self.trainer.train_epoch()

    def assert_params_close(self, params, atol=2e-5):
        layers = list(zip(*(module[::2] for module in self.modules), strict=True))
        weights = [torch.stack([linear.weight for linear in layer]) for layer in layers]
        biases = [torch.stack([linear.bias[:, None] for linear in layer]) for layer in layers]
        torch.testing.assert_close(params, weights + biases, atol=atol, rtol=0)
