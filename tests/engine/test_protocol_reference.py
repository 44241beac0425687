"""Each optimiser setting, a user's loss and co-teaching against plain torch, step for step, on both backends."""

import math
from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy

import nlib
from nlib.engine.stacked_mlp.compilation import get_compiled_step
from nlib.engine.stacked_mlp.step import run_step
from nlib.remedies import CoTeaching, GeneralizedCrossEntropy, SmallLossSelector
from nlib.settings.modules import resolve_modules
from tests.engine.reference import extract_module
from tests.helpers import DEVICES, build_trainer

EPOCH_COUNT = 4


def compute_focal_loss(logits, targets):
    losses = cross_entropy(logits, targets, reduction="none")
    return (1 - (-losses).exp()) ** 2 * losses


def compute_branching_loss(logits, targets):
    """Reads a value on the host, which neither torch.compile nor a CUDA graph can record."""
    return compute_focal_loss(logits, targets) if logits.isfinite().all().item() else logits.sum(1)


def lower_momentum(epoch):
    return 1 / (1 + epoch), 0.9 if epoch < 2 else 0.1


def weight_by_loss(losses, epoch, noise_rates):
    return (-losses).exp()


def create_normalized_mlp(input_shape, class_count):
    layers = nn.Linear(input_shape[0], 9, bias=False), nn.BatchNorm1d(9), nn.Tanh(), nn.Linear(9, class_count)
    return nn.Sequential(*layers)


def keep_small_losses(losses, forget_rate):
    return losses.argsort()[: int((1 - forget_rate) * len(losses) + 1e-9)]


def compute_mean_losses(losses, epoch, noise_rate):
    return [losses[0].mean()]


def compute_coteaching_losses(losses, epoch, noise_rate, ramp_epochs=10):
    """Algorithm 1 of Han et al. 2018."""
    first, second = (keep_small_losses(each, noise_rate * min(1, epoch / ramp_epochs)) for each in losses)
    return [losses[0][second].mean(), losses[1][first].mean()]


SCHEDULE_FACTORS = {
    "constant": lambda epoch: 1,
    "linear": lambda epoch: 1 - epoch / 5,
    "cosine": lambda epoch: math.cos(math.pi * epoch / 10) ** 2,
}
FOCAL, GCE = nlib.Remedy("focal", loss=compute_focal_loss), GeneralizedCrossEntropy(0.3)
# name: (settings, each sample's loss or None for cross-entropy, from those to the loss of each peer)
CASES = {
    "adam": ({}, None, compute_mean_losses),
    "adam with decay": ({"weight_decay": 0.05, "momentum": 0.5, "schedule": "cosine"}, None, compute_mean_losses),
    "adam with a schedule": ({"schedule": lower_momentum, "first_learning_rate_factor": 3}, None, compute_mean_losses),
    "sgd": ({"optimizer": "sgd", "momentum": 0, "steps_per_epoch": 3}, None, compute_mean_losses),
    "sgd with momentum": (
        {"optimizer": "sgd", "weight_decay": 0.05, "schedule": "linear", "first_learning_rate_factor": 0.2},
        None,
        compute_mean_losses,
    ),
    "user loss": ({"remedy": FOCAL}, compute_focal_loss, compute_mean_losses),
    "branching loss": (
        {"remedy": nlib.Remedy("branching", loss=compute_branching_loss)},
        compute_focal_loss,
        compute_mean_losses,
    ),
    "coteaching": ({"remedy": "coteaching"}, None, compute_coteaching_losses),
    "coteaching with a user loss": (
        {"remedy": nlib.Remedy("both", loss=compute_focal_loss, sample_selector=CoTeaching(0.4, ramp_epochs=2))},
        compute_focal_loss,
        lambda losses, epoch, noise_rate: compute_coteaching_losses(losses, epoch, 0.4, 2),
    ),
    "small loss": (
        {"remedy": nlib.Remedy("small", loss=GCE, sample_selector=SmallLossSelector(ramp_epochs=0))},
        lambda logits, targets: (1 - logits.softmax(1)[range(len(targets)), targets] ** 0.3) / 0.3,
        lambda losses, epoch, noise_rate: [losses[0][keep_small_losses(losses[0], noise_rate)].mean()],
    ),
    "user selector": (
        {"remedy": nlib.Remedy("soft", sample_selector=weight_by_loss)},
        None,
        lambda losses, epoch, noise_rate: [(losses[0] * (-losses[0].detach()).softmax(0)).sum()],
    ),
}


