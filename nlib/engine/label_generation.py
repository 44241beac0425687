"""Apply a noise condition to one repeat's samples, and train the clean networks that some noise models need."""

from functools import partial

import numpy as np
import torch

from nlib import hyperparameters
from nlib._utils.hashing import compute_digest
from nlib.datasets.dataset import Dataset
from nlib.datasets.scaling import Scaler
from nlib.datasets.splitting import split_rows
from nlib.engine.devices import supports_bf16
from nlib.engine.split_tensors import SplitSpec, SplitTensors
from nlib.engine.trainer import StackSpec, Trainer
from nlib.noise.conditions import NoiseCondition, create_condition
from nlib.noise.noise_models import NoiseContext
from nlib.noise.noisy_labels import NoisyLabels, apply_condition
from nlib.settings.training_config import TrainingConfig, get_data_defaults

MAX_CACHED_LOGITS = 2  # the teacher and the student of one repeat, which all its conditions share
_cached_logits: dict[tuple[Dataset, TrainingConfig, str, str], np.ndarray] = {}


def generate_noisy_labels(data: Dataset, config: TrainingConfig, condition: NoiseCondition, device: str) -> NoisyLabels:
    """Return the labels of `data` under `condition`, for the split that `config` names. `device` trains a teacher."""
    train, val, _ = split_rows(data, config.seed, config.repeat, config.validation)
    rows = np.r_[train, val]
    seed = int(compute_digest("labels", config.seed, data.train_digest, config.repeat, condition.digest), 16)

    def scale_inputs() -> np.ndarray:
        scaler = Scaler.fit(data, train, get_data_defaults(data)["scaling"])
        return scaler(data.x, np.arange(data.x.shape[1]), torch.float32, rows).numpy()

    fit_predict = partial(_load_or_compute_logits, data, config, device)
    context = NoiseContext(data, rows, len(train), condition.rate, seed, scale_inputs, fit_predict)
    return apply_condition(condition, context)


def clear_logit_cache() -> None:
    """Free the logits of the clean networks."""
    _cached_logits.clear()


def _load_or_compute_logits(
    data: Dataset, run_config: TrainingConfig, device: str, hidden: str, soft_targets: np.ndarray | None
) -> np.ndarray:
    config = TrainingConfig(
        hidden,
        seed=run_config.seed,
        repeat=run_config.repeat,
        validation=run_config.validation,
        max_epochs=hyperparameters.TEACHER_MAX_EPOCHS,
        **get_data_defaults(data),
    )
    key = data, config, device, compute_digest(soft_targets)
    logits = _cached_logits.pop(key, None)
    if logits is None:
        logits = _compute_clean_logits(data, config, device, soft_targets)
    _cached_logits[key] = logits
    for stale_key in list(_cached_logits)[:-MAX_CACHED_LOGITS]:
        _cached_logits.pop(stale_key, None)
    return logits


def _compute_clean_logits(
    data: Dataset, config: TrainingConfig, device: str, soft_targets: np.ndarray | None
) -> np.ndarray:
    """[training then validation samples, class_count], from a network trained on true labels and `soft_targets`."""
    dtype = torch.bfloat16 if data.has_images and supports_bf16(device) else torch.float32
    split = SplitTensors(data, SplitSpec.from_config(config), device, dtype)
    targets = data.y[split.train]
    if soft_targets is not None:
        one_hot_targets = targets == np.arange(len(data.classes))[:, None]
        fraction = hyperparameters.SOFT_TARGET_FRACTION
        targets = (fraction * soft_targets[: len(targets)].T + (1 - fraction) * one_hot_targets).astype(np.float32)
    stack = StackSpec(config, (create_condition(data, "uniform", 0),))
    trainer = Trainer(data, stack, split, [NoisyLabels(targets, data.y[split.val], config.seed)])
    (run_state,) = trainer.train_until_stopped()
    best_params = run_state.noisy_history.best_params
    logits = [trainer.compute_logits(best_params, x)[0].T for x in (split.x_train, split.x_val)]
    return torch.cat(logits).double().cpu().numpy()
