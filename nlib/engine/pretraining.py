"""Prepare the labels for a remedy, training auxiliary networks where it needs them.

A label filter and an estimated correction see only the noisy labels.
"""

from copy import copy
from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch

from nlib._utils.user_code import report_user_errors
from nlib._utils.validation import validate_integer
from nlib.datasets.dataset import Dataset
from nlib.datasets.splitting import assign_folds
from nlib.engine.split_tensors import SplitTensors
from nlib.engine.torch_state import isolate_user_code
from nlib.engine.trainer import StackSpec, Trainer
from nlib.exceptions import DivergenceError, UserCodeError
from nlib.noise.noisy_labels import NoisyLabels
from nlib.remedies.forward_correction import EstimatedForwardCorrection, ForwardCorrection
from nlib.remedies.label_filters import CleanlabFilter, FilterContext, LabelFilter
from nlib.remedies.remedy import Remedy
from nlib.settings.remedy_spec import resolve_remedy
from nlib.settings.training_config import TrainingConfig

VALIDATION_FOLD_COUNT = 11  # a prime, so that this fold cuts across those of a label filter


def count_auxiliary_networks(remedy: Remedy) -> int:
    """Return about how many networks `remedy` trains before each run's own."""
    fold_count = getattr(remedy.label_filter, "fold_count", CleanlabFilter.fold_count) if remedy.label_filter else 0
    return fold_count + isinstance(remedy.loss, EstimatedForwardCorrection)


def apply_remedy(
    data: Dataset, stack: StackSpec, split: SplitTensors, stack_labels: list[NoisyLabels]
) -> list[NoisyLabels]:
    """Return `stack_labels`, one per condition of `stack`, with the exclusions and the matrix that its remedy needs."""
    remedy, matrices = stack.config.remedy.value, [labels.matrix for labels in stack_labels]
    stack_labels = [labels._replace(matrix=None) for labels in stack_labels]
    if remedy.label_filter is not None:
        stack_labels = _apply_label_filter(remedy.label_filter, data, stack, split, stack_labels)
    if not isinstance(remedy.loss, ForwardCorrection):
        return stack_labels
    if isinstance(remedy.loss, EstimatedForwardCorrection):
        stack_probabilities = _fit_predict_probabilities(data, stack, split, stack_labels)
        matrices = [
            remedy.loss.estimate_matrix(probabilities, labels.train[labels.train >= 0])
            for labels, probabilities in zip(stack_labels, stack_probabilities, strict=True)
        ]
    return [labels._replace(matrix=matrix) for labels, matrix in zip(stack_labels, matrices, strict=True)]


def _apply_label_filter(
    label_filter: LabelFilter, data: Dataset, stack: StackSpec, split: SplitTensors, stack_labels: list[NoisyLabels]
) -> list[NoisyLabels]:
    """Set to -1 the training labels that `label_filter` removes."""
    sample_indices = np.arange(len(stack_labels[0].train)) % len(split.train)  # dilution's copies follow the samples
    rows, description = split.train[sample_indices], f"the label_filter of the remedy {stack.config.remedy.name!r}"
    x = split.scaler(data.x, np.arange(data.x.shape[1]), torch.float32, rows).numpy()
    groups = rows.copy() if data.split_groups is None else data.split_groups[rows]
    x.flags.writeable = rows.flags.writeable = groups.flags.writeable = False  # all runs of the stack share them
    # The first run that asks trains the folds of the whole stack.
    compute_stack_probabilities = cache(partial(_compute_out_of_fold_probabilities, data, stack, split, stack_labels))

    def compute_probabilities(index: int, fold_count: int = CleanlabFilter.fold_count) -> np.ndarray:
        return compute_stack_probabilities(validate_integer("fold_count", fold_count, minimum=2))[index, sample_indices]

    filtered_labels = []
    for index, labels in enumerate(stack_labels):
        seed = labels.seed % 2**31
        context = FilterContext(
            x,
            labels.train.copy(),
            rows,
            groups,
            data.sample_shape,
            len(data.classes),
            seed,
            partial(compute_probabilities, index),
        )
        with isolate_user_code(seed), report_user_errors(description):
            is_removed = np.asarray(label_filter(context))
        if is_removed.shape != rows.shape or is_removed.dtype != bool:
            raise UserCodeError(
                f"{description} must return {len(rows):,} booleans; got shape {is_removed.shape} of {is_removed.dtype}"
            )
        if is_removed.all():
            raise UserCodeError(f"{description} removed all {len(rows):,} samples; True marks a sample to remove")
        removed_rows = np.sort(split.train[is_removed[: len(split.train)]])
        filtered_labels.append(labels._replace(train=np.where(is_removed, -1, labels.train), removed_rows=removed_rows))
    return filtered_labels


def _compute_out_of_fold_probabilities(
    data: Dataset, stack: StackSpec, split: SplitTensors, stack_labels: list[NoisyLabels], fold_count: int
) -> np.ndarray:
    """[run_count, train_count, class_count]"""
    folds = assign_folds(data, split.train, fold_count)
    probabilities = np.empty((len(stack_labels), len(split.train), len(data.classes)), np.float32)
    for fold in range(fold_count):
        is_held_out = folds == fold
        fold_labels = [_exclude_samples(labels, is_held_out) for labels in stack_labels]
        probabilities[:, is_held_out] = [
            values[is_held_out] for values in _fit_predict_probabilities(data, stack, split, fold_labels)
        ]
    return probabilities


def _hold_out_validation(
    data: Dataset, split: SplitTensors, stack_labels: list[NoisyLabels]
) -> tuple[SplitTensors, list[NoisyLabels]]:
    """Move some training samples to the validation set. They stay in `x_train`, with their labels excluded."""
    is_held_out, split = assign_folds(data, split.train, VALIDATION_FOLD_COUNT) == 0, copy(split)
    indices = np.flatnonzero(is_held_out)
    split.val, split.x_val = split.train[indices], split.x_train[indices.tolist()]
    return split, [_exclude_samples(labels, is_held_out)._replace(val=labels.train[indices]) for labels in stack_labels]


def _exclude_samples(labels: NoisyLabels, is_excluded: np.ndarray) -> NoisyLabels:
    return labels._replace(train=np.where(np.resize(is_excluded, len(labels.train)), -1, labels.train))


@torch.no_grad()
def _fit_predict_probabilities(
    data: Dataset, stack: StackSpec, split: SplitTensors, stack_labels: list[NoisyLabels]
) -> list[np.ndarray]:
    """Train `stack` on cross-entropy, and return each network's probabilities [train_count, class_count]."""
    # It stops early, since a network that has memorised the wrong labels cannot find them.
    config = replace(
        stack.config,
        remedy=resolve_remedy("none"),
        patience=stack.config.patience or TrainingConfig.patience,
        validation=stack.config.validation or TrainingConfig.validation,
        record_curves=False,
    )
    if not len(split.val):
        split, stack_labels = _hold_out_validation(data, split, stack_labels)
    trainer = Trainer(data, stack._replace(config=config), split, stack_labels)
    best_params = [run_state.noisy_history.best_params for run_state in trainer.train_until_stopped()]
    if not all(best_params):
        raise DivergenceError(
            "the remedy's auxiliary network diverged in its first epoch; "
            f"scale the inputs or lower learning_rate={config.learning_rate:g}"
        )
    return [trainer.compute_logits(params, split.x_train)[0].softmax(0).T.cpu().numpy() for params in best_params]