def copy_networks(trainer):
    if trainer.config.model:
        return deepcopy(trainer.backend.modules)
    return [extract_module(trainer, index) for index in range(len(trainer.backend.full_params[0]))]


def create_optimizer(modules, config):
    first_weights = [module[0].weight for module in modules]
    other_params = [param for module in modules for param in list(module.parameters())[1:]]
    optimizer_class = torch.optim.Adam if config.optimizer == "adam" else torch.optim.SGD
    return optimizer_class([{"params": first_weights}, {"params": other_params}], weight_decay=config.weight_decay)


def assert_training_matches_plain_torch(trainer, case, epoch_count=EPOCH_COUNT, atol=2e-5):
    settings, loss_function, reduce_losses = CASES[case]
    config, modules, schedule = trainer.config, copy_networks(trainer), settings.get("schedule", "constant")
    optimizer, peer_count = create_optimizer(modules, config), config.remedy.value.peer_count
    x = trainer.split.x_train.unflatten(1, (1, 28, 28)) if trainer.data.sample_shape else trainer.split.x_train
    for epoch in range(epoch_count):
        factor, momentum = (
            schedule(epoch) if callable(schedule) else (SCHEDULE_FACTORS[schedule](epoch), config.momentum)
        )
        for group, group_factor in zip(optimizer.param_groups, (config.first_learning_rate_factor, 1), strict=True):
            group.update(lr=config.learning_rate * factor * group_factor, momentum=momentum, betas=(momentum, 0.999))
        for sample_indices, sample_weights, _ in zip(*trainer.build_epoch_tables(), strict=True):
            batch = sample_indices[sample_weights > 0]
            optimizer.zero_grad()
            for index, run_state in enumerate(trainer.active_runs):
                labels = torch.tensor(run_state.labels.train, device=x.device)[batch]
                noise_rate = np.mean(run_state.labels.train != trainer.data.y[trainer.split.train])
                peers = modules[index * peer_count : (index + 1) * peer_count]
                losses = [
                    (loss_function or nn.CrossEntropyLoss(reduction="none"))(peer(x[batch]), labels) for peer in peers
                ]
                sum(reduce_losses(losses, epoch, noise_rate)).backward()
            optimizer.step()
        trainer.train_epoch()
        for actual, expected in zip(copy_networks(trainer), modules, strict=True):
            torch.testing.assert_close(actual.state_dict(), expected.state_dict(), atol=atol, rtol=0)


def build_case_trainer(data, case, rates=(0.3, 0.5), **settings):
    settings = {"batch_size": 64, "max_epochs": 5, "learning_rate": 0.01} | CASES[case][0] | settings
    return build_trainer(data, rates, **settings)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("case", CASES)
def test_the_stacked_backend_matches_plain_torch(table, case, device):
    trainer = build_case_trainer(table, case, hidden="9-7", activation="tanh", device=device, batch_size=32)
    assert_training_matches_plain_torch(trainer, case)
    assert trainer.backend.uses_cuda_graph == (device != "cpu" and case != "branching loss")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("case", CASES)
def test_the_module_backend_matches_plain_torch(table, case, device):
    (model,) = resolve_modules(create_normalized_mlp)
    assert_training_matches_plain_torch(build_case_trainer(table, case, [0.3], model=model, device=device), case)


@pytest.mark.parametrize("case", ["adam", "sgd with momentum"])
def test_the_cnn_matches_plain_torch(digits, case):
    (model,) = resolve_modules("cnn")
    trainer = build_case_trainer(digits.head(50), case, [0.3], model=model, batch_size=16, learning_rate=0.001)
    assert trainer.backend.memory_format == torch.channels_last
    assert_training_matches_plain_torch(trainer, case, epoch_count=2, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("case", ["coteaching with a user loss", "branching loss"])
def test_a_user_loss_is_compiled_if_it_can_be_traced(table, case, device):
    settings = {"optimizer": "sgd", "weight_decay": 0.05, "first_learning_rate_factor": 2}
    trainer = build_case_trainer(table, case, hidden=8, activation="tanh", compile=True, device=device, **settings)
    assert_training_matches_plain_torch(trainer, case)
    assert (get_compiled_step(trainer.config.remedy.digest).function is run_step) == (case == "branching loss")
    assert get_compiled_step("").function is not run_step
