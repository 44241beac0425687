"""Evaluate a trained model on the test set, and build the record of its run."""

from importlib.metadata import version

import numpy as np
import torch

from nlib import __version__
from nlib.datasets.dataset import Dataset
from nlib.engine.curves import CurvePoint, evaluate_networks
from nlib.engine.devices import describe_device
from nlib.engine.early_stopping import RunState
from nlib.engine.trainer import Trainer
from nlib.noise.conditions import NoiseCondition
from nlib.noise.transition_matrices import count_transitions
from nlib.settings.classifiers import ClassifierSpec
from nlib.settings.training_config import TrainingConfig, get_stopping_criterion
from nlib.storage.keys import compute_run_key
from nlib.storage.records import RunRecord, encode_row_mask


def build_run_record(trainer: Trainer, run_state: RunState) -> RunRecord:
    """Return the record of `run_state`, a network that stopped in the latest epoch of `trainer`."""
    data, split = trainer.data, trainer.split
    noisy_history, true_history = run_state.noisy_history, run_state.true_history
    # These three epochs often coincide, and each is evaluated once.
    params_by_epoch = {
        noisy_history.best_epoch: noisy_history.best_params,
        true_history.best_epoch: true_history.best_params,
        trainer.epoch_count: run_state.last_params,
    }
    test_predictions = {
        epoch: trainer.predict(params, split.x_test)[0].cpu().numpy()
        for epoch, params in params_by_epoch.items()
        if params
    }
    test_accuracies = {epoch: float((labels == split.y_test).mean()) for epoch, labels in test_predictions.items()}

    confusion, dead_fraction, inactive_fraction, balanced_accuracy = None, None, None, None
    if (best_predictions := test_predictions.get(noisy_history.best_epoch)) is not None:
        confusion = count_transitions(split.y_test, best_predictions, len(data.classes)).tolist()
        x = split.x_val if len(split.val) else split.x_train
        (predictions,), (dead_fraction,), (inactive_fraction,) = evaluate_networks(
            trainer.backend, noisy_history.best_params, x
        )
        balanced_accuracy = compute_balanced_accuracy(data.y[split.val], predictions)
    metrics: RunRecord = {
        "test_accuracy": test_accuracies.get(noisy_history.best_epoch),
        "best_epoch": noisy_history.best_epoch,
        "epochs": trainer.epoch_count,
        "flipped": round(run_state.labels.flipped_fraction, 6),
        "dead_units": dead_fraction,
        "inactive_samples": inactive_fraction,
        "diverged": run_state.has_diverged,
        "last_test_accuracy": test_accuracies.get(trainer.epoch_count),
        "oracle_test_accuracy": test_accuracies.get(true_history.best_epoch),
        "confusion": confusion,
        "val_accuracy": [round(accuracy, 5) for accuracy in noisy_history.accuracies],
        "true_val_accuracy": [round(accuracy, 5) for accuracy in true_history.accuracies],
        "true_val_balanced_accuracy": balanced_accuracy,
    }
    if trainer.config.record_curves:
        points = run_state.curve_points
        metrics |= {f"{name}_curve": [getattr(point, name) for point in points] for name in CurvePoint._fields}
    if run_state.labels.removed_rows is not None:
        metrics["removed_mask"] = encode_row_mask(run_state.labels.removed_rows)
    precision = "fp32" if trainer.dtype == torch.float32 else "bf16"
    return assemble_record(data, trainer.config, run_state.condition, metrics, str(trainer.device), precision)


def compute_balanced_accuracy(true_labels: np.ndarray, predictions: np.ndarray) -> float | None:
    """Return the mean recall of `predictions` over the classes in `true_labels` [sample_count], if it has any."""
    if not len(true_labels):
        return None
    class_sizes, correct_counts = np.bincount(true_labels), np.bincount(true_labels, predictions == true_labels)
    return round(float(np.mean(correct_counts[class_sizes > 0] / class_sizes[class_sizes > 0])), 5)


def assemble_record(
    data: Dataset, config: TrainingConfig, condition: NoiseCondition, metrics: RunRecord, device: str, precision: str
) -> RunRecord:
    """Return `metrics` with the key and settings of the run (`data`, `config`, `condition`), and where it trained."""
    versions = f"nlib {__version__}, torch {torch.__version__}, numpy {np.__version__}"
    if isinstance(config.model, ClassifierSpec):
        versions += f", scikit-learn {version('scikit-learn')}"
    return {
        "key": compute_run_key(data, config, condition),
        "dataset": data.name,
        "data": data.digest,
        **config.build_columns(),
        "stopping": get_stopping_criterion(config, condition),
        "noise": condition.noise if condition.rate else "none",
        "rate": condition.rate,
        **metrics,
        "device": torch.device(device).type,
        "hardware": describe_device(device),
        "precision": precision,
        "versions": versions,
    }
